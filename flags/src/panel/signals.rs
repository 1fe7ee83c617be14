//! Noticing SIGINT and SIGTERM while a panel is open, without touching the host's handlers.
//!
//! A handler, once installed, cannot be taken back safely. So the signals are blocked and waited
//! for, and one that came is raised again when the terminal has been restored.

use std::io;
use std::os::unix::thread::JoinHandleExt;
use std::thread::{self, JoinHandle};

use nix::sys::pthread::pthread_kill;
use nix::sys::signal::{SigSet, SigmaskHow, Signal, raise};

/// Ends the wait. Programs ignore it by default.
const STOP_WAITING: Signal = Signal::SIGURG;

/// Holds the signals back from this thread, and from the threads that it starts, until dropped.
pub(super) struct HeldSignals {
    earlier_mask: SigSet,
    waiter: Option<JoinHandle<nix::Result<Signal>>>,
}

impl HeldSignals {
    pub fn hold() -> io::Result<Self> {
        let signals = Signal::SIGINT | Signal::SIGTERM | STOP_WAITING;
        let earlier_mask = signals.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
        let mut held = Self { earlier_mask, waiter: None };
        held.waiter = Some(thread::Builder::new().spawn(move || signals.wait())?);
        Ok(held)
    }

    pub fn has_arrived(&self) -> bool {
        self.waiter.as_ref().is_some_and(JoinHandle::is_finished)
    }
}

impl Drop for HeldSignals {
    fn drop(&mut self) {
        let arrived = self.waiter.take().and_then(|waiter| {
            let _already_ended = pthread_kill(waiter.as_pthread_t() as _, STOP_WAITING);
            waiter.join().ok()?.ok().filter(|&signal| signal != STOP_WAITING)
        });
        // Neither can fail with a valid signal.
        let _ = self.earlier_mask.thread_set_mask();
        let _ = arrived.map(raise);
    }
}
