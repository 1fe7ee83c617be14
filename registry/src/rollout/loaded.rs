//! The roll-out rules that a process has loaded for one URL and access token. The rules are kept in
//! memory, so that kill switches (rules that force a flag off) stay active even if the cache is
//! deleted or cannot be written.
//!
//! A server may send different rules for each token. Rules that were fetched with the current token
//! "apply fully": both their gradual roll-outs and their kill switches take effect. If rules were
//! fetched with a different token, only their kill switches apply.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::attempts::Attempts;
use super::cache::{self, Fetched};
use super::decider::Decider;
use super::reader::Machine;
use super::results::Results;
use super::rules::Rules;
use super::time::Time;
use crate::declare::Catalog;
use crate::load::{CachePaths, RolloutDecision, Target};
use crate::model::Diagnostic;

pub(super) struct LoadedRules {
    pub paths: CachePaths,
    /// The latest rules that were fetched with this token.
    pub token_rules: Option<Arc<Fetched>>,
    /// What this token's cache file held when it was last read. `token_rules` is newer if a save
    /// has failed.
    last_read: Option<Arc<Fetched>>,
    /// The latest rules that were fetched from the same URL with another token. They stand in while
    /// this token has no rules.
    fallback: Option<Arc<Fetched>>,
    /// Whether `fallback` applies fully. It does if it comes from a cache in format 1.
    fallback_applies_fully: bool,
    /// The record of this process's latest attempt to fetch. The record may not have been saved.
    pub attempts: Option<Attempts>,
    pub save_error: Option<Diagnostic>,
    /// A hash of the inputs of the last evaluation, and the decisions that it gave.
    last_decisions: (String, Vec<RolloutDecision>),
}

/// A cache file that cannot be used, and the reason.
pub(super) type DamagedFile = (PathBuf, io::Error);

impl LoadedRules {
    /// `previous` holds the rules that the process had loaded before its URL or token changed. If
    /// the URL is the same, those rules become the `fallback`.
    pub fn new(paths: CachePaths, previous: Option<Self>) -> Self {
        let previous = previous.filter(|previous| previous.paths.has_same_url(&paths));
        let fallback = previous.and_then(|previous| previous.token_rules.or(previous.fallback));
        Self {
            paths,
            token_rules: None,
            last_read: None,
            fallback,
            fallback_applies_fully: false,
            attempts: None,
            save_error: None,
            last_decisions: Default::default(),
        }
    }

    /// Loads the cache files that have changed. A missing or damaged file leaves the rules in
    /// memory unchanged.
    pub fn read_disk(&mut self, damaged_files: &mut Vec<DamagedFile>) {
        let mut read = |path: &Path| {
            let fetched = Fetched::read(path).unwrap_or_else(|error| {
                damaged_files.push((path.to_owned(), error));
                None
            });
            fetched.map(Arc::new)
        };
        if let Some(fetched) = read(&self.paths.rules)
            && self
                .last_read
                .as_ref()
                .is_none_or(|old| (old.at, &old.served) != (fetched.at, &fetched.served))
        {
            self.last_read = Some(fetched.clone());
            self.token_rules = Some(fetched);
        }
        if self.token_rules.is_some() {
            return;
        }
        let token_files = self.paths.rules_of_all_tokens();
        let fallback_file = if token_files.is_empty() {
            Some(&self.paths.format_1_rules)
        } else {
            token_files.iter().find(|&path| *path != self.paths.rules)
        };
        if let Some(fallback) = fallback_file.and_then(|path| read(path)) {
            self.fallback = Some(fallback);
            self.fallback_applies_fully = token_files.is_empty();
        }
    }

    /// Stores the rules that this process requested at `requested_at`. The rules are ignored if
    /// newer rules have been loaded in the meantime. That can happen if the process was suspended.
    pub fn accept_fetched(
        &mut self,
        fetched: Arc<Fetched>,
        requested_at: Time,
        save_error: Option<Diagnostic>,
    ) {
        if !self.token_rules.as_ref().is_some_and(|rules| rules.at.is_after(requested_at)) {
            self.token_rules = Some(fetched);
        }
        self.save_error = save_error;
    }

    /// The rules that apply fully, if there are any.
    pub fn fully_applied(&self) -> Option<&Arc<Fetched>> {
        self.token_rules.as_ref().or(self.fallback.as_ref().filter(|_| self.fallback_applies_fully))
    }

    /// The rules whose kill switches apply.
    pub fn active_rules(&self) -> Option<Arc<Fetched>> {
        self.token_rules.clone().or_else(|| self.fallback.clone())
    }

    /// What the rules decide for each flag. The result is cached in memory and on disk. A rule may
    /// depend on the date, so the cached result must expire. It expires at each attempt to fetch,
    /// because `attempts` is part of the cache key.
    pub fn decisions(
        &mut self,
        target: &Target,
        attempts: &Attempts,
        catalog: &Catalog,
        damaged_files: &mut Vec<DamagedFile>,
    ) -> Vec<RolloutDecision> {
        let context = &target.context;
        let Some(active_rules) = self.active_rules() else { return Vec::new() };
        let applies_fully = self.fully_applied().is_some();
        let inputs = (
            context,
            target.has_lasting_id,
            remote_ids(catalog),
            active_rules.at,
            applies_fully,
            attempts.started_at,
            attempts.unfinished,
        );
        let inputs_hash = cache::digest(&serde_json::to_string(&inputs).unwrap_or_default());
        if self.last_decisions.0 == inputs_hash {
            return self.last_decisions.1.clone();
        }
        let path = self.paths.results();
        let mut results = Results::read(&path);
        if let Some(decisions) = results.take(&inputs_hash) {
            self.last_decisions = (inputs_hash, decisions.clone());
            return decisions;
        }

        let machine = Machine { context, has_lasting_id: target.has_lasting_id };
        let Some(mut decisions) = active_rules.decide(catalog, machine) else {
            let is_format_1 = applies_fully && self.token_rules.is_none();
            let path = if is_format_1 { &self.paths.format_1_rules } else { &self.paths.rules };
            damaged_files.push((path.clone(), cache::damaged_error()));
            return only_kills(&self.last_decisions.1);
        };
        if !applies_fully {
            decisions = only_kills(&decisions);
        }
        results.add_and_save(&path, inputs_hash.clone(), decisions.clone());
        self.last_decisions = (inputs_hash, decisions.clone());
        decisions
    }
}

/// Every id by which a feature can name a flag.
fn remote_ids(catalog: &Catalog) -> Vec<&'static str> {
    let flags = catalog.flags().iter().filter(|flag| flag.is_remote());
    flags.flat_map(|flag| flag.former_ids().iter().copied().chain([flag.id()])).collect()
}

impl Fetched {
    /// Evaluates the rules for each flag. Returns `None` if the rules are damaged.
    fn decide(&self, catalog: &Catalog, machine: Machine<'_>) -> Option<Vec<RolloutDecision>> {
        let decide =
            |rules: &Rules| Decider::new(rules, catalog, machine, &[]).decide(machine.context);
        let served = decide(&Rules::parse(&self.served).ok()?);
        let mut decisions = served.clone();
        for excerpt in &self.last_good_kills {
            add_kills(&mut decisions, &decide(&Rules::from_excerpt(excerpt)));
        }
        // A kill that is kept although no feature has its name needs an explanation too.
        for decision in &mut decisions {
            let is_served = |served: &RolloutDecision| {
                served.flag == decision.flag
                    && (served.killed.is_some() || !served.broken.is_empty())
            };
            if decision.killed == Some(true) && !served.iter().any(is_served) {
                decision.broken.push(format!("{}.kill", decision.flag));
                decision.causes.push("its name seems to be misspelt or missing".to_owned());
            }
        }
        Some(decisions)
    }
}

fn only_kills(source: &[RolloutDecision]) -> Vec<RolloutDecision> {
    let mut kills = Vec::new();
    add_kills(&mut kills, source);
    kills
}

/// Copies the active kill switches from `source` into `decisions`, and keeps `decisions` sorted by
/// flag.
fn add_kills(decisions: &mut Vec<RolloutDecision>, source: &[RolloutDecision]) {
    for kill in source.iter().filter(|decision| decision.killed == Some(true)) {
        let index = decisions.binary_search_by(|decision| decision.flag.cmp(&kill.flag));
        let index = index.unwrap_or_else(|index| {
            let undecided =
                RolloutDecision { flag: kill.flag.clone(), ..RolloutDecision::default() };
            decisions.insert(index, undecided);
            index
        });
        let decision = &mut decisions[index];
        decision.killed = Some(true);
        if decision.reason.is_none() {
            decision.reason.clone_from(&kill.reason);
        }
    }
}
