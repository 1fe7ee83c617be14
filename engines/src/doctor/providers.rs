//! Finds mistakes in the tables under `[providers]`. Also reports API keys and URLs that the user
//! has exported in the shell, because providers never read the shell's variables.

use std::collections::BTreeSet;

use jarvis_registry::user_text::{is_credential, is_typo, quoted, shell_word};
use jarvis_registry::{ConfigValue, Diagnostic, Location, Problem, Severity, Snapshot};

use crate::doctor::credentials;
use crate::domains::tables::CONFIG;
use crate::resolve::names::normalised;
use crate::resolve::provider::{Protocol, Provider, named, provider_tables};
use crate::resolve::{header_rules, keys, proxy, table_names};

/// A provider that was read without an error.
struct ValidProvider {
    provider: Provider,
    has_oauth: bool,
}

pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    let mut providers = Vec::new();
    for (name, table) in provider_tables(snapshot) {
        // For `[providers.a.b]` without quotes, the table `a` is only the first part of a name.
        let split_name_warnings = table_names::split_name_warnings("providers", name, table);
        let is_only_part_of_a_name =
            !split_name_warnings.is_empty() && !table_names::has_model_or_provider_keys(table);
        findings.extend(split_name_warnings);
        if is_only_part_of_a_name {
            continue;
        }
        findings.extend(credentials::check_table(table));
        findings.extend(misplaced_default_model(snapshot, table));
        findings.extend(header_rules::check_table(table));
        match named(snapshot, name) {
            Ok(mut provider) => {
                findings.append(&mut provider.diagnostics);
                for name in provider.protocol.variable_names() {
                    findings.extend(check_env_entry(table, name));
                }
                findings.extend(misplaced_api_key(table, &provider));
                providers.push(ValidProvider { provider, has_oauth: table.get("oauth").is_some() });
            }
            // This is only a warning, because the other providers still work.
            Err(error) => findings.push(error.with_severity(Severity::Warning)),
        }
    }

    let variables: BTreeSet<_> =
        Protocol::ALL.into_iter().flat_map(Protocol::variable_names).collect();
    for variable in variables {
        if snapshot.environment().is_set(variable) {
            findings.extend(unused_variable(variable, &providers));
        }
    }
    findings
}

/// Warns if `default_model` is in a provider's table but not at the top of the config. A provider
/// may have a `default_model` too, but only the top-level `default_model` chooses the model.
fn misplaced_default_model(snapshot: &Snapshot, table: ConfigValue<'_>) -> Option<Diagnostic> {
    if snapshot.merged(&CONFIG).get("default_model").is_some() {
        return None;
    }
    let value = table.get("default_model")?;
    let warning =
        Diagnostic::warning(Problem::UnknownName, "`default_model` chooses no model here");
    Some(warning.at(value.location()).with_fix("move it above the first table"))
}

/// Warns if `entry_name`, such as `OPENAI_API_KEY`, stands directly in the provider's table. It is
/// read only in the `env` table.
fn check_env_entry(table: ConfigValue<'_>, entry_name: &str) -> Option<Diagnostic> {
    let misplaced_value = table.get(entry_name)?;
    let correct_name = if entry_name.ends_with("_KEY") { "api_key" } else { "base_url" };
    let message = format!("`{entry_name}` is read only in the provider's `env` table");
    let warning = Diagnostic::warning(Problem::UnknownName, message);
    Some(warning.at(misplaced_value.location()).with_fix(format!("call it `{correct_name}`")))
}

/// If the provider has no API key, looks for the key under a wrong name or in a wrong table.
fn misplaced_api_key(table: ConfigValue<'_>, provider: &Provider) -> Option<Diagnostic> {
    if provider.api_key.is_some() || provider.api_key_env.is_some() {
        return None;
    }
    find_misspelt_api_key_name(table, provider.protocol).or_else(|| find_key_in_inner_table(table))
}

/// Looks for a misspelling of `api_key` in the provider's table, or of a name such as
/// `OPENAI_API_KEY` in its `env` table.
fn find_misspelt_api_key_name(table: ConfigValue<'_>, protocol: Protocol) -> Option<Diagnostic> {
    find_typo(table, &["api_key"])
        .or_else(|| find_typo(table.get("env")?, protocol.api_key_names()))
}

fn find_typo(table: ConfigValue<'_>, correct_names: &[&str]) -> Option<Diagnostic> {
    for (typed_name, value) in table.entries() {
        if let Some(correct_name) = correct_names.iter().find(|name| is_typo(typed_name, name)) {
            let message = "the provider has no API key, and this entry is ignored";
            let warning = Diagnostic::warning(Problem::UnknownName, message);
            return Some(
                warning.at(value.location()).with_fix(format!("did you mean `{correct_name}`?")),
            );
        }
    }
    None
}

/// Looks for a custom header that is called `api_key`, or an `env` entry whose name ends like that.
fn find_key_in_inner_table(table: ConfigValue<'_>) -> Option<Diagnostic> {
    let entries = |name| table.get(name).into_iter().flat_map(ConfigValue::entries);
    let env_entries =
        entries("env").filter(|(name, _)| normalised(name).replace('_', "").ends_with("apikey"));
    let header_entries = entries("custom_headers").filter(|&(name, _)| name == "api_key");
    let (name, value) =
        env_entries.chain(header_entries).find(|(_, value)| value.text().is_some())?;
    let message =
        format!("the provider has no `api_key`, and {} does not set it here", quoted(name));
    let warning = Diagnostic::warning(Problem::UnknownName, message).at(value.location());
    Some(warning.with_fix("move it to the provider's own table, as `api_key`"))
}

impl ValidProvider {
    fn lacks_api_key(&self) -> bool {
        let provider = &self.provider;
        // Only a Vertex AI provider has a `project`. It can sign in with Google's own credentials.
        let has_other_login = self.has_oauth || provider.project.is_some();
        // A server on this machine usually needs no API key.
        let is_local =
            provider.base_url.as_ref().is_some_and(|url| proxy::is_loopback(url.value.expose()));
        provider.api_key.is_none()
            && provider.api_key_env.is_none()
            && !has_other_login
            && !is_local
    }
}

/// Warns if `provider`, which serves the chosen model, has nothing to sign in with.
pub(super) fn missing_key(snapshot: &Snapshot, provider: &Provider) -> Option<Diagnostic> {
    let name = provider.name.as_deref()?;
    let table = snapshot.merged(&CONFIG).get("providers")?.get(name)?;
    let valid =
        ValidProvider { provider: provider.clone(), has_oauth: table.get("oauth").is_some() };
    // A header may hold the key, and a key that is withheld has a warning of its own.
    let may_have_other = provider.custom_headers.keys().any(|name| is_credential(name))
        || provider.google_application_credentials.is_some()
        || !provider.diagnostics.is_empty()
        || table.get("api_key").is_some_and(|key| key.source().is_lock());
    if may_have_other || !valid.lacks_api_key() {
        return None;
    }
    let key = keys::explain(snapshot, &["providers", name, "api_key"]).ok()?.name();
    let command = snapshot.catalog().host().command_line(&format!("set {} -", shell_word(&key)));
    let message =
        format!("the chosen model's provider {} has no API key and no login", quoted(name));
    let warning = Diagnostic::warning(Problem::Missing, message).at(snapshot.config().location());
    Some(warning.with_fix(format!("run `{command}`, and type the key")))
}

/// Reports that `variable`, such as `OPENAI_API_KEY`, is set in the shell but is not read.
///
/// A variable without the prefix `JARVIS_` may be meant for another tool. So we report it only if a
/// provider of the matching type has no API key (or, for a URL variable, no URL).
fn unused_variable(variable: &'static str, providers: &[ValidProvider]) -> Option<Diagnostic> {
    let is_jarvis_variable = variable.starts_with("JARVIS_");
    let is_api_key = variable.ends_with("_KEY");
    let matching_providers: Vec<_> = providers
        .iter()
        .filter(|valid| valid.provider.protocol.variable_names().any(|name| name == variable))
        .collect();
    let provider_without_value = matching_providers.iter().find(|valid| {
        if is_api_key { valid.lacks_api_key() } else { valid.provider.has_default_url() }
    });
    let message = "providers never read the shell's variables";
    let config_key = if is_api_key { "api_key" } else { "base_url" };
    let finding = match provider_without_value.and_then(|valid| valid.provider.name.as_deref()) {
        Some(name) => Diagnostic::warning(
            Problem::Missing,
            format!("{message}, and {} has no `{config_key}` in config.toml", quoted(name)),
        )
        .with_fix(format!("set `{config_key}` in its table under [providers]"))
        .with_severity(if is_api_key || is_jarvis_variable {
            Severity::Warning
        } else {
            Severity::Note
        }),
        None if is_jarvis_variable && matching_providers.is_empty() => {
            Diagnostic::warning(Problem::Missing, message).with_fix(format!(
                "in config.toml, add [providers.kimi] with `type = \"kimi\"` and `{config_key}`"
            ))
        }
        None if is_jarvis_variable => {
            Diagnostic::note(Problem::Overridden, format!("{message}; config.toml decides"))
        }
        None => return None,
    };
    Some(finding.at(Location::variable(variable)))
}
