//! The layers of a setting, in their order of precedence.

use std::sync::Arc;

use super::variable::Effect;
use super::{Explanation, Inputs, RunningEngine, SettingExplanation, Snapshot, variable};
use crate::config::ConfigValue;
use crate::declare::{Rule, SettingInfo, Value};
use crate::environment::Reading;
use crate::redact::Secret;
use crate::report::Location;
use crate::source::{Layer, Source, pick_winner};

struct Resolver<'a> {
    inputs: &'a Inputs,
    engine: &'a RunningEngine,
    flags: &'a [Explanation],
    earlier: Option<&'a Snapshot>,
}

pub(super) fn resolve(
    inputs: &Inputs,
    engine: &RunningEngine,
    flags: &[Explanation],
    earlier: Option<&Snapshot>,
) -> Vec<SettingExplanation> {
    let resolver = Resolver { inputs, engine, flags, earlier };
    inputs.catalog.settings.iter().map(|setting| resolver.explain(setting)).collect()
}

impl Resolver<'_> {
    fn explain(&self, setting: &Arc<SettingInfo>) -> SettingExplanation {
        let mut diagnostics = Vec::new();
        let default = setting.default_value();
        let mut layers = vec![self.engine.layer(setting.engines(), default.clone())];
        let gate = |is_met: bool, remark: String| {
            if is_met {
                Layer::new(Source::Prerequisite, None, remark)
            } else {
                Layer::deciding(Source::Prerequisite, default.clone(), remark)
            }
        };
        layers.extend(setting.needs_flag().map(|flag| {
            let is_on =
                self.inputs.catalog.index_of(flag).is_some_and(|index| self.flags[index].enabled());
            gate(
                is_on,
                format!(
                    "needs the flag `{}`, which is {}",
                    flag.id(),
                    if is_on { "on" } else { "off" }
                ),
            )
        }));
        layers.extend(setting.needs_setting().map(|needed| {
            let is_set = self.other(needed).is_some_and(|state| state.value().is_some());
            gate(
                is_set,
                format!(
                    "needs {}, which {}",
                    needed.env(),
                    if is_set { "is set" } else { "has no value" }
                ),
            )
        }));

        // What is not read cannot stop start-up.
        let is_fatal = setting.is_fatal() && !layers.iter().any(Layer::decides);
        let read = |text: &str| setting.rule.read(text).map(|value| setting.concealed(value));
        layers.push(match setting.rule {
            Rule::Home => self.home_layer(setting),
            rule => {
                let invalid = || {
                    variable::invalid("its value", &rule.in_words(), Effect::on(setting, is_fatal))
                };
                let (environment, former) = (&self.inputs.environment, setting.former_env());
                let layer = variable::layer(
                    environment,
                    setting.name(),
                    former,
                    read,
                    invalid,
                    &mut diagnostics,
                );
                let is_invalid = environment.read(setting.env(), read) == Reading::Invalid;
                if is_invalid && setting.is_opt_out() {
                    layer.opted_out("not valid")
                } else {
                    layer
                }
            }
        });
        if let Some(key) = setting.config_key() {
            let document = &self.inputs.config;
            let found =
                key.split('.').try_fold(ConfigValue::root(document), |table, name| table.get(name));
            let reading = found
                .and_then(ConfigValue::raw)
                .map_or(Reading::Unset, |value| setting.rule.read_config(value));
            let place = found.map_or_else(|| document.whole_file(), ConfigValue::location);
            if matches!(reading, Reading::Invalid) {
                let invalid = variable::invalid(
                    &format!("`{key}`"),
                    &setting.rule.config_in_words(),
                    Effect::on(setting, is_fatal),
                );
                diagnostics.push(invalid.at(place.clone()));
            }
            let is_invalid = matches!(reading, Reading::Invalid);
            let layer =
                self.inputs.config_layer(reading.map(|value| setting.concealed(value)), place);
            layers.push(match self.last_good(setting) {
                _ if setting.is_opt_out() && self.inputs.config_error.is_some() => {
                    layer.opted_out("cannot be read")
                }
                _ if setting.is_opt_out() && is_invalid => layer.opted_out("not valid"),
                Some(value) if is_invalid && setting.is_fatal() => {
                    layer.with_value(value, "not valid, so the last good value stays".to_owned())
                }
                _ => layer,
            });
        }
        layers.extend(setting.fallback().map(|origin| {
            let state = self.other(origin).filter(|state| {
                matches!(state.source(), Source::Env | Source::Config | Source::Derived)
            });
            let value = state.and_then(|state| {
                let (origin, value) = (state.value()?, read(&state.value()?.exposed()).valid()?);
                // A secret stays one, whatever the type of the setting that takes it.
                let is_secret = matches!(origin, Value::Secret(_));
                Some(if is_secret { Value::Secret(Secret::new(value.exposed())) } else { value })
            });
            Layer::new(Source::Derived, value, format!("from {}", origin.env()))
        }));
        let default = match setting.rule {
            Rule::Home => self.home(),
            _ => default,
        };
        let remark = if default.is_some() { "" } else { "there is none" };
        layers.push(Layer::deciding(Source::Default, default, remark));
        pick_winner(&mut layers);
        SettingExplanation { setting: setting.clone(), layers, diagnostics }
    }

    fn last_good(&self, setting: &SettingInfo) -> Option<Value> {
        let layers = self.earlier?.explain_setting(setting)?.layers();
        layers.iter().find(|layer| layer.source() == Source::Config)?.value().cloned()
    }

    /// The catalog has ruled out a cycle.
    fn other(&self, setting: &SettingInfo) -> Option<SettingExplanation> {
        let catalog = &self.inputs.catalog;
        catalog.index_of_setting(setting).map(|index| self.explain(&catalog.settings[index]))
    }

    fn home(&self) -> Option<Value> {
        self.inputs.home.as_ref().ok().map(|home| Value::Text(home.to_string_lossy().into_owned()))
    }

    fn home_layer(&self, setting: &SettingInfo) -> Layer<Value> {
        let reading = match self.inputs.environment.path(setting.env()) {
            Some(_) => self.home().into(),
            None => Reading::Unset,
        };
        Layer::read(Source::Env, reading, Location::variable(setting.name()))
    }
}
