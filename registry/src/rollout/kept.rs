//! The rules that are in force for one URL and token. A process keeps them in memory, so that
//! neither a deleted cache nor a disk that cannot be written lifts a kill.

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

pub(super) struct Kept {
    pub paths: CachePaths,
    /// This token's rules.
    pub own: Option<Arc<Fetched>>,
    /// What this token's file held when it was last read. `own` may be newer, if a save failed.
    own_on_disk: Option<Arc<Fetched>>,
    /// The URL's latest rules, for a token that has none or cannot be read.
    others: Vec<Arc<Fetched>>,
    /// Whether those are a cache of version 0.1.1's that no good fetch has followed yet.
    others_are_whole: bool,
    /// What version 0.1.1 fetched after `own`. Its token is not known, so only its kills count.
    later: Option<Arc<Fetched>>,
    /// This process's own latest attempt, which the disk may not have.
    pub attempts: Option<Attempts>,
    pub save_error: Option<Diagnostic>,
    /// The latest decisions, with their key.
    result: (String, Vec<RolloutDecision>),
}

/// A file of the cache that cannot be used.
pub(super) type Damage = (PathBuf, io::Error);

impl Kept {
    /// `earlier` is what the process had before its URL or its token changed.
    pub fn new(paths: CachePaths, earlier: Option<Self>) -> Self {
        let mut others = Vec::new();
        if let Some(earlier) = earlier.filter(|earlier| earlier.paths.shared == paths.shared) {
            others = earlier.own.map_or(earlier.others, |own| vec![own]);
        }
        Self {
            paths,
            own: None,
            own_on_disk: None,
            others,
            others_are_whole: false,
            later: None,
            attempts: None,
            save_error: None,
            result: Default::default(),
        }
    }

    /// Takes what is new on the disk. What is missing or damaged there stays as it was.
    pub fn read_disk(&mut self, target: &Target, damage: &mut Vec<Damage>) {
        let mut read = |path: &Path| {
            let fetched = Fetched::read(path).unwrap_or_else(|error| {
                damage.push((path.to_owned(), error));
                None
            });
            fetched.map(Arc::new)
        };
        if let Some(fetched) = read(&self.paths.rules)
            && self
                .own_on_disk
                .as_ref()
                .is_none_or(|old| (old.at, &old.served) != (fetched.at, &fetched.served))
        {
            self.own_on_disk = Some(fetched.clone());
            self.own = Some(fetched);
        }
        if let Some(own) = &self.own
            && target.token.is_known
        {
            if self.paths.has_shared_fetch_after(own.at)
                && let Some(later) = read(&self.paths.shared)
            {
                self.later = Some(later);
            }
            return;
        }
        let tokens = self.paths.rules_of_all_tokens();
        let latest = tokens.iter().find(|&path| *path != self.paths.rules);
        let paths = latest.into_iter().chain([&self.paths.shared]);
        let others: Vec<_> = paths.filter_map(|path| read(path)).collect();
        if !others.is_empty() {
            self.others = others;
            self.others_are_whole = tokens.is_empty();
        }
    }

    /// Takes the answer to the request that this process made at `asked_at`, unless the process was
    /// stopped meanwhile and has since read a later one.
    pub fn take_answer(
        &mut self,
        fetched: Arc<Fetched>,
        asked_at: Time,
        error: Option<Diagnostic>,
    ) {
        if !self.own.as_ref().is_some_and(|own| own.at.is_after(asked_at)) {
            self.own = Some(fetched);
        }
        self.save_error = error;
    }

    /// The rules that apply in full, if any do.
    pub fn whole(&self, target: &Target) -> Option<&Arc<Fetched>> {
        if !target.token.is_known {
            None
        } else if self.own.is_none() && self.others_are_whole {
            self.others.first()
        } else {
            self.own.as_ref()
        }
    }

    /// All the rules whose kills apply. Those that apply in full come first.
    pub fn in_force(&self, target: &Target) -> Vec<Arc<Fetched>> {
        match self.whole(target) {
            Some(whole) => match &self.later {
                Some(later) if later.at.is_after(whole.at) => vec![whole.clone(), later.clone()],
                _ => vec![whole.clone()],
            },
            None => self.own.iter().chain(&self.others).cloned().collect(),
        }
    }

    /// The rules may hold dates, so they are evaluated again after each of the `attempts`.
    pub fn decisions(
        &mut self,
        target: &Target,
        attempts: &Attempts,
        catalog: &Catalog,
        context: &Context,
        damage: &mut Vec<Damage>,
    ) -> Vec<RolloutDecision> {
        let (in_force, is_whole) = (self.in_force(target), self.whole(target).is_some());
        if in_force.is_empty() {
            return Vec::new();
        }
        let times = Vec::from_iter(in_force.iter().map(|fetched| fetched.at));
        let inputs = (&target.key, times, is_whole, attempts.started_at, attempts.unfinished);
        let key = cache::digest(&serde_json::to_string(&inputs).unwrap_or_default());
        if self.result.0 == key {
            return self.result.1.clone();
        }
        let path = self.paths.results();
        let mut results = Results::read(&path);
        if let Some(decisions) = results.take(&key) {
            self.result = (key, decisions.clone());
            return decisions;
        }

        let (mut decisions, mut is_complete) = (Vec::new(), true);
        for (position, fetched) in in_force.iter().enumerate() {
            match fetched.decide(catalog, context) {
                Some(own) if is_whole && position == 0 => decisions = own,
                Some(other) => add_kills(&mut decisions, &other),
                // Damage to what version 0.1.1 wrote must not be laid to this token's own file.
                None if is_whole && position > 0 => {}
                None => is_complete = false,
            }
        }
        if !is_complete {
            let is_own = is_whole && self.own.is_some();
            let path = if is_own { &self.paths.rules } else { &self.paths.shared };
            damage.push((path.clone(), cache::damaged()));
            add_kills(&mut decisions, &self.result.1);
            return decisions;
        }
        results.add_and_save(&path, key.clone(), decisions.clone());
        self.result = (key, decisions.clone());
        decisions
    }
}

impl Fetched {
    /// `None` if the rules are damaged.
    pub fn decide(&self, catalog: &Catalog, context: &Context) -> Option<Vec<RolloutDecision>> {
        let mut decisions = Rules::parse(&self.served).ok()?.decide(catalog, context);
        for kill in &self.last_good_kills {
            add_kills(&mut decisions, &kill.decide(catalog, context));
        }
        Some(decisions)
    }
}

/// Adds the kills of `other`, and nothing else of it. `decisions` stay sorted by flag.
fn add_kills(decisions: &mut Vec<RolloutDecision>, other: &[RolloutDecision]) {
    for kill in other.iter().filter(|decision| decision.killed == Some(true)) {
        let position = decisions.binary_search_by(|own| own.flag.cmp(&kill.flag));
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
