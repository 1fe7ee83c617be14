//! The one reader of roll-out rules, for a running program and for `check rules` alike.
//!
//! The rules are in Unleash's format. A "feature" is the rule for one flag. A feature is on if any
//! of its "strategies" matches, and a strategy matches only if all its "constraints" do. A "segment"
//! is a list of constraints that several strategies can share.
//!
//! Unleash's engine ignores keys that it does not know, and treats what it cannot compile as off, so
//! a typo could lift a kill or give everybody a flag. It also panics on some rules, and a program
//! with `panic = "abort"` cannot catch that. So the engine gets only what the reader has found sound.
//!
//! | Case | Result |
//! |---|---|
//! | one strategy, or one value of a list, has a mistake, and another matches | on |
//! | the feature is disabled | off, whatever its strategies say |
//! | a context name that this machine lacks | an ordinary "no", but a misspelling such as `OS` is a mistake |
//! | an empty list of ids or values | nobody |

mod budget;
mod constraint;
mod feature;
mod findings;
mod json;
mod keys;
mod platforms;
mod probe;
mod property;
mod strategy;

use std::collections::{BTreeMap, HashMap};
use std::mem;

use unleash_types::client_features::{self, ClientFeature, ClientFeatures, Segment};
use unleash_yggdrasil::EngineState;

use self::budget::Spent;
pub(super) use self::findings::{Findings, Trust};
pub(super) use self::json::Node;
pub(super) use self::platforms::Platforms;
use super::version;
use crate::load::Context;
use crate::model::Problem;
use crate::text::quoted;

/// The installation that the rules are read for.
#[derive(Clone, Copy)]
pub(super) struct Machine<'a> {
    pub context: &'a Context,
    /// False if the id is made up anew at each start, because it cannot be saved.
    pub has_lasting_id: bool,
}

/// Some of the features of one file, ready to be evaluated.
pub(super) struct Reading {
    engine: EngineState,
    features: HashMap<String, Feature>,
    /// Whether a mistake, such as a feature without a name, may hide a feature from us.
    pub may_miss_a_feature: bool,
    pub findings: Findings,
}

struct Feature {
    trust: Trust,
    /// What the engine gets: the feature without its unsound strategies.
    sound_part: ClientFeature,
}

/// The state of one reading. Its methods are spread over this folder, with one file for each part of
/// the rules.
struct Reader<'a> {
    machine: Machine<'a>,
    /// The features by name, and the segments by id. A sound file has one of each.
    feature_nodes: BTreeMap<&'a str, Vec<&'a Node<'a>>>,
    segment_nodes: HashMap<i64, Vec<&'a Node<'a>>>,
    /// What has been read. Many features may share a parent or a segment, which is read only once.
    features: HashMap<String, Feature>,
    segments: HashMap<i64, ReadSegment>,
    spent: Spent,
    findings: Findings,
}

struct ReadSegment {
    trust: Trust,
    segment: Option<Segment>,
    cost_of_patterns: usize,
}

impl Reading {
    /// Reads the features called `names`, with their parents and segments. The first names have the
    /// first claim on the budget.
    pub fn new<'a>(root: &'a Node<'a>, names: &[&'a str], machine: Machine<'a>) -> Self {
        let mut reader = Reader {
            machine,
            feature_nodes: BTreeMap::new(),
            segment_nodes: HashMap::new(),
            features: HashMap::new(),
            segments: HashMap::new(),
            spent: Spent::default(),
            findings: Findings::default(),
        };
        reader.findings.subject = "the rules".to_owned();
        let may_miss_a_feature = reader.trust_in(|reader| reader.index(root)) != Trust::Full;
        for name in names {
            reader.read_feature(name);
        }
        let engine = reader.compile();
        Self { engine, features: reader.features, may_miss_a_feature, findings: reader.findings }
    }

    pub fn trust(&self, name: &str) -> Trust {
        match self.features.get(name) {
            Some(feature) => feature.trust.clone(),
            None => Trust::Nothing("there is no such feature".to_owned()),
        }
    }

    pub fn description(&self, name: &str) -> Option<&str> {
        self.features.get(name)?.sound_part.description.as_deref()
    }

    /// Whether the feature is on. The error says why the feature decides nothing.
    pub fn is_on(&self, name: &str, context: &client_features::Context) -> Result<bool, String> {
        match (self.trust(name), self.engine.is_enabled(name, context, &None)) {
            (Trust::Nothing(cause), _) | (Trust::OnlyOn(cause), false) => Err(cause),
            (_, is_on) => Ok(is_on),
        }
    }
}

impl<'a> Reader<'a> {
    /// Runs `read`, and returns how far the part that it has read can be trusted. The trust in the
    /// enclosing part stays as it was.
    fn trust_in(&mut self, read: impl FnOnce(&mut Self)) -> Trust {
        let outer_trust = mem::take(&mut self.findings.trust);
        read(self);
        mem::replace(&mut self.findings.trust, outer_trust)
    }

    fn index(&mut self, root: &'a Node<'a>) {
        self.check_keys(root, &keys::FILE);
        for segment in root.list("segments") {
            if let Some(id) = segment.value["id"].as_i64() {
                self.segment_nodes.entry(id).or_default().push(segment);
            }
        }
        for feature in root.list("features") {
            match feature.text("name") {
                Some((_, name)) => self.feature_nodes.entry(name).or_default().push(feature),
                None => self.check_keys(feature, &keys::FEATURE),
            }
        }
    }

    fn compile(&mut self) -> EngineState {
        let features = self.features.values().map(|feature| feature.sound_part.clone());
        let segments = self.segments.values().filter_map(|read| read.segment.clone());
        let engine = EngineState::default();
        let warnings = engine.apply_client_features(ClientFeatures {
            features: features.collect(),
            segments: Some(segments.collect()),
            ..ClientFeatures::default()
        });
        // The engine's own words are not passed on, since they quote the rule's values.
        let refused = Vec::from_iter(warnings.into_iter().flatten().map(|found| found.toggle_name));
        for (name, feature) in &mut self.features {
            let mut parents = feature.sound_part.dependencies.iter().flatten();
            if refused.contains(name) || parents.any(|parent| refused.contains(&parent.feature)) {
                let message = "the engine cannot compile the rule";
                self.findings.subject = quoted(name);
                let node = self.feature_nodes[name.as_str()][0];
                self.findings.warn(node, Problem::InvalidValue, message, feature::REBUILD_IT);
                feature.trust = Trust::Nothing(message.to_owned());
            }
        }
        engine
    }
}

/// The context in the form that the engine takes.
pub(super) fn engine_context(context: &Context) -> client_features::Context {
    let field = |name: &str| context.get(name).cloned();
    client_features::Context {
        user_id: field("userId"),
        session_id: field("sessionId"),
        environment: field("environment"),
        app_name: field("appName"),
        current_time: field("currentTime"),
        remote_address: field("remoteAddress"),
        properties: Some(version::with_semver(context).into_iter().collect()),
    }
}
