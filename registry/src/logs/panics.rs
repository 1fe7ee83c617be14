//! Logging a panic.

use std::backtrace::Backtrace;
use std::{env, panic, thread};

use tracing::Metadata;

use super::{OWN_TARGET, exit};

const EVENT_NAME: &str = "panic";
/// How many bytes of a backtrace go in one line. This leaves room for escapes and for the spans'
/// fields.
const BACKTRACE_PER_LINE: usize = 2500;

pub(super) fn capture() {
    let earlier = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        log(info);
        exit::flush_all(exit::MAX_WAIT);
        earlier(info);
    }));
}

pub(super) fn is_panic(metadata: &Metadata<'_>) -> bool {
    metadata.name() == EVENT_NAME && metadata.target() == OWN_TARGET
}

fn log(info: &panic::PanicHookInfo<'_>) {
    let cause = info.payload_as_str().unwrap_or("(not text)");
    let (at, thread) = (info.location().map(tracing::field::display), thread::current());
    tracing::error!(name: EVENT_NAME, target: OWN_TARGET, at, thread = thread.name(), "panicked: {cause}");
    // `Backtrace::capture` would obey RUST_LIB_BACKTRACE, which is not meant for panics.
    if env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0") {
        for frames in in_pieces(&Backtrace::force_capture().to_string()) {
            tracing::error!(name: EVENT_NAME, target: OWN_TARGET, "backtrace: {frames}");
        }
    }
}

/// The frames below the panic's own machinery, in pieces that each fit in a line.
fn in_pieces(backtrace: &str) -> Vec<String> {
    let lines: Vec<_> = backtrace.lines().map(str::trim).collect();
    let own = lines.iter().position(|line| line.contains("__rust_end_short_backtrace"));
    let frames = lines[own.map_or(0, |index| index + 1)..].iter();
    let mut pieces: Vec<String> = Vec::new();
    for line in frames.skip_while(|line| line.starts_with("at ")) {
        match pieces.last_mut() {
            Some(piece) if line.starts_with("at ") => piece.extend([" ", line]),
            Some(piece) if piece.len() + line.len() < BACKTRACE_PER_LINE => {
                piece.extend(["; ", line]);
            }
            _ => pieces.push((*line).to_owned()),
        }
    }
    pieces
}
