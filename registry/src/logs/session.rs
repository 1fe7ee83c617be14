//! A session's own log.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::{Level, Metadata, Span};
use tracing_core::callsite::DefaultCallsite;
use tracing_core::metadata::Kind;
use tracing_subscriber::registry::LookupSpan;

use super::log::Log;
use super::spans;
use crate::report::Diagnostic;

static CALLSITE: DefaultCallsite = DefaultCallsite::new(&METADATA);
static METADATA: Metadata<'static> = tracing_core::metadata! {
    name: "session",
    target: module_path!(),
    level: Level::ERROR,
    fields: &[],
    callsite: &CALLSITE,
    kind: Kind::SPAN,
};

/// The log of one session. Dropping it closes it.
#[must_use = "dropping it closes the session's log"]
pub struct SessionLog {
    log: Arc<Log>,
    span: Span,
}

impl SessionLog {
    pub(super) fn new(log: Arc<Log>) -> Self {
        CALLSITE.register();
        // Filters must see the span, so that they prepare their layers for it. Unlike `span!`, we
        // ignore their answer, because the session needs its span at every level.
        tracing::dispatcher::get_default(|dispatch| dispatch.enabled(&METADATA));
        let span = Span::new_root(&METADATA, &METADATA.fields().value_set(&[]));
        span.with_subscriber(|(id, dispatch)| {
            let registry = dispatch.downcast_ref::<tracing_subscriber::Registry>()?;
            spans::route(&registry.span(id)?, log.clone());
            Some(())
        });
        Self { log, span }
    }

    /// Wherever this span is entered or attached with `.instrument`, events go to the session's
    /// file and not to the global one.
    pub fn span(&self) -> Span {
        self.span.clone()
    }

    /// Writes the pending lines. A late event still reaches the file.
    ///
    /// # Errors
    /// If the log cannot be written now, or has dropped lines.
    pub fn close(self) -> Result<(), Diagnostic> {
        self.finish()
    }

    fn finish(&self) -> Result<(), Diagnostic> {
        self.log.sink().stop_buffering(Instant::now() + Duration::from_secs(1));
        self.log.sink().flush()
    }
}

impl Drop for SessionLog {
    fn drop(&mut self) {
        // A failure reaches the host through the alarm.
        let _ = self.finish();
    }
}

impl fmt::Debug for SessionLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionLog").field("span", &self.span).finish_non_exhaustive()
    }
}
