//! What can change while the logs run: the level, the retention and the secrets.

use std::sync::Arc;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use tracing_subscriber::filter::Targets;

use super::level::LiveLevel;
use super::options::{LiveOptions, Retention};
use crate::declare::log_options::parse_levels;
use crate::redact::Masker;

/// A registry's handle on all the logs that it starts.
#[derive(Clone, Default)]
pub(crate) struct LogControl(Arc<ControlState>);

#[derive(Default)]
struct ControlState {
    masker: Masker,
    /// `None` until logs start.
    started: Mutex<Option<Started>>,
}

struct Started {
    running: Running,
    configured_level: String,
    is_level_locked: bool,
}

#[derive(Clone)]
pub(super) struct Running {
    pub level: LiveLevel,
    pub global: Arc<ArcSwap<Retention>>,
    pub session: Arc<ArcSwap<Retention>>,
}

impl LogControl {
    pub fn masker(&self) -> &Masker {
        &self.0.masker
    }

    /// Gives the running logs new options. A level that the host has set stays until the configured
    /// level changes, or a policy locks it.
    pub fn apply(&self, options: &LiveOptions) {
        let Some(started) = &mut *self.0.started.lock() else { return };
        started.running.global.store(Arc::new(options.global));
        started.running.session.store(Arc::new(options.session));
        let is_newly_locked = options.is_level_locked && !started.is_level_locked;
        started.is_level_locked = options.is_level_locked;
        if is_newly_locked || started.configured_level != options.level {
            started.configured_level.clone_from(&options.level);
            started.running.level.set(&parse_levels(&options.level).unwrap_or_default());
        }
    }

    /// Sets the host's own level, unless a policy locks the configured one.
    pub(super) fn set_level(&self, targets: &Targets) {
        if let Some(started) = &*self.0.started.lock()
            && !started.is_level_locked
        {
            started.running.level.set(targets);
        }
    }

    pub(super) fn start(&self, options: &LiveOptions) -> Running {
        self.apply(options);
        let first = || {
            let level = LiveLevel::new(&parse_levels(&options.level).unwrap_or_default());
            let [global, session] =
                [options.global, options.session].map(|kept| Arc::new(ArcSwap::from_pointee(kept)));
            Started {
                running: Running { level, global, session },
                configured_level: options.level.clone(),
                is_level_locked: options.is_level_locked,
            }
        };
        self.0.started.lock().get_or_insert_with(first).running.clone()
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
        );
        let subscriber = tracing_subscriber::registry().with(logs.filtered_layer());
        let _scope = tracing::subscriber::set_default(subscriber);
        let newest_file_after = |word: &str| {
            tracing::debug!("{word}");
            logs.flush().unwrap();
            let text = std::fs::read_to_string(&path).unwrap_or_default();
            text.lines().map(|line| &line[31..]).collect::<String>()
        };

        assert_eq!(newest_file_after("a"), "");
        logs.set_level("debug").unwrap();
        control.apply(&options("info", 9999));
        assert_eq!(newest_file_after("b"), "b");
        control.apply(&options("warn", 9999));
        assert_eq!(newest_file_after("c"), "b");
        control.apply(&options("debug", 40));
        assert_eq!(newest_file_after("d"), "d");
    }
}
