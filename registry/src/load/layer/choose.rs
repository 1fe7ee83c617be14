//! Choosing among the keys of one file that all set the same thing, such as `default_model` and
//! `default-model`.

use crate::declare::Target;
use crate::model::{Diagnostic, Location, Problem, Value, renamed};
use crate::text::quoted_key;
use crate::toml::ConfigValue;

/// One key that sets a flag, a setting or a key of an untyped table.
pub(in crate::load) struct WrittenKey {
    /// What messages call the key.
    pub name: String,
    pub location: Location,
    /// Its value, which is `None` if it is blank.
    pub value: Result<Option<Value>, Diagnostic>,
    /// Whether it is a variable's name, as in a policy's `[env]`.
    pub is_variable: bool,
    pub is_former: bool,
}

impl WrittenKey {
    pub fn read(target: &Target<'_>, name: String, written: ConfigValue<'_>) -> Self {
        let location = written.location();
        let value = written.node().map_or(Ok(None), |node| target.read(node));
        let value = value.map_err(|error| error.at(location.clone()));
        Self { name, location, value, is_variable: target.is_variable, is_former: false }
    }
}

/// Returns the position of the key that counts. `keys` are sorted with the best spelling first. What
/// is wrong with the other keys is added to `problems`, and the caller reports the chosen key's own
/// error.
pub(in crate::load) fn choose(
    keys: &[WrittenKey],
    target: &Target<'_>,
    is_policy: bool,
    problems: &mut Vec<Diagnostic>,
) -> usize {
    let declaration = target.declaration();
    let opted_out = declaration.opted_out();
    let opts_out = |key: &WrittenKey| {
        opted_out.is_some()
            && (key.is_variable, key.is_former) == (keys[0].is_variable, keys[0].is_former)
            && key.value.as_ref().is_ok_and(|value| *value == opted_out)
    };
    // An invalid value is passed over, unless it has an effect of its own.
    let counts =
        |key: &WrittenKey| key.value.is_ok() || declaration.is_fatal() || opted_out.is_some();
    let chosen =
        keys.iter().position(opts_out).or_else(|| keys.iter().position(counts)).unwrap_or(0);

    let about = |problem: Diagnostic, key: &WrittenKey| {
        problem.at(key.location.clone()).about(target.key_or_variable())
    };
    for (position, key) in keys.iter().enumerate() {
        if key.is_former {
            let current = Target { is_variable: key.is_variable, ..target.clone() }.name();
            problems
                .push(about(renamed(&key.name, &current, is_policy || position == chosen), key));
        }
        if position == chosen || (key.is_former && !is_policy) {
            continue;
        }
        // A policy's variable beats its key, as in the other sources. That is no disagreement.
        let rival = match key.is_variable == keys[chosen].is_variable {
            true => &keys[chosen],
            false => keys.iter().find(|other| other.is_variable == key.is_variable).unwrap_or(key),
        };
        match (&key.value, &rival.value) {
            (Err(error), _) => problems.push(error.clone()),
            (Ok(value), Ok(rival_value)) if value != rival_value => {
                let (name, rival_name) = (quoted_key(&key.name), quoted_key(&rival.name));
                let line = rival.location.line().unwrap_or_default();
                let message = format!("{name} disagrees with {rival_name} on line {line}");
                let conflict = Diagnostic::error(Problem::Conflict, message);
                problems.push(about(conflict.with_fix("remove one of the two"), key));
            }
            _ => {}
        }
    }
    chosen
}
