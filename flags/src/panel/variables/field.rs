//! One line of text with a cursor in it.

use jarvis_registry::user_text::printable;
use ratatui::crossterm::event::{Event, KeyEvent};
use ratatui::style::Stylize;
use ratatui::text::Span;
use textwrap::core::display_width;
use tui_input::Input;
use tui_input::backend::crossterm::to_input_request;

use crate::panel::look::fit;

#[derive(Default)]
pub(super) struct Field(Input);

impl Field {
    pub fn new(text: &str) -> Self {
        Self(text.into())
    }

    pub fn text(&self) -> &str {
        self.0.value()
    }

    fn around_cursor(&self) -> (&str, &str) {
        let text = self.text();
        text.split_at(text.char_indices().nth(self.0.cursor()).map_or(text.len(), |(at, _)| at))
    }

    /// At once, since a long paste would be slow one character at a time.
    pub fn insert(&mut self, text: &str) {
        let (before, after) = self.around_cursor();
        let cursor = self.0.cursor() + text.chars().count();
        self.0 = Input::new([before, text, after].concat()).with_cursor(cursor);
    }

    /// False for a key that means nothing in a field.
    pub fn edit(&mut self, key: KeyEvent) -> bool {
        to_input_request(&Event::Key(key)).map(|request| self.0.handle(request)).is_some()
    }

    /// Exactly `width` columns, scrolled so that the cursor shows.
    pub fn spans(&self, width: usize) -> [Span<'static>; 3] {
        let (before, rest) = self.around_cursor();
        let (under, after) = rest.split_at(rest.ceil_char_boundary(1));
        let under = if under.is_empty() { " ".to_owned() } else { printable(under) };
        let mut room = width.saturating_sub(display_width(&under));
        let mut shown = String::new();
        for c in before.chars().rev().take(4 * width).map(|c| printable(c.encode_utf8(&mut [0; 4])))
        {
            let Some(left) = room.checked_sub(display_width(&c)) else { break };
            (room, shown) = (left, c + &shown);
        }
        [
            shown.into(),
            under.reversed(),
            fit(&printable(&after[..after.floor_char_boundary(4 * width)]), room).into(),
        ]
    }
}
