//! Decides whether the chosen model thinks before it answers, and with how much effort.

use jarvis_registry::user_text::quoted;
use jarvis_registry::{
    ConfigValue, Diagnostic, KeyExplanation, Location, Problem, Snapshot, Value,
};

use super::Model;
use crate::domains::model::THINKING_EFFORT;
use crate::domains::tables::CONFIG;
use crate::provider::Protocol;
use crate::resolve::keys::{self, is_lock_over};

const OFF: &str = "off";

/// Settles the thinking of `model`, whose effort so far is its `default_effort`.
pub(super) fn apply(snapshot: &Snapshot, model: &mut Model) -> Result<(), Diagnostic> {
    let enabled = keys::explain(snapshot, &["thinking", "enabled"])?;
    let is_enabled = enabled.value().map(|value| *value == Value::Bool(true));
    let is_policys_choice = enabled.source().is_lock();
    // Turning thinking off is the same as an effort of `off`, which a lock on the effort forbids.
    let defies_lock =
        is_enabled == Some(false) && !is_policys_choice && has_locked_effort(snapshot);
    if defies_lock {
        let message =
            "`thinking.enabled = false` has no effect: the policy locks `thinking.effort`";
        model
            .diagnostics
            .push(Diagnostic::warning(Problem::Overridden, message).with_fix("remove it"));
    }
    let must_think = defies_lock
        || if enabled.is_locked() { is_enabled == Some(true) } else { !enabled.allows("false") };
    let turns_off = |effort: &Option<String>| !must_think && effort.as_deref() == Some(OFF);

    let mut is_off = is_enabled == Some(false) && !defies_lock;
    if !is_off {
        model.thinking_effort = supported_effort(snapshot, model).or(model.thinking_effort.take());
        is_off = turns_off(&model.thinking_effort);
    }
    if let Some(forced) = forced_effort(snapshot, model, is_off)? {
        model.thinking_effort = Some(forced);
        is_off = turns_off(&model.thinking_effort);
    }
    if model.thinking_effort.take_if(|effort| is_off || effort == OFF).is_some() && !is_off {
        let message = "the effort `off` has no effect: the policy keeps thinking on";
        let warning = Diagnostic::warning(Problem::Overridden, message);
        model.diagnostics.push(warning.with_fix("choose another effort"));
    }
    model.thinking_enabled = match (is_off, must_think) {
        (true, _) => Some(false),
        (_, true) => Some(true),
        _ => is_enabled,
    };
    Ok(())
}

/// Whether a policy sets `thinking.effort`, to something other than `off`.
fn has_locked_effort(snapshot: &Snapshot) -> bool {
    keys::explain(snapshot, &["thinking", "effort"]).is_ok_and(|effort| {
        effort.is_locked() && matches!(effort.value(), Some(Value::Text(text)) if text != OFF)
    })
}

/// The value of `thinking.effort`. If the model does not support it, the model gets a warning instead.
fn supported_effort(snapshot: &Snapshot, model: &mut Model) -> Option<String> {
    let config = snapshot.merged(&CONFIG);
    let configured = config.get("thinking")?.get("effort")?;
    let effort = configured.text()?;
    let list = || config.get("models")?.get(model.alias.as_deref()?)?.get("support_efforts");
    // A user must not escape a lock on the effort by editing the list.
    let list = list().filter(|&list| !is_lock_over(configured, list));
    let supported =
        Vec::from_iter(list.into_iter().flat_map(ConfigValue::items).filter_map(ConfigValue::text));
    if effort == OFF
        || supported.is_empty()
        || supported.iter().any(|own| own.to_lowercase() == effort)
    {
        return Some(effort.to_owned());
    }
    let message = "`thinking.effort` is ignored: the model does not support that effort";
    let choices = Vec::from_iter(supported.into_iter().map(quoted)).join(", ");
    let warning = Diagnostic::warning(Problem::InvalidValue, message).at(configured.location());
    model.diagnostics.push(warning.with_fix(format!("set it to one of {choices}")));
    None
}

/// The effort that `JARVIS_MODEL_THINKING_EFFORT` forces on `model`. If the variable is set in vain,
/// the model's diagnostics say why.
fn forced_effort(
    snapshot: &Snapshot,
    model: &mut Model,
    is_off: bool,
) -> Result<Option<String>, Diagnostic> {
    let name = THINKING_EFFORT.info().name();
    let Some(variable) = effort_variable(snapshot) else { return Ok(None) };
    let key = keys::explain(snapshot, &["thinking", "effort"])?;
    if let Some(rule) = key.rule_against(variable) {
        model.diagnostics.push(keys::no_effect(name, &key, &rule));
        return Ok(None);
    }
    let is_kimi = model.provider.as_ref().is_some_and(|own| own.protocol == Protocol::Kimi);
    let cause = if is_off {
        "thinking is off".to_owned()
    } else if model.alias.is_some() && !is_kimi {
        "it is only for a kimi provider".to_owned()
    } else if is_outranked(snapshot, variable) {
        format!("{} sets `thinking.effort`", key.source().phrase())
    } else {
        return Ok(snapshot.get(&THINKING_EFFORT));
    };
    let note = Diagnostic::note(Problem::Overridden, format!("this variable is ignored: {cause}"));
    model.diagnostics.push(note.at(Location::variable(name)));
    Ok(None)
}

fn effort_variable(snapshot: &Snapshot) -> Option<&KeyExplanation> {
    snapshot.explain_setting(THINKING_EFFORT.info()).filter(|variable| variable.value().is_some())
}

/// Whether `thinking.effort` has a stronger source than the variable.
fn is_outranked(snapshot: &Snapshot, variable: &KeyExplanation) -> bool {
    let effort = snapshot.merged(&CONFIG).get("thinking").and_then(|table| table.get("effort"));
    effort.is_some_and(|effort| effort.source().beats(variable.source()))
}

/// The variable's explanation, unless it has no value, or the policy or a stronger source overrules it.
pub(super) fn variable_in_force(snapshot: &Snapshot) -> Option<&KeyExplanation> {
    let variable = effort_variable(snapshot)?;
    let key = keys::explain(snapshot, &["thinking", "effort"]).ok()?;
    if is_outranked(snapshot, variable) || key.rule_against(variable).is_some() {
        None
    } else {
        Some(variable)
    }
}
