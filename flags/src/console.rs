//! Writing results to stdout and diagnostics to stderr, with or without colour.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};
use std::time::Duration;

use anstream::AutoStream;
use anstream::stream::{AsLockedWrite, RawStream};
use anstyle::{AnsiColor, Style};
use jarvis_registry::user_text::needs_escape;
use jarvis_registry::{Diagnostic, Environment, Severity};
use serde::Serialize;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();

/// A command's buffered output, which goes to stdout.
pub(crate) struct Console {
    out: Box<dyn Write>,
    pub errors: Errors,
}

/// Writes diagnostics to stderr. Unlike a [`Console`], this type can be copied to other threads.
#[derive(Clone, Copy)]
pub(crate) struct Errors {
    /// The user's colour preference. With `None`, only a terminal gets colour.
    color: Option<bool>,
    /// Whether each diagnostic is one line of JSON.
    json: bool,
}

/// Wraps `stream` in a buffered writer that keeps or removes the colour codes.
fn writer(stream: impl RawStream + AsLockedWrite + 'static, color: Option<bool>) -> Box<dyn Write> {
    if color.unwrap_or_else(|| stream.is_terminal()) {
        Box::new(BufWriter::new(AutoStream::always(stream)))
    } else {
        // Removing colour codes splits the text into many small writes. The inner buffer joins the
        // small writes again, to save system calls.
        Box::new(BufWriter::new(AutoStream::never(
            Box::new(BufWriter::new(stream)) as Box<dyn Write>
        )))
    }
}

impl Console {
    pub fn new(environment: &Environment, json: bool) -> Self {
        let color = environment.color();
        Self { out: writer(io::stdout(), color), errors: Errors { color, json } }
    }

    /// The terminal's width, or `None` when the output goes elsewhere.
    pub fn width(&self) -> Option<usize> {
        terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0))
    }

    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        write_json(&mut self.out, &serde_json::to_string_pretty(value)?)
    }

    /// Writes `value` as JSON on a single line, for commands that print a stream of objects.
    pub fn json_line(&mut self, value: &impl Serialize) -> io::Result<()> {
        write_json(&mut self.out, &serde_json::to_string(value)?)
    }

    /// Flushes the output and sleeps. Returns a `BrokenPipe` error if the process that reads stdout
    /// has closed the pipe. Without that check, a command with nothing to write would never notice
    /// the closed pipe.
    pub fn pause(&mut self, duration: Duration) -> io::Result<()> {
        self.flush()?;
        std::thread::sleep(duration);
        #[cfg(unix)]
        if wait_for_stdout_to_close(Some(&rustix::event::Timespec::default())) {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        Ok(())
    }

    /// Writes prose, wrapped to the terminal.
    pub fn paragraph(&mut self, indent: &str, text: &str) -> io::Result<()> {
        let room = self.width().map_or(usize::MAX, |width| width.saturating_sub(indent.len()));
        wrap(text, room).iter().try_for_each(|line| writeln!(self.out, "{indent}{line}"))
    }
}

fn write_json(out: &mut dyn Write, text: &str) -> io::Result<()> {
    // JSON allows DEL, the C1 control characters and the bidirectional controls without an escape.
    // We escape them anyway, because a terminal would act on them.
    let mut written = 0;
    for (position, c) in text.char_indices().filter(|&(_, c)| c > '~' && needs_escape(c)) {
        write!(out, "{}\\u{:04x}", &text[written..position], u32::from(c))?;
        written = position + c.len_utf8();
    }
    writeln!(out, "{}", &text[written..])
}

/// Waits until the process that reads stdout closes the pipe, and then returns true. Returns false
/// if `timeout` passes first, or if the system cannot tell.
#[cfg(unix)]
pub(crate) fn wait_for_stdout_to_close(timeout: Option<&rustix::event::Timespec>) -> bool {
    use rustix::event::{PollFd, PollFlags, poll};
    let stdout = io::stdout();
    // macOS does not report a closed pipe unless we ask for some event. So we ask for `RDBAND`,
    // which never happens on an output.
    let mut poll_fds = [PollFd::new(&stdout, PollFlags::RDBAND)];
    rustix::io::retry_on_intr(|| poll(&mut poll_fds, timeout)).is_ok()
        && poll_fds[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

impl Write for Console {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

impl Errors {
    pub fn report(self, diagnostic: &Diagnostic) {
        // If stderr cannot be written, there is nowhere left to report the failure.
        let mut stderr = writer(io::stderr(), self.color);
        let _ = if self.json {
            write_json(&mut stderr, &serde_json::json!(diagnostic).to_string())
        } else {
            stderr.write_all(render(diagnostic).as_bytes())
        };
    }

    /// Reports problems that do not stop the command. Errors are downgraded to warnings. Notes are
    /// skipped, because the `doctor` command shows them.
    pub fn report_warnings<'a>(self, diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
        for diagnostic in diagnostics {
            if diagnostic.severity() > Severity::Note {
                self.report(&diagnostic.clone().with_severity(Severity::Warning));
            }
        }
    }
}

/// Formats a diagnostic for the terminal, with its fix on a second line.
pub(crate) fn render(diagnostic: &Diagnostic) -> String {
    let severity = diagnostic.severity();
    let color = match severity {
        Severity::Error => AnsiColor::Red,
        Severity::Warning => AnsiColor::Yellow,
        _ => AnsiColor::Cyan,
    };
    let style = color.on_default().bold();
    let place = diagnostic.location().map(|place| format!("{place}: ")).unwrap_or_default();
    let fix =
        diagnostic.fix().map(|fix| format!("  {BOLD}fix:{BOLD:#} {fix}\n")).unwrap_or_default();
    format!("{style}{severity}:{style:#} {place}{}\n{fix}", diagnostic.message())
}

/// Wraps `text` to `width`. Lines break only at spaces, so that an id or a path can still be
/// copied.
pub(crate) fn wrap(text: &str, width: usize) -> Vec<Cow<'_, str>> {
    let options = textwrap::Options::new(width).break_words(false);
    textwrap::wrap(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation))
}
