//! Panels for a program's own terminal interface.
//!
//! A panel is a state machine and a widget. Pass each key press to the panel, act on the
//! [`Outcome`], and draw the panel.
//!
//! ```
//! use jarvis_flags::panel::{ExperimentsPanel, Outcome};
//! use jarvis_flags::ratatui::crossterm::event::KeyCode;
//! use jarvis_flags::ratatui::{Terminal, backend::TestBackend};
//! # use jarvis_registry::{Engine, Host, Registry};
//! # static MAIN: Engine = Engine::new("main");
//! # static HOST: Host = Host::new("acme", &[&MAIN]);
//! # let registry = Registry::builder(&HOST).build()?;
//! # let mut terminal = Terminal::new(TestBackend::new(80, 24))?;
//!
//! let mut panel = ExperimentsPanel::new(&registry);
//! terminal.draw(|frame| frame.render_widget(&mut panel, frame.area()))?;
//! assert!(matches!(panel.handle_key(KeyCode::Esc.into()), Outcome::Cancelled));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cursor;
mod drawing;
mod experiments;
#[cfg(unix)]
mod signals;
pub(crate) mod terminal;
#[cfg(feature = "jarvis")]
mod variables;

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

pub use self::experiments::ExperimentsPanel;
#[cfg(feature = "jarvis")]
pub use self::variables::VariablesPanel;

/// What a key press did to a panel.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub enum Outcome<T> {
    /// The panel is still open: draw it again.
    Open,
    /// The user left without saving.
    Cancelled,
    /// The changes are saved, and the panel is done.
    Saved(T),
}

/// A key press, reduced to the three kinds that the panels tell apart.
#[derive(Clone, Copy, PartialEq)]
enum Key {
    /// A character to type.
    Text(char),
    /// A character that was pressed together with Ctrl.
    Control(char),
    /// A key that is not a character, such as Enter or an arrow.
    Other(KeyCode),
}

impl Key {
    /// Returns `None` for the events that the panels ignore: a key's release, and Alt with a
    /// character.
    fn pressed(event: KeyEvent) -> Option<Self> {
        if event.kind == KeyEventKind::Release {
            return None;
        }
        let is_held = |modifier| event.modifiers.contains(modifier);
        match (event.code, is_held(KeyModifiers::CONTROL), is_held(KeyModifiers::ALT)) {
            // Some terminals send Ctrl-H for Backspace.
            (KeyCode::Char('h'), true, false) => Some(Self::Other(KeyCode::Backspace)),
            (KeyCode::Char(c), true, false) => Some(Self::Control(c)),
            (KeyCode::Char(_), false, true) => None,
            // Ctrl+Alt with a character also counts as text, because Windows reports AltGr as
            // Ctrl+Alt.
            (KeyCode::Char(c), ..) => Some(Self::Text(c)),
            (code, ..) => Some(Self::Other(code)),
        }
    }
}
