//! One part of a composite value.

use jarvis_registry::{Setting, SettingType, Snapshot, Source};
use serde::Serialize;

/// A value, and the layer that it came from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Sourced<T> {
    /// The value.
    pub value: T,
    /// Where it came from.
    pub source: Source,
}

impl<T> Sourced<T> {
    pub(crate) fn new(value: T, source: Source) -> Self {
        Self { value, source }
    }

    pub(crate) fn of(snapshot: &Snapshot, setting: &Setting<Option<T>>) -> Option<Self>
    where
        Option<T>: SettingType,
    {
        Some(Self::new(snapshot.get(setting)?, snapshot.explain_setting(setting.info())?.source()))
    }
}
