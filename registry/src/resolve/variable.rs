//! The environment's layer, for flags and settings alike.

use std::borrow::Cow;

use crate::environment::Reading;
use crate::{Diagnostic, Environment, Layer, Location, Problem, Source};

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

pub(crate) fn renamed(former: &str, current: &str, is_used: bool) -> Diagnostic {
    let (message, fix) = if is_used {
        (
            format!("`{former}` is deprecated; it is now `{current}`"),
            format!("rename it to `{current}`"),
        )
    } else {
        (format!("`{former}` is deprecated, and `{current}` wins over it"), "remove it".to_owned())
    };
    Diagnostic::warning(Problem::Deprecated, message).with_fix(fix)
}

/// The value is never shown: it may be a secret that was pasted in the wrong place.
pub(super) fn invalid(subject: &str, accepted: &str, is_fatal: bool) -> Diagnostic {
    let diagnostic = if is_fatal {
        Diagnostic::error(Problem::InvalidValue, format!("{subject} is not valid"))
    } else {
        Diagnostic::warning(
            Problem::InvalidValue,
            format!("{subject} is not valid, so it is ignored"),
        )
    };
    diagnostic.with_fix(format!("set it to {accepted}"))
}
