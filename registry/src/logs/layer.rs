//! The `tracing` layer. It turns each event into a line, and sends the line to its session's log or
//! to the global log.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::{LookupSpan, SpanRef};

use super::line::{Line, SpanFields};
use super::log::Log;
use super::{panics, spans};
use crate::redact::Masker;

pub(super) struct LogLayer {
    /// Distinguishes this layer from other layers that the same thread uses.
    id: u64,
    global: Option<Arc<Log>>,
    masker: Masker,
}

thread_local! {
    static LINE: RefCell<Line> = RefCell::default();
}

impl LogLayer {
    pub fn new(global: Option<Arc<Log>>, masker: Masker) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { id: NEXT_ID.fetch_add(1, Relaxed), global, masker }
    }

    /// Runs `work` with this thread's line buffers. New buffers are used instead if the thread is
    /// ending, or if the thread's buffers are in use. The buffers are already in use when a value's
    /// `Debug` implementation itself logs or panics.
    #[inline]
    fn with_line(&self, mut work: impl FnMut(&mut Line)) {
        let mut work = |line: &mut Line| {
            line.use_secrets_of(&self.masker);
            work(line);
        };
        let used_thread_buffers =
            LINE.try_with(|line| line.try_borrow_mut().map(|mut line| work(&mut line)).is_ok());
        if used_thread_buffers != Ok(true) {
            work(&mut Line::default());
        }
    }

    /// Formats `values` and stores them in `span`, for the events inside the span.
    fn store_span_fields<S: for<'a> LookupSpan<'a>>(
        &self,
        span: &SpanRef<'_, S>,
        values: &Record<'_>,
    ) {
        self.with_line(|line| {
            // Format before locking the span, because a value's `Debug` code may use the span too.
            let fields = line.format_span_fields(values);
            let mut extensions = span.extensions_mut();
            match extensions.get_mut::<SpanFields>() {
                Some(stored_fields) => stored_fields.update(fields),
                None => extensions.insert(fields),
            }
        });
    }

    /// Copies a session's panic to the global log. A user who looks for a crash does not know which
    /// session crashed.
    #[cold]
    fn copy_to_global(&self, line: &mut Line, session: &Log) {
        if let Some(global) = &self.global {
            let text = line.finished_with_field("session_log", &session.path().to_string_lossy());
            let is_urgent = true;
            global.sink().push(&text, is_urgent);
        }
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for LogLayer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        if let Some(log) = span.parent().as_ref().and_then(spans::session_of) {
            spans::set_session(&span, log);
        }
        self.store_span_fields(&span, &Record::new(attributes.values()));
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        self.store_span_fields(&span, values);
        spans::invalidate_caches();
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        spans::enter(id, context.span(id).as_ref().and_then(spans::session_of));
    }

    fn on_exit(&self, id: &Id, _context: Context<'_, S>) {
        spans::exit(id);
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        self.with_line(|line| {
            line.start(event);
            let session =
                spans::fields_and_session(event, &context, self.id, &self.masker, |fields| {
                    line.add_span_fields(fields);
                });
            let Some(log) = session.as_ref().or(self.global.as_ref()) else { return };
            // Warnings and errors are written at once. In `tracing`, a more severe level compares
            // as less.
            let is_urgent = *event.metadata().level() <= Level::WARN;
            if is_urgent && session.is_some() && panics::is_panic(event.metadata()) {
                self.copy_to_global(line, log);
            }
            log.sink().push(line.finish(), is_urgent);
        });
    }
}
