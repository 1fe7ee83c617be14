//! Text helpers that describe flags and settings to the user. The commands and the panels share
//! them.

use std::fmt::Display;

use jarvis_registry::{Engine, Explanation, KeyExplanation, Row, SettingInfo, Value};

pub(crate) fn on_off(enabled: bool) -> &'static str {
    if enabled { "on" } else { "off" }
}

pub(crate) fn engine_names(engines: &[&Engine]) -> Vec<&'static str> {
    engines.iter().map(|engine| engine.name()).collect()
}

/// Formats a row's location (a file or an environment variable) and its remark.
pub(crate) fn row_detail(row: &Row) -> String {
    match (row.location(), row.remark()) {
        (Some(place), remark) if remark.is_empty() => place.to_string(),
        (Some(place), remark) => format!("{place}: {remark}"),
        (None, remark) => remark,
    }
}

/// Formats `value`, which is the value of `explanation` or of one of its rows.
pub(crate) fn value_text(explanation: &KeyExplanation, value: &Value) -> String {
    match (explanation.declaration().flag(), value) {
        (Some(_), Value::Bool(enabled)) => on_off(*enabled).to_owned(),
        _ => value.to_string(),
    }
}

/// Like [`value_text`], for a place where an opt-out's other name may stand beside the value. A bare
/// `true` would be ambiguous there, so it comes with its name, as in `telemetry = false`.
pub(crate) fn unambiguous_text(explanation: &KeyExplanation, value: &Value) -> String {
    let declaration = explanation.declaration();
    if declaration.is_opt_out() && declaration.config_key().is_some() {
        format!("{} = {value}", explanation.name())
    } else {
        value_text(explanation, value)
    }
}

/// The [`row_detail`] of the row that decides the value.
pub(crate) fn winning_detail(explanation: &KeyExplanation) -> String {
    explanation.winner().map(row_detail).unwrap_or_default()
}

/// Returns `text` in lower case and without separators, so that a search ignores case and
/// separators.
pub(crate) fn searchable(text: &str) -> String {
    text.chars().filter(|c| !is_separator(*c)).flat_map(char::to_lowercase).collect()
}

pub(crate) fn is_separator(c: char) -> bool {
    matches!(c, ' ' | '-' | '_' | '.')
}

/// A number with its noun in the singular or plural, such as "1 change" or "2 changes".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// One sentence on why a flag is on or off.
pub(crate) fn why(explanation: &Explanation) -> String {
    let (now, after_restart) = (explanation.enabled(), explanation.after_restart());
    let reason = match after_restart.cause() {
        Some(cause) => format!("because {cause}"),
        None => "by default".to_owned(),
    };
    match explanation.pending() {
        Some(next) => {
            format!("It is {} until a restart, and then {} {reason}.", on_off(now), on_off(next))
        }
        None => format!("It is {} {reason}.", on_off(now)),
    }
}

/// What a key does. The description of an opt-out is written for its variable.
pub(crate) fn key_description(key: &KeyExplanation) -> String {
    let is_turned = key.declaration().is_opt_out() && !key.is_for_variable();
    format!("{}{}", if is_turned { "When false: " } else { "" }, key.description())
}

/// Sentences to append to a setting's description, such as the setting's requirements and former
/// names. Each sentence starts with a space.
pub(crate) fn setting_notes(setting: &SettingInfo) -> String {
    let mut notes = String::new();
    if let Some(unit) = setting.unit() {
        notes += &format!(" `set` also takes {}.", unit.input_hint());
    }
    if let Some(flag) = setting.needs_flag() {
        notes += &format!(" Needs the flag `{}`.", flag.id());
    }
    if let Some(needed_setting) = setting.needs_setting() {
        notes += &format!(" Read only with `{}`.", needed_setting.name());
    }
    if !setting.also_env().is_empty() {
        notes += &format!(" Also set by {}.", in_backticks(setting.also_env()));
    }
    if let Some(fallback) = setting.fallback() {
        notes += &format!(" Falls back to `{}`.", fallback.name());
    }
    if setting.is_fatal() {
        notes += " A value that cannot be read is fatal.";
    }
    if let Some(key) = setting.config_key()
        && setting.is_opt_out()
        && setting.variable().is_some()
    {
        notes += &format!(" The key has the opposite sense: `{key} = false` opts out.");
    }
    if setting.is_project_opt_out() {
        notes += " A project may opt out, but never in.";
    } else if setting.is_for_projects() {
        notes += " A project may set it.";
    }
    if setting.is_secret() {
        notes += " It is never shown.";
    }
    let former_names = [setting.former_env(), setting.former_config()].concat();
    if !former_names.is_empty() {
        notes += &format!(" Formerly {}.", in_backticks(&former_names));
    }
    notes
}

pub(crate) fn in_backticks(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| format!("`{item}`")).collect::<Vec<_>>().join(", ")
}

#[cfg(feature = "jarvis")]
pub(crate) const NO_VARIABLES: &str = "No environment variables are configured.";
