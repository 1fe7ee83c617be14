//! Telling the host (the program that uses this crate) that a log cannot be written.

use std::mem;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::model::Diagnostic;

type Listener = Arc<dyn Fn(&Diagnostic) + Send + Sync>;

/// Passes a log's failure to the callback that the host gave to `Logs::on_failure`.
#[derive(Default)]
pub(super) struct Alarm(Mutex<AlarmState>);

#[derive(Default)]
struct AlarmState {
    listener: Option<Listener>,
    /// A failure that happened before there was a listener.
    unreported: Option<Diagnostic>,
}

impl Alarm {
    /// Sets the listener, and calls the listener at once if a log has failed already.
    pub fn listen(&self, listener: Listener) {
        let listening = AlarmState { listener: Some(listener.clone()), unreported: None };
        let previous_state = mem::replace(&mut *self.0.lock(), listening);
        if let Some(failure) = &previous_state.unreported {
            listener(failure);
        }
    }

    /// Calls the listener with `failure`, or keeps `failure` until there is a listener.
    pub fn raise(&self, failure: Diagnostic) {
        let mut state = self.0.lock();
        match state.listener.clone() {
            Some(listener) => {
                // Release the lock first. The listener may log, and a failure to log raises the
                // alarm again.
                drop(state);
                listener(&failure);
            }
            None => state.unreported = Some(failure),
        }
    }
}
