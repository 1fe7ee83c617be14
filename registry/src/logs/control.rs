//! Changing the running logs: the log level, the retention (how much of a log is kept), and the
//! secrets to mask. The host is the program that uses this crate.

use std::sync::Arc;

use arc_swap::ArcSwap;
use parking_lot::{Mutex, Once};
use tracing_subscriber::filter::Targets;

use super::level::LiveLevel;
use super::options::{LiveOptions, Retention};
use super::secrets;
use super::settings::{live_options, parse_levels};
use crate::redact::{Masker, SessionSecrets};
use crate::resolve::Snapshot;

/// Lets a registry change the options of all the logs that it has started.
#[derive(Clone, Default)]
pub(crate) struct LogControl(Arc<ControlState>);

#[derive(Default)]
struct ControlState {
    masker: Masker,
    /// Completed when the masker is first needed. Until then, start-up and reloads skip the work of
    /// collecting secrets.
    masking_started: Once,
    /// This is `None` until the logs start.
    started: Mutex<Option<StartedLogs>>,
}

struct StartedLogs {
    handles: LiveHandles,
    /// The latest log level from the user's settings. `set_level` does not change it.
    configured_level: String,
    /// Whether the administrator's policy forbids the host to change the level.
    is_level_locked: bool,
}

/// The values that the running logs read. Storing a new value here takes effect at once.
#[derive(Clone)]
pub(super) struct LiveHandles {
    pub level: LiveLevel,
    pub global_retention: Arc<ArcSwap<Retention>>,
    pub session_retention: Arc<ArcSwap<Retention>>,
}

impl LogControl {
    pub fn masker(&self) -> &Masker {
        &self.0.masker
    }

    pub fn is_masking(&self) -> bool {
        self.0.masking_started.state().done()
    }

    /// Teaches the masker the secrets of `snapshot`, and of each one that it [follows](Self::follow).
    pub fn start_masking(&self, snapshot: &Snapshot) {
        self.0.masking_started.call_once(|| secrets::add_to_masker(snapshot, self.masker()));
    }

    /// Masks the secrets that a session's overrides give, until the result is dropped.
    pub fn mask_for_session(&self, snapshot: &Snapshot) -> Option<SessionSecrets> {
        snapshot
            .inputs
            .session
            .has_text()
            .then(|| secrets::add_for_session(snapshot, self.masker()))
    }

    /// Takes the secrets and the options of a new snapshot.
    pub fn follow(&self, snapshot: &Snapshot) {
        if self.is_masking() {
            secrets::add_to_masker(snapshot, self.masker());
        }
        self.apply(&live_options(snapshot).0);
    }

    /// Gives the running logs new options. A level from [`set_level`](Self::set_level) stays in
    /// force until the configured level changes, or until the administrator's policy locks the
    /// level.
    fn apply(&self, options: &LiveOptions) {
        let Some(started) = &mut *self.0.started.lock() else { return };
        started.handles.global_retention.store(Arc::new(options.global));
        started.handles.session_retention.store(Arc::new(options.session));
        let is_newly_locked = options.is_level_locked && !started.is_level_locked;
        started.is_level_locked = options.is_level_locked;
        if is_newly_locked || started.configured_level != options.level {
            started.configured_level.clone_from(&options.level);
            started.handles.level.set(&parse_levels(&options.level).unwrap_or_default());
        }
    }

    /// Overrides the configured level, unless the administrator's policy locks the level.
    pub(super) fn set_level(&self, targets: &Targets) {
        if let Some(started) = &*self.0.started.lock()
            && !started.is_level_locked
        {
            started.handles.level.set(targets);
        }
    }

    /// Returns the handles for a new set of logs. All the logs of one registry share the same
    /// handles.
    pub(super) fn start(&self, options: &LiveOptions) -> LiveHandles {
        self.apply(options);
        let mut started = self.0.started.lock();
        let started = started.get_or_insert_with(|| StartedLogs {
            handles: LiveHandles {
                level: LiveLevel::new(&parse_levels(&options.level).unwrap_or_default()),
                global_retention: Arc::new(ArcSwap::from_pointee(options.global)),
                session_retention: Arc::new(ArcSwap::from_pointee(options.session)),
            },
            configured_level: options.level.clone(),
            is_level_locked: options.is_level_locked,
        });
        started.handles.clone()
    }
}

#[cfg(test)]
mod tests {
    use tracing_subscriber::layer::SubscriberExt;

    use super::*;
    use crate::logs::{LogOptions, Logs};

    fn options(level: &str, max_bytes: u64) -> LiveOptions {
        let retention = Retention { max_bytes, files: 9 };
        LiveOptions {
            level: level.to_owned(),
            is_level_locked: false,
            global: retention,
            session: retention,
        }
    }

    #[test]
    fn running_logs_take_new_options_and_keep_the_hosts_level_until_the_configured_one_changes() {
        let (folder, control) = (tempfile::tempdir().unwrap(), LogControl::default());
        let (path, live) = (folder.path().join("a.log"), options("info", 9999));
        let global_path = Some(path.clone());
        let logs = Logs::new(
            LogOptions { name: "a", global_path, live, diagnostics: Vec::new() },
            &control,
            Arc::new(Vec::new),
        );
        let subscriber = tracing_subscriber::registry().with(logs.filtered_layer());
        let _scope = tracing::subscriber::set_default(subscriber);
        let log_and_read_messages = |word: &str| {
            tracing::debug!("{word}");
            logs.flush().unwrap();
            let text = std::fs::read_to_string(&path).unwrap_or_default();
            // The timestamp and the level take the first 31 bytes of a line.
            text.lines().map(|line| &line[31..]).collect::<String>()
        };

        assert_eq!(log_and_read_messages("a"), "");
        logs.set_level("debug").unwrap();
        control.apply(&options("info", 9999));
        assert_eq!(log_and_read_messages("b"), "b");
        control.apply(&options("warn", 9999));
        assert_eq!(log_and_read_messages("c"), "b");
        // A file of 40 bytes holds one line, so the next line starts a new file.
        control.apply(&options("debug", 40));
        assert_eq!(log_and_read_messages("d"), "d");
    }
}
