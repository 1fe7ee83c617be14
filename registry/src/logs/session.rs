//! A session's own log.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::{Level, Metadata, Span};
use tracing_core::callsite::{Callsite, DefaultCallsite};
use tracing_core::metadata::Kind;
use tracing_subscriber::registry::LookupSpan;

use super::log::Log;
use super::spans;
use crate::model::Diagnostic;

// The session's span is built by hand, because the `span!` macro makes no span when a filter
// refuses it.
static CALLSITE: DefaultCallsite = DefaultCallsite::new(&METADATA);
static METADATA: Metadata<'static> = tracing_core::metadata! {
    name: "session",
    target: module_path!(),
    level: Level::ERROR,
    fields: &[],
    callsite: &CALLSITE,
    kind: Kind::SPAN,
};

/// Makes a span that has no parent. Its events go to `log`, or with `None` to the global log.
pub(super) fn root_span(callsite: &'static DefaultCallsite, log: Option<Arc<Log>>) -> Span {
    callsite.register();
    let metadata = callsite.metadata();
    // Call `enabled` only for its side effect: each filter stores an answer, which its layer reads
    // when the span is created. We create the span even if every filter refuses it.
    tracing::dispatcher::get_default(|dispatch| dispatch.enabled(metadata));
    let span = Span::new_root(metadata, &metadata.fields().value_set(&[]));
    span.with_subscriber(|(id, dispatch)| {
        let registry = dispatch.downcast_ref::<tracing_subscriber::Registry>()?;
        spans::set_session(&registry.span(id)?, log?);
        Some(())
    });
    span
}

/// The log of one session. Dropping this value closes the log.
#[must_use = "dropping it closes the session's log"]
pub struct SessionLog {
    log: Arc<Log>,
    span: Span,
}

impl SessionLog {
    pub(super) fn new(log: Arc<Log>) -> Self {
        let span = root_span(&CALLSITE, Some(log.clone()));
        Self { log, span }
    }

    /// The session's span. Events inside this span go to the session's file, and not to the global
    /// log. Enter the span, or attach it with `.instrument`.
    pub fn span(&self) -> Span {
        self.span.clone()
    }

    /// Writes the pending lines. An event that is logged in the session's span after this call
    /// still reaches the file.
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
        // A failure is reported to the `Logs::on_failure` callback.
        let _ = self.finish();
    }
}

impl fmt::Debug for SessionLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionLog").field("span", &self.span).finish_non_exhaustive()
    }
}
