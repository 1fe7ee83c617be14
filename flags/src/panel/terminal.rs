//! Running a panel on the whole terminal, and giving the terminal back however that ends.

use std::io::{self, IsTerminal};
use std::panic;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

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

pub(crate) fn require(environment: &Environment, instead: &str) -> Result<(), Diagnostic> {
    if io::stdin().is_terminal()
        && io::stdout().is_terminal()
        && environment.text("TERM") != Some("dumb")
    {
        return Ok(());
    }
    Err(Diagnostic::error(Problem::Missing, "the panel needs a terminal").with_fix(instead))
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
    panel: &mut P,
    mut before_saving: impl FnMut(),
) -> io::Result<Option<P::Saved>>
where
    for<'a> &'a mut P: Widget,
{
    let screen = Screen::enter()?;
    let mut terminal = Terminal::new(CrosstermBackend::new(io::stdout()))?;
    let mut shown = None;
    while screen.signal.load(Ordering::Relaxed) == 0 {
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
        match event::poll(TICK)?.then(event::read).transpose()? {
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
            _ => {}
        }
    }
    Ok(None)
}

struct Screen {
    is_restored: Arc<AtomicBool>,
    /// The signal that asked the process to end, or 0.
    signal: Arc<AtomicUsize>,
}

impl Screen {
    fn enter() -> io::Result<Self> {
        let screen = Self { is_restored: Arc::default(), signal: Arc::default() };
        #[cfg(unix)]
        for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, screen.is_restored.clone())?;
            signal_hook::flag::register_usize(signal, screen.signal.clone(), signal as usize)?;
        }
        // If a hang-up were ignored, crossterm would read the dead terminal for ever.
        #[cfg(unix)]
        signal_hook::flag::register_conditional_default(
            signal_hook::consts::SIGHUP,
            Arc::new(true.into()),
        )?;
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
        #[cfg(unix)]
        if let signal @ 1.. = self.signal.load(Ordering::Relaxed) {
            let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
        }
    }
}

fn restore(is_restored: &AtomicBool) {
    if !is_restored.swap(true, Ordering::Relaxed) {
        let _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show, DisableBracketedPaste);
        let _ = disable_raw_mode();
    }
}
