//! [`Key`]: the path from the top of a config file to a value.

use std::fmt;
use std::ops::Deref;

use toml_writer::{ToTomlKey, TomlKeyBuilder};

/// In a pattern of keys, this name stands for any one name.
pub(crate) const ANY_NAME: &str = "*";

/// The names of a dotted key, such as `mcp."a.b".enabled`. It is displayed in TOML's syntax.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key(Vec<String>);

impl Key {
    /// The key of the entry `name` in the table at this key.
    pub fn child(&self, name: &str) -> Self {
        self.iter().map(String::as_str).chain([name]).collect()
    }

    /// The key as a pattern is written, where `*` has no quotes.
    pub fn as_pattern(&self) -> String {
        let written =
            |name: &String| if name == ANY_NAME { name.clone() } else { name_to_toml(name) };
        Vec::from_iter(self.iter().map(written)).join(".")
    }
}

/// One name of a key, in quotes if TOML requires them.
pub(crate) fn name_to_toml(name: &str) -> String {
    let key = TomlKeyBuilder::new(name);
    key.as_unquoted().unwrap_or_else(|| key.as_basic()).to_toml_key()
}

impl Deref for Key {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl<N: AsRef<str>> FromIterator<N> for Key {
    fn from_iter<I: IntoIterator<Item = N>>(names: I) -> Self {
        Self(names.into_iter().map(|name| name.as_ref().to_owned()).collect())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.iter().map(|name| name_to_toml(name))).join("."))
    }
}
