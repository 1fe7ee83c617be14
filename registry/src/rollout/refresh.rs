//! Fetching the roll-out rules into the cache. Processes that share a home folder coordinate
//! through a lock, so that only one process fetches. The lock is on the "attempts file", which
//! records when the last fetch started and how it ended.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::attempts::{Attempts, AttemptsLock, MAX_QUICK_RETRIES};
use super::cache::Fetched;
use super::client::Client;
use super::fetch::{Answer, Request, fetch, invalid_rules_error};
use super::last_good::kills_to_keep;
use super::loaded::LoadedRules;
use super::reader::Machine;
use super::rules::Rules;
use super::time::Time;
use crate::declare::Catalog;
use crate::environment::Environment;
use crate::files::Draft;
use crate::load::{RolloutStatus, Target};
use crate::model::{Diagnostic, Problem};

/// The outcome of a successful refresh of the roll-out rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Refreshed {
    /// The rules were downloaded, or read from their file.
    Fetched,
    /// The server answered 304 Not Modified. The cached rules were evaluated again, since a rule
    /// may depend on the date.
    NotModified,
}

/// An attempt to fetch the rules. The attempt is already recorded in the attempts file, but its
/// request has not been sent yet.
pub(crate) struct Attempt {
    target: Target,
    record: Attempts,
    /// The lock on the attempts file, or `None` if the cache cannot be written.
    lock: Option<AttemptsLock>,
}

impl Attempt {
    /// How many attempts in a row were interrupted before this attempt.
    fn interrupted_before(&self) -> u32 {
        self.record.unfinished - 1
    }

    /// Whether the program should wait briefly for the response before it exits.
    ///
    /// After an interrupted attempt, the next few runs retry at once. The program does not wait for
    /// the last of those retries. A silent server therefore costs the user only a few seconds in
    /// total.
    pub fn is_worth_a_wait(&self) -> bool {
        self.lock.is_some() && self.interrupted_before() != MAX_QUICK_RETRIES
    }

    /// Whether the program should wait for the response at once, instead of when it exits. Several
    /// interrupted attempts in a row suggest that the program crashes early. The new rules may
    /// force off the flag that causes the crash.
    pub fn is_urgent(&self) -> bool {
        self.is_worth_a_wait() && self.interrupted_before() >= 2
    }
}

impl Client {
    /// Calls `access` with the rules in memory. Returns `None` if the rules in memory belong to
    /// another URL or token. That happens when the settings have changed since `target` was
    /// computed.
    fn with_loaded<T>(
        &self,
        target: &Target,
        access: impl FnOnce(&mut LoadedRules) -> T,
    ) -> Option<T> {
        self.0.lock().loaded.as_mut().filter(|loaded| loaded.paths == target.cache).map(access)
    }

    /// Whether it is time to fetch again, given the usual `interval` between fetches.
    pub fn is_due(&self, target: &Target, interval: Duration) -> bool {
        self.is_due_by_record(Attempts::read(&target.cache.attempts), target, interval)
    }

    fn is_due_by_record(
        &self,
        stored_record: Attempts,
        target: &Target,
        interval: Duration,
    ) -> bool {
        let is_due = self.with_loaded(target, |loaded| {
            let attempts = stored_record.reconcile(loaded.attempts.as_ref());
            if attempts.has_succeeded() && loaded.token_rules.is_none() {
                // No attempt has failed, but this process has no rules. Another process may have
                // just fetched them, so read the cache again. If the rules are not there, a fetch
                // is due.
                loaded.read_disk(&mut Vec::new());
                return loaded.token_rules.is_none();
            }
            attempts.is_due(interval)
        });
        is_due.unwrap_or(false)
    }

    /// Records a new attempt and returns it. Returns `None` if another attempt is running, or if
    /// `interval` is given and no attempt is due yet.
    pub fn begin(&self, target: &Target, interval: Option<Duration>) -> Option<Attempt> {
        let (mut lock, stored_record) = match self.lock_if_writable(target) {
            Ok(None) => return None,
            Ok(Some((lock, stored_record))) => (Some(lock), stored_record),
            Err(_) => (None, Attempts::read(&target.cache.attempts)),
        };
        if interval
            .is_some_and(|interval| !self.is_due_by_record(stored_record.clone(), target, interval))
        {
            return None;
        }
        let own_record = self.with_loaded(target, |loaded| loaded.attempts.clone()).flatten();
        let mut record = stored_record.reconcile(own_record.as_ref());
        record.begin();
        if lock.as_ref().is_some_and(|lock| lock.write(&record).is_err()) {
            lock = None;
        }
        Some(Attempt { target: target.clone(), record, lock })
    }

    /// Checks that the disk has room for another copy of the rules, and locks the attempts file.
    /// Returns `Ok(None)` if another attempt holds the lock.
    fn lock_if_writable(&self, target: &Target) -> io::Result<Option<(AttemptsLock, Attempts)>> {
        let saved_size = self
            .with_loaded(target, |loaded| Some(loaded.token_rules.as_ref()?.served.len()))
            .flatten();
        let unsaved_size = Attempts::read(&target.cache.attempts).unsaved_bytes;
        let size =
            saved_size.max(unsaved_size).unwrap_or(0).clamp(1, super::fetch::MAX_BYTES as usize);
        // Test for room by writing a temporary file of that size. Dropping the draft deletes it.
        drop(Draft::write(&target.cache.rules, &vec![b' '; size])?);
        AttemptsLock::acquire(&target.cache.attempts)
    }

    /// Sends the request and saves the rules. A failure to save is not an error, since this process
    /// can still use the rules from memory.
    pub fn finish(
        &self,
        attempt: Attempt,
        status: &RolloutStatus,
        catalog: &Catalog,
        environment: &Environment,
    ) -> Result<Refreshed, Diagnostic> {
        let Attempt { target, mut record, lock } = attempt;
        let loaded_rules = self.with_loaded(&target, |loaded| {
            loaded.read_disk(&mut Vec::new());
            (loaded.token_rules.clone(), loaded.active_rules())
        });
        let (previous, active_rules) = loaded_rules.unwrap_or_default();
        let token = target.token.as_ref();
        let request = Request { token, program: catalog.host(), environment };
        let requested_at = Time::now_distinct_from(previous.as_ref().map(|previous| previous.at));
        let machine = Machine { context: &target.context, has_lasting_id: target.has_lasting_id };
        let keep_kills =
            |rules: &Rules| kills_to_keep(rules, active_rules.as_deref(), catalog, machine);
        let outcome =
            request_rules(target.address.expose(), &request, previous.as_deref(), keep_kills);
        record.end(outcome.as_ref().err().map(Diagnostic::message));

        if let Ok((fetched, _)) = &outcome {
            let save_result = fetched.save(&target.cache, requested_at);
            match save_result {
                Ok(()) => {
                    target.cache.remove_unused_files();
                    self.0.lock().has_failed_to_save = false;
                }
                Err(_) => record.unsaved_bytes = Some(fetched.served.len()),
            }
            let action = "save the roll-out rules, so they last only while this process runs";
            let error =
                save_result.err().map(|error| Diagnostic::io(action, &target.cache.rules, &error));
            self.with_loaded(&target, |loaded| {
                loaded.accept_fetched(fetched.clone(), requested_at, error)
            });
        }
        if let Some(lock) = lock {
            // The error is ignored: the file then just shows the attempt as interrupted.
            let _ = lock.write(&record);
        }
        self.with_loaded(&target, |loaded| loaded.attempts = Some(record));

        outcome.map(|(_, refreshed)| refreshed).map_err(|error| {
            let url = status.url.as_deref().unwrap_or_default();
            let suffix = if active_rules.is_none() { "" } else { "; the last good ones stay" };
            let message = format!("cannot get the rules from {url} ({}){suffix}", error.message());
            Diagnostic::error(Problem::Fetch, message).with_fix(error.fix().unwrap_or_default())
        })
    }
}

/// Fetches and parses the rules. `previous` holds the rules that were last fetched with this token.
/// `keep_kills` returns the last good version of each kill switch that the new rules spoil.
fn request_rules(
    address: &str,
    request: &Request<'_>,
    previous: Option<&Fetched>,
    keep_kills: impl FnOnce(&Rules) -> Vec<serde_json::Value>,
) -> Result<(Arc<Fetched>, Refreshed), Diagnostic> {
    // Do not send the ETag of damaged rules. The server would answer 304, and the damaged rules
    // would never be replaced.
    let valid_previous = previous.filter(|previous| Rules::parse(&previous.served).is_ok());
    let answer =
        fetch(address, valid_previous.and_then(|previous| previous.etag.as_deref()), request)?;
    let at = Time::now_distinct_from(previous.map(|previous| previous.at));
    let (served, etag) = match (answer, valid_previous) {
        (Answer::Rules { bytes, etag }, _) => (bytes, etag),
        (Answer::NotModified, Some(previous)) => {
            return Ok((Arc::new(Fetched { at, ..previous.clone() }), Refreshed::NotModified));
        }
        (Answer::NotModified, None) => (Vec::new(), None),
    };
    let rules = Rules::parse(&served).map_err(invalid_rules_error)?;
    let last_good_kills = keep_kills(&rules);
    let fetched = Fetched { at, etag, served, last_good_kills, failure: None };
    Ok((Arc::new(fetched), Refreshed::Fetched))
}
