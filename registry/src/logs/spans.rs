//! Finding an event's span fields and its session. Both come from the spans around the event.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use tracing::span::Id;
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::{LookupSpan, SpanRef};

use super::line::SpanFields;
use super::log::Log;
use crate::redact::Masker;

/// A session's log. It is stored in the session's span and in every descendant of that span.
#[derive(Clone)]
struct Session(Arc<Log>);

/// Counts how often a field of any span was changed with `Span::record`, on any thread.
static SPAN_UPDATES: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static THREAD_SPANS: RefCell<ThreadSpans> = const { RefCell::new(ThreadSpans::new()) };
}

struct ThreadSpans {
    /// The spans that this thread has entered, each with its session. An event's chain of parents
    /// can miss some of them. The chain stops at a session's span, which has no parent. The chain
    /// also misses the session if the event's span was created outside that session.
    entered_spans: Vec<(Id, Option<Session>)>,
    /// The span fields of the last event, as text. While `cache_key` is unchanged, the next event
    /// reuses this text and `session`. The reuse saves a lock and several atomic operations for
    /// each span.
    fields: Vec<u8>,
    /// The session of the last event.
    session: Option<Session>,
    cache_key: Option<CacheKey>,
}

/// What the cached fields depend on, apart from the entered spans.
#[derive(Clone, Copy, PartialEq)]
struct CacheKey {
    layer_id: u64,
    secrets_version: u64,
    span_updates: u64,
}

pub(super) fn set_session<S: for<'a> LookupSpan<'a>>(span: &SpanRef<'_, S>, log: Arc<Log>) {
    span.extensions_mut().replace(Session(log));
}

pub(super) fn session_of<S: for<'a> LookupSpan<'a>>(span: &SpanRef<'_, S>) -> Option<Arc<Log>> {
    span.extensions().get::<Session>().map(|session| session.0.clone())
}

/// Makes every thread read its spans' fields again. Call this function after a span's fields have
/// changed.
pub(super) fn invalidate_caches() {
    SPAN_UPDATES.fetch_add(1, Release);
}

pub(super) fn enter(id: &Id, session: Option<Arc<Log>>) {
    change_entered(|entered_spans| entered_spans.push((id.clone(), session.map(Session))));
}

pub(super) fn exit(id: &Id) {
    change_entered(|entered_spans| {
        if let Some(index) = entered_spans.iter().rposition(|(entered_id, _)| entered_id == id) {
            entered_spans.remove(index);
        }
    });
}

/// The log of the session that this thread entered last.
pub(super) fn current_session() -> Option<Arc<Log>> {
    let last_session = |thread: &RefCell<ThreadSpans>| {
        let thread = thread.try_borrow().ok()?;
        thread.entered_spans.iter().rev().find_map(|(_, session)| session.clone())
    };
    THREAD_SPANS.try_with(last_session).ok().flatten().map(|session| session.0)
}

/// Runs `work`, which must not panic, as if this thread had entered no span.
pub(super) fn without_entered_spans(work: impl FnOnce()) {
    let mut outer_spans = Vec::new();
    change_entered(|entered_spans| outer_spans.append(entered_spans));
    work();
    change_entered(|entered_spans| drop(entered_spans.splice(..0, outer_spans)));
}

/// Changes this thread's list of entered spans, and clears its cache.
fn change_entered(action: impl FnOnce(&mut Vec<(Id, Option<Session>)>)) {
    // This fails only while the thread is ending, when its spans no longer matter.
    let _ = THREAD_SPANS.try_with(|thread| {
        let mut thread = thread.borrow_mut();
        (thread.cache_key, thread.session) = (None, None);
        action(&mut thread.entered_spans);
    });
}

/// Calls `add_fields` with the fields of the spans around `event`. Returns the log of the event's
/// session, or `None` if the event belongs to no session.
#[inline]
pub(super) fn fields_and_session<S: Subscriber + for<'a> LookupSpan<'a>>(
    event: &Event<'_>,
    context: &Context<'_, S>,
    layer_id: u64,
    masker: &Masker,
    mut add_fields: impl FnMut(&[u8]),
) -> Option<Arc<Log>> {
    // The cache is for the entered spans, so an event with an explicit `parent:` cannot use it.
    let cache_key = if event.is_contextual() {
        Some(CacheKey {
            layer_id,
            secrets_version: masker.version(),
            span_updates: SPAN_UPDATES.load(Acquire),
        })
    } else {
        None
    };
    let mut look_up = |thread: &mut ThreadSpans| {
        if cache_key.is_none() || thread.cache_key != cache_key {
            thread.refresh(event, context, masker);
            thread.cache_key = cache_key;
        }
        add_fields(&thread.fields);
        // Do not cache the session of an event with an explicit parent. This thread may never enter
        // or leave a span again, so the cache could keep the session's log alive for ever.
        if cache_key.is_some() { thread.session.clone() } else { thread.session.take() }
    };
    // This function can be re-entered: a span closes during the outer call, and another layer logs
    // an event in response. The thread's state is then borrowed already, so the inner call uses an
    // empty state.
    let outcome = THREAD_SPANS
        .try_with(|thread| thread.try_borrow_mut().map(|mut thread| look_up(&mut thread)));
    let session = match outcome {
        Ok(Ok(session)) => session,
        _ => look_up(&mut ThreadSpans::new()),
    };
    session.map(|session| session.0)
}

impl ThreadSpans {
    const fn new() -> Self {
        Self { entered_spans: Vec::new(), fields: Vec::new(), session: None, cache_key: None }
    }

    /// Fills `fields` and `session` from the spans around `event`.
    #[inline(never)]
    fn refresh<S: Subscriber + for<'a> LookupSpan<'a>>(
        &mut self,
        event: &Event<'_>,
        context: &Context<'_, S>,
        masker: &Masker,
    ) {
        let Self { entered_spans, fields, session, .. } = self;
        fields.clear();
        *session = None;
        for span in context.event_scope(event).into_iter().flatten() {
            let extensions = span.extensions();
            if let Some(span_fields) = extensions.get::<SpanFields>() {
                span_fields.push_to(fields, masker);
            }
            if session.is_none() {
                *session = extensions.get::<Session>().cloned();
            }
        }
        if session.is_none() {
            // No parent belongs to a session, so use the session that this thread entered last.
            *session = entered_spans.iter().rev().find_map(|(_, session)| session.clone());
            return;
        }
        // The chain of parents ends at the session's span. So the chain misses the entered spans
        // that belong to no session. Add the fields of those spans.
        let entered_outside_session =
            entered_spans.iter().rev().filter(|(_, session)| session.is_none());
        for span in entered_outside_session.filter_map(|(id, _)| context.span(id)) {
            if let Some(span_fields) = span.extensions().get::<SpanFields>() {
                span_fields.push_to(fields, masker);
            }
        }
    }
}
