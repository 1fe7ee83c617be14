//! Keeps a callback's lines in the log of whoever registered it, on whichever thread it runs.

use std::sync::{Arc, Weak};

use tracing::{Level, Metadata};
use tracing_core::callsite::DefaultCallsite;
use tracing_core::metadata::Kind;

use super::log::Log;
use super::session::root_span;
use super::spans;

static CALLSITE: DefaultCallsite = DefaultCallsite::new(&METADATA);
static METADATA: Metadata<'static> = tracing_core::metadata! {
    name: "subscriber",
    target: module_path!(),
    level: Level::ERROR,
    fields: &[],
    callsite: &CALLSITE,
    kind: Kind::SPAN,
};

/// A session's log, or the global log. It does not keep a session's log open: once the session has
/// ended, it stands for the global log.
pub(crate) struct Destination(Weak<Log>);

impl Destination {
    /// The log that this thread's lines go to now.
    pub fn current() -> Self {
        Self(spans::current_session().as_ref().map_or_else(Weak::new, Arc::downgrade))
    }

    /// Sends the lines of `work`, which must not panic, to this log.
    pub fn while_in_use(&self, work: impl FnOnce()) {
        let session = self.0.upgrade();
        if session.as_ref().map(Arc::as_ptr) == spans::current_session().as_ref().map(Arc::as_ptr) {
            return work();
        }
        spans::without_entered_spans(|| root_span(&CALLSITE, session).in_scope(work));
    }
}
