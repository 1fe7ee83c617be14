//! `default`: the declaration.

use super::{Inputs, Kind, Layer, Meaning, Provider, Query, Source};
use crate::declare::{Rule, Subject, Value};

pub(crate) struct Defaults;

impl Provider for Defaults {
    fn meaning() -> &'static Meaning {
        &const { Meaning::new("default", "its default", Kind::Default) }
    }

    fn open(_: &Inputs, _: Option<&Self>) -> Self {
        Self
    }

    fn read(&self, query: &mut Query<'_>) {
        let value = match query.subject {
            Subject::Flag(flag) => Some(Value::Bool(flag.default_enabled())),
            Subject::Setting(info) if matches!(info.rule, Rule::Home) => query.inputs.home_value(),
            Subject::Setting(info) => info.default_value(),
        };
        let remark = if value.is_some() { "" } else { "there is none" };
        query.add(Layer::deciding(Source::Default, value, remark));
    }
}
