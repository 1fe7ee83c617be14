//! Reads the roll-out settings from every source. These settings are resolved before all other
//! values, because they say which cached rules to load.

use std::collections::BTreeMap;
use std::path::{self, PathBuf};
use std::sync::Arc;

use crate::declare::expand_tilde;
use crate::load::{Inputs, Layer, Layers};
use crate::model::{Diagnostic, Problem, Value};
use crate::resolve::{KeyExplanation, resolve_early};
use crate::rollout::Settings;
use crate::rollout::options::{ENABLED, ID, KILLS_ONLY, TOKEN, URL, parse_secure_url};
use crate::text::quoted;
use crate::toml::ConfigValue;

/// Collects the roll-out settings. Returns `None` if the host has no roll-outs.
pub(super) fn read<'a>(
    inputs: &'a Inputs,
    layers: &Arc<Layers>,
    warnings: &mut Vec<Diagnostic>,
) -> Option<Settings<'a>> {
    if !inputs.host().has_rollout() {
        return None;
    }
    let variables = [URL, ID, ENABLED, KILLS_ONLY, TOKEN]
        .map(|option| option.variable(inputs.host().rollout_prefix));
    let [url, id, enabled, kills_only, token] = resolve_early(inputs, layers, variables);
    let (url, id, enabled, kills_only, token) = (url?, id?, enabled?, kills_only?, token?);

    let mut context = BTreeMap::new();
    let may_set_url = |layer: &&Layer| layer.kind.may_set.allows(url.declaration());
    for layer in layers.in_force().iter().filter(may_set_url) {
        for (name, value) in context_in(layer, warnings) {
            context.entry(name).or_insert(value);
        }
    }
    let token = match token.value() {
        Some(Value::Secret(secret)) if token.may_be_sent_to(&url) => Some(secret.clone()),
        _ => None,
    };
    Some(Settings {
        address: absolute_address(&url, inputs),
        token,
        id: id.value().map(Value::exposed),
        context,
        is_enabled: enabled.value() != Some(&Value::Bool(false)),
        is_paused: is_in_doubt(&enabled),
        is_kills_only: is_in_doubt(&kills_only) || kills_only.value() == Some(&Value::Bool(true)),
        host: &inputs.options.host_context,
    })
}

/// Whether the resolved value might differ from what the user wants, because a stronger source has
/// an invalid value.
fn is_in_doubt(switch: &KeyExplanation) -> bool {
    switch.rows().iter().take_while(|row| !row.wins()).any(|row| row.has_entry())
}

/// Returns a URL unchanged, and makes a path absolute. A relative path starts from the folder of
/// the file that sets it, or from the current directory if no file sets it.
fn absolute_address(url: &KeyExplanation, inputs: &Inputs) -> Option<String> {
    let text = url.value()?.exposed();
    if parse_secure_url(&text).is_some() {
        return Some(text);
    }
    let path =
        expand_tilde(text.clone().into(), &inputs.options.environment).unwrap_or(text.into());
    let folder = url.winner().and_then(|row| row.location()?.path()?.parent());
    let path = folder.map(PathBuf::from).unwrap_or_default().join(path);
    Some(path::absolute(path).ok()?.to_string_lossy().into_owned())
}

/// Reads the layer's `[rollout.context]`, and adds a warning for each entry that is ignored.
pub(super) fn context_in(
    layer: &Layer,
    warnings: &mut Vec<Diagnostic>,
) -> BTreeMap<String, String> {
    /// The program sets these properties, so a config file may not set them.
    const RESERVED_NAMES: [&str; 5] = ["userId", "sessionId", "version", "os", "arch"];
    let table =
        layer.contents.root().and_then(|root| root.find(["rollout", "context"].into_iter()));
    if let Some(value) = table.filter(|value| value.table().is_none()) {
        let message = "`rollout.context` is not a table, so it is ignored";
        let warning = Diagnostic::warning(Problem::InvalidValue, message).at(value.location());
        warnings.push(warning.with_fix("write a line `[rollout.context]`, above its entries"));
    }
    let mut context = BTreeMap::new();
    for (name, value) in table.into_iter().flat_map(ConfigValue::entries) {
        let fix = if RESERVED_NAMES.contains(&name) {
            "remove it, since the program sets it; `rollout.id` changes the id"
        } else if let Some(text) = property_text(value) {
            context.insert(name.to_owned(), text);
            continue;
        } else {
            "write its value in quotes"
        };
        let message = format!("the roll-out context ignores {}", quoted(name));
        let warning = Diagnostic::warning(Problem::InvalidValue, message);
        warnings.push(warning.at(value.location()).with_fix(fix));
    }
    context
}

/// Converts a string, a whole number or a boolean to text. Other values cannot be properties.
fn property_text(value: ConfigValue<'_>) -> Option<String> {
    if let Some(text) = value.text() {
        Some(text.to_owned())
    } else if let Some(number) = value.integer() {
        Some(number.to_string())
    } else {
        value.boolean().map(|boolean| boolean.to_string())
    }
}
