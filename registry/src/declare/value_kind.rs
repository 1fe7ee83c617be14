//! The kinds of value in an untyped table.

/// The kind of value that a key of an untyped [`table!`](crate::table!) accepts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueKind {
    /// Text.
    Text,
    /// True or false.
    Boolean,
    /// A whole number that is 0 or more.
    Integer,
    /// An array of strings.
    List,
    /// Any value, including a table.
    Any,
    /// A key that the program reads directly from the user's config file, with
    /// [`Snapshot::config`](crate::Snapshot::config). The registry accepts the key in the user's
    /// config file, and warns if any other file sets the key.
    UserFileOnly,
}
