//! The words for flags and settings, shared by the commands and the panel.

use std::fmt::Display;

use jarvis_registry::{Engine, Flag, Layer, SettingInfo};

pub(crate) fn on_off(enabled: bool) -> &'static str {
    if enabled { "on" } else { "off" }
}

pub(crate) fn engine_names(engines: &[&Engine]) -> Vec<&'static str> {
    engines.iter().map(|engine| engine.name()).collect()
}

/// The description, with the flag's prerequisite and its need of a restart.
pub(crate) fn summary(flag: &Flag) -> String {
    let mut text = flag.description();
    if let Some(needed) = flag.prerequisite() {
        text += &format!(" Needs {needed}.");
    }
    if flag.restart_required() {
        text += " Takes effect after a restart.";
    }
    text
}

/// What a layer read, and what it found there.
pub(crate) fn layer_detail<T>(layer: &Layer<T>) -> String {
    match (layer.location(), layer.remark()) {
        (Some(place), "") => place.to_string(),
        (Some(place), remark) => format!("{place}: {remark}"),
        (None, remark) => remark.to_owned(),
    }
}

/// "1 change", "2 changes".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// What a setting's declaration adds to its description, each sentence after a space.
pub(crate) fn setting_notes(setting: &SettingInfo) -> String {
    let former = setting.former_env();
    let notes = [
        setting.needs_flag().map(|flag| format!(" Needs the flag `{}`.", flag.id())),
        setting.needs_setting().map(|needed| format!(" Read only with `{}`.", needed.env())),
        setting.fallback().map(|origin| format!(" Falls back to `{}`.", origin.env())),
        setting.is_fatal().then(|| " A value that cannot be read is fatal.".to_owned()),
        setting.is_for_projects().then(|| " A project may set it.".to_owned()),
        setting.is_secret().then(|| " It is never shown.".to_owned()),
        (!former.is_empty()).then(|| format!(" Formerly {}.", in_backticks(former))),
    ];
    notes.into_iter().flatten().collect()
}

pub(crate) fn in_backticks(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| format!("`{item}`")).collect::<Vec<_>>().join(", ")
}

#[cfg(feature = "jarvis")]
pub(crate) const NO_VARIABLES: &str = "No environment variables are configured.";
