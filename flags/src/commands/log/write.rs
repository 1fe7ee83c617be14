//! `log write`.

use std::ffi::OsString;
use std::io::{self, BufRead, Read};
use std::sync::{Arc, OnceLock};

use jarvis_registry::__private::MASK;
use jarvis_registry::{Diagnostic, Problem};

use super::{Level, WhichLog};
use crate::commands::{Context, Failure, Outcome};

pub(super) fn run(
    context: &Context,
    log: &WhichLog,
    level: Level,
    message: Option<OsString>,
) -> Outcome {
    log.path(&context.registry)?;
    let (logs, _scope) = context.scoped_logs();
    let errors = context.console.errors;
    errors.report_warnings(logs.diagnostics());
    let told = Arc::new(OnceLock::new());
    logs.on_failure({
        let told = told.clone();
        move |failure| {
            told.get_or_init(|| failure.clone());
            errors.report(failure);
        }
    });

    let session = log.session_folder(&context.registry).map(|folder| logs.open_session(folder));
    let _entered = session.as_ref().map(|session| session.span().entered());
    match message {
        Some(message) => level.log(&message.to_string_lossy()),
        None => for_each_input_line(|line| level.log(line)).map_err(|error| {
            Diagnostic::error(Problem::Io, format!("cannot read standard input: {error}"))
        })?,
    }
    let outcome = session.map_or_else(|| logs.flush(), |session| session.close());
    outcome
        .map_err(|error| if told.get() == Some(&error) { Failure::Reported } else { error.into() })
}

fn for_each_input_line(mut action: impl FnMut(&str)) -> io::Result<()> {
    // Far past what the log keeps of a line, yet a bound on memory.
    const MAX_LINE_BYTES: u64 = 1 << 20;
    let mut input = io::stdin().lock();
    let mut line = Vec::new();
    let mut in_private_key = false;
    while (&mut input).take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
        if line.len() as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        }
        let text = String::from_utf8_lossy(&line);
        let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
        // Each line is an event of its own, so the layer cannot see that one is part of a key.
        let is_key_line = in_private_key
            && text.contains(|c: char| c.is_ascii_alphanumeric())
            && text.trim().chars().all(|c| c.is_ascii_alphanumeric() || "+/=".contains(c));
        if let Some((_, label)) = text.rsplit_once("-----BEGIN ") {
            in_private_key = label.contains("PRIVATE KEY");
        }
        in_private_key &= !text.contains("-----END ");
        action(if is_key_line { MASK } else { text });
        line.clear();
    }
    Ok(())
}
