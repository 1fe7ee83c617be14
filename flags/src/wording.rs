//! The words for a flag, shared by the commands and the panel.

use jarvis_registry::{Engine, Flag, Layer};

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

/// Each layer, and whether it is the one that wins.
pub(crate) fn with_winner<T>(layers: &[Layer<T>]) -> impl Iterator<Item = (&Layer<T>, bool)> {
    let winner = layers.iter().position(|layer| layer.value().is_some());
    layers.iter().enumerate().map(move |(index, layer)| (layer, Some(index) == winner))
}
