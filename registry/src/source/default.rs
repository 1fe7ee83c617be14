//! `default`: the host's named defaults, and then the declaration.

use super::config_layer::{ConfigLayer, LayerKind, Writers};
use super::derived::fallback_row;
use super::{Inputs, Kind, Layer, Query, Source, SourceInfo, SourceReader, winner};
use crate::declare::{Rule, SettingInfo, Subject, Value};

static KIND: LayerKind = LayerKind::optional_file(Source::Default, Writers::User);

pub(crate) struct Defaults(Vec<ConfigLayer>);

impl SourceReader for Defaults {
    fn info() -> &'static SourceInfo {
        &const { SourceInfo::new("default", "its default", Kind::Default) }
    }

    fn open(inputs: &Inputs, earlier: Option<&Self>) -> Self {
        let earlier = earlier.into_iter().flat_map(|own| &own.0);
        let earlier = Vec::from_iter(earlier.map(|layer| &layer.contents.file));
        let named = inputs.options.named_defaults.iter().rev();
        let contents = named.map(|named| named.read("set of defaults", &earlier));
        Self(contents.map(|contents| ConfigLayer::new(&KIND, contents, inputs)).collect())
    }

    fn layers(&self) -> &[ConfigLayer] {
        &self.0
    }

    fn read(&self, query: &mut Query<'_>) {
        self.0.iter().for_each(|layer| layer.add_row(query));
        add_fallback(query);
        let value = match query.subject {
            Subject::Flag(flag) => Some(Value::Bool(flag.default_enabled())),
            Subject::Setting(info) if matches!(info.rule, Rule::Home) => query.inputs.home_value(),
            Subject::Setting(info) => info.default_value(),
        };
        let remark = if value.is_some() { "" } else { "there is none" };
        query.add(Layer::deciding(Source::Default, value, remark));
    }
}

/// A setting follows the named default of the one that it falls back to. That row is here and not
/// under `derived`, so that the setting's own named default beats it.
fn add_fallback(query: &mut Query<'_>) {
    let Some(other) = query.subject.setting().and_then(SettingInfo::fallback) else { return };
    if let Some(origin) = winner(query.resolved.layers_of(other))
        && origin.source() == Source::Default
        && let Some(place) = origin.location()
    {
        query.add(
            fallback_row(Source::Default, other, Some(origin), query.subject).at(place.clone()),
        );
    }
}
