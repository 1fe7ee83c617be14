//! Mistakes in providers' tables, and credentials that are exported but never read.

use jarvis_registry::user_text::{is_typo, quoted};
use jarvis_registry::{ConfigValue, Diagnostic, Location, Problem, Severity, Snapshot, Source};

use super::{Protocol, Provider, named, tables};
use crate::names::normalised;
use crate::tables::CONFIG;
use crate::{credentials, header_rules, proxy, table_names};

pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let mut providers = Vec::new();
    for (name, table) in tables(snapshot) {
        let split = table_names::split_names("providers", name, table);
        let is_only_first_part = !split.is_empty() && !table_names::has_own_keys(table);
        found.extend(split);
        if is_only_first_part {
            continue;
        }
        found.extend(credentials::check_table(table));
        found.extend(misplaced_default_model(snapshot, table));
        found.extend(header_rules::check_table(table));
        match named(snapshot, name) {
            Ok(mut provider) => {
                found.append(&mut provider.diagnostics);
                found
                    .extend(shell_names(provider.protocol).filter_map(|key| env_entry(table, key)));
                found.extend(unread_credentials(table, &provider));
                providers.push((provider, table.get("oauth").is_some()));
            }
            // One bad provider does not stop the others.
            Err(error) => found.push(error.with_severity(Severity::Warning)),
        }
    }

    let mut names: Vec<_> =
        Protocol::ALL.iter().flat_map(|protocol| shell_names(*protocol)).collect();
    names.sort_unstable();
    names.dedup();
    let exported = names.into_iter().filter(|name| snapshot.environment().is_set(name));
    found.extend(exported.filter_map(|name| unused_variable(name, &providers)));
    found
}

/// A provider may have a `default_model` of its own, but only the one at the top chooses a model.
fn misplaced_default_model(snapshot: &Snapshot, table: ConfigValue<'_>) -> Option<Diagnostic> {
    if snapshot.merged(&CONFIG).get("default_model").is_some() {
        return None;
    }
    let value = table.get("default_model")?;
    let warning =
        Diagnostic::warning(Problem::UnknownName, "`default_model` chooses no model here");
    Some(warning.at(value.location()).with_fix("move it above the first table"))
}

fn env_entry(table: ConfigValue<'_>, key: &str) -> Option<Diagnostic> {
    let Some(misplaced) = table.get(key) else {
        return credentials::check_value(key, table.get("env")?.get(key)?);
    };
    let own_key = if key.ends_with("_KEY") { "api_key" } else { "base_url" };
    let message = format!("`{key}` is read only in the provider's `env` table");
    let warning = Diagnostic::warning(Problem::UnknownName, message);
    Some(warning.at(misplaced.location()).with_fix(format!("call it `{own_key}`")))
}

/// A key or a URL that the provider lacks, and that stands in its tables where nothing reads it.
fn unread_credentials(table: ConfigValue<'_>, provider: &Provider) -> Vec<Diagnostic> {
    const URL_ENDINGS: [&str; 4] = ["baseurl", "apibase", "apiurl", "endpoint"];
    let mut found = Vec::new();
    if provider.api_key.is_none() {
        let misplaced = || misplaced_entry(table, "api_key", &["apikey"]);
        found.extend(misspelt_key(table, provider.protocol).or_else(misplaced));
    }
    // The key would go to the protocol's maker, and not to the gateway that it is for.
    if has_default_url(provider) {
        found.extend(misplaced_entry(table, "base_url", &URL_ENDINGS));
    }
    found
}

fn has_default_url(provider: &Provider) -> bool {
    provider.base_url.as_ref().is_none_or(|url| url.source == Source::Default)
}

fn misspelt_key(table: ConfigValue<'_>, protocol: Protocol) -> Option<Diagnostic> {
    let wanted = [(Some(table), &["api_key"][..]), (table.get("env"), protocol.api_key_names())];
    wanted.into_iter().find_map(|(table, names)| {
        let (value, meant) = table?.entries().find_map(|(typed, value)| {
            Some((value, names.iter().find(|name| is_typo(typed, name))?))
        })?;
        let warning = Diagnostic::warning(
            Problem::UnknownName,
            "the provider has no key, and nothing reads this one",
        );
        Some(warning.at(value.location()).with_fix(format!("did you mean `{meant}`?")))
    })
}

/// `key` itself among the headers, or a name in the `env` table that has one of `endings`.
fn misplaced_entry(table: ConfigValue<'_>, key: &str, endings: &[&str]) -> Option<Diagnostic> {
    let entries = |name| table.get(name).into_iter().flat_map(ConfigValue::entries);
    let in_env = entries("env").filter(|(name, _)| {
        let letters = normalised(name).replace('_', "");
        endings.iter().any(|ending| letters.ends_with(ending))
    });
    let in_headers = entries("custom_headers").filter(|&(name, _)| name == key);
    let (name, value) = in_env.chain(in_headers).find(|(_, value)| value.text().is_some())?;
    let message = format!("the provider has no `{key}`, and {} does not set it here", quoted(name));
    let warning = Diagnostic::warning(Problem::UnknownName, message).at(value.location());
    Some(warning.with_fix(format!("move it to the provider's own table, as `{key}`")))
}

fn shell_names(protocol: Protocol) -> impl Iterator<Item = &'static str> {
    protocol.api_key_names().iter().copied().chain([protocol.base_url_name()])
}

/// Each provider comes with whether it signs in by OAuth. Another company's variable may well be
/// for another tool, so it matters only when one of these providers lacks the value.
fn unused_variable(variable: &'static str, providers: &[(Provider, bool)]) -> Option<Diagnostic> {
    let is_ours = variable.starts_with("JARVIS_");
    let is_key = variable.ends_with("_KEY");
    let readers: Vec<_> = providers
        .iter()
        .filter(|(provider, _)| shell_names(provider.protocol).any(|name| name == variable))
        .collect();
    let lacking = readers.iter().find(|(provider, has_oauth)| {
        if is_key {
            // Vertex AI can sign in through Google's own credentials, and a local server needs none.
            let is_local = provider
                .base_url
                .as_ref()
                .is_some_and(|url| proxy::is_loopback(url.value.expose()));
            provider.api_key.is_none() && !has_oauth && provider.project.is_none() && !is_local
        } else {
            has_default_url(provider)
        }
    });
    let message = "providers never read the shell's variables";
    let key = if is_key { "api_key" } else { "base_url" };
    let finding = match lacking.and_then(|(provider, _)| provider.name.as_deref()) {
        Some(name) => Diagnostic::warning(
            Problem::Missing,
            format!("{message}, and {} has no `{key}` in config.toml", quoted(name)),
        )
        .with_fix(format!("set `{key}` in its table under [providers]"))
        .with_severity(if is_key || is_ours { Severity::Warning } else { Severity::Note }),
        None if is_ours && readers.is_empty() => Diagnostic::warning(Problem::Missing, message)
            .with_fix(format!(
                "in config.toml, add [providers.kimi] with `type = \"kimi\"` and `{key}`"
            )),
        None if is_ours => {
            Diagnostic::note(Problem::Overridden, format!("{message}; config.toml decides"))
        }
        None => return None,
    };
    Some(finding.at(Location::variable(variable)))
}
