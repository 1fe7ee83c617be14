//! The `derived` source. A setting can declare a fallback, which is another setting to take a value
//! from. This source supplies the fallback's value.

use super::{Inputs, Kind, Layer, Query, Source, SourceInfo, SourceReader, winner};
use crate::declare::{Rule, SettingInfo, Subject, Value};
use crate::redact::Secret;

pub(crate) struct Fallbacks;

impl SourceReader for Fallbacks {
    fn info() -> &'static SourceInfo {
        &const { SourceInfo::new("derived", "another setting", Kind::Explicit) }
    }

    fn open(_: &Inputs, _: Option<&Self>) -> Self {
        Self
    }

    fn read(&self, query: &mut Query<'_>) {
        let Some(fallback) = query.subject.setting().and_then(SettingInfo::fallback) else {
            return;
        };
        let winning_layer =
            winner(query.resolved.layers_of(fallback)).filter(|layer| layer.source().is_choice());
        query.add(fallback_layer(Source::Derived, fallback, winning_layer, query.subject));
    }
}

/// Builds the layer that gives `subject` the value of the setting `fallback`. `winning_layer` is
/// the layer that decided the value of `fallback`.
pub(super) fn fallback_layer(
    source: Source,
    fallback: &SettingInfo,
    winning_layer: Option<&Layer<Value>>,
    subject: Subject<'_>,
) -> Layer<Value> {
    let value = winning_layer.and_then(Layer::value).and_then(|fallback_value| {
        let value = match (fallback_value, subject.rule()) {
            // Lists and paths are copied directly. Converting them through text would break an item
            // with a comma, or a path that is not UTF-8.
            (Value::List(_), Rule::List) | (Value::Path(_), Rule::Path) => fallback_value.clone(),
            _ => subject.read(&fallback_value.exposed()).valid()?,
        };
        // A secret remains a secret, even if the setting that receives the value is not declared as
        // a secret.
        let is_secret = matches!(fallback_value, Value::Secret(_));
        Some(if is_secret { Value::Secret(Secret::new(value.exposed())) } else { value })
    });
    let mut layer = Layer::new(source, value, format!("from {}", fallback.name()));
    layer.credential_rules =
        winning_layer.map_or(layer.credential_rules, |winner| winner.credential_rules);
    layer
}
