//! Refreshing the roll-out rules in the background, also for a program that exits soon or crashes.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use super::fetching::Fetch;
use crate::files::FileVersion;
use crate::live::Registry;
use crate::report::{Diagnostic, Problem};

const MIN_INTERVAL: Duration = Duration::from_millis(50);
/// How soon another process's fetch shows in a host that does not watch its files.
const TICK: Duration = Duration::from_secs(1);

/// How a [`Refresher`] works. Neither wait happens if the answer could not be saved.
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
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The time between fetches, of at least 50 ms. The default is 15 minutes.
    pub fn interval(self, interval: Duration) -> Self {
        Self { interval: interval.max(MIN_INTERVAL), ..self }
    }

    /// How long starting the refresher may wait for a fetch, once two in a row have been cut short,
    /// as by a crash. The default is 2 s.
    pub fn wait_at_start(self, wait_at_start: Duration) -> Self {
        Self { wait_at_start, ..self }
    }

    /// How long dropping the refresher may wait for a fetch that is under way. The default is 1 s.
    pub fn wait_at_stop(self, wait_at_stop: Duration) -> Self {
        Self { wait_at_stop, ..self }
    }
}

/// Keeps a registry's roll-out rules fresh until it is dropped. Dropping it waits up to 1 s for a
/// fetch that is under way, so that a short run still gets the rules for the next one.
#[derive(Debug)]
#[must_use = "refreshing stops when this is dropped"]
pub struct Refresher {
    stop: Sender<()>,
    awaited: Arc<AwaitedFetch>,
    wait_at_stop: Duration,
}

impl Drop for Refresher {
    fn drop(&mut self) {
        // The thread has ended only if it panicked.
        let _ = self.stop.send(());
        self.awaited.wait(self.wait_at_stop);
    }
}

/// Whether a fetch that is worth a wait is under way.
#[derive(Debug, Default)]
struct AwaitedFetch {
    is_under_way: Mutex<bool>,
    changed: Condvar,
}

impl AwaitedFetch {
    fn set(&self, is_under_way: bool) {
        *self.is_under_way.lock().unwrap_or_else(PoisonError::into_inner) = is_under_way;
        self.changed.notify_all();
    }

    fn wait(&self, limit: Duration) {
        let guard = self.is_under_way.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.changed.wait_timeout_while(guard, limit, |is_under_way| *is_under_way));
    }
}

impl Registry {
    /// Refreshes the roll-out rules on a thread: at once if that is due, then about every 15 minutes.
    /// The processes of a home share each fetch. A failure is logged, and lengthens the wait.
    /// It [reloads](Self::reload) before and after a fetch, and does nothing while roll-outs are not in use.
    ///
    /// Call it before the code that flags guard. If the last two fetches were cut short, as when a
    /// feature crashes the program, it waits up to 2 s for this one.
    ///
    /// # Errors
    /// If the system refuses the thread.
    pub fn refresh_rollout_in_background(&self) -> Result<Refresher, Diagnostic> {
        self.refresh_rollout_with(RefreshOptions::new())
    }

    /// Like [`refresh_rollout_in_background`](Self::refresh_rollout_in_background), at another
    /// interval, of at least 50 ms.
    pub fn refresh_rollout_every(&self, interval: Duration) -> Result<Refresher, Diagnostic> {
        self.refresh_rollout_with(RefreshOptions::new().interval(interval))
    }

    /// Like [`refresh_rollout_in_background`](Self::refresh_rollout_in_background), with other waits.
    pub fn refresh_rollout_with(&self, options: RefreshOptions) -> Result<Refresher, Diagnostic> {
        let no_thread = |error| {
            let message = format!("cannot start to refresh the roll-out rules: {error}");
            Diagnostic::error(Problem::Io, message).with_fix("raise the system's limit on threads")
        };
        let awaited = Arc::<AwaitedFetch>::default();
        let worker = Worker {
            registry: self.clone(),
            interval: options.interval,
            awaited: awaited.clone(),
            deliver: self.deliver_in_background().map_err(no_thread)?,
        };
        // This thread records the first attempt, since the program may end before the other runs.
        let first = worker.begin_if_due();
        let is_urgent = first.as_ref().is_some_and(|fetch| fetch.attempt.is_urgent());

        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new().name("rollout".into());
        thread.spawn(move || worker.run(first, &stopped)).map_err(no_thread)?;
        if is_urgent && !options.wait_at_start.is_zero() {
            awaited.wait(options.wait_at_start);
            // One fetch is not waited for twice.
            awaited.set(false);
        }
        Ok(Refresher { stop, awaited, wait_at_stop: options.wait_at_stop })
    }
}

struct Worker {
    registry: Registry,
    interval: Duration,
    awaited: Arc<AwaitedFetch>,
    deliver: SyncSender<()>,
}

impl Worker {
    fn run(&self, mut fetch: Option<Fetch>, stopped: &Receiver<()>) {
        let mut seen = Vec::new();
        loop {
            if let Some(fetch) = fetch {
                // A failure is logged and recorded.
                let _ = self.registry.finish_fetch(fetch);
                self.call_subscribers();
                self.awaited.set(false);
            }
            let versions = self.cache_versions();
            if seen != versions {
                seen = versions;
                self.reload();
            }
            if stopped.recv_timeout(TICK.min(self.interval / 4)) != Err(RecvTimeoutError::Timeout) {
                return;
            }
            fetch = self.begin_if_due();
        }
    }

    fn begin_if_due(&self) -> Option<Fetch> {
        let snapshot = self.registry.snapshot();
        let target = snapshot.rollout()?.target.as_ref()?;
        if !self.registry.state.rollouts.client.is_due(target, self.interval) {
            return None;
        }
        // The user may have said no since the files were last read.
        self.reload();
        let fetch = self.registry.begin_fetch(Some(self.interval)).ok()??;
        self.awaited.set(fetch.attempt.is_worth_a_wait());
        Some(fetch)
    }

    fn cache_versions(&self) -> Vec<FileVersion> {
        let snapshot = self.registry.snapshot();
        let target = snapshot.rollout().and_then(|status| status.target.as_ref());
        let paths = target.into_iter().flat_map(|target| target.cache.watched());
        paths.map(|path| FileVersion::of(path)).collect()
    }

    fn reload(&self) {
        // A file that cannot be read is among the diagnostics.
        let _ = self.registry.reload_without_delivery();
        self.call_subscribers();
    }

    fn call_subscribers(&self) {
        // If the channel is full, a call is on its way already.
        let _ = self.deliver.try_send(());
    }
}
