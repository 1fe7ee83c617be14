//! One line of text with a cursor in it.

use jarvis_registry::__private::printable;
use ratatui::crossterm::event::KeyCode;
use ratatui::style::Stylize;
use ratatui::text::Span;
use textwrap::core::display_width;

use crate::panel::Key;
use crate::panel::look::fit;

#[derive(Default)]
pub(super) struct Field {
    text: String,
    /// In bytes.
    cursor: usize,
}

impl Field {
    pub fn new(text: &str) -> Self {
        Self { text: text.to_owned(), cursor: text.len() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn insert(&mut self, text: &str) {
        self.text.insert_str(self.cursor, text);
        self.cursor += text.len();
    }

    /// False for a key that means nothing in a field.
    pub fn edit(&mut self, key: Key) -> bool {
        let previous = self.text.floor_char_boundary(self.cursor.saturating_sub(1));
        let next = self.text.ceil_char_boundary(self.cursor + 1);
        let removed = match key {
            Key::Other(KeyCode::Left) => previous..previous,
            Key::Other(KeyCode::Right) => next..next,
            Key::Other(KeyCode::Home) | Key::Control('a') => 0..0,
            Key::Other(KeyCode::End) | Key::Control('e') => self.text.len()..self.text.len(),
            Key::Other(KeyCode::Backspace) => previous..self.cursor,
            Key::Other(KeyCode::Delete) => self.cursor..next,
            Key::Control('u') => 0..self.text.len(),
            _ => return false,
        };
        self.cursor = removed.start;
        self.text.drain(removed);
        true
    }

    /// Exactly `width` columns, scrolled so that the cursor shows.
    pub fn spans(&self, width: usize) -> [Span<'static>; 3] {
        let (before, rest) = self.text.split_at(self.cursor);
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
