//! The `default` source, which has the lowest precedence.
//!
//! Each flag and setting declares its default in code. A program can also supply "named defaults":
//! config files or texts, each with a name for messages. Named defaults override the declared ones.

use super::config_layer::{ConfigLayer, LayerKind, Writers};
use super::derived::fallback_layer;
use super::{Inputs, Kind, Layer, Query, Source, SourceInfo, SourceReader, winner};
use crate::declare::{Rule, SettingInfo, Subject, Value};

static KIND: LayerKind = LayerKind::optional_file(Source::Default, Writers::User);

/// The named defaults, highest precedence first.
pub(crate) struct Defaults(Vec<ConfigLayer>);

impl SourceReader for Defaults {
    fn info() -> &'static SourceInfo {
        // The phrase completes a sentence such as "this flag is decided by its default".
        &const { SourceInfo::new("default", "its default", Kind::Default) }
    }

    fn open(inputs: &Inputs, previous: Option<&Self>) -> Self {
        let previous_layers = previous.map_or(&[][..], |defaults| &defaults.0);
        let previous_files =
            Vec::from_iter(previous_layers.iter().map(|layer| &layer.contents.file));
        let default_sets = inputs.options.named_defaults.iter().rev();
        let contents = default_sets.map(|set| set.read("set of defaults", &previous_files));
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

/// A setting can declare a fallback, which is another setting to take a value from. If the
/// fallback's value comes from named defaults, this function adds a row with that value to the
/// explanation.
///
/// The `derived` source adds the row for the fallback's other values. It must skip named defaults:
/// `derived` outranks `default`, so the fallback's named default would beat the setting's own.
fn add_fallback(query: &mut Query<'_>) {
    let Some(fallback) = query.subject.setting().and_then(SettingInfo::fallback) else { return };
    if let Some(winning_layer) = winner(query.resolved.layers_of(fallback))
        && winning_layer.source() == Source::Default
        && let Some(place) = winning_layer.location()
    {
        query.add(
            fallback_layer(Source::Default, fallback, Some(winning_layer), query.subject)
                .at(place.clone()),
        );
    }
}
