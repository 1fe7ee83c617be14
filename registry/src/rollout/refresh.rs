//! Fetching into the cache, once for all the processes of a home.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::attempts::{Attempts, AttemptsLock, MAX_QUICK_RETRIES};
use super::cache::Fetched;
use super::client::Client;
use super::fetch::{Answer, Request, fetch, unusable};
use super::kept::Kept;
use super::rules::Rules;
use super::time::Time;
use crate::catalog::Catalog;
use crate::decisions::{RolloutStatus, Target};
use crate::environment::Environment;
use crate::files::Draft;
use crate::report::{Diagnostic, Problem};

/// What a refresh found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Refreshed {
    /// The rules were read in full.
    Fetched,
    /// The server answered 304. The kept rules were evaluated again, since they may hold dates.
    NotModified,
}

/// An attempt that is recorded, and has yet to be made.
pub(crate) struct Attempt {
    target: Target,
    record: Attempts,
    /// `None` if the cache cannot be written.
    lock: Option<AttemptsLock>,
}

impl Attempt {
    fn unfinished_before(&self) -> u32 {
        self.record.unfinished - 1
    }

    /// Whether the program should wait a little for the answer before it exits. The last quick
    /// retry gets no wait, so that a server that never answers costs only a few seconds in all.
    pub fn is_worth_a_wait(&self) -> bool {
        self.lock.is_some() && self.unfinished_before() != MAX_QUICK_RETRIES
    }

    /// Whether the program should wait for the answer before it goes on, since it seems to crash.
    pub fn is_urgent(&self) -> bool {
        self.is_worth_a_wait() && self.unfinished_before() >= 2
    }
}

impl Client {
    /// `None` if the settings have changed since `target` was found.
    fn with_kept<T>(&self, target: &Target, access: impl FnOnce(&mut Kept) -> T) -> Option<T> {
        self.0.lock().kept.as_mut().filter(|kept| kept.paths == target.cache).map(access)
    }

    pub fn is_due(&self, target: &Target, interval: Duration) -> bool {
        self.is_due_after(Attempts::read(&target.cache.attempts), target, interval)
    }

    fn is_due_after(&self, stored: Attempts, target: &Target, interval: Duration) -> bool {
        let is_due = self.with_kept(target, |kept| {
            let attempts = stored.or_own(kept.attempts.as_ref());
            if attempts.has_succeeded() && kept.own.is_none() {
                // Either another process has only just fetched them, or the rules have been lost.
                kept.read_disk(target, &mut Vec::new());
                return kept.own.is_none();
            }
            attempts.is_due(interval)
        });
        is_due.unwrap_or(false)
    }

    /// Records an attempt, unless another is under way. With an `interval` it must also be due.
    pub fn begin(&self, target: &Target, interval: Option<Duration>) -> Option<Attempt> {
        let (mut lock, stored) = match self.lock_if_writable(target) {
            Ok(None) => return None,
            Ok(Some((lock, stored))) => (Some(lock), stored),
            Err(_) => (None, Attempts::read(&target.cache.attempts)),
        };
        if interval.is_some_and(|interval| !self.is_due_after(stored.clone(), target, interval)) {
            return None;
        }
        let own = self.with_kept(target, |kept| kept.attempts.clone()).flatten();
        let mut record = stored.or_own(own.as_ref());
        record.begin();
        if lock.as_ref().is_some_and(|lock| lock.write(&record).is_err()) {
            lock = None;
        }
        Some(Attempt { target: target.clone(), record, lock })
    }

    /// Fails unless there is room for an answer as large as the last one.
    fn lock_if_writable(&self, target: &Target) -> io::Result<Option<(AttemptsLock, Attempts)>> {
        let saved = self.with_kept(target, |kept| Some(kept.own.as_ref()?.served.len())).flatten();
        let unsaved = Attempts::read(&target.cache.attempts).unsaved_bytes;
        let size = saved.max(unsaved).unwrap_or(0).clamp(1, super::fetch::MAX_BYTES as usize);
        drop(Draft::write(&target.cache.rules, &vec![b' '; size])?);
        AttemptsLock::acquire(&target.cache.attempts)
    }

    /// Makes the attempt. An answer that cannot be saved is no error, since it stays in memory.
    pub fn finish(
        &self,
        attempt: Attempt,
        status: &RolloutStatus,
        catalog: &Catalog,
        environment: &Environment,
    ) -> Result<Refreshed, Diagnostic> {
        let Attempt { target, mut record, lock } = attempt;
        let earlier = self.with_kept(&target, |kept| {
            kept.read_disk(&target, &mut Vec::new());
            (kept.own.clone(), kept.in_force(&target))
        });
        let (own, in_force) = earlier.unwrap_or_default();
        let token = target.token.value.as_ref();
        let request = Request { token, host: catalog.host(), environment };
        let asked_at = Time::now_but_not(own.as_ref().map(|own| own.at));
        let outcome = ask(target.address.expose(), &request, own.as_deref(), &in_force);
        record.end(outcome.as_ref().err().map(Diagnostic::message));

        if let Ok((fetched, _)) = &outcome {
            let saved = save(fetched, &target, asked_at, status, catalog);
            match saved {
                Ok(()) => self.0.lock().failed_update = None,
                Err(_) => record.unsaved_bytes = Some(fetched.served.len()),
            }
            let action = "save the roll-out rules, so they last only while this process runs";
            let error =
                saved.err().map(|error| Diagnostic::io(action, &target.cache.rules, &error));
            self.with_kept(&target, |kept| kept.take_answer(fetched.clone(), asked_at, error));
        }
        if let Some(lock) = lock {
            // If this fails, the attempt only counts as unfinished.
            let _ = lock.write(&record);
        }
        self.with_kept(&target, |kept| kept.attempts = Some(record));

        outcome.map(|(_, refreshed)| refreshed).map_err(|error| {
            let url = status.url.as_deref().unwrap_or_default();
            let kept = if in_force.is_empty() { "" } else { "; the last good ones stay" };
            let message = format!("cannot get the rules from {url} ({}){kept}", error.message());
            Diagnostic::error(Problem::Fetch, message).with_fix(error.fix().unwrap_or_default())
        })
    }
}

/// `own` are this token's earlier rules, and `in_force` all those whose kills apply now.
fn ask(
    address: &str,
    request: &Request<'_>,
    own: Option<&Fetched>,
    in_force: &[Arc<Fetched>],
) -> Result<(Arc<Fetched>, Refreshed), Diagnostic> {
    // A 304 for rules that are damaged would keep them so for ever.
    let intact = own.filter(|own| Rules::parse(&own.served).is_ok());
    let answer = fetch(address, intact.and_then(|own| own.etag.as_deref()), request)?;
    let at = Time::now_but_not(own.map(|own| own.at));
    let (served, etag) = match (answer, intact) {
        (Answer::Rules { bytes, etag }, _) => (bytes, etag),
        (Answer::NotModified, Some(own)) => {
            return Ok((Arc::new(Fetched { at, ..own.clone() }), Refreshed::NotModified));
        }
        (Answer::NotModified, None) => (Vec::new(), None),
    };
    let rules = Rules::parse(&served).map_err(unusable)?;
    let mut last_good_kills = Vec::new();
    for earlier in in_force {
        if let Ok(earlier_rules) = Rules::parse(&earlier.served) {
            last_good_kills.extend(rules.kills_to_keep(&earlier_rules, &earlier.last_good_kills));
        }
    }
    let fetched = Fetched { at, etag, served, last_good_kills, failure: None };
    Ok((Arc::new(fetched), Refreshed::Fetched))
}

fn save(
    fetched: &Fetched,
    target: &Target,
    asked_at: Time,
    status: &RolloutStatus,
    catalog: &Catalog,
) -> io::Result<()> {
    let paths = &target.cache;
    fetched.save(paths, asked_at)?;
    // One run with another environment's token must not lift the kills that version 0.1.1 reads.
    if (target.token.is_known && target.token.is_usual) || !paths.shared.exists() {
        let decisions = fetched.decide(catalog, &status.context).unwrap_or_default();
        // This version does not need that copy, so a failure to write it is not reported.
        let _ = fetched.save_shared(paths, asked_at, &target.key, &decisions);
    }
    paths.tidy();
    Ok(())
}
