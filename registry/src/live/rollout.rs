//! From a registry's settings to its roll-outs, and refreshing them.

use std::collections::BTreeMap;
use std::path::{self, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::{Actor, Builder, Registry, record};
use crate::config::ConfigValue;
use crate::declare::rollout_options::{ENABLED, ID, RolloutOption, TOKEN, URL, as_url};
use crate::declare::{Value, expand_tilde};
use crate::logs::OWN_TARGET;
use crate::report::{Diagnostic, Problem, Severity};
use crate::resolve::{SettingExplanation, Snapshot, resolve_early};
use crate::rollout::refresh::{Refreshed, Request, refresh};
use crate::rollout::{self, FromFile, RolloutDecision, Settings};
use crate::source::{Inputs, Layer, Provider, Source, Sources, winner};
use crate::text::quoted;

impl Builder {
    /// For a tool beside the host: the version to use if no host has recorded one.
    #[doc(hidden)]
    pub fn fallback_version(mut self, version: &'static str) -> Self {
        self.host_context.fallback_version = Some(version);
        self
    }

    /// Adds a property for roll-out rules to test. It beats one of `[rollout.context]`, and is
    /// recorded with the [version](Self::version).
    pub fn rollout_context(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.host_context.properties.insert(name.into(), value.into());
        self
    }
}

impl Registry {
    /// Fetches the roll-out rules now, evaluates them and publishes the result. It blocks for up to
    /// 8 s, and as long again behind another process's fetch.
    ///
    /// # Errors
    /// If roll-outs are not in use, or the rules cannot be had. The last good ones then stay.
    pub fn refresh_rollout(&self) -> Result<Refreshed, Diagnostic> {
        self.refresh_rollout_if_due(None).map(|outcome| outcome.unwrap_or(Refreshed::NotModified))
    }

    pub(super) fn refresh_rollout_if_due(
        &self,
        interval: Option<Duration>,
    ) -> Result<Option<Refreshed>, Diagnostic> {
        let snapshot = self.shared.main.snapshot.load_full();
        let host = self.catalog().host();
        let refusal = |message: &str, fix: &str| {
            Diagnostic::error(Problem::Missing, format!("nothing is fetched: {message}"))
                .with_fix(fix)
        };
        let status = snapshot.rollout().ok_or_else(|| {
            refusal("there are no roll-outs here", "check that the program has them, and a home")
        })?;
        if status.paused {
            snapshot.ensure_readable()?;
            return Err(refusal("`rollout.enabled` is not valid", "set it to true or false"));
        }
        let state = |option: RolloutOption| {
            snapshot
                .explain_all_settings()
                .iter()
                .find(|state| state.setting().config_key() == Some(option.key))
        };
        let target = status.target.as_ref().ok_or_else(|| match state(ENABLED) {
            Some(enabled) if !status.enabled => refusal(
                &format!("{} turns roll-outs off", enabled.source().phrase()),
                enabled
                    .overridden()
                    .as_ref()
                    .and_then(Diagnostic::fix)
                    .unwrap_or("set `rollout.enabled` to true"),
            ),
            _ => refusal(
                "`rollout.url` is not set",
                &format!("run `{}`", host.command_line("set rollout.url URL")),
            ),
        })?;
        let token = state(TOKEN).zip(state(URL)).filter(|(token, url)| token.may_be_sent_to(url));
        let token = match token.and_then(|(token, _)| token.value()) {
            Some(Value::Secret(token)) => Some(token),
            _ => None,
        };

        let request = Request { token, host, environment: self.environment() };
        let outcome = refresh(status, target, self.catalog(), &request, interval);
        match &outcome {
            Ok(None) => return outcome,
            Ok(Some(_)) => {}
            Err(error) => record::diagnostic(&error.clone().with_severity(Severity::Warning)),
        }
        let _among_the_diagnostics = self.reload();
        outcome
    }
}

/// Reads the cache that the settings lead to.
pub(super) fn with_decisions(mut inputs: Inputs, sources: Sources) -> (Inputs, Sources) {
    let (Some(_), Ok(home)) = (inputs.host().rollout_prefix, &inputs.options.home) else {
        return (inputs, sources);
    };
    let variables = [URL, ID, ENABLED].map(|option| option.variable(inputs.host()));
    let [Some(url), Some(id), Some(enabled)] = resolve_early(&inputs, &sources, variables) else {
        return (inputs, sources);
    };
    fn in_file(state: &SettingExplanation) -> Option<&Layer<Value>> {
        state.layers().iter().find(|layer| layer.source() == Source::Config)
    }
    let text = |layer: Option<&Layer<Value>>| Some(layer?.value()?.exposed());
    let is_on = |layer: Option<&Layer<Value>>| Some(*layer?.value()? == Value::Bool(true));

    let mut warnings = Vec::new();
    let from_file = FromFile {
        url: address(in_file(&url), &inputs),
        id: text(in_file(&id)),
        enabled: is_on(in_file(&enabled)),
        context: context_in_file(&inputs, &mut warnings),
    };
    let is_unread = inputs.config.error.is_some();
    let mut above_winner = enabled.layers().iter().take_while(|layer| !layer.wins());
    let settings = Settings {
        url: address(winner(url.layers()), &inputs),
        id: text(winner(id.layers())),
        enabled: is_on(winner(enabled.layers()).filter(|layer| layer.source().is_choice())),
        is_uncertain: is_unread
            || !sources.policy.errors().is_empty()
            || above_winner.any(|layer| layer.has_entry),
        from_file: (!is_unread).then_some(from_file),
        host: &inputs.options.host_context,
    };
    let mut status = rollout::load(settings, home, &inputs.catalog, inputs.rollout.as_deref());
    status.warnings.append(&mut warnings);
    inputs.rollout = Some(Arc::new(status));
    let sources = sources.with_rollout(&inputs);
    (inputs, sources)
}

/// A relative path starts from the file that holds it, else from the current directory.
fn address(layer: Option<&Layer<Value>>, inputs: &Inputs) -> Option<String> {
    let text = layer?.value()?.exposed();
    if as_url(&text).is_some() {
        return Some(text);
    }
    let path =
        expand_tilde(text.clone().into(), &inputs.options.environment).unwrap_or(text.into());
    let folder = layer?.location().and_then(|place| place.path()?.parent());
    let path = folder.map(PathBuf::from).unwrap_or_default().join(path);
    Some(path::absolute(path).ok()?.to_string_lossy().into_owned())
}

fn context_in_file(inputs: &Inputs, warnings: &mut Vec<Diagnostic>) -> BTreeMap<String, String> {
    const FIXED: [&str; 5] = ["userId", "sessionId", "version", "os", "arch"];
    let table = ConfigValue::root(&inputs.config.document).find(["rollout", "context"].into_iter());
    let entries = table.into_iter().flat_map(ConfigValue::entries).filter_map(|(name, value)| {
        let text = value.text().map(str::to_owned);
        let text = text
            .or_else(|| Some(value.integer()?.to_string()))
            .or_else(|| Some(value.boolean()?.to_string()));
        let fix = match text {
            _ if FIXED.contains(&name) => {
                "remove it, since the program sets it; `rollout.id` changes the id"
            }
            Some(text) => return Some((name.to_owned(), text)),
            None => "write its value in quotes",
        };
        let message = format!("the roll-out context ignores {}", quoted(name));
        warnings.push(
            Diagnostic::warning(Problem::InvalidValue, message).at(value.location()).with_fix(fix),
        );
        None
    });
    entries.collect()
}

/// A line for each decision that changed, even where a stronger source hides it.
pub(super) fn record_changes(old: &Snapshot, new: &Snapshot) {
    let (Some(before), Some(now)) = (old.rollout(), new.rollout()) else { return };
    let values = |decision: Option<&RolloutDecision>| {
        decision.map_or((None, false), |decision| (decision.rollout, decision.killed == Some(true)))
    };
    for flag in new.catalog().flags() {
        let (rollout, killed) = values(now.decision(flag));
        if values(before.decision(flag)) != (rollout, killed) {
            let (flag, from) = (flag.id(), now.url.as_deref());
            let Actor { program, user, pid } = Actor::current(new.environment());
            tracing::info!(target: OWN_TARGET, flag, rollout, killed, from, program, user, pid, "remote decision changed");
        }
    }
}
