//! A URL type that is safe to print, even if the URL contains a password.

use std::fmt;

use jarvis_registry::Value;
use serde::Serialize;

/// A URL. `Display`, `Debug` and `Serialize` mask any password or API key that the URL contains.
#[derive(Clone, PartialEq, Eq)]
pub struct Address(String);

impl Address {
    pub(crate) fn new(url: impl Into<String>) -> Self {
        Self(url.into())
    }

    /// Returns the whole URL, including any password.
    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Wraps the URL in a `Value`, because a `Value` masks secrets when it is printed or
    /// serialised.
    fn to_value(&self) -> Value {
        Value::Text(self.0.clone())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.to_value(), f)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl Serialize for Address {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_value().serialize(serializer)
    }
}
