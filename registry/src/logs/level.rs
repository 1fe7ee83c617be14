//! Which events and spans are kept. The rules can change while the logs run.
//!
//! `tracing` remembers the answer for each call site, so an event that is filtered out never gets
//! here. When the rules change, we make `tracing` ask again.

use std::sync::Arc;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use tracing::level_filters::LevelFilter;
use tracing::subscriber::{Interest, NoSubscriber};
use tracing::{Dispatch, Metadata, Subscriber};
use tracing_log::{AsLog, LogTracer, log};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Filter, Layer};

use super::wire_dump;

struct Rules {
    targets: Targets,
    /// The most verbose level of spans that is kept. It is at least `info`, because spans give a
    /// warning its context and carry a session to other threads. This holds at `off` too, since the
    /// level may be raised while a span is alive.
    spans: LevelFilter,
    /// The most verbose level that we ask `tracing` for. At `off` we ask for nothing, so the only
    /// spans are the sessions' own and those that another layer wants.
    max_level: LevelFilter,
}

impl Rules {
    fn new(written: &Targets) -> Self {
        // Cargo turns `-` in a package's name into `_`, so each rule is also added in that
        // spelling. A rule that the user wrote wins over an added one.
        let for_crates = written.iter().map(|(target, level)| (target.replace('-', "_"), level));
        let targets = written.clone().with_targets(for_crates).with_targets(written.iter());
        let targets = wire_dump::left_out_unless_named(targets);
        let levels = targets.iter().map(|(_, level)| level).chain(targets.default_level());
        let max_level = match levels.max() {
            None | Some(LevelFilter::OFF) => LevelFilter::OFF,
            Some(level) => level.max(LevelFilter::INFO),
        };
        Self { targets, spans: max_level.max(LevelFilter::INFO), max_level }
    }
}

/// The level of the running logs. As a `Layer` it filters a whole subscriber, and as a `Filter` it
/// filters one layer among others.
#[derive(Clone)]
pub(super) struct LiveLevel(Arc<LevelState>);

struct LevelState {
    rules: ArcSwap<Rules>,
    /// The level that the host gave the `log` crate. We never set a quieter one.
    log_floor: Mutex<Option<log::LevelFilter>>,
}

impl LiveLevel {
    pub fn new(targets: &Targets) -> Self {
        let rules = ArcSwap::from_pointee(Rules::new(targets));
        Self(Arc::new(LevelState { rules, log_floor: Mutex::default() }))
    }

    pub fn set(&self, targets: &Targets) {
        let mut floor = self.0.log_floor.lock();
        let before = LevelFilter::current().as_log();
        self.0.rules.store(Arc::new(Rules::new(targets)));
        // While `tracing` knows of only one subscriber, it asks the current thread's, which may not
        // be ours. Creating a second one makes it ask them all.
        drop(Dispatch::new(NoSubscriber::new()));
        tracing_core::callsite::rebuild_interest_cache();
        // If the host has made the `log` crate quieter than `tracing`, that choice is kept.
        if log::max_level() >= before {
            let floor = *floor.get_or_insert_with(log::max_level);
            log::set_max_level(floor.max(LevelFilter::current().as_log()));
        }
    }

    /// Sends the `log` crate's records to `tracing`, unless the host has set its own logger.
    pub fn capture_log_crate(&self) {
        let mut floor = self.0.log_floor.lock();
        if LogTracer::init_with_filter(LevelFilter::current().as_log()).is_ok() {
            *floor = Some(log::LevelFilter::Off);
        }
    }

    fn keeps(&self, metadata: &Metadata<'_>) -> bool {
        let rules = self.0.rules.load();
        if metadata.is_span() {
            *metadata.level() <= rules.spans
        } else {
            rules.targets.would_enable(metadata.target(), metadata.level())
        }
    }
}

impl<S: Subscriber> Layer<S> for LiveLevel {
    fn enabled(&self, metadata: &Metadata<'_>, _context: Context<'_, S>) -> bool {
        self.keeps(metadata)
    }

    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        if self.keeps(metadata) { Interest::always() } else { Interest::never() }
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.0.rules.load().max_level)
    }
}

impl<S> Filter<S> for LiveLevel {
    fn enabled(&self, metadata: &Metadata<'_>, _context: &Context<'_, S>) -> bool {
        self.keeps(metadata)
    }

    /// Never answers `always`. A layer's filter remembers a refusal until it is next asked. After
    /// `always` it would not be asked, so a refused `enabled!` would make it drop the next event.
    fn callsite_enabled(&self, metadata: &'static Metadata<'static>) -> Interest {
        if self.keeps(metadata) { Interest::sometimes() } else { Interest::never() }
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.0.rules.load().max_level)
    }
}
