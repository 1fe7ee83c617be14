//! Refreshing the roll-out rules in the background.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::Registry;
use crate::files::FileVersion;
use crate::report::{Diagnostic, Problem};
use crate::rollout::refresh::is_due;

const USUAL_INTERVAL: Duration = Duration::from_secs(15 * 60);
/// How soon another process's fetch shows in a host that does not watch its files.
const TICK: Duration = Duration::from_secs(1);

/// Keeps a registry's roll-out rules fresh until it is dropped.
#[derive(Debug)]
#[must_use = "refreshing stops when this is dropped"]
pub struct Refresher {
    _stops_when_dropped: Sender<()>,
}

impl Registry {
    /// Refreshes the roll-out rules on a thread: at once if that is due, then about every 15 minutes.
    /// The processes of a home share each fetch. A failure is logged, and lengthens the wait.
    /// It [reloads](Self::reload) before and after a fetch, and does nothing while roll-outs are not in use.
    ///
    /// # Errors
    /// If the system refuses the thread.
    pub fn refresh_rollout_in_background(&self) -> Result<Refresher, Diagnostic> {
        self.refresh_rollout_every(USUAL_INTERVAL)
    }

    /// Like [`refresh_rollout_in_background`](Self::refresh_rollout_in_background), at another
    /// interval, of at least 50 ms.
    pub fn refresh_rollout_every(&self, interval: Duration) -> Result<Refresher, Diagnostic> {
        let ((sender, stop), registry) = (mpsc::channel(), self.clone());
        let interval = interval.max(Duration::from_millis(50));
        let thread = thread::Builder::new().name("rollout".into());
        thread.spawn(move || run(&registry, interval, &stop)).map_err(|error| {
            Diagnostic::error(
                Problem::Io,
                format!("cannot start to refresh the roll-out rules: {error}"),
            )
            .with_fix("raise the system's limit on threads")
        })?;
        Ok(Refresher { _stops_when_dropped: sender })
    }
}

fn run(registry: &Registry, interval: Duration, stop: &Receiver<()>) {
    let (mut seen, mut unsaved) = (None, None::<Instant>);
    loop {
        let snapshot = registry.snapshot();
        if let Some(target) = snapshot.rollout().and_then(|status| status.target.as_ref()) {
            // A failure that the cache cannot record must still put off the next attempt.
            if unsaved.is_none_or(|time| time.elapsed() >= interval) && is_due(target, interval) {
                // The user may have said no since the files were last read.
                let _among_the_diagnostics = registry.reload();
                let outcome = registry.refresh_rollout_if_due(Some(interval));
                unsaved =
                    outcome.is_err_and(|error| error.problem() == Problem::Io).then(Instant::now);
            }
            let version = Some(FileVersion::of(&target.cache));
            if seen != version {
                seen = version;
                let _among_the_diagnostics = registry.reload();
            }
        }
        drop(snapshot);
        if stop.recv_timeout(TICK.min(interval / 4)) != Err(RecvTimeoutError::Timeout) {
            return;
        }
    }
}
