//! The source `derived`: a setting that is declared with a fallback takes the value of that other
//! setting.

use super::{Inputs, Kind, Layer, Query, Source, SourceInfo, SourceReader, winner};
use crate::declare::{Rule, SettingInfo, Subject, Value};
use crate::redact::Secret;

pub(crate) struct Fallbacks;

impl SourceReader for Fallbacks {
    fn info() -> &'static SourceInfo {
        &const { SourceInfo::new("derived", "another setting", Kind::Choice) }
    }

    fn open(_: &Inputs, _: Option<&Self>) -> Self {
        Self
    }

    fn read(&self, query: &mut Query<'_>) {
        let Some(other) = query.subject.setting().and_then(SettingInfo::fallback) else {
            return;
        };
        let origin =
            winner(query.resolved.layers_of(other)).filter(|layer| layer.source().is_choice());
        query.add(fallback_row(Source::Derived, other, origin, query.subject));
    }
}

/// The row in which `subject` takes its value from its fallback, the setting `other`. `origin` is
/// the row that decided `other`.
pub(super) fn fallback_row(
    source: Source,
    other: &SettingInfo,
    origin: Option<&Layer<Value>>,
    subject: Subject<'_>,
) -> Layer<Value> {
    let value = origin.and_then(Layer::value).and_then(|given| {
        let value = match (given, subject.rule()) {
            // Lists and paths are copied directly. Converting them through text would break an item
            // with a comma, or a path that is not UTF-8.
            (Value::List(_), Rule::List) | (Value::Path(_), Rule::Path) => given.clone(),
            _ => subject.read(&given.exposed()).valid()?,
        };
        // A secret remains a secret, even if the setting that receives it has a plain type.
        let is_secret = matches!(given, Value::Secret(_));
        Some(if is_secret { Value::Secret(Secret::new(value.exposed())) } else { value })
    });
    let mut layer = Layer::new(source, value, format!("from {}", other.name()));
    layer.credentials = origin.map_or(layer.credentials, |origin| origin.credentials);
    layer
}
