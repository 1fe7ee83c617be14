//! What the sources say about roll-outs. That is resolved ahead of the rest, since it leads to the cache.

use std::collections::BTreeMap;
use std::path::{self, PathBuf};

use crate::catalog::Index;
use crate::config::ConfigValue;
use crate::decisions::Token;
use crate::declare::rollout_options::{ENABLED, ID, KILLS_ONLY, TOKEN, URL, as_url};
use crate::declare::{Subject, Value, expand_tilde};
use crate::report::{Diagnostic, Location, Problem};
use crate::resolve::{SettingExplanation, Snapshot, resolve_early};
use crate::rollout::{FileName, FromFile, Settings, SourceSettings};
use crate::source::{ConfigLayer, Inputs, Layer, Source, SourceReader, Sources};
use crate::text::quoted;

/// `None` for a host without roll-outs.
pub(super) fn read<'a>(
    inputs: &'a Inputs,
    sources: &Sources,
    warnings: &mut Vec<Diagnostic>,
) -> Option<Settings<'a>> {
    inputs.host().rollout_prefix?;
    let variables =
        [URL, ID, ENABLED, KILLS_ONLY, TOKEN].map(|option| option.variable(inputs.host()));
    let [url, id, enabled, kills_only, token] = resolve_early(inputs, sources, variables);
    let (url, id, enabled, kills_only, token) = (url?, id?, enabled?, kills_only?, token?);

    let (mut by_source, mut folders) = (Vec::new(), Vec::new());
    for (source, reader) in sources.iter() {
        if !source.is_lock() {
            folders.extend(reader.folders(inputs).into_iter().map(|(folder, _)| folder));
        }
        // Nothing starts while a policy is broken, so its values need not be remembered.
        if reader.layers().is_empty() || source.is_lock() {
            let mut values = FromFile {
                url: first_row(&url, source)
                    .and_then(|row| address(row.value()?, row.location(), inputs)),
                id: first_row(&id, source).and_then(Layer::value).map(Value::exposed),
                enabled: first_row(&enabled, source).and_then(Layer::value).map(is_true),
                context: BTreeMap::new(),
            };
            for layer in reader.layers().iter().rev() {
                values.context.extend(context_in(layer, warnings));
            }
            by_source.push(SourceSettings { values, file: None, is_unreadable: false });
            continue;
        }
        for layer in reader
            .layers()
            .iter()
            .filter(|layer| layer.kind.may_set.allows(Subject::Setting(url.setting())))
        {
            let value = |state: &SettingExplanation| {
                let index = Index::Setting(inputs.catalog.index_of_setting(state.setting())?);
                let (value, place) = layer.entry(index)?;
                if is_ruled_out(state, place) { None } else { Some((value?, place)) }
            };
            let values = FromFile {
                url: value(&url).and_then(|(url, place)| address(url, Some(place), inputs)),
                id: value(&id).map(|(id, _)| id.exposed()),
                enabled: value(&enabled).map(|(enabled, _)| is_true(enabled)),
                context: context_in(layer, warnings),
            };
            let is_unreadable = layer.contents.file.error.is_some();
            by_source.push(SourceSettings {
                values,
                file: file_name(layer, inputs),
                is_unreadable,
            });
        }
    }
    // The host's own URL is in no layer, and is weaker than any of its named defaults.
    if let Some(default) = url.setting().default_value() {
        let values = FromFile { url: address(&default, None, inputs), ..FromFile::default() };
        by_source.push(SourceSettings { values, file: None, is_unreadable: false });
    }
    Some(Settings {
        sources: by_source,
        folders,
        token: read_token(&token, &url),
        is_paused: is_in_doubt(&enabled) || !sources.policy.rejected_layers().is_empty(),
        is_kills_only: is_in_doubt(&kills_only) || kills_only.value().is_some_and(is_true),
        host: &inputs.options.host_context,
    })
}

/// The strongest row of `source` that decides.
fn first_row(state: &SettingExplanation, source: Source) -> Option<&Layer<Value>> {
    if is_locked_without_value(state) {
        return None;
    }
    state.layers().iter().find(|row| row.source() == source && row.decides)
}

/// Whether the policy does not allow the valid value at `place`.
fn is_ruled_out(state: &SettingExplanation, place: &Location) -> bool {
    is_locked_without_value(state)
        || state.layers().iter().any(|row| row.location() == Some(place) && !row.decides)
}

/// A weaker source must not fill in what the policy has left empty.
fn is_locked_without_value(state: &SettingExplanation) -> bool {
    state.source().is_lock() && state.value().is_none()
}

/// The name under which a layer's values are remembered. A text needs none.
fn file_name(layer: &ConfigLayer, inputs: &Inputs) -> Option<FileName> {
    let (file, table) = (&layer.contents.file, &layer.contents.table);
    let usual = inputs.options.home.as_ref().ok()?.join(inputs.host().config_file);
    if file.is_text {
        None
    } else if !table.is_empty() {
        Some(FileName::Other(format!("{}#{}", file.document.path.display(), table.join("."))))
    } else if file.is_at(&usual) {
        Some(FileName::Usual)
    } else {
        Some(FileName::Other(file.document.path.display().to_string()))
    }
}

fn is_true(value: &Value) -> bool {
    *value == Value::Bool(true)
}

/// Whether the user's real choice may be a value that is not valid, or in a file that cannot be read.
fn is_in_doubt(switch: &SettingExplanation) -> bool {
    above_winner(switch).any(|row| row.has_entry || row.is_unreadable)
        || switch.layers().iter().any(|row| row.wins() && row.is_unreadable)
}

fn above_winner(state: &SettingExplanation) -> impl Iterator<Item = &Layer<Value>> {
    state.layers().iter().take_while(|row| !row.wins())
}

fn read_token(token: &SettingExplanation, url: &SettingExplanation) -> Token {
    // The URL may be the remembered one of a broken file, which the resolver knows nothing of.
    let may_be_untrusted = token.is_stored()
        && above_winner(url).any(|row| row.is_unreadable && !row.credentials.may_receive_stored);
    let value = match token.value() {
        Some(Value::Secret(secret)) if token.may_be_sent_to(url) && !may_be_untrusted => {
            Some(secret.clone())
        }
        _ => None,
    };
    let mut rows = token.layers().iter();
    let stored = rows.find(|row| row.credentials.is_stored && row.value().is_some());
    Token {
        is_known: !may_be_untrusted && !above_winner(token).any(|row| row.is_unreadable),
        is_usual: stored.is_none_or(|stored| stored.value() == token.value()),
        value,
    }
}

/// A relative path starts from the file that holds it, else from the current directory.
fn address(value: &Value, place: Option<&Location>, inputs: &Inputs) -> Option<String> {
    let text = value.exposed();
    if as_url(&text).is_some() {
        return Some(text);
    }
    let path =
        expand_tilde(text.clone().into(), &inputs.options.environment).unwrap_or(text.into());
    let folder = place.and_then(|place| place.path()?.parent());
    let path = folder.map(PathBuf::from).unwrap_or_default().join(path);
    Some(path::absolute(path).ok()?.to_string_lossy().into_owned())
}

/// What is wrong with the layers' `[rollout.context]`, for a registry without a home. In any other
/// these are among the diagnostics.
pub(in crate::live) fn context_warnings(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    read(&snapshot.inputs, &snapshot.sources, &mut warnings);
    warnings
}

pub(super) fn context_in(
    layer: &ConfigLayer,
    warnings: &mut Vec<Diagnostic>,
) -> BTreeMap<String, String> {
    const FIXED: [&str; 5] = ["userId", "sessionId", "version", "os", "arch"];
    let table =
        layer.contents.root().and_then(|root| root.find(["rollout", "context"].into_iter()));
    if let Some(value) = table.filter(|value| value.table().is_none()) {
        let message = "`rollout.context` is not a table, so it is ignored";
        let warning = Diagnostic::warning(Problem::InvalidValue, message).at(value.location());
        warnings.push(warning.with_fix("write a line `[rollout.context]`, above its entries"));
    }
    let mut context = BTreeMap::new();
    for (name, value) in table.into_iter().flat_map(ConfigValue::entries) {
        let text = value.text().map(str::to_owned);
        let text = text
            .or_else(|| Some(value.integer()?.to_string()))
            .or_else(|| Some(value.boolean()?.to_string()));
        let fix = match text {
            _ if FIXED.contains(&name) => {
                "remove it, since the program sets it; `rollout.id` changes the id"
            }
            Some(text) => {
                context.insert(name.to_owned(), text);
                continue;
            }
            None => "write its value in quotes",
        };
        let message = format!("the roll-out context ignores {}", quoted(name));
        let warning = Diagnostic::warning(Problem::InvalidValue, message);
        warnings.push(warning.at(value.location()).with_fix(fix));
    }
    context
}
