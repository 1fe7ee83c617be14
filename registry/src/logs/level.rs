//! Deciding which events and spans are logged. A rule gives the level for one target, as in
//! `acme::net=trace`. The rules can change while the logs run. The host is the program that uses
//! this crate.
//!
//! `tracing` caches our answer for each call site, so an event that is filtered out never reaches
//! this code again. When the rules change, we make `tracing` clear that cache.
//!
//! With only rules, other targets stay at `info`. `my-crate` also matches `my_crate`.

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
    /// The most verbose level at which a span is kept. It is never quieter than `info`: a warning
    /// needs the fields of its enclosing spans, and a span carries its session to other threads.
    /// The minimum applies even when logging is `off`, since logging may be turned on while a span
    /// is alive.
    max_span_level: LevelFilter,
    /// The most verbose level that we ask `tracing` for. When logging is `off` we ask for nothing.
    /// Then `tracing` creates only the sessions' spans, and the spans that another layer wants.
    max_level: LevelFilter,
}

impl Rules {
    fn new(user_rules: &Targets) -> Self {
        // A user may write a package's name with `-`, but its events have a target with `_`. So
        // each rule is also added in that spelling. The original rules go last, so that they take
        // precedence.
        let with_underscores =
            user_rules.iter().map(|(target, level)| (target.replace('-', "_"), level));
        let targets =
            user_rules.clone().with_targets(with_underscores).with_targets(user_rules.iter());
        let targets = wire_dump::exclude_unless_named(targets);
        let levels = targets.iter().map(|(_, level)| level).chain(targets.default_level());
        let max_level = match levels.max() {
            None | Some(LevelFilter::OFF) => LevelFilter::OFF,
            Some(level) => level.max(LevelFilter::INFO),
        };
        Self { targets, max_span_level: max_level.max(LevelFilter::INFO), max_level }
    }
}

/// The level of the running logs. As a `Layer` it filters a whole subscriber, and as a `Filter` it
/// filters one layer among others.
#[derive(Clone)]
pub(super) struct LiveLevel(Arc<LevelState>);

struct LevelState {
    rules: ArcSwap<Rules>,
    /// The maximum level that the host itself set for the `log` crate, or `None` if we do not know
    /// that level yet. We may make the `log` crate more verbose than this level, but never quieter.
    host_log_crate_level: Mutex<Option<log::LevelFilter>>,
}

impl LiveLevel {
    pub fn new(targets: &Targets) -> Self {
        let rules = ArcSwap::from_pointee(Rules::new(targets));
        Self(Arc::new(LevelState { rules, host_log_crate_level: Mutex::default() }))
    }

    pub fn set(&self, targets: &Targets) {
        let mut host_level = self.0.host_log_crate_level.lock();
        let previous_level = LevelFilter::current().as_log();
        self.0.rules.store(Arc::new(Rules::new(targets)));
        // While only one subscriber exists, `tracing` rebuilds its cache from the current thread's
        // subscriber, and that subscriber may not be ours. Creating a second subscriber makes
        // `tracing` ask every subscriber.
        drop(Dispatch::new(NoSubscriber::new()));
        tracing_core::callsite::rebuild_interest_cache();
        // The `log` crate has a maximum level of its own, which must follow ours. But if the host
        // has made the `log` crate quieter than `tracing`, we do not change that crate's level.
        if log::max_level() >= previous_level {
            let host_level = *host_level.get_or_insert_with(log::max_level);
            log::set_max_level(host_level.max(LevelFilter::current().as_log()));
        }
    }

    /// Sends the `log` crate's records to `tracing`, unless the host has set its own logger.
    pub fn capture_log_crate(&self) {
        let mut host_level = self.0.host_log_crate_level.lock();
        if LogTracer::init_with_filter(LevelFilter::current().as_log()).is_ok() {
            // The logger is ours, so the host has set no level that we must respect.
            *host_level = Some(log::LevelFilter::Off);
        }
    }

    fn keeps(&self, metadata: &Metadata<'_>) -> bool {
        let rules = self.0.rules.load();
        if metadata.is_span() {
            *metadata.level() <= rules.max_span_level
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

    /// Never answers `always`, to work around a fault in `tracing-subscriber`. That crate remembers
    /// a filter's refusal, for example of an `enabled!` check, until it next calls the filter. It
    /// does not call the filter for an `always` call site, so the stale refusal would drop that
    /// site's next event.
    fn callsite_enabled(&self, metadata: &'static Metadata<'static>) -> Interest {
        if self.keeps(metadata) { Interest::sometimes() } else { Interest::never() }
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.0.rules.load().max_level)
    }
}
