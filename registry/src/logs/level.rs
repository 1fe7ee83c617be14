//! Which events and spans are kept. The rules can change while the logs run.
//!
//! `tracing` remembers the answer for each call site, so an event that is filtered out never gets
//! here. A change has it ask again.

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
    /// Spans down to `info` are kept at every level: they give a warning its context, and carry
    /// a session to other threads. That holds for `off` too, since a span can outlast the level.
    spans: LevelFilter,
    /// The most that we ask `tracing` for. At `off` that is nothing, so the only spans are the
    /// sessions' own and those that another layer wants.
    widest: LevelFilter,
}

impl Rules {
    fn new(written: &Targets) -> Self {
        // Cargo turns a package's `-` into `_`. A rule as it was written still wins.
        let for_crates = written.iter().map(|(target, level)| (target.replace('-', "_"), level));
        let targets = written.clone().with_targets(for_crates).with_targets(written.iter());
        let targets = wire_dump::left_out_unless_named(targets);
        let levels = targets.iter().map(|(_, level)| level).chain(targets.default_level());
        let widest = match levels.max() {
            None | Some(LevelFilter::OFF) => LevelFilter::OFF,
            Some(level) => level.max(LevelFilter::INFO),
        };
        Self { targets, spans: widest.max(LevelFilter::INFO), widest }
    }
}

/// As a `Layer` it filters a whole subscriber, and as a `Filter` one layer among others.
#[derive(Clone)]
pub(super) struct LiveLevel(Arc<Shared>);

struct Shared {
    rules: ArcSwap<Rules>,
    /// The level that the host gave the `log` crate, below which we never set it.
    log_floor: Mutex<Option<log::LevelFilter>>,
}

impl LiveLevel {
    pub fn new(targets: &Targets) -> Self {
        let rules = ArcSwap::from_pointee(Rules::new(targets));
        Self(Arc::new(Shared { rules, log_floor: Mutex::default() }))
    }

    pub fn set(&self, targets: &Targets) {
        let mut floor = self.0.log_floor.lock();
        let before = LevelFilter::current().as_log();
        self.0.rules.store(Arc::new(Rules::new(targets)));
        // While `tracing` knows of one subscriber it asks this thread's, which may not be ours.
        drop(Dispatch::new(NoSubscriber::new()));
        tracing_core::callsite::rebuild_interest_cache();
        // A host that keeps the `log` crate quieter than `tracing` means it.
        if log::max_level() >= before {
            let floor = *floor.get_or_insert_with(log::max_level);
            log::set_max_level(floor.max(LevelFilter::current().as_log()));
        }
    }

    /// A host that has set its own `log` logger keeps it.
    pub fn take_in_log_crate(&self) {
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
        Some(self.0.rules.load().widest)
    }
}

impl<S> Filter<S> for LiveLevel {
    fn enabled(&self, metadata: &Metadata<'_>, _context: &Context<'_, S>) -> bool {
        self.keeps(metadata)
    }

    /// A layer's filter remembers a refusal until it is next asked. If it had promised to want a
    /// call site always, it would not be asked, and a refused `enabled!` would swallow the next event.
    fn callsite_enabled(&self, metadata: &'static Metadata<'static>) -> Interest {
        if self.keeps(metadata) { Interest::sometimes() } else { Interest::never() }
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.0.rules.load().widest)
    }
}
