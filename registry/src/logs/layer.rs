//! The `tracing` layer: it gives each event its spans' fields, and picks its log.

use std::cell::RefCell;
use std::sync::Arc;

use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::{LookupSpan, SpanRef};

use super::line::{Line, SpanFields};
use super::log::Log;

pub(super) struct LogLayer {
    global: Option<Arc<Log>>,
}

/// Marks a session's span and its descendants.
#[derive(Clone)]
struct Session(Arc<Log>);

thread_local! {
    static LINE: RefCell<Line> = RefCell::default();
    /// The spans that this thread is in, each with its session. Parents alone do not tell what
    /// encloses an event: a session has none, and a span made elsewhere may be entered inside one.
    static ENTERED: RefCell<Vec<(Id, Option<Session>)>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn route<S: for<'a> LookupSpan<'a>>(span: &SpanRef<'_, S>, log: Arc<Log>) {
    span.extensions_mut().replace(Session(log));
}

fn session_of<S: for<'a> LookupSpan<'a>>(span: &SpanRef<'_, S>) -> Option<Session> {
    span.extensions().get().cloned()
}

/// Uses this thread's buffers, unless they are gone or busy: a `Debug` impl may log or panic.
fn with_line(mut work: impl FnMut(&mut Line)) {
    let reused =
        LINE.try_with(|line| line.try_borrow_mut().map(|mut line| work(&mut line)).is_ok());
    if reused != Ok(true) {
        work(&mut Line::default());
    }
}

impl LogLayer {
    pub fn new(global: Option<Arc<Log>>) -> Self {
        Self { global }
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for LogLayer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        if let Some(Session(log)) = span.parent().as_ref().and_then(session_of) {
            route(&span, log);
        }
        self.on_record(id, &Record::new(attributes.values()), context.clone());
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        with_line(|line| {
            // Formatting runs the host's code, so it comes before the lock.
            let fields = line.span_fields(values);
            let mut extensions = span.extensions_mut();
            match extensions.get_mut::<SpanFields>() {
                Some(earlier) => earlier.update(fields),
                None => extensions.insert(fields),
            }
        });
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        let session = context.span(id).as_ref().and_then(session_of);
        let _thread_is_ending =
            ENTERED.try_with(|entered| entered.borrow_mut().push((id.clone(), session)));
    }

    fn on_exit(&self, id: &Id, _context: Context<'_, S>) {
        let _left = ENTERED.try_with(|entered| {
            let mut entered = entered.borrow_mut();
            entered.iter().rposition(|(other, _)| other == id).map(|index| entered.remove(index))
        });
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        with_line(|line| {
            line.start(event);
            let mut session = None;
            for span in context.event_scope(event).into_iter().flatten() {
                let extensions = span.extensions();
                extensions.get().into_iter().for_each(|fields| line.add_span(fields));
                session = session.or_else(|| extensions.get::<Session>().cloned());
            }
            let _thread_is_ending = ENTERED.try_with(|entered| {
                let entered = entered.borrow();
                if session.is_none() {
                    session = entered.iter().rev().find_map(|(_, session)| session.clone());
                    return;
                }
                let around = entered.iter().rev().filter(|(_, session)| session.is_none());
                for span in around.filter_map(|(id, _)| context.span(id)) {
                    span.extensions().get().into_iter().for_each(|fields| line.add_span(fields));
                }
            });
            if let Some(log) = session.as_ref().map(|session| &session.0).or(self.global.as_ref()) {
                let level = *event.metadata().level();
                log.sink().push(line.finish().as_bytes(), level <= Level::WARN);
            }
        });
    }
}
