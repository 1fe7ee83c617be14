//! What the spans around an event give it: their fields, and its session.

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

/// Marks a session's span and its descendants.
#[derive(Clone)]
struct Session(Arc<Log>);

/// Counts how often any span, on any thread, was given a new value after its start.
static RECORDS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static THREAD: RefCell<ThreadSpans> = const { RefCell::new(ThreadSpans::new()) };
}

struct ThreadSpans {
    /// The spans that this thread is in, each with its session. An event's parents are not enough
    /// to find them: a session's span has no parent, and a span made elsewhere may be entered
    /// inside a session.
    entered: Vec<(Id, Option<Session>)>,
    /// The fields that the last event got from its spans. The next event reuses them and `session`
    /// while `cache_key` is unchanged, which saves a lock and several atomic counters for each span.
    fields: Vec<u8>,
    session: Option<Session>,
    cache_key: Option<CacheKey>,
}

#[derive(Clone, Copy, PartialEq)]
struct CacheKey {
    layer: u64,
    secrets: u64,
    records: u64,
}

pub(super) fn route<S: for<'a> LookupSpan<'a>>(span: &SpanRef<'_, S>, log: Arc<Log>) {
    span.extensions_mut().replace(Session(log));
}

pub(super) fn session_of<S: for<'a> LookupSpan<'a>>(span: &SpanRef<'_, S>) -> Option<Arc<Log>> {
    span.extensions().get::<Session>().map(|session| session.0.clone())
}

/// Call it after a span's fields have changed.
pub(super) fn recorded() {
    RECORDS.fetch_add(1, Release);
}

pub(super) fn enter(id: &Id, session: Option<Arc<Log>>) {
    change_entered(|entered| entered.push((id.clone(), session.map(Session))));
}

pub(super) fn exit(id: &Id) {
    change_entered(|entered| {
        if let Some(index) = entered.iter().rposition(|(other, _)| other == id) {
            entered.remove(index);
        }
    });
}

fn change_entered(action: impl FnOnce(&mut Vec<(Id, Option<Session>)>)) {
    // This fails only while the thread is ending, when its spans no longer matter.
    let _ = THREAD.try_with(|thread| {
        let mut thread = thread.borrow_mut();
        (thread.cache_key, thread.session) = (None, None);
        action(&mut thread.entered);
    });
}

/// Calls `add` with the fields of the spans around `event`, and returns its session's log.
#[inline]
pub(super) fn around<S: Subscriber + for<'a> LookupSpan<'a>>(
    event: &Event<'_>,
    context: &Context<'_, S>,
    layer: u64,
    masker: &Masker,
    mut add: impl FnMut(&[u8]),
) -> Option<Arc<Log>> {
    let cache_key = CacheKey { layer, secrets: masker.version(), records: RECORDS.load(Acquire) };
    let cache_key = event.is_contextual().then_some(cache_key);
    let mut use_thread = |thread: &mut ThreadSpans| {
        if cache_key.is_none() || thread.cache_key != cache_key {
            thread.collect(event, context, masker);
            thread.cache_key = cache_key;
        }
        add(&thread.fields);
        // The thread may never have entered an explicit parent, so no exit would clear the cache.
        // Its session is not cached, or that log would stay alive.
        if cache_key.is_some() { thread.session.clone() } else { thread.session.take() }
    };
    // `THREAD` is already borrowed if a span closes during this call and makes another layer log.
    let session =
        THREAD.try_with(|thread| thread.try_borrow_mut().map(|mut it| use_thread(&mut it)));
    let session = match session {
        Ok(Ok(session)) => session,
        _ => use_thread(&mut ThreadSpans::new()),
    };
    session.map(|session| session.0)
}

impl ThreadSpans {
    const fn new() -> Self {
        Self { entered: Vec::new(), fields: Vec::new(), session: None, cache_key: None }
    }

    #[inline(never)]
    fn collect<S: Subscriber + for<'a> LookupSpan<'a>>(
        &mut self,
        event: &Event<'_>,
        context: &Context<'_, S>,
        masker: &Masker,
    ) {
        let Self { entered, fields, session, .. } = self;
        fields.clear();
        *session = None;
        for span in context.event_scope(event).into_iter().flatten() {
            let extensions = span.extensions();
            if let Some(own) = extensions.get::<SpanFields>() {
                own.push_to(fields, masker);
            }
            if session.is_none() {
                *session = extensions.get::<Session>().cloned();
            }
        }
        if session.is_none() {
            *session = entered.iter().rev().find_map(|(_, session)| session.clone());
            return;
        }
        let outside = entered.iter().rev().filter(|(_, session)| session.is_none());
        for span in outside.filter_map(|(id, _)| context.span(id)) {
            if let Some(own) = span.extensions().get::<SpanFields>() {
                own.push_to(fields, masker);
            }
        }
    }
}
