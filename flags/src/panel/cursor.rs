//! The selected row of a list, and the rows in view.

use std::ops::Range;

use ratatui::crossterm::event::KeyCode;

#[derive(Debug, Default)]
pub(super) struct Cursor {
    pub row: usize,
    first_shown: usize,
    /// How many rows were last drawn.
    page: usize,
}

impl Cursor {
    /// Moves within `count` rows, if `key` is one that moves.
    pub fn move_by_key(&mut self, key: KeyCode, count: usize) {
        let (last, page) = (count.saturating_sub(1), self.page.max(1));
        self.row = match key {
            KeyCode::Up => self.row.saturating_sub(1),
            KeyCode::Down => self.row + 1,
            KeyCode::PageUp => self.row.saturating_sub(page),
            KeyCode::PageDown => self.row + page,
            KeyCode::Home => 0,
            KeyCode::End => last,
            _ => self.row,
        }
        .min(last);
    }

    /// "3/7".
    pub fn position(&self, count: usize) -> String {
        format!("{}/{count}", count.min(self.row + 1))
    }

    /// Scrolls as little as it takes to show the selected row.
    pub fn window(&mut self, count: usize, height: usize) -> Range<usize> {
        self.page = height;
        self.first_shown =
            self.first_shown.max((self.row + 1).saturating_sub(height)).min(self.row);
        self.first_shown = self.first_shown.min(count.saturating_sub(height));
        self.first_shown..count.min(self.first_shown + height)
    }

    /// For text, where `row` is the first line shown.
    pub fn scroll(&mut self, count: usize, height: usize) -> Range<usize> {
        self.page = height;
        self.row = self.row.min(count.saturating_sub(height));
        self.row..count.min(self.row + height)
    }
}
