//! What the sources say about roll-outs. That is resolved ahead of the rest, since it leads to the cache.

use std::collections::BTreeMap;
use std::path::{self, PathBuf};

use crate::config::ConfigValue;
use crate::decisions::Token;
use crate::declare::rollout_options::{ENABLED, ID, TOKEN, URL, as_url};
use crate::declare::{Value, expand_tilde};
use crate::report::{Diagnostic, Problem};
use crate::resolve::{SettingExplanation, resolve_early};
use crate::rollout::{FileName, FromFile, Settings, SourceSettings};
use crate::source::{Inputs, Layer, Provider, Source, Sources};
use crate::text::quoted;

/// `None` for a host without roll-outs.
pub(super) fn read<'a>(
    inputs: &'a Inputs,
    sources: &Sources,
    warnings: &mut Vec<Diagnostic>,
) -> Option<Settings<'a>> {
    inputs.host().rollout_prefix?;
    let variables = [URL, ID, ENABLED, TOKEN].map(|option| option.variable(inputs.host()));
    let [url, id, enabled, token] = resolve_early(inputs, sources, variables);
    let (url, id, enabled, token) = (url?, id?, enabled?, token?);

    let mut by_source = Vec::new();
    for (source, _) in sources.iter().filter(|(source, _)| source.is_choice()) {
        let [urls, ids, switches] = [&url, &id, &enabled].map(|state| {
            Vec::from_iter(state.layers().iter().filter(|row| row.source() == source))
        });
        for index in 0..urls.len().max(ids.len()).max(switches.len()) {
            let url = urls.get(index).copied();
            let mut values = FromFile {
                url: url.and_then(|row| address(row, inputs)),
                id: ids.get(index).and_then(|row| row.value()).map(Value::exposed),
                enabled: switches.get(index).and_then(|row| row.value()).map(is_true),
                context: BTreeMap::new(),
            };
            let file = match source {
                Source::Config => {
                    values.context = context_in_file(inputs, warnings);
                    Some(FileName::Usual)
                }
                Source::Profile => {
                    let path = url.and_then(|row| row.location()?.path());
                    path.map(|path| FileName::Other(format!("{index} {}", path.display())))
                }
                _ => None,
            };
            let is_unreadable = url.is_some_and(|row| row.is_unreadable);
            by_source.push(SourceSettings { values, file, is_unreadable });
        }
    }
    let has_invalid_switch = above_winner(&enabled).any(|row| row.has_entry);
    let is_switch_unreadable = enabled.layers().iter().any(|row| row.wins() && row.is_unreadable)
        || above_winner(&enabled).any(|row| row.is_unreadable);
    Some(Settings {
        sources: by_source,
        token: read_token(&token, &url),
        is_paused: has_invalid_switch
            || is_switch_unreadable
            || !sources.policy.errors().is_empty(),
        host: &inputs.options.host_context,
    })
}

fn is_true(value: &Value) -> bool {
    *value == Value::Bool(true)
}

fn above_winner(state: &SettingExplanation) -> impl Iterator<Item = &Layer<Value>> {
    state.layers().iter().take_while(|row| !row.wins())
}

fn read_token(token: &SettingExplanation, url: &SettingExplanation) -> Token {
    let value = match token.value() {
        Some(Value::Secret(secret)) if token.may_be_sent_to(url) => Some(secret.clone()),
        _ => None,
    };
    let mut rows = token.layers().iter();
    let stored = rows.find(|row| row.credentials.is_stored && row.value().is_some());
    Token {
        is_known: !above_winner(token).any(|row| row.is_unreadable),
        is_usual: stored.is_none_or(|stored| stored.value() == token.value()),
        value,
    }
}

/// A relative path starts from the file that holds it, else from the current directory.
fn address(row: &Layer<Value>, inputs: &Inputs) -> Option<String> {
    let text = row.value()?.exposed();
    if as_url(&text).is_some() {
        return Some(text);
    }
    let path =
        expand_tilde(text.clone().into(), &inputs.options.environment).unwrap_or(text.into());
    let folder = row.location().and_then(|place| place.path()?.parent());
    let path = folder.map(PathBuf::from).unwrap_or_default().join(path);
    Some(path::absolute(path).ok()?.to_string_lossy().into_owned())
}

fn context_in_file(inputs: &Inputs, warnings: &mut Vec<Diagnostic>) -> BTreeMap<String, String> {
    const FIXED: [&str; 5] = ["userId", "sessionId", "version", "os", "arch"];
    let table = ConfigValue::root(&inputs.config.document).find(["rollout", "context"].into_iter());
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
