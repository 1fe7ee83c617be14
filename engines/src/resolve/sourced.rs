//! Pairs a value with the source that it came from.

use jarvis_registry::{Setting, SettingType, Snapshot, Source};
use serde::Serialize;

/// A value and its source, such as an environment variable or config.toml.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Sourced<T> {
    /// The value.
    pub value: T,
    /// The source that set the value.
    pub source: Source,
}

impl<T> Sourced<T> {
    pub(crate) fn new(value: T, source: Source) -> Self {
        Self { value, source }
    }

    /// Reads an optional setting, and returns `None` if it has no value.
    pub(crate) fn from_setting(snapshot: &Snapshot, setting: &Setting<Option<T>>) -> Option<Self>
    where
        Option<T>: SettingType,
    {
        Some(Self::new(snapshot.get(setting)?, snapshot.explain_setting(setting.info())?.source()))
    }
}
