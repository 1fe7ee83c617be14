//! Logging a panic.

use std::backtrace::Backtrace;
use std::sync::Arc;
use std::{env, panic, process, thread};

use tracing::Metadata;

use super::{OWN_TARGET, exit};

const EVENT_NAME: &str = "panic";
/// How many bytes of a panic's text go in one log line. The limit leaves room for escapes and span
/// fields.
const MAX_PIECE_LEN: usize = 2500;

/// Gives a line for each experiment that may have a part in a panic.
pub(crate) type Experiments = Arc<dyn Fn() -> Vec<String> + Send + Sync>;

/// Installs a panic hook that logs the panic, flushes every log, and then runs the previous hook.
pub(super) fn capture(experiments: Experiments) {
    let previous_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        log(info, &experiments());
        exit::flush_all(exit::MAX_WAIT);
        previous_hook(info);
    }));
}

/// Whether an event was logged by the hook that [`capture`] installs.
pub(super) fn is_panic(metadata: &Metadata<'_>) -> bool {
    metadata.name() == EVENT_NAME && metadata.target() == OWN_TARGET
}

fn log(info: &panic::PanicHookInfo<'_>, experiments: &[String]) {
    let cause = info.payload_as_str().unwrap_or("(not text)");
    let (at, thread) = (info.location().map(tracing::field::display), thread::current());
    let (pid, all) = (process::id(), experiments.join(" | "));
    let fits = cause.len() + all.len() < MAX_PIECE_LEN;
    let flags = if fits && !all.is_empty() { Some(all.as_str()) } else { None };
    tracing::error!(name: EVENT_NAME, target: OWN_TARGET, at, thread = thread.name(), pid, flags, "panicked: {cause}");
    if !fits {
        for flags in experiments {
            tracing::error!(name: EVENT_NAME, target: OWN_TARGET, pid, flags, "panicked: (continued)");
        }
    }
    // `Backtrace::capture` would obey the environment variable RUST_LIB_BACKTRACE, which is not
    // meant for panics.
    if env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0") {
        for frames in split_backtrace(&Backtrace::force_capture().to_string()) {
            tracing::error!(name: EVENT_NAME, target: OWN_TARGET, "backtrace: {frames}");
        }
    }
}

/// Splits a backtrace into pieces that each fit in a log line. The first frames, which belong to
/// Rust's panic runtime, are left out.
fn split_backtrace(backtrace: &str) -> Vec<String> {
    let lines: Vec<_> = backtrace.lines().map(str::trim).collect();
    let last_runtime_frame =
        lines.iter().position(|line| line.contains("__rust_end_short_backtrace"));
    let frames = lines[last_runtime_frame.map_or(0, |index| index + 1)..].iter();
    let mut pieces: Vec<String> = Vec::new();
    // A line that starts with "at " gives the file of the frame before it, and stays with that
    // frame.
    for line in frames.skip_while(|line| line.starts_with("at ")) {
        match pieces.last_mut() {
            Some(piece) if line.starts_with("at ") => piece.extend([" ", line]),
            Some(piece) if piece.len() + line.len() < MAX_PIECE_LEN => {
                piece.extend(["; ", line]);
            }
            _ => pieces.push((*line).to_owned()),
        }
    }
    pieces
}
