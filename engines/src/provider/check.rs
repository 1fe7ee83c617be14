//! Mistakes in providers' tables, and credentials that are exported but never read.

use jarvis_registry::__private::{is_typo, quoted};
use jarvis_registry::{ConfigValue, Diagnostic, Location, Problem, Severity, Snapshot, Source};

use super::{Protocol, Provider, named, tables};
use crate::{headers, proxy};

pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let mut providers = Vec::new();
    for (name, table) in tables(snapshot) {
        for key in ["api_key", "base_url"] {
            found.extend(table.get(key).filter(|value| !value.is_text()).map(|value| {
                Diagnostic::warning(
                    Problem::InvalidValue,
                    format!("`{key}` is not text, so it is ignored"),
                )
                .at(value.location())
                .with_fix("put its value in quotes")
            }));
        }
        found.extend(headers::check_table(table));
        match named(snapshot, name) {
            Ok(mut provider) => {
                found.append(&mut provider.diagnostics);
                found.extend(misspelt_key(table, &provider));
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
    found.extend(exported.filter_map(|name| unused_api_key(name, &providers)));
    found
}

fn misspelt_key(table: ConfigValue<'_>, provider: &Provider) -> Option<Diagnostic> {
    let wanted =
        [(Some(table), &["api_key"][..]), (table.get("env"), provider.protocol.api_key_names())];
    wanted.into_iter().filter(|_| provider.api_key.is_none()).find_map(|(table, names)| {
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

fn shell_names(protocol: Protocol) -> impl Iterator<Item = &'static str> {
    protocol.api_key_names().iter().copied().chain(protocol.base_url_name())
}

/// Each provider comes with whether it signs in by OAuth. Another company's variable may well be
/// for another tool, so it matters only when one of these providers is left wanting.
fn unused_api_key(variable: &'static str, providers: &[(Provider, bool)]) -> Option<Diagnostic> {
    let is_ours = variable.starts_with("JARVIS_");
    let is_key = variable.ends_with("_KEY");
    let readers: Vec<_> = providers
        .iter()
        .filter(|(provider, _)| shell_names(provider.protocol).any(|name| name == variable))
        .collect();
    let wanting = readers.iter().find(|(provider, has_oauth)| {
        if is_key {
            // Vertex AI can sign in through Google's own credentials, and a local server needs none.
            let is_local = provider
                .base_url
                .as_ref()
                .is_some_and(|url| proxy::is_loopback(url.value.expose()));
            provider.api_key.is_none() && !has_oauth && provider.project.is_none() && !is_local
        } else {
            provider.base_url.as_ref().is_none_or(|url| url.source == Source::Default)
        }
    });
    let message = "providers never read the shell's variables";
    let key = if is_key { "api_key" } else { "base_url" };
    let finding = match wanting.and_then(|(provider, _)| provider.name.as_deref()) {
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
