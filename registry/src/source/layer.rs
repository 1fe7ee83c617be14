//! The trail: what each layer said about a value.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;

use crate::declare::Value;
use crate::environment::Reading;
use crate::report::Location;

/// A layer that can decide a value, from the strongest to the weakest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Source {
    /// The running engine does not have the feature.
    Engine,
    /// Something that the feature needs is missing.
    Prerequisite,
    /// Its own environment variable.
    Env,
    /// The master switch.
    MasterEnv,
    /// config.toml.
    Config,
    /// Another setting, which this one falls back to.
    Derived,
    /// The declaration.
    Default,
}

impl Source {
    /// The name in tables, logs and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Engine => "engine",
            Self::Prerequisite => "prerequisite",
            Self::Env => "env",
            Self::MasterEnv => "master-env",
            Self::Config => "config",
            Self::Derived => "derived",
            Self::Default => "default",
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Source {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// What one layer said about a flag or a setting.
#[derive(Debug, Clone, PartialEq)]
pub struct Layer<T = bool> {
    source: Source,
    value: Option<T>,
    location: Option<Location>,
    remark: Cow<'static, str>,
    /// Whether it would win, with no layer above it.
    decides: bool,
    wins: bool,
}

pub(crate) fn pick_winner<T>(layers: &mut [Layer<T>]) {
    if let Some(first) = layers.iter_mut().find(|layer| layer.decides) {
        first.wins = true;
    }
}

impl Layer<Value> {
    pub(crate) fn opted_out(self, cause: &str) -> Self {
        self.with_value(Value::Bool(true), format!("{cause}, so it counts as opting out"))
    }
}

impl<T> Layer<T> {
    pub(crate) fn with_value(self, value: T, remark: String) -> Self {
        Self { value: Some(value), decides: true, remark: remark.into(), ..self }
    }

    pub(crate) fn new(
        source: Source,
        value: Option<T>,
        remark: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self {
            source,
            decides: value.is_some(),
            value,
            location: None,
            remark: remark.into(),
            wins: false,
        }
    }

    /// A layer that settles the matter, even as "no value".
    pub(crate) fn deciding(
        source: Source,
        value: Option<T>,
        remark: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self { decides: true, ..Self::new(source, value, remark) }
    }

    pub(crate) fn decides(&self) -> bool {
        self.decides
    }

    pub(crate) fn read(source: Source, reading: Reading<T>, location: Location) -> Self {
        let remark = match reading {
            Reading::Unset => "not set",
            Reading::Invalid => "not valid, so ignored",
            Reading::Neutral => "false, the same as not set",
            Reading::Valid(_) => "",
        };
        Self::new(source, reading.valid(), remark).at(location)
    }

    pub(crate) fn at(mut self, location: Location) -> Self {
        self.location = Some(location);
        self
    }

    /// Which layer this is.
    pub fn source(&self) -> Source {
        self.source
    }

    /// The value that it asked for, or `None` if it was silent.
    pub fn value(&self) -> Option<&T> {
        self.value.as_ref()
    }

    /// Whether this is the layer that decided.
    pub fn wins(&self) -> bool {
        self.wins
    }

    /// The variable or the place in the file that it read.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }

    /// A few words on what it found, such as "not set". Empty when the value says it all.
    pub fn remark(&self) -> &str {
        &self.remark
    }
}
