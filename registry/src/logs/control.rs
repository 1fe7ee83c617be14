//! What can change while the logs run: the level, the retention and the secrets.

use std::sync::Arc;

use arc_swap::ArcSwap;
use parking_lot::Mutex;

use super::level::LiveLevel;
use super::options::{LiveOptions, Retention};
use crate::declare::log_options::parse_levels;
use crate::redact::Masker;

/// A registry's handle on all the logs that it starts.
#[derive(Clone, Default)]
pub(crate) struct LogControl(Arc<Shared>);

#[derive(Default)]
struct Shared {
    masker: Masker,
    /// With the level as it was last configured. `None` until logs start.
    running: Mutex<Option<(Running, String)>>,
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

    /// Hands running logs their options. A level that the host has set stays until the configured
    /// one changes.
    pub fn apply(&self, options: &LiveOptions) {
        let Some((running, configured)) = &mut *self.0.running.lock() else { return };
        running.global.store(Arc::new(options.global));
        running.session.store(Arc::new(options.session));
        if *configured != options.level {
            configured.clone_from(&options.level);
            running.level.set(&parse_levels(configured).unwrap_or_default());
        }
    }

    pub(super) fn start(&self, options: &LiveOptions) -> Running {
        self.apply(options);
        let first = || {
            let level = LiveLevel::new(&parse_levels(&options.level).unwrap_or_default());
            let [global, session] =
                [options.global, options.session].map(|kept| Arc::new(ArcSwap::from_pointee(kept)));
            (Running { level, global, session }, options.level.clone())
        };
        self.0.running.lock().get_or_insert_with(first).0.clone()
    }
}

#[cfg(test)]
mod tests {
    use tracing_subscriber::layer::SubscriberExt;

    use super::*;
    use crate::logs::{LogOptions, Logs};

    fn options(level: &str, max_bytes: u64) -> LiveOptions {
        let retention = Retention { max_bytes, files: 9 };
        LiveOptions { level: level.to_owned(), global: retention, session: retention }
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
