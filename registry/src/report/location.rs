//! Where a value or a problem is.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use crate::text::printable;

/// An environment variable, a file, a place in a file, or the overrides of a run or a session.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location(Place);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Place {
    Variable(Cow<'static, str>),
    /// Such as "the command line".
    Given(&'static str),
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

    pub(crate) fn given(by: &'static str) -> Self {
        Self(Place::Given(by))
    }

    pub(crate) fn in_file(path: Arc<Path>, line: Option<u32>, column: Option<u32>) -> Self {
        Self(Place::File { path, line, column })
    }

    /// The variable's name, if this is one.
    pub fn variable_name(&self) -> Option<&str> {
        match &self.0 {
            Place::Variable(name) => Some(name),
            Place::File { .. } | Place::Given(_) => None,
        }
    }

    /// The file, if this is one.
    pub fn path(&self) -> Option<&Path> {
        match &self.0 {
            Place::Variable(_) | Place::Given(_) => None,
            Place::File { path, .. } => Some(path),
        }
    }

    /// The line in the file, from 1.
    pub fn line(&self) -> Option<u32> {
        match self.0 {
            Place::Variable(_) | Place::Given(_) => None,
            Place::File { line, .. } => line,
        }
    }

    /// The column in characters, from 1.
    pub fn column(&self) -> Option<u32> {
        match self.0 {
            Place::Variable(_) | Place::Given(_) => None,
            Place::File { column, .. } => column,
        }
    }
}

/// The variable's name, or `path:line:column`.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Place::Variable(name) => f.write_str(&printable(name)),
            Place::Given(by) => f.write_str(by),
            Place::File { path, line, column } => {
                f.write_str(&printable(&path.to_string_lossy()))?;
                line.iter().chain(column).try_for_each(|number| write!(f, ":{number}"))
            }
        }
    }
}

impl Serialize for Location {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
