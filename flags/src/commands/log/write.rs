//! The `log write` command, which logs a message or the lines of standard input.

use std::ffi::OsString;
use std::io::{self, BufRead, Read};
use std::sync::{Arc, OnceLock};

use jarvis_registry::user_text::MASK;
use jarvis_registry::{Diagnostic, Problem};

use super::{Level, WhichLog};
use crate::commands::{Context, Failure, Outcome};
use crate::usage_errors::ensure_not_an_option;

pub(super) fn run(
    context: &Context,
    log: &WhichLog,
    level: Level,
    message: Option<OsString>,
) -> Outcome {
    message.as_deref().map_or(Ok(()), ensure_not_an_option)?;
    // Fail if there is no folder for the log.
    log.path(&context.registry)?;
    let (logs, _scope) = context.scoped_logs();
    let errors = context.console.errors;
    errors.report_warnings(logs.diagnostics());
    // A failure is reported as soon as it happens. Remember the first failure, so that it is not
    // reported again at the end.
    let first_failure = Arc::new(OnceLock::new());
    logs.on_failure({
        let first_failure = first_failure.clone();
        move |failure| {
            first_failure.get_or_init(|| failure.clone());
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
    let outcome = match session {
        Some(session) => session.close(),
        None => logs.flush(),
    };
    match outcome {
        Ok(()) => Ok(()),
        Err(error) if first_failure.get() == Some(&error) => Err(Failure::Reported),
        Err(error) => Err(error.into()),
    }
}

fn for_each_input_line(mut action: impl FnMut(&str)) -> io::Result<()> {
    // This limit only bounds memory use. The log itself cuts lines at a much shorter length.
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
        // The log masks each line separately, so it cannot tell that a line is in the middle of a
        // PEM private key. So we mask the lines of a private key here.
        let is_private_key_body = in_private_key
            && text.contains(|c: char| c.is_ascii_alphanumeric())
            && text.trim().chars().all(|c| c.is_ascii_alphanumeric() || "+/=".contains(c));
        if let Some((_, label)) = text.rsplit_once("-----BEGIN ") {
            in_private_key = label.contains("PRIVATE KEY");
        }
        if text.contains("-----END ") {
            in_private_key = false;
        }
        action(if is_private_key_body { MASK } else { text });
        line.clear();
    }
    Ok(())
}
