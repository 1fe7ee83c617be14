//! Running a panel on the whole terminal, and restoring the terminal after a save, an error, a
//! signal or a panic.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{panic, thread};

use jarvis_registry::{Diagnostic, Environment, Problem};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{
    self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyCode, KeyEvent,
};
use ratatui::crossterm::terminal::{
    EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use ratatui::crossterm::{cursor, execute};
use ratatui::layout::Margin;
use ratatui::widgets::Widget;

use super::Outcome;

/// The time between redraws. Redrawing shows the changes made by other processes.
const REDRAW_INTERVAL: Duration = Duration::from_millis(50);

/// Proof that there is a terminal, and that SIGINT and SIGTERM are blocked.
///
/// Get a `Claim` before starting any thread. An older thread would still receive the signals. A
/// signal could then end the process and leave the terminal in raw mode.
pub(crate) struct Claim {
    #[cfg(unix)]
    signals: super::signals::BlockedSignals,
}

/// Prepares to run a panel. If the panel cannot run, the error suggests `alternative` as its fix.
pub(crate) fn claim(environment: &Environment, alternative: &str) -> Result<Claim, Diagnostic> {
    if !io::stdin().is_terminal()
        || !io::stdout().is_terminal()
        || environment.text("TERM") == Some("dumb")
    {
        return Err(
            Diagnostic::error(Problem::Missing, "the panel needs a terminal").with_fix(alternative)
        );
    }
    Ok(Claim {
        #[cfg(unix)]
        signals: super::signals::BlockedSignals::block().map_err(|error| {
            Diagnostic::error(Problem::Io, format!("cannot open the panel: {error}"))
                .with_fix(alternative)
        })?,
    })
}

impl Claim {
    fn is_interrupted(&self) -> bool {
        #[cfg(unix)]
        return self.signals.has_arrived();
        #[cfg(not(unix))]
        false
    }
}

/// The methods of a panel that [`run`] calls.
pub(crate) trait Panel {
    type Saved;
    fn key(&mut self, key: KeyEvent) -> Outcome<Self::Saved>;
    fn paste(&mut self, text: &str);
    fn has_changes(&self) -> bool;
}

/// Implements [`Panel`] for a type, by calling the type's own public methods.
macro_rules! impl_panel {
    ($panel:ty, $saved:ty) => {
        impl $crate::panel::terminal::Panel for $panel {
            type Saved = $saved;

            fn key(&mut self, key: KeyEvent) -> Outcome<$saved> {
                self.handle_key(key)
            }

            fn paste(&mut self, text: &str) {
                self.handle_paste(text);
            }

            fn has_changes(&self) -> bool {
                self.change_count() > 0
            }
        }
    };
}
pub(super) use impl_panel;

/// Runs `panel` until it closes, and calls `before_saving` ahead of each attempt to save.
pub(crate) fn run<P: Panel>(
    claim: Claim,
    panel: &mut P,
    mut before_saving: impl FnMut(),
) -> io::Result<Option<P::Saved>>
where
    for<'a> &'a mut P: Widget,
{
    let _screen = Screen::enter()?;
    let mut terminal = Terminal::new(CrosstermBackend::new(io::stdout()))?;
    let mut last_drawn = None;
    while !claim.is_interrupted() {
        // `Terminal::draw` sends a few bytes even when nothing has changed. So render to a buffer
        // first, and draw only if the buffer has changed.
        terminal.autoresize()?;
        let mut frame = terminal.get_frame();
        let side_margin = if frame.area().width > 60 { 1 } else { 0 };
        frame.render_widget(&mut *panel, frame.area().inner(Margin::new(side_margin, 0)));
        if last_drawn.as_ref() != Some(&*terminal.current_buffer_mut()) {
            let next_buffer = terminal.current_buffer_mut().clone();
            terminal.draw(|frame| frame.buffer_mut().clone_from(&next_buffer))?;
            last_drawn = Some(next_buffer);
        }
        match next_event()? {
            Some(Event::Key(key)) => {
                if key.code == KeyCode::Enter && panel.has_changes() {
                    before_saving();
                }
                match panel.key(key) {
                    Outcome::Open => {}
                    Outcome::Cancelled => break,
                    Outcome::Saved(saved) => return Ok(Some(saved)),
                }
            }
            Some(Event::Paste(text)) => panel.paste(&text),
            #[cfg(unix)]
            Some(Event::Resize(..)) => make_waiting_input_readable(),
            _ => {}
        }
    }
    Ok(None)
}

/// Waits for the next event, for at most [`REDRAW_INTERVAL`].
///
/// We poll and sleep instead of letting crossterm wait. A program may survive SIGHUP, and crossterm
/// would then read the closed terminal for ever.
fn next_event() -> io::Result<Option<Event>> {
    const POLLS_PER_REDRAW: u32 = 10;
    for _ in 0..POLLS_PER_REDRAW {
        if !io::stdin().is_terminal() {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the terminal has hung up"));
        }
        if event::poll(Duration::ZERO)? {
            return event::read().map(Some);
        }
        thread::sleep(REDRAW_INTERVAL / POLLS_PER_REDRAW);
    }
    Ok(None)
}

/// crossterm misses a key that arrives together with a resize. Setting the terminal's modes, even
/// to the same values, makes Linux report the waiting key again.
#[cfg(unix)]
fn make_waiting_input_readable() {
    use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
    if let Ok(modes) = tcgetattr(io::stdin()) {
        let _ = tcsetattr(io::stdin(), OptionalActions::Now, &modes);
    }
}

/// Keeps the terminal in raw mode and on the alternate screen, until this value is dropped.
struct Screen {
    is_restored: Arc<AtomicBool>,
}

impl Screen {
    fn enter() -> io::Result<Self> {
        let screen = Self { is_restored: Arc::default() };
        // Restore the terminal before a panic's message is printed. Otherwise the message would
        // vanish with the alternate screen.
        let previous_hook = panic::take_hook();
        let is_restored = screen.is_restored.clone();
        panic::set_hook(Box::new(move |info| {
            restore(&is_restored);
            previous_hook(info);
        }));
        enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen)?;
        // Without bracketed paste, a pasted space would toggle a flag and a pasted newline would
        // save. Old Windows consoles do not support bracketed paste, so an error is ignored.
        let _ = execute!(io::stdout(), EnableBracketedPaste);
        Ok(screen)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore(&self.is_restored);
    }
}

fn restore(is_restored: &AtomicBool) {
    if !is_restored.swap(true, Ordering::Relaxed) {
        let _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show, DisableBracketedPaste);
        let _ = disable_raw_mode();
    }
}
