//! Fetches the roll-out rules, and updates the registry with the rules' decisions.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use crate::live::Registry;
use crate::load::{RolloutStatus, Target};
use crate::logs::record;
use crate::model::{Diagnostic, Problem, Severity};
use crate::resolve::Snapshot;
use crate::rollout::options::ENABLED;
use crate::rollout::{Attempt, Refreshed};

/// A fetch that has begun.
pub(super) struct Fetch {
    /// Records the start of this fetch, so that a later run can tell if it was interrupted.
    pub attempt: Attempt,
    /// The snapshot that supplies the settings for this fetch.
    snapshot: Arc<Snapshot>,
}

impl Registry {
    /// Fetches the roll-out rules now, evaluates them and updates the registry's values.
    ///
    /// The call blocks for up to 8 s. If another process is already fetching, the call first waits
    /// up to 8 s more for that fetch. If the rules cannot be saved to the cache, the rules apply
    /// only to this process, and the [`diagnostics`](Self::diagnostics) get a warning.
    ///
    /// # Errors
    /// If roll-outs are not in use, or the rules cannot be fetched. The last good rules then stay
    /// in effect.
    pub fn refresh_rollout(&self) -> Result<Refreshed, Diagnostic> {
        loop {
            match self.begin_fetch(None)? {
                Some(fetch) => {
                    let outcome = self.finish_fetch(fetch);
                    self.state.deliver();
                    return outcome;
                }
                None => thread::sleep(Duration::from_millis(20)),
            }
        }
    }

    /// Begins a fetch. Returns `None` if another fetch is in progress, or if an `interval` is given
    /// and the next fetch is not due yet.
    pub(super) fn begin_fetch(
        &self,
        interval: Option<Duration>,
    ) -> Result<Option<Fetch>, Diagnostic> {
        let snapshot = self.state.main.snapshot.load_full();
        let (_, target) = target_of(&snapshot)?;
        let attempt = self.rollout_client().begin(target, interval);
        Ok(attempt.map(|attempt| Fetch { attempt, snapshot }))
    }

    /// Downloads the rules and publishes the result. The caller must then deliver the events to the
    /// subscribers.
    pub(super) fn finish_fetch(&self, fetch: Fetch) -> Result<Refreshed, Diagnostic> {
        let (status, _) = target_of(&fetch.snapshot)?;
        let client = self.rollout_client();
        let outcome = client.finish(fetch.attempt, status, self.catalog(), self.environment());
        if let Err(error) = &outcome {
            record::diagnostic(&error.clone().with_severity(Severity::Warning));
        }
        // The error can be ignored, because the reload also adds it to the diagnostics.
        let _ = self.reload_without_delivery();
        outcome
    }
}

/// Returns the roll-out status, and where to fetch the rules from. If fetching is off or not
/// configured, the error says why.
fn target_of(snapshot: &Snapshot) -> Result<(&RolloutStatus, &Target), Diagnostic> {
    let refusal = |cause: &str, fix: &str| {
        Diagnostic::error(Problem::Missing, format!("nothing is fetched: {cause}")).with_fix(fix)
    };
    let status = snapshot.rollout().ok_or_else(|| {
        refusal("there are no roll-outs here", "check that the program has them, and a home")
    })?;
    if status.paused {
        return Err(refusal("`rollout.enabled` is not valid", "set it to true or false"));
    }
    if let Some(target) = &status.target {
        return Ok((status, target));
    }
    let mut settings = snapshot.settings.iter();
    match settings.find(|state| state.declaration().config_key() == Some(ENABLED.key)) {
        Some(enabled) if !status.enabled => {
            let overridden = enabled.overridden();
            let fix = overridden.as_ref().and_then(Diagnostic::fix);
            let cause = format!("{} turns roll-outs off", enabled.source().phrase());
            Err(refusal(&cause, fix.unwrap_or("set `rollout.enabled` to true")))
        }
        _ => {
            let command = snapshot.catalog().host().command_line("set rollout.url URL");
            Err(refusal("`rollout.url` is not set", &format!("run `{command}`")))
        }
    }
}
