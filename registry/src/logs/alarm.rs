//! Telling the host that a log cannot be written.

use std::mem;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::report::Diagnostic;

type Listener = Arc<dyn Fn(&Diagnostic) + Send + Sync>;

/// The listener, and a failure that came before there was one.
#[derive(Default)]
pub(super) struct Alarm(Mutex<(Option<Listener>, Option<Diagnostic>)>);

impl Alarm {
    pub fn listen(&self, listener: Listener) {
        let (_, unheard) = mem::replace(&mut *self.0.lock(), (Some(listener.clone()), None));
        unheard.iter().for_each(|failure| listener(failure));
    }

    pub fn raise(&self, failure: Diagnostic) {
        let mut state = self.0.lock();
        match state.0.clone() {
            Some(listener) => {
                drop(state);
                listener(&failure);
            }
            None => state.1 = Some(failure),
        }
    }
}
