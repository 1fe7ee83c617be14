//! One line of text with a cursor in it.

use jarvis_registry::user_text::printable;
use ratatui::crossterm::event::{Event, KeyEvent};
use ratatui::style::Stylize;
use ratatui::text::Span;
use textwrap::core::display_width;
use tui_input::Input;
use tui_input::backend::crossterm::to_input_request;

use crate::panel::drawing::pad_or_cut;

#[derive(Default)]
pub(super) struct Field(Input);

impl Field {
    pub fn new(text: &str) -> Self {
        Self(text.into())
    }

    pub fn text(&self) -> &str {
        self.0.value()
    }

    fn split_at_cursor(&self) -> (&str, &str) {
        let text = self.text();
        text.split_at(text.char_indices().nth(self.0.cursor()).map_or(text.len(), |(at, _)| at))
    }

    /// Inserts `text` at the cursor in one step. Inserting a long paste one character at a time
    /// would be slow.
    pub fn insert(&mut self, text: &str) {
        let (before, after) = self.split_at_cursor();
        let cursor = self.0.cursor() + text.chars().count();
        self.0 = Input::new([before, text, after].concat()).with_cursor(cursor);
    }

    /// Applies an editing key, such as Backspace. Returns false if `key` is not an editing key.
    pub fn edit(&mut self, key: KeyEvent) -> bool {
        let Some(request) = to_input_request(&Event::Key(key)) else { return false };
        self.0.handle(request);
        true
    }

    /// Returns the text before, under and after the cursor. Together the three spans fill exactly
    /// `width` columns, and are scrolled so that the cursor is visible.
    pub fn spans(&self, width: usize) -> [Span<'static>; 3] {
        let (before, rest) = self.split_at_cursor();
        let (under, after) = rest.split_at(rest.ceil_char_boundary(1));
        let under = if under.is_empty() { " ".to_owned() } else { printable(under) };
        let mut room = width.saturating_sub(display_width(&under));
        // Scan only the text near the cursor, because the rest cannot be visible.
        let max_len = 4 * width;
        let mut visible_before = String::new();
        for c in before.chars().rev().take(max_len) {
            let escaped = printable(c.encode_utf8(&mut [0; 4]));
            let Some(room_left) = room.checked_sub(display_width(&escaped)) else { break };
            room = room_left;
            visible_before.insert_str(0, &escaped);
        }
        let after = &after[..after.floor_char_boundary(max_len)];
        [visible_before.into(), under.reversed(), pad_or_cut(&printable(after), room).into()]
    }
}
