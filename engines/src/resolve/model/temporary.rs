//! Builds the temporary model. The `JARVIS_MODEL_*` environment variables define this model, and it
//! is never saved.

use jarvis_registry::{
    Diagnostic, KeyExplanation, Location, Problem, Row, SettingInfo, Snapshot, Source,
};

use super::{Model, ModelSource, thinking};
use crate::domains::model::THINKING_EFFORT;
use crate::domains::temporary_model::{
    ADAPTIVE_THINKING, API_KEY, BASE_URL, CAPABILITIES, DISPLAY_NAME, MAX_CONTEXT_SIZE,
    MAX_OUTPUT_SIZE, NAME, PROVIDER_TYPE, REASONING_KEY,
};
use crate::resolve::keys::{self, UNNAMED};
use crate::resolve::provider::{EndpointKeys, Protocol, Provider};
use crate::resolve::unread_url;
use crate::{Address, Sourced};

const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];

/// Returns the temporary model, or `None` if `JARVIS_MODEL_NAME` is not set, or if an
/// administrator's policy forbids a temporary model.
pub(super) fn model(snapshot: &Snapshot) -> Result<Option<Model>, Diagnostic> {
    if refusal(snapshot)?.is_some() {
        return Ok(None);
    }
    let Some(name) = snapshot.try_get(&NAME)? else {
        return Ok(None);
    };
    let api_key = snapshot.try_get(&API_KEY)?.ok_or_else(|| {
        Diagnostic::error(
            Problem::Missing,
            format!("it must be set when {} is", NAME.info().name()),
        )
        .at(Location::variable(API_KEY.info().name()))
        .with_fix(format!(
            "set it to the model's key, or {}",
            removal_advice(snapshot, NAME.info())
        ))
    })?;
    if let Some(error) = unread_url::among_variables(snapshot, BASE_URL.info()) {
        return Err(error);
    }
    let key_explanation = snapshot.explain_setting(API_KEY.info());
    // Check that the API key may be sent to the server. The base URL selects the server. Without a
    // base URL, the provider type selects the server.
    let (endpoint, endpoint_noun) = match snapshot.try_get(&BASE_URL)? {
        Some(_) => (BASE_URL.info(), "base URL"),
        None => (PROVIDER_TYPE.info(), "provider type"),
    };
    let endpoint_explanation = snapshot.explain_setting(endpoint);
    if let (Some(key), Some(server)) = (key_explanation, endpoint_explanation)
        && !key.may_be_sent_to(server)
    {
        let (key_source, server_source) = (key.source().phrase(), server.source().phrase());
        return Err(Diagnostic::error(
            Problem::Conflict,
            format!(
                "the model's key from {key_source} is not sent to a {endpoint_noun} from {server_source}"
            ),
        )
        .with_fix(format!("leave {} out", endpoint.name())));
    }
    let protocol = Protocol::named(&snapshot.try_get(&PROVIDER_TYPE)?).unwrap_or(Protocol::Kimi);
    let base_url = Sourced::from_setting(snapshot, &BASE_URL)
        .map(|url| Sourced::new(Address::new(url.value), url.source));
    let key_source = key_explanation.map_or(Source::Default, KeyExplanation::source);
    let provider = Provider {
        api_key: Some(Sourced::new(api_key, key_source)),
        has_locked_key: key_source.is_lock(),
        may_receive_stored: endpoint_explanation
            .is_some_and(KeyExplanation::may_receive_stored_credentials),
        may_receive_env_credentials: endpoint_explanation.is_some_and(|server| {
            EndpointKeys::default()
                .with(endpoint.name(), server)
                .may_receive_env_credentials(snapshot)
        }),
        ..Provider::without_key(protocol, base_url)
    };
    ensure_allowed(snapshot, &provider)?;
    let mut capabilities: Vec<String> = Vec::new();
    for tag in
        snapshot.try_get(&CAPABILITIES)?.split(',').map(|tag| tag.trim().to_ascii_lowercase())
    {
        if !tag.is_empty() && !capabilities.contains(&tag) {
            capabilities.push(tag);
        }
    }
    // These values are read for every protocol, so that an invalid value is always an error.
    let display_name = snapshot.try_get(&DISPLAY_NAME)?;
    let max_context_size = snapshot.try_get(&MAX_CONTEXT_SIZE)?;
    let max_output_size = snapshot.try_get(&MAX_OUTPUT_SIZE)?;
    let reasoning_key = snapshot.try_get(&REASONING_KEY)?;
    ensure_valid_effort(snapshot)?;
    let adaptive_thinking = snapshot.try_get(&ADAPTIVE_THINKING)?;
    Ok(Some(Model {
        source: ModelSource::Configured(name_source(snapshot)),
        alias: None,
        model: Some(name),
        display_name,
        provider: Some(provider),
        max_context_size: Some(max_context_size),
        capabilities,
        max_output_size: if protocol == Protocol::Anthropic { max_output_size } else { None },
        reasoning_key: if protocol == Protocol::OpenAi { reasoning_key } else { None },
        thinking_enabled: None,
        thinking_effort: None,
        adaptive_thinking: if protocol == Protocol::Anthropic { adaptive_thinking } else { None },
        diagnostics: Vec::new(),
    }))
}

/// The source that asked for a temporary model. A rule that replaces the name does not ask for one,
/// and must not lend the user's choice the policy's precedence.
pub(super) fn name_source(snapshot: &Snapshot) -> Source {
    let Some(name) = snapshot.explain_setting(NAME.info()) else { return Source::Default };
    let mut sources = name.rows().iter().filter(|row| row.value().is_some()).map(Row::source);
    sources.find(|source| name.is_locked() || !source.is_lock()).unwrap_or(Source::Default)
}

/// The warning that `JARVIS_MODEL_NAME` has no effect, if the policy lists the models or the providers
/// that may be used. A temporary model has no name that such a list could have.
pub(super) fn refusal(snapshot: &Snapshot) -> Result<Option<Diagnostic>, Diagnostic> {
    let name = snapshot.explain_setting(NAME.info());
    let Some(name) = name.filter(|name| name.value().is_some()) else { return Ok(None) };
    let explain = |names: &[&str]| keys::explain(snapshot, names);
    let (default_model, provider) =
        (explain(&["default_model"])?, explain(&["models", UNNAMED, "provider"])?);
    let mut rules = Vec::new();
    if !name.is_locked() {
        rules.push((default_model.rule().filter(|_| !default_model.is_locked()), default_model));
        rules.push((provider.list_rule(), provider));
    }
    for section in ["models", "providers"] {
        let entry = explain(&[section, UNNAMED])?;
        rules.push((entry.rule_against(name), entry));
    }
    Ok(rules
        .iter()
        .find_map(|(rule, key)| Some(keys::no_effect(NAME.info().name(), key, rule.as_ref()?))))
}

/// Fails if the rules for every provider and model refuse a value of the temporary one. None of these
/// can be replaced by another, as a size can.
fn ensure_allowed(snapshot: &Snapshot, provider: &Provider) -> Result<(), Diagnostic> {
    for (setting, section, key) in [
        (BASE_URL.info(), "providers", "base_url"),
        (BASE_URL.info(), "models", "base_url"),
        (PROVIDER_TYPE.info(), "providers", "type"),
        (PROVIDER_TYPE.info(), "models", "protocol"),
        (API_KEY.info(), "providers", "api_key"),
        (API_KEY.info(), "models", "api_key"),
        (CAPABILITIES.info(), "models", "capabilities"),
    ] {
        if let Some(value) = snapshot.explain_setting(setting) {
            keys::ensure_allowed_as(&keys::explain(snapshot, &[section, UNNAMED, key])?, value)?;
        }
    }
    let url_key = keys::explain(snapshot, &["providers", UNNAMED, "base_url"])?;
    let mut url_keys = [&url_key].into_iter().chain(snapshot.explain_setting(BASE_URL.info()));
    let result = url_keys.try_for_each(|key| provider.ensure_default_url_is_allowed(key));
    result.map_err(|error| error.at(Location::variable(BASE_URL.info().name())))
}

/// If the policy locks `JARVIS_MODEL_NAME` to a model, returns the warning that `-m` is ignored.
pub(super) fn lock_warning(snapshot: &Snapshot) -> Option<Diagnostic> {
    if !is_locked(snapshot) {
        return None;
    }
    let explanation = snapshot.explain_setting(NAME.info())?;
    let cause = explanation.overridden()?;
    let message = format!(
        "`-m` has no effect: {} locks {}",
        explanation.source().phrase(),
        NAME.info().name()
    );
    Some(Diagnostic::warning(Problem::Overridden, message).with_fix(cause.fix()?))
}

/// Whether the policy locks the temporary model.
pub(super) fn is_locked(snapshot: &Snapshot) -> bool {
    let name = snapshot.explain_setting(NAME.info());
    name.is_some_and(|name| name.is_locked() && name.value().is_some())
}

/// Returns advice on how to remove the value of `setting`. The advice is not always "unset it",
/// because the value may come from the policy or the command line.
fn removal_advice(snapshot: &Snapshot, setting: &SettingInfo) -> String {
    let cause = snapshot.explain_setting(setting).and_then(KeyExplanation::overridden);
    cause.as_ref().and_then(Diagnostic::fix).unwrap_or("remove it").to_owned()
}

/// Fails if the value of `JARVIS_MODEL_THINKING_EFFORT` counts, and is not in [`EFFORTS`].
fn ensure_valid_effort(snapshot: &Snapshot) -> Result<(), Diagnostic> {
    let Some(variable) = thinking::variable_in_force(snapshot) else { return Ok(()) };
    if snapshot.get(&THINKING_EFFORT).is_none_or(|effort| EFFORTS.contains(&&*effort)) {
        return Ok(());
    }
    let location = variable.winner().and_then(|row| row.location().cloned());
    Err(Diagnostic::error(
        Problem::InvalidValue,
        format!("its value is not valid with {}", NAME.info().name()),
    )
    .at(location.unwrap_or_else(|| Location::variable(THINKING_EFFORT.info().name())))
    .with_fix(format!("set it to one of {}", EFFORTS.join(", "))))
}

/// Returns the errors in the temporary model. If there are no errors, returns a note for each
/// environment variable that the model's protocol ignores.
pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let model = match model(snapshot) {
        Ok(None) => return Vec::new(),
        Ok(Some(model)) => model,
        Err(first_error) => {
            // `model` stops at its first error, which could hide an invalid effort. So check the
            // effort separately.
            return match ensure_valid_effort(snapshot) {
                Err(effort_error) if effort_error != first_error => vec![effort_error, first_error],
                _ => vec![first_error],
            };
        }
    };
    let protocol_specific_settings = [
        (MAX_OUTPUT_SIZE.info(), model.max_output_size.is_none(), Protocol::Anthropic),
        (REASONING_KEY.info(), model.reasoning_key.is_none(), Protocol::OpenAi),
        (ADAPTIVE_THINKING.info(), model.adaptive_thinking.is_none(), Protocol::Anthropic),
    ];
    let mut notes = Vec::new();
    for (setting, is_unused, needed_protocol) in protocol_specific_settings {
        if is_unused && snapshot.environment().text(setting.name()).is_some() {
            let message = format!(
                "this variable is ignored: it needs the provider type {}",
                needed_protocol.name()
            );
            notes.push(
                Diagnostic::note(Problem::Overridden, message)
                    .at(Location::variable(setting.name())),
            );
        }
    }
    notes
}
