//! The roll-out rules that a process has loaded for one URL and access token. The rules are kept in
//! memory, so that kill switches (rules that force a flag off) stay active even if the cache is
//! deleted or cannot be written.
//!
//! A server may send different rules for each token. Rules that were fetched with the current token
//! "apply fully": both their gradual roll-outs and their kill switches take effect. If rules were
//! fetched with a different or unknown token, only their kill switches apply.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::attempts::Attempts;
use super::cache::{self, Fetched};
use super::results::Results;
use super::rules::Rules;
use super::time::Time;
use crate::catalog::Catalog;
use crate::decisions::{CachePaths, Context, RolloutDecision, Target};
use crate::report::Diagnostic;

pub(super) struct LoadedRules {
    pub paths: CachePaths,
    /// The latest rules that were fetched with this token.
    pub token_rules: Option<Arc<Fetched>>,
    /// What this token's cache file held when it was last read. `token_rules` is newer if a save
    /// has failed.
    last_read: Option<Arc<Fetched>>,
    /// The latest rules that were fetched from the same URL with other tokens. They stand in while
    /// this token has no rules. They also stand in while the token is unknown because its config
    /// file cannot be read.
    fallback: Vec<Arc<Fetched>>,
    /// Whether `fallback` applies fully. This is true right after an upgrade from version 0.1.1 of
    /// this crate, when no token has a cache file yet.
    fallback_applies_fully: bool,
    /// Rules that version 0.1.1 fetched more recently than `token_rules`. That version does not
    /// record its token, so only the kill switches in these rules apply.
    from_old_version: Option<Arc<Fetched>>,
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
        let mut fallback = Vec::new();
        if let Some(previous) = previous.filter(|previous| previous.paths.has_same_url(&paths)) {
            fallback = previous.token_rules.map_or(previous.fallback, |rules| vec![rules]);
        }
        Self {
            paths,
            token_rules: None,
            last_read: None,
            fallback,
            fallback_applies_fully: false,
            from_old_version: None,
            attempts: None,
            save_error: None,
            last_decisions: Default::default(),
        }
    }

    /// Loads the cache files that have changed. A missing or damaged file leaves the rules in
    /// memory unchanged.
    pub fn read_disk(&mut self, target: &Target, damaged_files: &mut Vec<DamagedFile>) {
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
        if let Some(rules) = &self.token_rules
            && target.token.is_known
        {
            if self.paths.old_version_fetched_after(rules.at)
                && let Some(from_old_version) = read(&self.paths.old_version_rules)
            {
                self.from_old_version = Some(from_old_version);
            }
            return;
        }
        let token_files = self.paths.rules_of_all_tokens();
        let latest_other_file = token_files.iter().find(|&path| *path != self.paths.rules);
        let paths = latest_other_file.into_iter().chain([&self.paths.old_version_rules]);
        let fallback: Vec<_> = paths.filter_map(|path| read(path)).collect();
        if !fallback.is_empty() {
            self.fallback = fallback;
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
    pub fn fully_applied(&self, target: &Target) -> Option<&Arc<Fetched>> {
        if !target.token.is_known {
            None
        } else if self.token_rules.is_none() && self.fallback_applies_fully {
            self.fallback.first()
        } else {
            self.token_rules.as_ref()
        }
    }

    /// Every set of rules whose kill switches apply. The set that applies fully comes first.
    pub fn active_rules(&self, target: &Target) -> Vec<Arc<Fetched>> {
        match self.fully_applied(target) {
            Some(fully_applied) => match &self.from_old_version {
                Some(from_old_version) if from_old_version.at.is_after(fully_applied.at) => {
                    vec![fully_applied.clone(), from_old_version.clone()]
                }
                _ => vec![fully_applied.clone()],
            },
            None => self.token_rules.iter().chain(&self.fallback).cloned().collect(),
        }
    }

    /// What the rules decide for each flag. The result is cached in memory and on disk. A rule may
    /// depend on the date, so the cached result must expire. It expires at each attempt to fetch,
    /// because `attempts` is part of the cache key.
    pub fn decisions(
        &mut self,
        target: &Target,
        attempts: &Attempts,
        catalog: &Catalog,
        context: &Context,
        damaged_files: &mut Vec<DamagedFile>,
    ) -> Vec<RolloutDecision> {
        let (active_rules, has_fully_applied_rules) =
            (self.active_rules(target), self.fully_applied(target).is_some());
        if active_rules.is_empty() {
            return Vec::new();
        }
        let fetch_times = Vec::from_iter(active_rules.iter().map(|fetched| fetched.at));
        let inputs = (
            &target.key,
            fetch_times,
            has_fully_applied_rules,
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

        let (mut decisions, mut all_are_readable) = (Vec::new(), true);
        for (index, fetched) in active_rules.iter().enumerate() {
            match fetched.decide(catalog, context) {
                Some(new_decisions) if has_fully_applied_rules && index == 0 => {
                    decisions = new_decisions
                }
                Some(new_decisions) => add_kills(&mut decisions, &new_decisions),
                // These damaged rules are from version 0.1.1. Skip these rules, or the error below
                // would blame this token's file.
                None if has_fully_applied_rules && index > 0 => {}
                None => all_are_readable = false,
            }
        }
        if !all_are_readable {
            let is_token_file = has_fully_applied_rules && self.token_rules.is_some();
            let path =
                if is_token_file { &self.paths.rules } else { &self.paths.old_version_rules };
            damaged_files.push((path.clone(), cache::damaged_error()));
            add_kills(&mut decisions, &self.last_decisions.1);
            return decisions;
        }
        results.add_and_save(&path, inputs_hash.clone(), decisions.clone());
        self.last_decisions = (inputs_hash, decisions.clone());
        decisions
    }
}

impl Fetched {
    /// Evaluates the rules for each flag. Returns `None` if the rules are damaged.
    pub fn decide(&self, catalog: &Catalog, context: &Context) -> Option<Vec<RolloutDecision>> {
        let mut decisions = Rules::parse(&self.served).ok()?.decide(catalog, context);
        for kill in &self.last_good_kills {
            add_kills(&mut decisions, &kill.decide(catalog, context));
        }
        Some(decisions)
    }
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
