//! The words for flags and settings, shared by the commands and the panel.

use std::fmt::Display;

use jarvis_registry::{Engine, Layer, SettingInfo, Value};

pub(crate) fn on_off(enabled: bool) -> &'static str {
    if enabled { "on" } else { "off" }
}

pub(crate) fn engine_names(engines: &[&Engine]) -> Vec<&'static str> {
    engines.iter().map(|engine| engine.name()).collect()
}

/// What a layer read, and what it found there.
pub(crate) fn layer_detail<T>(layer: &Layer<T>) -> String {
    match (layer.location(), layer.remark()) {
        (Some(place), "") => place.to_string(),
        (Some(place), remark) => format!("{place}: {remark}"),
        (None, remark) => remark.to_owned(),
    }
}

/// An opt-out's key and variable have opposite senses, so its value is shown as the file would have it.
pub(crate) fn setting_value(setting: &SettingInfo, value: &Value) -> String {
    match (setting.config_key(), value) {
        (Some(key), Value::Bool(opted_out)) if setting.is_opt_out() => {
            format!("{key} = {}", !opted_out)
        }
        _ => value.to_string(),
    }
}

/// What the winning layer read.
pub(crate) fn winning_detail<T>(layers: &[Layer<T>]) -> String {
    layers.iter().find(|layer| layer.wins()).map(layer_detail).unwrap_or_default()
}

/// For a search that ignores case, and what stands between the words of a name.
pub(crate) fn searchable(text: &str) -> String {
    text.chars().filter(|c| !is_separator(*c)).flat_map(char::to_lowercase).collect()
}

pub(crate) fn is_separator(c: char) -> bool {
    matches!(c, ' ' | '-' | '_' | '.')
}

/// "1 change", "2 changes".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// What a setting's declaration adds to its description, each sentence after a space.
pub(crate) fn setting_notes(setting: &SettingInfo) -> String {
    let former = [setting.former_env(), setting.former_config()].concat();
    let notes = [
        setting.unit().map(|unit| format!(" `set` also takes {}.", unit.in_words())),
        setting.needs_flag().map(|flag| format!(" Needs the flag `{}`.", flag.id())),
        setting.needs_setting().map(|needed| format!(" Read only with `{}`.", needed.name())),
        setting.fallback().map(|origin| format!(" Falls back to `{}`.", origin.name())),
        setting.is_fatal().then(|| " A value that cannot be read is fatal.".to_owned()),
        match setting.config_key() {
            Some(key) if setting.is_opt_out() && setting.variable().is_some() => {
                Some(format!(" The key has the opposite sense: `{key} = false` opts out."))
            }
            _ => None,
        },
        match (setting.is_project_opt_out(), setting.is_for_projects()) {
            (true, _) => Some(" A project may opt out, but never in.".to_owned()),
            (false, true) => Some(" A project may set it.".to_owned()),
            (false, false) => None,
        },
        setting.is_secret().then(|| " It is never shown.".to_owned()),
        (!former.is_empty()).then(|| format!(" Formerly {}.", in_backticks(&former))),
    ];
    notes.into_iter().flatten().collect()
}

pub(crate) fn in_backticks(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| format!("`{item}`")).collect::<Vec<_>>().join(", ")
}

#[cfg(feature = "jarvis")]
pub(crate) const NO_VARIABLES: &str = "No environment variables are configured.";
