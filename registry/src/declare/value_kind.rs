//! The kinds of value in an untyped table.

use super::Type;

/// The kind of value that a key of an untyped [`table!`](crate::table!) accepts.
/// [`TableKey`](crate::TableKey) also has the types of settings.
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

impl ValueKind {
    /// The type that such a value is read as, in the same way as a setting's.
    pub(super) const fn value_type(self) -> Option<Type> {
        match self {
            Self::Text => Some(Type::Text),
            Self::Boolean => Some(Type::Boolean),
            Self::Integer => Some(Type::Integer(0, u64::MAX)),
            Self::List => Some(Type::List),
            Self::Any | Self::UserFileOnly => None,
        }
    }
}
