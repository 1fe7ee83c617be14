//! Noticing SIGINT and SIGTERM while a panel is open, without changing the program's signal
//! handlers.
//!
//! A signal handler cannot be removed safely once it is installed. So we block the signals, and a
//! thread waits for them. If a signal arrives, we raise the signal again after the terminal is
//! restored.
//!
//! A thread that the host started earlier can still receive one. With no handler, that ends the
//! process with the terminal in raw mode.

use std::io;
use std::os::unix::thread::JoinHandleExt;
use std::thread::{self, JoinHandle};

use nix::sys::pthread::pthread_kill;
use nix::sys::signal::{SigSet, SigmaskHow, Signal, raise};

/// We send this signal to end the waiting thread. The signal is harmless, because programs ignore
/// it by default.
const STOP_WAITING: Signal = Signal::SIGURG;

/// Blocks SIGINT and SIGTERM in the current thread until this value is dropped. Threads that are
/// started in the meantime also block the signals.
pub(super) struct BlockedSignals {
    previous_mask: SigSet,
    /// This thread waits for a signal and returns it.
    waiter: Option<JoinHandle<nix::Result<Signal>>>,
}

impl BlockedSignals {
    pub fn block() -> io::Result<Self> {
        let signals = Signal::SIGINT | Signal::SIGTERM | STOP_WAITING;
        let previous_mask = signals.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
        let mut blocked = Self { previous_mask, waiter: None };
        blocked.waiter = Some(thread::Builder::new().spawn(move || signals.wait())?);
        Ok(blocked)
    }

    pub fn has_arrived(&self) -> bool {
        self.waiter.as_ref().is_some_and(JoinHandle::is_finished)
    }
}

impl Drop for BlockedSignals {
    fn drop(&mut self) {
        let mut arrived_signal = None;
        if let Some(waiter) = self.waiter.take() {
            // This fails only if the thread has already ended.
            let _ = pthread_kill(waiter.as_pthread_t() as _, STOP_WAITING);
            if let Ok(Ok(signal)) = waiter.join()
                && signal != STOP_WAITING
            {
                arrived_signal = Some(signal);
            }
        }
        // The two calls below cannot fail, because the signals are valid.
        let _ = self.previous_mask.thread_set_mask();
        if let Some(signal) = arrived_signal {
            let _ = raise(signal);
        }
    }
}
