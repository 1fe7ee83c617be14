//! Running a panel on the whole terminal, and giving the terminal back however that ends.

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

/// How soon a change from outside shows.
const TICK: Duration = Duration::from_millis(50);

/// Permission to run a panel. Take it before starting a thread, which could otherwise get a signal and
/// end the process with the terminal still in raw mode.
pub(crate) struct Claim {
    #[cfg(unix)]
    signals: super::signals::HeldSignals,
}

pub(crate) fn claim(environment: &Environment, instead: &str) -> Result<Claim, Diagnostic> {
    if !io::stdin().is_terminal()
        || !io::stdout().is_terminal()
        || environment.text("TERM") == Some("dumb")
    {
        return Err(
            Diagnostic::error(Problem::Missing, "the panel needs a terminal").with_fix(instead)
        );
    }
    Ok(Claim {
        #[cfg(unix)]
        signals: super::signals::HeldSignals::hold().map_err(|error| {
            Diagnostic::error(Problem::Io, format!("cannot open the panel: {error}"))
                .with_fix(instead)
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

/// What the loop needs of a panel.
pub(crate) trait Panel {
    type Saved;
    fn key(&mut self, key: KeyEvent) -> Outcome<Self::Saved>;
    fn paste(&mut self, text: &str);
    fn has_changes(&self) -> bool;
}

/// Implements [`Panel`] by a panel's public methods.
macro_rules! runs_on_the_terminal {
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
pub(super) use runs_on_the_terminal;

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
    let mut shown = None;
    while !claim.is_interrupted() {
        // Drawing sends the terminal a few bytes even when nothing differs.
        terminal.autoresize()?;
        let mut frame = terminal.get_frame();
        frame.render_widget(
            &mut *panel,
            frame.area().inner(Margin::new(u16::from(frame.area().width > 60), 0)),
        );
        if shown.as_ref() != Some(&*terminal.current_buffer_mut()) {
            let next = terminal.current_buffer_mut().clone();
            terminal.draw(|frame| frame.buffer_mut().clone_from(&next))?;
            shown = Some(next);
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
            Some(Event::Resize(..)) => announce_waiting_input(),
            _ => {}
        }
    }
    Ok(None)
}

/// Waits for a tick at most. If the host handles or ignores SIGHUP, crossterm's own wait would read
/// a terminal that has hung up for ever, so it is asked only while the terminal is there.
fn next_event() -> io::Result<Option<Event>> {
    const POLLS_PER_TICK: u32 = 10;
    for _ in 0..POLLS_PER_TICK {
        if !io::stdin().is_terminal() {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the terminal has hung up"));
        }
        if event::poll(Duration::ZERO)? {
            return event::read().map(Some);
        }
        thread::sleep(TICK / POLLS_PER_TICK);
    }
    Ok(None)
}

/// crossterm forgets that a key is waiting if it came together with a resize. Setting the
/// terminal's modes, even to what they are, makes Linux say so again.
#[cfg(unix)]
fn announce_waiting_input() {
    use rustix::termios::{OptionalActions, tcgetattr, tcsetattr};
    if let Ok(modes) = tcgetattr(io::stdin()) {
        let _ = tcsetattr(io::stdin(), OptionalActions::Now, &modes);
    }
}

struct Screen {
    is_restored: Arc<AtomicBool>,
}

impl Screen {
    fn enter() -> io::Result<Self> {
        let screen = Self { is_restored: Arc::default() };
        // The message of a panic would vanish with the alternate screen.
        let (earlier, is_restored) = (panic::take_hook(), screen.is_restored.clone());
        panic::set_hook(Box::new(move |info| {
            restore(&is_restored);
            earlier(info);
        }));
        enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen)?;
        // Or a pasted space would toggle, and a pasted newline save.
        let _not_on_old_windows = execute!(io::stdout(), EnableBracketedPaste);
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
