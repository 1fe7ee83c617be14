//! A model from its table under `[models]`.

use jarvis_registry::__private::quoted;
use jarvis_registry::{ConfigValue, Diagnostic, Problem, Secret, Snapshot, Source};

use super::{Model, ModelSource, THINKING_EFFORT};
use crate::provider::{self, Protocol, Provider};
use crate::{Address, Sourced, table_names};

pub(super) fn model(snapshot: &Snapshot, alias: &str, source: ModelSource) -> Model {
    let table = snapshot.config().get("models").and_then(|models| models.get(alias));
    let mut diagnostics =
        Vec::from_iter(table.is_none().then(|| unknown_alias(snapshot, alias, source)));
    let provider = table.and_then(|table| provider_of(snapshot, table, &mut diagnostics));

    let id = ["name", "model"].into_iter().find_map(|key| table?.get(key)?.text());
    // The override first, and then the model's own value.
    let values = |key| {
        let tables = [table.and_then(|table| table.get("overrides")), table];
        tables.into_iter().filter_map(move |table| table?.get(key))
    };
    let text = |key| values(key).find_map(ConfigValue::text);
    let list = |key| -> Vec<_> {
        values(key).take(1).flat_map(ConfigValue::items).filter_map(ConfigValue::text).collect()
    };
    let mut size = |key| {
        let value = values(key).find(|value| {
            let is_valid = value.integer().is_some();
            diagnostics.extend((!is_valid).then(|| invalid_size(key, *value)));
            is_valid
        });
        value?.integer()
    };
    let (max_context_size, max_output_size) = (size("max_context_size"), size("max_output_size"));
    let supported = list("support_efforts");
    let chosen_effort =
        snapshot.config().get("thinking").and_then(|table| table.get("effort")?.text());
    let effort = chosen_effort
        .filter(|effort| supported.is_empty() || supported.contains(effort))
        .or_else(|| text("default_effort"));
    Model {
        source,
        alias: Some(alias.to_owned()),
        model: id.map(str::to_owned),
        display_name: text("display_name").or(id).map(str::to_owned),
        provider,
        max_context_size,
        capabilities: list("capabilities").into_iter().map(str::to_owned).collect(),
        max_output_size,
        reasoning_key: text("reasoning_key").map(str::to_owned),
        thinking_effort: snapshot.get(&THINKING_EFFORT).or_else(|| effort.map(str::to_owned)),
        adaptive_thinking: values("adaptive_thinking").find_map(ConfigValue::boolean),
        diagnostics,
    }
}

fn invalid_size(key: &str, value: ConfigValue<'_>) -> Diagnostic {
    Diagnostic::warning(Problem::InvalidValue, format!("`{key}` is not valid, so it is ignored"))
        .at(value.location())
        .with_fix("set it to a number of tokens, in digits")
}

fn unknown_alias(snapshot: &Snapshot, alias: &str, source: ModelSource) -> Diagnostic {
    table_names::split_name(snapshot.config(), "models", alias).unwrap_or_else(|| {
        // A diagnostic never quotes a value from the file.
        let name = if source == ModelSource::Config {
            "`default_model`".to_owned()
        } else {
            quoted(alias)
        };
        Diagnostic::warning(Problem::UnknownName, format!("{name} matches no table under [models]"))
            .at(snapshot.config().location())
            .with_fix("correct the alias, or add its table")
    })
}

/// Both tables are in the user's file, so the provider's key may go to the model's URL.
fn provider_of(
    snapshot: &Snapshot,
    table: ConfigValue<'_>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Provider> {
    let (endpoint, mistake) = OwnEndpoint::read(table);
    diagnostics.extend(mistake);
    let mut provider = match provider_name(table) {
        Some(name) => {
            named_provider(snapshot, name).map_err(|warning| diagnostics.push(warning)).ok()?
        }
        None => {
            Provider::without_key(endpoint.protocol.filter(|_| endpoint.base_url.is_some())?, None)
        }
    };
    if let Some(url) = endpoint.base_url {
        provider.base_url = Some(Sourced::new(Address::new(url), Source::Config));
    }
    if let Some(protocol) = endpoint.protocol {
        // With no base URL the protocol chooses the server, which would be another company's.
        let is_same_server = provider.base_url.is_some()
            || protocol == provider.protocol
            || (protocol.is_google() && provider.protocol.is_google());
        if is_same_server {
            provider.protocol = protocol;
        } else {
            diagnostics.push(
                Diagnostic::warning(
                    Problem::Missing,
                    "`protocol` is ignored: neither the model nor its provider has a `base_url`",
                )
                .at(table.get("protocol").unwrap_or(table).location())
                .with_fix("add the `base_url` that serves this protocol"),
            );
        }
    }
    if let Some(key) = table.get("api_key").and_then(ConfigValue::text) {
        provider.api_key = Some(Sourced::new(Secret::new(key), Source::Config));
    }
    Some(provider)
}

fn provider_name(table: ConfigValue<'_>) -> Option<ConfigValue<'_>> {
    ["provider_id", "provider"]
        .into_iter()
        .find_map(|key| table.get(key).filter(|name| name.text().is_some()))
}

fn named_provider(snapshot: &Snapshot, name: ConfigValue<'_>) -> Result<Provider, Diagnostic> {
    let text = name.text().unwrap_or_default();
    provider::named(snapshot, text).map_err(|_| {
        table_names::split_name(snapshot.config(), "providers", text).unwrap_or_else(|| {
            Diagnostic::warning(
                Problem::UnknownName,
                "`provider` names no usable table under [providers]",
            )
            .at(name.location())
            .with_fix("correct the name, or add a table with a `type`")
        })
    })
}

/// What a model says in place of its provider.
struct OwnEndpoint<'a> {
    protocol: Option<Protocol>,
    /// Only with a protocol.
    base_url: Option<&'a str>,
}

impl<'a> OwnEndpoint<'a> {
    /// With a warning if a part is ignored or missing.
    fn read(table: ConfigValue<'a>) -> (Self, Option<Diagnostic>) {
        let given = |key| table.get(key).filter(|value| value.text().is_some());
        let (named, url) = (given("protocol"), given("base_url"));
        let protocol = named.and_then(|name| Protocol::named(name.text()?));
        let set_protocol = || format!("set `protocol` to {}", Protocol::choices());
        let mistake = match (named, url) {
            (Some(name), _) if protocol.is_none() => Some(
                Diagnostic::warning(
                    Problem::InvalidValue,
                    "`protocol` is not known, so it and the model's `base_url` are ignored",
                )
                .at(name.location())
                .with_fix(set_protocol()),
            ),
            (None, Some(url)) => Some(
                Diagnostic::warning(
                    Problem::Missing,
                    "a model's `base_url` is ignored without `protocol`",
                )
                .at(url.location())
                .with_fix(set_protocol()),
            ),
            (Some(name), None) if provider_name(table).is_none() => Some(
                Diagnostic::warning(
                    Problem::Missing,
                    "the model has a `protocol`, but no endpoint",
                )
                .at(name.location())
                .with_fix("add `base_url` or `provider` to its table"),
            ),
            _ => None,
        };
        let base_url = url.and_then(ConfigValue::text).filter(|_| protocol.is_some());
        (Self { protocol, base_url }, mistake)
    }
}
