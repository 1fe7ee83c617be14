//! Results to stdout and diagnostics to stderr, in colour where it is wanted.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};
use std::time::Duration;

use anstream::AutoStream;
use anstream::stream::{AsLockedWrite, RawStream};
use anstyle::{AnsiColor, Style};
use jarvis_registry::__private::needs_escape;
use jarvis_registry::{Diagnostic, Environment, Severity};
use serde::Serialize;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();

pub(crate) struct Console {
    out: Box<dyn Write>,
    is_stderr: bool,
    pub errors: Errors,
}

/// The stderr half, which other threads may hold too.
#[derive(Clone, Copy)]
pub(crate) struct Errors {
    color: Option<bool>,
}

/// Buffered behind the removal of colour, which would otherwise cost a system call for each style.
fn writer(stream: impl RawStream + AsLockedWrite + 'static, color: Option<bool>) -> Box<dyn Write> {
    if color.unwrap_or_else(|| stream.is_terminal()) {
        Box::new(BufWriter::new(AutoStream::always(stream)))
    } else {
        Box::new(BufWriter::new(AutoStream::never(
            Box::new(BufWriter::new(stream)) as Box<dyn Write>
        )))
    }
}

impl Console {
    pub fn new(environment: &Environment) -> Self {
        let color = environment.color();
        Self { out: writer(io::stdout(), color), is_stderr: false, errors: Errors { color } }
    }

    /// For a long diagnostic, such as a list of what the user may have meant.
    pub fn on_stderr(&self) -> Self {
        Self { out: writer(io::stderr(), self.errors.color), is_stderr: true, errors: self.errors }
    }

    /// The terminal's width, or `None` when the output goes elsewhere.
    pub fn width(&self) -> Option<usize> {
        let size = match self.is_stderr {
            true => terminal_size::terminal_size_of(io::stderr()),
            false => terminal_size::terminal_size_of(io::stdout()),
        };
        size.map(|(width, _)| usize::from(width.0))
    }

    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.write_json(&serde_json::to_string_pretty(value)?)
    }

    /// One object a line, for output that goes on.
    pub fn json_line(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.write_json(&serde_json::to_string(value)?)
    }

    fn write_json(&mut self, text: &str) -> io::Result<()> {
        // JSON may hold DEL, C1 and bidi controls as they are, but a terminal acts on them.
        for c in text.chars() {
            if c > '~' && needs_escape(c) {
                write!(self.out, "\\u{:04x}", u32::from(c))?;
            } else {
                self.out.write_all(c.encode_utf8(&mut [0; 4]).as_bytes())?;
            }
        }
        writeln!(self.out)
    }

    /// Flushes and waits. It fails if the reader goes, which a program with nothing to write would not notice.
    pub fn pause(&mut self, duration: Duration) -> io::Result<()> {
        self.flush()?;
        std::thread::sleep(duration);
        #[cfg(unix)]
        if wait_for_reader_to_go(Some(&rustix::event::Timespec::default())) {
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

/// Returns true when whatever reads stdout has gone. It returns false after `timeout`, and where the
/// system cannot tell.
#[cfg(unix)]
pub(crate) fn wait_for_reader_to_go(timeout: Option<&rustix::event::Timespec>) -> bool {
    use rustix::event::{PollFd, PollFlags, poll};
    let stdout = io::stdout();
    // macOS reports nothing, not even a closed pipe, unless some event is asked for. This one never
    // happens on an output.
    let mut watched = [PollFd::new(&stdout, PollFlags::RDBAND)];
    rustix::io::retry_on_intr(|| poll(&mut watched, timeout)).is_ok()
        && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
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
        let _nowhere_to_say_so =
            writer(io::stderr(), self.color).write_all(render(diagnostic).as_bytes());
    }

    /// For a command that goes on, so an error shows as a warning. Notes are left to `doctor`.
    pub fn report_warnings<'a>(self, diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
        for diagnostic in diagnostics {
            if diagnostic.severity() > Severity::Note {
                self.report(&diagnostic.clone().with_severity(Severity::Warning));
            }
        }
    }
}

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

/// Breaks only at spaces, so that an id or a path can still be copied.
pub(crate) fn wrap(text: &str, width: usize) -> Vec<Cow<'_, str>> {
    let options = textwrap::Options::new(width).break_words(false);
    textwrap::wrap(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation))
}
