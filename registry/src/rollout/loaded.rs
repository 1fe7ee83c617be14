//! The roll-out rules that a process has loaded for one URL and access token. They are kept in
//! memory, so that kill switches stay active even if the cache is deleted or cannot be written.
//!
//! A server may send different rules for each token. Rules that were fetched with this token apply
//! fully. Of rules that were fetched with another or an unknown token, only the kill switches
//! apply.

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
    pub this_token: Option<Arc<Fetched>>,
    /// What this token's cache file held when it was last read. `this_token` is newer if a save has
    /// failed.
    last_read: Option<Arc<Fetched>>,
    /// The latest rules from the same URL with other tokens. They are used if this token has no
    /// rules yet, or if the token is unknown because its config file cannot be read.
    fallback: Vec<Arc<Fetched>>,
    /// Whether `fallback` applies fully. That is so just after an upgrade, when the only cache is
    /// the one that version 0.1.1 of this crate wrote.
    fallback_applies_fully: bool,
    /// Rules that version 0.1.1 fetched more recently than `this_token`. That version does not
    /// record its token, so only their kill switches apply.
    from_old_version: Option<Arc<Fetched>>,
    /// The record of this process's latest attempt to fetch, which may not have reached the disk.
    pub attempts: Option<Attempts>,
    pub save_error: Option<Diagnostic>,
    /// A hash of the inputs of the last evaluation, and the decisions that it gave.
    last_decisions: (String, Vec<RolloutDecision>),
}

/// A cache file that cannot be used, and the reason.
pub(super) type DamagedFile = (PathBuf, io::Error);

impl LoadedRules {
    /// `earlier` is what the process had loaded before its URL or token changed. If the URL is the
    /// same, those rules become the fallback.
    pub fn new(paths: CachePaths, earlier: Option<Self>) -> Self {
        let mut fallback = Vec::new();
        if let Some(earlier) = earlier.filter(|earlier| earlier.paths.shared == paths.shared) {
            fallback = earlier.this_token.map_or(earlier.fallback, |rules| vec![rules]);
        }
        Self {
            paths,
            this_token: None,
            last_read: None,
            fallback,
            fallback_applies_fully: false,
            from_old_version: None,
            attempts: None,
            save_error: None,
            last_decisions: Default::default(),
        }
    }

    /// Loads the cache files that have changed. If a file is missing or damaged, the rules in
    /// memory stay.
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
            self.this_token = Some(fetched);
        }
        if let Some(rules) = &self.this_token
            && target.token.is_known
        {
            if self.paths.has_shared_fetch_after(rules.at)
                && let Some(from_old_version) = read(&self.paths.shared)
            {
                self.from_old_version = Some(from_old_version);
            }
            return;
        }
        let tokens = self.paths.rules_of_all_tokens();
        let latest = tokens.iter().find(|&path| *path != self.paths.rules);
        let paths = latest.into_iter().chain([&self.paths.shared]);
        let fallback: Vec<_> = paths.filter_map(|path| read(path)).collect();
        if !fallback.is_empty() {
            self.fallback = fallback;
            self.fallback_applies_fully = tokens.is_empty();
        }
    }

    /// Stores the rules that this process requested at `requested_at`. They are dropped if newer
    /// rules have been loaded since, which can happen if the process was suspended.
    pub fn accept_fetched(
        &mut self,
        fetched: Arc<Fetched>,
        requested_at: Time,
        error: Option<Diagnostic>,
    ) {
        if !self.this_token.as_ref().is_some_and(|rules| rules.at.is_after(requested_at)) {
            self.this_token = Some(fetched);
        }
        self.save_error = error;
    }

    /// The rules whose roll-outs apply, and not only their kill switches.
    pub fn fully_applied(&self, target: &Target) -> Option<&Arc<Fetched>> {
        if !target.token.is_known {
            None
        } else if self.this_token.is_none() && self.fallback_applies_fully {
            self.fallback.first()
        } else {
            self.this_token.as_ref()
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
            None => self.this_token.iter().chain(&self.fallback).cloned().collect(),
        }
    }

    /// What the rules decide for each flag. The result is cached in memory and on the disk. A rule
    /// may depend on the date, so `attempts` is part of the cache key: the rules are evaluated
    /// again after each attempt to fetch.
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
        let times = Vec::from_iter(active_rules.iter().map(|fetched| fetched.at));
        let inputs =
            (&target.key, times, has_fully_applied_rules, attempts.started_at, attempts.unfinished);
        let key = cache::digest(&serde_json::to_string(&inputs).unwrap_or_default());
        if self.last_decisions.0 == key {
            return self.last_decisions.1.clone();
        }
        let path = self.paths.results();
        let mut results = Results::read(&path);
        if let Some(decisions) = results.take(&key) {
            self.last_decisions = (key, decisions.clone());
            return decisions;
        }

        let (mut decisions, mut all_are_readable) = (Vec::new(), true);
        for (position, fetched) in active_rules.iter().enumerate() {
            match fetched.decide(catalog, context) {
                Some(all) if has_fully_applied_rules && position == 0 => decisions = all,
                Some(other) => add_kills(&mut decisions, &other),
                // These damaged rules are from version 0.1.1. Skip them, or the report below would
                // blame this token's file.
                None if has_fully_applied_rules && position > 0 => {}
                None => all_are_readable = false,
            }
        }
        if !all_are_readable {
            let is_token_file = has_fully_applied_rules && self.this_token.is_some();
            let path = if is_token_file { &self.paths.rules } else { &self.paths.shared };
            damaged_files.push((path.clone(), cache::damaged_error()));
            add_kills(&mut decisions, &self.last_decisions.1);
            return decisions;
        }
        results.add_and_save(&path, key.clone(), decisions.clone());
        self.last_decisions = (key, decisions.clone());
        decisions
    }
}

impl Fetched {
    /// Evaluates the rules for each flag. Returns `None` if they are damaged.
    pub fn decide(&self, catalog: &Catalog, context: &Context) -> Option<Vec<RolloutDecision>> {
        let mut decisions = Rules::parse(&self.served).ok()?.decide(catalog, context);
        for kill in &self.last_good_kills {
            add_kills(&mut decisions, &kill.decide(catalog, context));
        }
        Some(decisions)
    }
}

/// Copies the active kill switches from `other` into `decisions`, which stay sorted by flag.
fn add_kills(decisions: &mut Vec<RolloutDecision>, other: &[RolloutDecision]) {
    for kill in other.iter().filter(|decision| decision.killed == Some(true)) {
        let position = decisions.binary_search_by(|decision| decision.flag.cmp(&kill.flag));
        let position = position.unwrap_or_else(|position| {
            let new = RolloutDecision { flag: kill.flag.clone(), ..RolloutDecision::default() };
            decisions.insert(position, new);
            position
        });
        let decision = &mut decisions[position];
        decision.killed = Some(true);
        if decision.reason.is_none() {
            decision.reason.clone_from(&kill.reason);
        }
    }
}
