//! The model that `JARVIS_MODEL_*` describes. It is never saved.

use jarvis_registry::{
    Accepts, ConfigValue, Diagnostic, Location, Problem, Secret, SettingExplanation, SettingInfo,
    Snapshot, Source, setting,
};

use super::{Model, ModelSource, THINKING_EFFORT, effort};
use crate::address::web_url;
use crate::policy_rules::Rule;
use crate::provider::{Protocol, Provider};
use crate::{Address, LEGACY, Sourced, V2};

const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];

setting! {
    /// A model's id. Setting it makes a temporary model from the `JARVIS_MODEL_*` variables, which
    /// beats `default_model` but not `-m`.
    static NAME: Option<String> = {
        env: "JARVIS_MODEL_NAME",
        engines: [V2, LEGACY],
        fatal: true,
    };

    /// The temporary model's API key, which it must have.
    static API_KEY: Option<Secret> = {
        env: "JARVIS_MODEL_API_KEY",
        engines: [V2, LEGACY],
        fatal: true,
        needs_setting: NAME,
    };

    /// The temporary model's protocol.
    static PROVIDER_TYPE: String = {
        env: "JARVIS_MODEL_PROVIDER_TYPE",
        accepts: Accepts::one_of(&["kimi", "anthropic", "openai"]),
        default: "kimi",
        engines: [V2, LEGACY],
        fatal: true,
        needs_setting: NAME,
    };

    /// The temporary model's API. With no value it is the protocol's usual one.
    static BASE_URL: Option<String> = {
        env: "JARVIS_MODEL_BASE_URL",
        accepts: Accepts::parsed("an http or https URL", web_url),
        engines: [V2, LEGACY],
        fatal: true,
        needs_setting: NAME,
    };

    /// The temporary model's context window, in tokens.
    static MAX_CONTEXT_SIZE: u64 = {
        env: "JARVIS_MODEL_MAX_CONTEXT_SIZE",
        accepts: Accepts::POSITIVE,
        default: 262_144,
        engines: [V2, LEGACY],
        fatal: true,
        needs_setting: NAME,
    };

    /// What the temporary model can do beyond what Jarvis detects, as in `a,b`.
    static CAPABILITIES: String = {
        env: "JARVIS_MODEL_CAPABILITIES",
        default: "image_in,thinking",
        engines: [V2, LEGACY],
        fatal: true,
        needs_setting: NAME,
    };

    /// What `/model` calls the temporary model.
    static DISPLAY_NAME: Option<String> = {
        env: "JARVIS_MODEL_DISPLAY_NAME",
        engines: [V2, LEGACY],
        fallback: NAME,
        fatal: true,
        needs_setting: NAME,
    };

    /// The most tokens in one reply of a temporary anthropic model, in place of the built-in
    /// ceiling.
    static MAX_OUTPUT_SIZE: Option<u64> = {
        env: "JARVIS_MODEL_MAX_OUTPUT_SIZE",
        accepts: Accepts::POSITIVE,
        engines: [V2, LEGACY],
        fatal: true,
        needs_setting: NAME,
    };

    /// The field in which a temporary openai model returns its reasoning, if detection gets it
    /// wrong.
    static REASONING_KEY: Option<String> = {
        env: "JARVIS_MODEL_REASONING_KEY",
        engines: [V2, LEGACY],
        fatal: true,
        needs_setting: NAME,
    };

    /// Whether a temporary anthropic model thinks adaptively. With no value its name decides.
    static ADAPTIVE_THINKING: Option<bool> = {
        env: "JARVIS_MODEL_ADAPTIVE_THINKING",
        engines: [V2, LEGACY],
        fatal: true,
        needs_setting: NAME,
    };
}

pub(super) fn model(snapshot: &Snapshot) -> Result<Option<Model>, Diagnostic> {
    if is_ruled_out(snapshot) {
        return Ok(None);
    }
    let Some(name) = snapshot.try_get(&NAME)? else {
        return Ok(None);
    };
    let api_key = snapshot.try_get(&API_KEY)?.ok_or_else(|| {
        Diagnostic::error(Problem::Missing, format!("it must be set when {} is", NAME.info().env()))
            .at(Location::variable(API_KEY.info().env()))
            .with_fix(format!(
                "set it to the model's key, or {}",
                way_to_undo(snapshot, NAME.info())
            ))
    })?;
    let key_state = snapshot.explain_setting(API_KEY.info());
    // With no base URL, the protocol chooses the endpoint.
    let (endpoint, noun) = match snapshot.try_get(&BASE_URL)? {
        Some(_) => (BASE_URL.info(), "base URL"),
        None => (PROVIDER_TYPE.info(), "provider type"),
    };
    let endpoint_state = snapshot.explain_setting(endpoint);
    if let Some((key, chosen)) = key_state.zip(endpoint_state)
        && !key.may_be_sent_to(chosen)
    {
        let (key, chosen) = (key.source().phrase(), chosen.source().phrase());
        return Err(Diagnostic::error(
            Problem::Conflict,
            format!("the model's key from {key} is not sent to a {noun} from {chosen}"),
        )
        .with_fix(format!("leave {} out", endpoint.env())));
    }
    let protocol = Protocol::named(&snapshot.try_get(&PROVIDER_TYPE)?).unwrap_or(Protocol::Kimi);
    let base_url = Sourced::of(snapshot, &BASE_URL)
        .map(|url| Sourced::new(Address::new(url.value), url.source));
    let key_source = key_state.map_or(Source::Default, SettingExplanation::source);
    let provider = Provider {
        api_key: Some(Sourced::new(api_key, key_source)),
        may_receive_stored: endpoint_state
            .is_some_and(SettingExplanation::may_receive_stored_credentials),
        ..Provider::without_key(protocol, base_url)
    };
    let mut capabilities: Vec<String> = Vec::new();
    for tag in
        snapshot.try_get(&CAPABILITIES)?.split(',').map(|tag| tag.trim().to_ascii_lowercase())
    {
        if !tag.is_empty() && !capabilities.contains(&tag) {
            capabilities.push(tag);
        }
    }
    Ok(Some(Model {
        source: ModelSource::of(source(snapshot)),
        alias: None,
        model: Some(name),
        display_name: snapshot.try_get(&DISPLAY_NAME)?,
        provider: Some(provider),
        max_context_size: Some(snapshot.try_get(&MAX_CONTEXT_SIZE)?),
        capabilities,
        max_output_size: snapshot
            .try_get(&MAX_OUTPUT_SIZE)?
            .filter(|_| protocol == Protocol::Anthropic),
        reasoning_key: snapshot.try_get(&REASONING_KEY)?.filter(|_| protocol == Protocol::OpenAi),
        thinking_effort: known_effort(snapshot)?,
        adaptive_thinking: snapshot
            .try_get(&ADAPTIVE_THINKING)?
            .filter(|_| protocol == Protocol::Anthropic),
        diagnostics: Vec::new(),
    }))
}

/// Where the temporary model's name comes from.
pub(super) fn source(snapshot: &Snapshot) -> Source {
    snapshot.explain_setting(NAME.info()).map_or(Source::Default, SettingExplanation::source)
}

/// Whether a temporary model is asked for, and the policy's rule for `default_model` refuses it.
pub(super) fn is_ruled_out(snapshot: &Snapshot) -> bool {
    let Some(name) = snapshot.explain_setting(NAME.info()) else { return false };
    name.value().is_some() && !name.is_locked() && Rule::on(snapshot, "default_model").is_some()
}

/// The warning that `-m` is ignored, if an administrator has chosen the model.
pub(super) fn lock_warning(snapshot: &Snapshot) -> Option<Diagnostic> {
    let state = snapshot.explain_setting(NAME.info())?;
    if !state.is_locked() || state.value().is_none() {
        return None;
    }
    let cause = state.overridden()?;
    let message =
        format!("`-m` has no effect: {} locks {}", state.source().phrase(), NAME.info().env());
    Some(Diagnostic::warning(Problem::Overridden, message).with_fix(cause.fix()?))
}

/// Not always "unset it": the policy or the command line may have set it.
fn way_to_undo(snapshot: &Snapshot, setting: &SettingInfo) -> String {
    let cause = snapshot.explain_setting(setting).and_then(SettingExplanation::overridden);
    cause.as_ref().and_then(Diagnostic::fix).unwrap_or("remove it").to_owned()
}

fn known_effort(snapshot: &Snapshot) -> Result<Option<String>, Diagnostic> {
    if let Some(stronger) = effort::over_variable(snapshot) {
        return Ok(stronger.text().map(str::to_owned));
    }
    if effort::refusal_of_variable(snapshot).is_some() {
        return Ok(effort::of_key(snapshot).and_then(ConfigValue::text).map(str::to_owned));
    }
    let effort = snapshot.get(&THINKING_EFFORT).map(|effort| effort.to_ascii_lowercase());
    if effort.as_deref().is_none_or(|effort| EFFORTS.contains(&effort)) {
        return Ok(effort);
    }
    let layers = snapshot
        .explain_setting(THINKING_EFFORT.info())
        .map_or(&[][..], SettingExplanation::layers);
    let place =
        layers.iter().find(|layer| layer.wins()).and_then(|layer| layer.location().cloned());
    Err(Diagnostic::error(
        Problem::InvalidValue,
        format!("its value is not valid with {}", NAME.info().env()),
    )
    .at(place.unwrap_or_else(|| Location::variable(THINKING_EFFORT.info().env())))
    .with_fix(format!("set it to one of {}", EFFORTS.join(", "))))
}

pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let model = match model(snapshot) {
        Ok(None) => return Vec::new(),
        Ok(Some(model)) => model,
        Err(first) => {
            let effort = known_effort(snapshot).err();
            return effort.filter(|error| *error != first).into_iter().chain([first]).collect();
        }
    };
    let unused = [
        (MAX_OUTPUT_SIZE.info(), model.max_output_size.is_none(), Protocol::Anthropic),
        (REASONING_KEY.info(), model.reasoning_key.is_none(), Protocol::OpenAi),
        (ADAPTIVE_THINKING.info(), model.adaptive_thinking.is_none(), Protocol::Anthropic),
    ];
    let set_but_unused = unused.into_iter().filter(|(info, is_unused, _)| {
        *is_unused && snapshot.environment().text(info.env()).is_some()
    });
    let notes = set_but_unused.map(|(info, _, protocol)| {
        Diagnostic::note(
            Problem::Overridden,
            format!("this variable is ignored: it needs the provider type {}", protocol.name()),
        )
        .at(Location::variable(info.env()))
    });
    notes.collect()
}
