//! The source `default`: first the named sets of defaults that the program supplies, and then the
//! default in the declaration.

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
        let earlier_layers = earlier.map_or(&[][..], |defaults| &defaults.0);
        let earlier_files = Vec::from_iter(earlier_layers.iter().map(|layer| &layer.contents.file));
        let named = inputs.options.named_defaults.iter().rev();
        let contents = named.map(|named| named.read("set of defaults", &earlier_files));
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

/// If the setting's fallback has its value from a named set of defaults, adds a row with that
/// value. The source `derived` does not add this row, because the setting's own named default must
/// take precedence over it.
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
