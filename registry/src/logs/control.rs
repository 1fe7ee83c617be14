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
