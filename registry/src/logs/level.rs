//! Which events and spans are kept.

use tracing::Metadata;
use tracing::level_filters::LevelFilter;
use tracing::subscriber::Interest;
use tracing_subscriber::filter::{FilterFn, Targets};
use tracing_subscriber::layer::{Context, Filter};

#[derive(Debug, Clone)]
pub(crate) struct LevelRules(pub Targets);

impl LevelRules {
    /// Spans down to `info` are kept at every level: they give a warning its context, and carry
    /// a session to other threads.
    pub(super) fn filter(&self) -> FilterFn<impl Fn(&Metadata<'_>) -> bool + Send + Sync + use<>> {
        let targets = self.0.clone();
        let levels = targets.iter().map(|(_, level)| level).chain(targets.default_level());
        let widest = match levels.max() {
            None | Some(LevelFilter::OFF) => LevelFilter::OFF,
            Some(level) => level.max(LevelFilter::INFO),
        };
        let keeps = move |metadata: &Metadata<'_>| {
            if metadata.is_span() {
                *metadata.level() <= widest
            } else {
                targets.would_enable(metadata.target(), metadata.level())
            }
        };
        FilterFn::new(keeps).with_max_level_hint(widest)
    }

    /// The same, for one layer among others.
    pub(super) fn layer_filter<S>(&self) -> impl Filter<S> + Send + Sync + use<S> {
        AskedEachTime(self.filter())
    }
}

/// A layer's filter remembers a refusal until it is next asked. If it had promised to want a call
/// site always, it would not be asked, and a refused `enabled!` would swallow the next event.
struct AskedEachTime<F>(F);

impl<S, F: Filter<S>> Filter<S> for AskedEachTime<F> {
    fn enabled(&self, metadata: &Metadata<'_>, context: &Context<'_, S>) -> bool {
        self.0.enabled(metadata, context)
    }

    fn callsite_enabled(&self, metadata: &'static Metadata<'static>) -> Interest {
        if self.0.callsite_enabled(metadata).is_never() {
            Interest::never()
        } else {
            Interest::sometimes()
        }
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        self.0.max_level_hint()
    }
}
