//! Compiling the roll-out rules for a program's flags, and evaluating the rules for one
//! installation.
//!
//! The rules are in Unleash's format, which calls the rule for one flag a "feature". A feature
//! whose name ends in `.kill` is a kill switch, which forces its flag off.

use std::collections::BTreeMap;

use unleash_types::client_features::{self, ClientFeatures};
use unleash_yggdrasil::EngineState;

use super::features::Features;
use super::rules::{KILL_SUFFIX, Rules};
use super::version;
use crate::catalog::Catalog;
use crate::decisions::{Context, RolloutDecision};
use crate::redact;
use crate::text::{on_one_line, printable};

/// The user sees at most this many characters of a kill switch's reason.
pub(super) const MAX_REASON_LEN: usize = 200;

/// Evaluates the rules for each flag that is declared `remote`.
pub(super) struct Decider<'a> {
    /// One flag id for each feature in `compiled`: the flag that the feature controls.
    flags: Vec<&'static str>,
    compiled: CompiledFeatures<'a>,
}

impl<'a> Decider<'a> {
    pub fn new(rules: &'a Rules, catalog: &Catalog) -> Self {
        let mut relevant_features = Vec::new();
        for name in rules.names() {
            let id = name.strip_suffix(KILL_SUFFIX).unwrap_or(name);
            if let Some(flag) = catalog.index_of_id(id).map(|index| catalog.flags()[index])
                && flag.is_remote()
            {
                relevant_features.push((flag.id() == id, flag.id(), name));
            }
        }
        // When several features name one flag, the last feature wins. Sorting puts the feature with
        // the flag's exact id last, after features with another spelling or a former id.
        relevant_features.sort_unstable();
        let (flags, names): (_, Vec<_>) =
            relevant_features.into_iter().map(|(_, id, name)| (id, name)).unzip();
        Self { flags, compiled: CompiledFeatures::new(&rules.features(), &names) }
    }

    /// One decision for each flag that the rules mention, sorted by the flag's id.
    pub fn decide(&self, context: &Context) -> Vec<RolloutDecision> {
        let mut decisions = BTreeMap::<&str, RolloutDecision>::new();
        let features = self.flags.iter().zip(&self.compiled.features);
        for ((&id, feature), value) in features.zip(self.compiled.evaluate(context)) {
            let undecided =
                || RolloutDecision { flag: id.to_owned(), ..RolloutDecision::default() };
            let decision = decisions.entry(id).or_insert_with(undecided);
            match value {
                Ok(on) if feature.name.ends_with(KILL_SUFFIX) => {
                    decision.killed = decision.killed.max(Some(on));
                    if on && feature.reason.is_some() {
                        decision.reason.clone_from(&feature.reason);
                    }
                }
                Ok(on) => decision.rollout = Some(on),
                Err(cause) => {
                    decision.broken.push(feature.name.to_owned());
                    decision.causes.push(cause);
                }
            }
        }
        decisions.into_values().collect()
    }
}

/// A selection of the rules' features, compiled by Unleash's engine.
pub(super) struct CompiledFeatures<'a> {
    engine: EngineState,
    features: Vec<Feature<'a>>,
}

struct Feature<'a> {
    name: &'a str,
    /// A mistake in the definition of the feature or of a feature that it depends on. If there is
    /// one, a result of "off" cannot be trusted. For example, the engine treats a feature as off if
    /// it cannot compile the feature.
    definition_error: Option<String>,
    /// The feature's description, which is shown as the reason when the feature is a kill switch.
    reason: Option<String>,
}

impl<'a> CompiledFeatures<'a> {
    pub fn new(all_features: &Features<'_>, names: &[&'a str]) -> Self {
        let (mut features, mut features_to_compile) = (Vec::new(), Vec::new());
        for &name in names {
            match all_features.check(name) {
                Ok(checked) => {
                    let reason =
                        checked.feature_and_parents[0].description.as_deref().and_then(as_reason);
                    features.push(Feature {
                        name,
                        definition_error: checked.why_never_matches,
                        reason,
                    });
                    features_to_compile.extend(checked.feature_and_parents);
                }
                Err(cause) => {
                    features.push(Feature { name, definition_error: Some(cause), reason: None })
                }
            }
        }
        let engine = EngineState::default();
        engine.apply_client_features(ClientFeatures {
            features: features_to_compile,
            segments: Some(all_features.segments()),
            ..ClientFeatures::default()
        });
        Self { engine, features }
    }

    /// Whether each feature is on, in the order of the names given to `new`. An error says why the
    /// feature has no reliable result.
    pub fn evaluate(&self, context: &Context) -> Vec<Result<bool, String>> {
        let context = unleash_context(version::with_semver(context));
        let results = self.features.iter().map(|feature| {
            match (&feature.definition_error, self.engine.is_enabled(feature.name, &context, &None))
            {
                (Some(cause), false) => Err(cause.clone()),
                (_, on) => Ok(on),
            }
        });
        results.collect()
    }
}

/// Makes a description safe to show: without secrets or control characters, on one line, and short.
/// The description comes from the network, and is written to terminals and logs.
fn as_reason(description: &str) -> Option<String> {
    let mut reason = printable(&on_one_line(&redact::masked(description)));
    if reason.chars().count() > MAX_REASON_LEN {
        reason = reason.chars().take(MAX_REASON_LEN - 1).chain(['…']).collect();
    }
    if reason.is_empty() { None } else { Some(reason) }
}

fn unleash_context(context: Context) -> client_features::Context {
    let field = |name: &str| context.get(name).cloned();
    client_features::Context {
        user_id: field("userId"),
        session_id: field("sessionId"),
        environment: field("environment"),
        app_name: field("appName"),
        current_time: field("currentTime"),
        remote_address: field("remoteAddress"),
        properties: Some(context.into_iter().collect()),
    }
}
