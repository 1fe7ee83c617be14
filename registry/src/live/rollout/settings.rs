//! Reads the roll-out settings from every source. These settings are resolved before all other
//! values, because they say which cached rules to load.
//!
//! Two types have similar names. A `ConfigLayer` is one config file, or a text that takes a file's
//! place, and this module calls it a *layer*. A `Layer` says what one source sets for one setting,
//! and this module calls it a *row* of the setting's explanation.

use std::collections::BTreeMap;
use std::path::{self, PathBuf};

use crate::catalog::Index;
use crate::config::ConfigValue;
use crate::decisions::Token;
use crate::declare::rollout_options::{ENABLED, ID, KILLS_ONLY, TOKEN, URL, parse_secure_url};
use crate::declare::{Subject, Value, expand_tilde};
use crate::report::{Diagnostic, Location, Problem};
use crate::resolve::{SettingExplanation, Snapshot, resolve_early};
use crate::rollout::{FileIdentity, SettingValues, Settings, SourceSettings};
use crate::source::{ConfigLayer, Inputs, Layer, Source, SourceReader, Sources};
use crate::text::quoted;

/// Collects the roll-out settings. Returns `None` if the host has no roll-outs.
pub(super) fn read<'a>(
    inputs: &'a Inputs,
    sources: &Sources,
    warnings: &mut Vec<Diagnostic>,
) -> Option<Settings<'a>> {
    if !inputs.host().has_rollout() {
        return None;
    }
    let variables =
        [URL, ID, ENABLED, KILLS_ONLY, TOKEN].map(|option| option.variable(inputs.host()));
    let [url, id, enabled, kills_only, token] = resolve_early(inputs, sources, variables);
    let (url, id, enabled, kills_only, token) = (url?, id?, enabled?, kills_only?, token?);

    let (mut source_settings, mut folders) = (Vec::new(), Vec::new());
    for (source, reader) in sources.iter() {
        if !source.is_lock() {
            folders.extend(reader.folders(inputs).into_iter().map(|(folder, _)| folder));
        }
        // Most sources get one entry per config file (see the loop below), so that a file's values
        // can be remembered if it breaks. A source without files gets a single entry. So does the
        // policy, because a broken policy stops start-up.
        if reader.layers().is_empty() || source.is_lock() {
            let mut values = SettingValues {
                url: deciding_row(&url, source)
                    .and_then(|row| absolute_address(row.value()?, row.location(), inputs)),
                id: deciding_row(&id, source).and_then(Layer::value).map(Value::exposed),
                enabled: deciding_row(&enabled, source).and_then(Layer::value).map(is_true),
                context: BTreeMap::new(),
            };
            for layer in reader.layers().iter().rev() {
                values.context.extend(context_in(layer, warnings));
            }
            source_settings.push(SourceSettings { values, file: None, is_unreadable: false });
            continue;
        }
        for layer in reader
            .layers()
            .iter()
            .filter(|layer| layer.kind.may_set.allows(Subject::Setting(url.setting())))
        {
            let allowed_value = |explanation: &SettingExplanation| {
                let index = Index::Setting(inputs.catalog.index_of_setting(explanation.setting())?);
                let (value, location) = layer.entry(index)?;
                if is_forbidden_by_policy(explanation, location) {
                    None
                } else {
                    Some((value?, location))
                }
            };
            let values = SettingValues {
                url: allowed_value(&url)
                    .and_then(|(url, location)| absolute_address(url, Some(location), inputs)),
                id: allowed_value(&id).map(|(id, _)| id.exposed()),
                enabled: allowed_value(&enabled).map(|(enabled, _)| is_true(enabled)),
                context: context_in(layer, warnings),
            };
            let is_unreadable = layer.contents.file.error.is_some();
            source_settings.push(SourceSettings {
                values,
                file: file_identity(layer, inputs),
                is_unreadable,
            });
        }
    }
    // No layer holds the default URL from `Host::rollout_url`. Add it last, because every other
    // source overrides it.
    if let Some(default) = url.setting().default_value() {
        let values = SettingValues {
            url: absolute_address(&default, None, inputs),
            ..SettingValues::default()
        };
        source_settings.push(SourceSettings { values, file: None, is_unreadable: false });
    }
    Some(Settings {
        sources: source_settings,
        folders,
        token: read_token(&token, &url),
        is_paused: is_in_doubt(&enabled) || !sources.policy.rejected_layers().is_empty(),
        is_kills_only: is_in_doubt(&kills_only) || kills_only.value().is_some_and(is_true),
        host: &inputs.options.host_context,
    })
}

/// The row that would decide the setting if `source` had the highest precedence.
fn deciding_row(setting: &SettingExplanation, source: Source) -> Option<&Layer<Value>> {
    if is_locked_without_value(setting) {
        return None;
    }
    setting.layers().iter().find(|row| row.source() == source && row.can_win)
}

/// Whether the policy forbids the value at `location`, although that value is valid.
fn is_forbidden_by_policy(setting: &SettingExplanation, location: &Location) -> bool {
    is_locked_without_value(setting)
        || setting.layers().iter().any(|row| row.location() == Some(location) && !row.can_win)
}

/// Whether the policy requires the setting to have no value. No other source may then supply a
/// value.
fn is_locked_without_value(setting: &SettingExplanation) -> bool {
    setting.source().is_lock() && setting.value().is_none()
}

/// Identifies a layer's file, so that the layer's values can be remembered in case the file breaks.
/// Returns `None` for a layer that was given as text and has no file.
fn file_identity(layer: &ConfigLayer, inputs: &Inputs) -> Option<FileIdentity> {
    let (file, table_path) = (&layer.contents.file, &layer.contents.table_path);
    let usual_path = inputs.options.home.as_ref().ok()?.join(inputs.host().config_file);
    if file.is_in_memory {
        None
    } else if !table_path.is_empty() {
        Some(FileIdentity::Other(format!(
            "{}#{}",
            file.document.path.display(),
            table_path.join(".")
        )))
    } else if file.is_at(&usual_path) {
        Some(FileIdentity::Usual)
    } else {
        Some(FileIdentity::Other(file.document.path.display().to_string()))
    }
}

fn is_true(value: &Value) -> bool {
    *value == Value::Bool(true)
}

/// Whether the resolved value might differ from what the user wants. The value is in doubt if a
/// stronger source has an invalid value, or if a file that could decide the value cannot be read.
fn is_in_doubt(switch: &SettingExplanation) -> bool {
    rows_above_winner(switch).any(|row| row.has_entry || row.is_unreadable)
        || switch.layers().iter().any(|row| row.wins() && row.is_unreadable)
}

/// The rows that have higher precedence than the row that decided the setting.
fn rows_above_winner(setting: &SettingExplanation) -> impl Iterator<Item = &Layer<Value>> {
    setting.layers().iter().take_while(|row| !row.wins())
}

/// Decides which token, if any, may be sent to the URL.
fn read_token(token: &SettingExplanation, url: &SettingExplanation) -> Token {
    // A token from a config file may be sent only to a URL from a trusted source. If a file is
    // broken, the last URL from that file may still be in use. The resolver does not know that URL,
    // so check here whether the broken file is a trusted source.
    let url_may_be_untrusted = token.is_stored()
        && rows_above_winner(url)
            .any(|row| row.is_unreadable && !row.credential_rules.may_receive_stored);
    let value = match token.value() {
        Some(Value::Secret(secret)) if token.may_be_sent_to(url) && !url_may_be_untrusted => {
            Some(secret.clone())
        }
        _ => None,
    };
    let mut rows = token.layers().iter();
    let stored_row = rows.find(|row| row.credential_rules.is_stored && row.value().is_some());
    Token {
        is_known: !url_may_be_untrusted && !rows_above_winner(token).any(|row| row.is_unreadable),
        matches_stored_token: stored_row.is_none_or(|row| row.value() == token.value()),
        value,
    }
}

/// Returns a URL unchanged, and makes a path absolute. A relative path starts from the folder of
/// the file that sets it, or from the current directory if no file sets it.
fn absolute_address(value: &Value, location: Option<&Location>, inputs: &Inputs) -> Option<String> {
    let text = value.exposed();
    if parse_secure_url(&text).is_some() {
        return Some(text);
    }
    let path =
        expand_tilde(text.clone().into(), &inputs.options.environment).unwrap_or(text.into());
    let folder = location.and_then(|location| location.path()?.parent());
    let path = folder.map(PathBuf::from).unwrap_or_default().join(path);
    Some(path::absolute(path).ok()?.to_string_lossy().into_owned())
}

/// The warnings about `[rollout.context]` in every layer. A registry with a home folder already has
/// these warnings in its diagnostics, so it does not need this function.
pub(in crate::live) fn context_warnings(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    read(&snapshot.inputs, &snapshot.sources, &mut warnings);
    warnings
}

/// Reads the layer's `[rollout.context]`, and adds a warning for each entry that is ignored.
pub(super) fn context_in(
    layer: &ConfigLayer,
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
