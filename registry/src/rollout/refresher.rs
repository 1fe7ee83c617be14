//! Refreshes the roll-out rules in the background. A program may exit or crash before a fetch ends.
//! The refresher can wait briefly when it starts and when it stops, so that such a program still
//! gets new rules.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use super::fetching::Fetch;
use crate::files::FileVersion;
use crate::live::Registry;
use crate::model::{Diagnostic, Problem};

const MIN_INTERVAL: Duration = Duration::from_millis(50);
/// How often the worker checks the cache. Even without a file watcher, the registry sees another
/// process's fetch within this time.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// Options for a [`Refresher`]: how often the refresher fetches, and how long it may delay the
/// program's start and exit. If the cache cannot be written, the program is never delayed.
///
/// ```
/// # use std::time::Duration;
/// // For a program that must never wait, such as a shell's prompt.
/// let options = jarvis_registry::RefreshOptions::new()
///     .wait_at_start(Duration::ZERO)
///     .wait_at_stop(Duration::ZERO);
/// ```
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct RefreshOptions {
    interval: Duration,
    wait_at_start: Duration,
    wait_at_stop: Duration,
}

impl Default for RefreshOptions {
    fn default() -> Self {
        Self {
            interval: Duration::from_secs(15 * 60),
            wait_at_start: Duration::from_secs(2),
            wait_at_stop: Duration::from_secs(1),
        }
    }
}

impl RefreshOptions {
    /// Returns the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the time between fetches. The minimum is 50 ms, and the default is 15 minutes.
    pub fn interval(self, interval: Duration) -> Self {
        Self { interval: interval.max(MIN_INTERVAL), ..self }
    }

    /// Sets how long the refresher may wait for a fetch when it starts. The refresher waits only if
    /// the last two fetches were interrupted, for example by a crash. The default is 2 s.
    pub fn wait_at_start(self, wait_at_start: Duration) -> Self {
        Self { wait_at_start, ..self }
    }

    /// Sets how long the refresher may wait for an unfinished fetch when it is dropped. The default
    /// is 1 s.
    pub fn wait_at_stop(self, wait_at_stop: Duration) -> Self {
        Self { wait_at_stop, ..self }
    }
}

/// Keeps a registry's roll-out rules up to date until it is dropped.
///
/// When the refresher is dropped, it waits up to 1 s for an unfinished fetch. So even a short-lived
/// program has new rules at its next start.
#[derive(Debug)]
#[must_use = "refreshing stops when this is dropped"]
pub struct Refresher {
    stop: Sender<()>,
    awaited_fetch: Arc<AwaitedFetch>,
    wait_at_stop: Duration,
}

impl Drop for Refresher {
    fn drop(&mut self) {
        // Sending fails only if the worker has panicked, and then there is nothing to stop.
        let _ = self.stop.send(());
        self.awaited_fetch.wait(self.wait_at_stop);
    }
}

/// Lets the program wait for the worker's current fetch. A fetch is marked as in progress only if
/// `Attempt::is_worth_a_wait` is true.
#[derive(Debug, Default)]
struct AwaitedFetch {
    is_in_progress: Mutex<bool>,
    changed: Condvar,
}

impl AwaitedFetch {
    fn set_in_progress(&self, is_in_progress: bool) {
        *self.is_in_progress.lock().unwrap_or_else(PoisonError::into_inner) = is_in_progress;
        self.changed.notify_all();
    }

    fn wait(&self, limit: Duration) {
        let guard = self.is_in_progress.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.changed.wait_timeout_while(guard, limit, |is_in_progress| *is_in_progress));
    }
}

impl Registry {
    /// Starts a thread that refreshes the roll-out rules about every 15 minutes. If a fetch is
    /// already due, it starts at once.
    ///
    /// Processes that use the same home share each fetch. A failed fetch is logged, and makes the
    /// wait for the next fetch longer. The thread [reloads](Self::reload) the registry before and
    /// after each fetch. The thread does nothing while roll-outs are not in use.
    ///
    /// Call this before running any code that a flag controls. If the last two fetches were
    /// interrupted, a feature may be crashing the program. This call then waits up to 2 s for the
    /// new rules, which may turn that feature off.
    ///
    /// # Errors
    /// If the operating system cannot start a thread.
    pub fn refresh_rollout_in_background(&self) -> Result<Refresher, Diagnostic> {
        self.refresh_rollout_with(RefreshOptions::new())
    }

    /// Like [`refresh_rollout_in_background`](Self::refresh_rollout_in_background), with the given
    /// `options`.
    pub fn refresh_rollout_with(&self, options: RefreshOptions) -> Result<Refresher, Diagnostic> {
        let thread_error = |error| {
            let message = format!("cannot start to refresh the roll-out rules: {error}");
            Diagnostic::error(Problem::Io, message).with_fix("raise the system's limit on threads")
        };
        let awaited_fetch = Arc::<AwaitedFetch>::default();
        let worker = Worker {
            registry: self.clone(),
            interval: options.interval,
            awaited_fetch: awaited_fetch.clone(),
            delivery_requests: self.spawn_delivery_thread().map_err(thread_error)?,
        };
        // Begin the first fetch on the calling thread, because the program may end before the
        // worker runs at all.
        let first_fetch = worker.begin_if_due();
        let is_urgent = first_fetch.as_ref().is_some_and(|fetch| fetch.attempt.is_urgent());

        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new().name("rollout".into());
        thread.spawn(move || worker.run(first_fetch, &stopped)).map_err(thread_error)?;
        if is_urgent && !options.wait_at_start.is_zero() {
            awaited_fetch.wait(options.wait_at_start);
            // The program has waited for this fetch once, so it should not wait again at exit.
            awaited_fetch.set_in_progress(false);
        }
        Ok(Refresher { stop, awaited_fetch, wait_at_stop: options.wait_at_stop })
    }
}

/// The background thread that fetches the rules.
struct Worker {
    registry: Registry,
    interval: Duration,
    awaited_fetch: Arc<AwaitedFetch>,
    delivery_requests: SyncSender<()>,
}

impl Worker {
    fn run(&self, mut fetch: Option<Fetch>, stopped: &Receiver<()>) {
        let mut seen_versions = Vec::new();
        loop {
            if let Some(fetch) = fetch {
                // The error can be ignored, because `finish_fetch` has logged and recorded it.
                let _ = self.registry.finish_fetch(fetch);
                self.request_delivery();
                self.awaited_fetch.set_in_progress(false);
            }
            // Another process may have fetched new rules into the cache.
            let versions = self.cache_versions();
            if seen_versions != versions {
                seen_versions = versions;
                self.reload();
            }
            if stopped.recv_timeout(POLL_INTERVAL.min(self.interval / 4))
                != Err(RecvTimeoutError::Timeout)
            {
                return;
            }
            fetch = self.begin_if_due();
        }
    }

    fn begin_if_due(&self) -> Option<Fetch> {
        let snapshot = self.registry.snapshot();
        let target = snapshot.rollout()?.target.as_ref()?;
        if !self.registry.rollout_client().is_due(target, self.interval) {
            return None;
        }
        // Reload first, because the user may have turned roll-outs off since the files were last
        // read.
        self.reload();
        let Ok(Some(fetch)) = self.registry.begin_fetch(Some(self.interval)) else { return None };
        self.awaited_fetch.set_in_progress(fetch.attempt.is_worth_a_wait());
        Some(fetch)
    }

    fn cache_versions(&self) -> Vec<FileVersion> {
        let snapshot = self.registry.snapshot();
        let target = snapshot.rollout().and_then(|status| status.target.as_ref());
        let paths = target.into_iter().flat_map(|target| target.cache.watched());
        paths.map(|path| FileVersion::of(path)).collect()
    }

    fn reload(&self) {
        // The error can be ignored, because the reload also adds it to the diagnostics.
        let _ = self.registry.reload_without_delivery();
        self.request_delivery();
    }

    fn request_delivery(&self) {
        // If the channel is full, a delivery has already been requested.
        let _ = self.delivery_requests.try_send(());
    }
}
