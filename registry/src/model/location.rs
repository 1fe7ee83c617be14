//! Where a value or a problem is.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use crate::text::printable;

/// Where a value or a problem is: in an environment variable, in a file, or among the overrides
/// that were given on the command line or for a session.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location(Place);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Place {
    Variable(Cow<'static, str>),
    /// Values that were given directly. The text says where, such as "the command line".
    Overrides(&'static str),
    File {
        path: Arc<Path>,
        line: Option<u32>,
        column: Option<u32>,
    },
}

impl Location {
    /// The environment variable `name`.
    pub fn variable(name: impl Into<Cow<'static, str>>) -> Self {
        Self(Place::Variable(name.into()))
    }

    /// A whole file.
    pub fn file(path: &Path) -> Self {
        Self::in_file(path.into(), None, None)
    }

    /// The location of values that were given directly. `description` says where, such as "the
    /// command line".
    pub(crate) fn given(description: &'static str) -> Self {
        Self(Place::Overrides(description))
    }

    pub(crate) fn in_file(path: Arc<Path>, line: Option<u32>, column: Option<u32>) -> Self {
        Self(Place::File { path, line, column })
    }

    /// A line of this file. Any other location stays as it is.
    pub(crate) fn at_line(&self, line: u32) -> Self {
        match &self.0 {
            Place::File { path, .. } => Self::in_file(path.clone(), Some(line), None),
            _ => self.clone(),
        }
    }

    /// The variable's name, if the location is an environment variable.
    pub fn variable_name(&self) -> Option<&str> {
        match &self.0 {
            Place::Variable(name) => Some(name),
            Place::File { .. } | Place::Overrides(_) => None,
        }
    }

    /// The file's path, if the location is in a file.
    pub fn path(&self) -> Option<&Path> {
        match &self.0 {
            Place::Variable(_) | Place::Overrides(_) => None,
            Place::File { path, .. } => Some(path),
        }
    }

    /// The line in the file, counted from 1.
    pub fn line(&self) -> Option<u32> {
        match self.0 {
            Place::Variable(_) | Place::Overrides(_) => None,
            Place::File { line, .. } => line,
        }
    }

    /// The column in characters, counted from 1.
    pub fn column(&self) -> Option<u32> {
        match self.0 {
            Place::Variable(_) | Place::Overrides(_) => None,
            Place::File { column, .. } => column,
        }
    }
}

/// Writes the variable's name, `path:line:column`, or where the overrides were given.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Place::Variable(name) => f.write_str(&printable(name)),
            Place::Overrides(description) => f.write_str(description),
            Place::File { path, line, column } => {
                f.write_str(&printable(&path.to_string_lossy()))?;
                for number in line.iter().chain(column) {
                    write!(f, ":{number}")?;
                }
                Ok(())
            }
        }
    }
}

impl Serialize for Location {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
