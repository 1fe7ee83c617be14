//! The outcome of reading a value that a user wrote.

/// What an environment variable or a config key holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading<T> {
    Unset,
    Invalid,
    /// A valid `false` that counts as not set. An opt-out's variable and the master switch read
    /// this way, because only `true` has an effect on them.
    Neutral,
    Valid(T),
}

impl<T> Reading<T> {
    pub fn valid(self) -> Option<T> {
        match self {
            Self::Valid(value) => Some(value),
            _ => None,
        }
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Reading<U> {
        match self {
            Self::Unset => Reading::Unset,
            Self::Invalid => Reading::Invalid,
            Self::Neutral => Reading::Neutral,
            Self::Valid(value) => Reading::Valid(convert(value)),
        }
    }
}

impl<T> From<Option<T>> for Reading<T> {
    fn from(parsed: Option<T>) -> Self {
        parsed.map_or(Self::Invalid, Self::Valid)
    }
}
