//! Telling the host that a log cannot be written.

use std::mem;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::report::Diagnostic;

type Listener = Arc<dyn Fn(&Diagnostic) + Send + Sync>;

#[derive(Default)]
pub(super) struct Alarm(Mutex<AlarmState>);

#[derive(Default)]
struct AlarmState {
    listener: Option<Listener>,
    /// A failure that happened before there was a listener.
    unreported: Option<Diagnostic>,
}

impl Alarm {
    pub fn listen(&self, listener: Listener) {
        let listening = AlarmState { listener: Some(listener.clone()), unreported: None };
        let earlier = mem::replace(&mut *self.0.lock(), listening);
        if let Some(failure) = &earlier.unreported {
            listener(failure);
        }
    }

    pub fn raise(&self, failure: Diagnostic) {
        let mut state = self.0.lock();
        match state.listener.clone() {
            Some(listener) => {
                drop(state);
                listener(&failure);
            }
            None => state.unreported = Some(failure),
        }
    }
}
