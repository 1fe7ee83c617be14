//! `default`: the host's named defaults, and then the declaration.

use super::config_layer::{ConfigLayer, LayerKind, Writers};
use super::{Inputs, Kind, Layer, Meaning, Provider, Query, Source};
use crate::declare::{Rule, Subject, Value};

static KIND: LayerKind = LayerKind::optional_file(Source::Default, Writers::User);

pub(crate) struct Defaults(Vec<ConfigLayer>);

impl Provider for Defaults {
    fn meaning() -> &'static Meaning {
        &const { Meaning::new("default", "its default", Kind::Default) }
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
        let value = match query.subject {
            Subject::Flag(flag) => Some(Value::Bool(flag.default_enabled())),
            Subject::Setting(info) if matches!(info.rule, Rule::Home) => query.inputs.home_value(),
            Subject::Setting(info) => info.default_value(),
        };
        let remark = if value.is_some() { "" } else { "there is none" };
        query.add(Layer::deciding(Source::Default, value, remark));
    }
}
