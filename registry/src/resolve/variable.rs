//! The environment's layer, for flags and settings alike.

use std::borrow::Cow;

use crate::declare::SettingInfo;
use crate::environment::{Environment, Reading};
use crate::report::{Diagnostic, Location, Problem, renamed};
use crate::source::{Layer, Source};

/// Reads `current`, else the first of `former` that speaks. Each former name in use gets a warning.
pub(super) fn layer<T>(
    environment: &Environment,
    current: Cow<'static, str>,
    former: &[&'static str],
    read: impl Fn(&str) -> Reading<T>,
    invalid: impl Fn() -> Diagnostic,
    diagnostics: &mut Vec<Diagnostic>,
) -> Layer<T> {
    let read = |name: Cow<'static, str>, diagnostics: &mut Vec<Diagnostic>| {
        let reading = environment.read(&name, &read);
        let location = Location::variable(name);
        if matches!(reading, Reading::Invalid) {
            diagnostics.push(invalid().at(location.clone()));
        }
        Layer::read(Source::Env, reading, location)
    };
    let mut layer = read(current.clone(), diagnostics);
    for &name in former.iter().filter(|name| environment.is_set(name)) {
        let is_needed = layer.value().is_none();
        diagnostics.push(renamed(name, &current, is_needed).at(Location::variable(name)));
        if is_needed {
            layer = read(name.into(), diagnostics);
        }
    }
    layer
}

/// What an invalid value leads to.
pub(super) enum Effect {
    Ignored,
    OptsOut,
    Fatal,
}

impl Effect {
    pub fn on(setting: &SettingInfo, is_fatal: bool) -> Self {
        match (is_fatal, setting.is_opt_out()) {
            (true, _) => Self::Fatal,
            (_, true) => Self::OptsOut,
            _ => Self::Ignored,
        }
    }
}

/// The value is never shown: it may be a secret that was pasted in the wrong place.
pub(super) fn invalid(subject: &str, accepted: &str, effect: Effect) -> Diagnostic {
    let warning = |effect: &str| {
        Diagnostic::warning(Problem::InvalidValue, format!("{subject} is not valid, so {effect}"))
    };
    let diagnostic = match effect {
        Effect::Ignored => warning("it is ignored"),
        Effect::OptsOut => warning("it counts as opting out"),
        Effect::Fatal => {
            Diagnostic::error(Problem::InvalidValue, format!("{subject} is not valid"))
        }
    };
    diagnostic.with_fix(format!("set it to {accepted}"))
}
