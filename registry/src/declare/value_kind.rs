//! The kinds of value that an untyped table's keys take.

/// What a key of an untyped [`table!`](crate::table!) takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueKind {
    /// Text.
    Text,
    /// True or false.
    Boolean,
    /// A whole number from 0.
    Integer,
    /// An array of texts.
    List,
    /// Anything, tables included.
    Any,
    /// The program reads it from the user's file itself, with [`Snapshot::config`](crate::Snapshot::config).
    /// It is no typo there, and any other file that sets it gets a warning.
    UserFileOnly,
}
