//! The environment variables that a registry reads. The variables are copied once from the process,
//! or supplied by the caller.

mod origin;
mod reading;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::PathBuf;

pub(crate) use self::origin::FindOrigins;
pub use self::origin::VariableOrigin;
pub(crate) use self::reading::Reading;
use crate::text::parse_bool;

/// A fixed set of environment variables. `Debug` shows only their names, never their values.
///
/// ```
/// use jarvis_registry::Environment;
///
/// let environment = Environment::from_iter([("EDITOR", " vi "), ("PAGER", "")]);
/// assert_eq!(environment.text("EDITOR"), Some("vi"));
/// assert_eq!(environment.text("PAGER"), None);
/// ```
#[derive(Clone, Default)]
pub struct Environment {
    variables: BTreeMap<OsString, OsString>,
}

impl Environment {
    /// Copies the environment of this process.
    pub fn capture() -> Self {
        std::env::vars_os().collect()
    }

    /// The value exactly as it was set.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        // Windows ignores the case of a variable's name, so names are stored in upper case there.
        let value = if cfg!(windows) {
            self.variables.get(OsStr::new(&name.to_ascii_uppercase()))
        } else {
            self.variables.get(OsStr::new(name))
        };
        value.map(OsString::as_os_str)
    }

    /// Every variable, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.variables.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// The trimmed value, or `None` if it is unset, blank or not UTF-8.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.to_str().map(str::trim).filter(|text| !text.is_empty())
    }

    /// Whether the variable is set to something that is not blank.
    pub fn is_set(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| !is_blank(value))
    }

    /// The value as a path, which need not be UTF-8, or `None` if it is unset or blank.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).filter(|value| !is_blank(value)).map(PathBuf::from)
    }

    /// Returns `Some(true)` if the user asks for coloured output, `Some(false)` if the user asks
    /// for no colour, and `None` otherwise. `NO_COLOR` has the highest precedence, then
    /// `FORCE_COLOR`, then `TERM=dumb`.
    pub fn color(&self) -> Option<bool> {
        if self.get("NO_COLOR").is_some_and(|value| !value.is_empty()) {
            return Some(false);
        }
        if let Some(value) = self.text("FORCE_COLOR") {
            return Some(parse_bool(value) != Some(false));
        }
        if self.text("TERM") == Some("dumb") { Some(false) } else { None }
    }

    /// Reads the variable `name` with `parse`. The text is not trimmed first. A blank value counts
    /// as unset, and a value that is not UTF-8 counts as invalid. In both cases `parse` is not
    /// called.
    pub(crate) fn read<T>(&self, name: &str, parse: impl FnOnce(&str) -> Reading<T>) -> Reading<T> {
        match self.get(name) {
            Some(value) if !is_blank(value) => value.to_str().map_or(Reading::Invalid, parse),
            _ => Reading::Unset,
        }
    }
}

impl<N: Into<OsString>, V: Into<OsString>> Extend<(N, V)> for Environment {
    fn extend<I: IntoIterator<Item = (N, V)>>(&mut self, variables: I) {
        for (name, value) in variables {
            let mut name = name.into();
            if cfg!(windows) {
                name.make_ascii_uppercase();
            }
            self.variables.insert(name, value.into());
        }
    }
}

impl<N: Into<OsString>, V: Into<OsString>> FromIterator<(N, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(variables: I) -> Self {
        let mut environment = Self::default();
        environment.extend(variables);
        environment
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.variables.keys()).finish()
    }
}

fn is_blank(value: &OsStr) -> bool {
    value.to_str().is_some_and(|text| text.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn debug_shows_no_value() {
        let environment = Environment::from_iter([("API_KEY", "hunter2")]);
        assert_eq!(format!("{environment:?}"), r#"{"API_KEY"}"#);
    }
}
