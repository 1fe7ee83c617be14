//! The selected row of a list, and the rows in view.

use std::ops::Range;

use ratatui::crossterm::event::KeyCode;

#[derive(Debug, Default)]
pub(super) struct Cursor {
    pub row: usize,
    first_visible_row: usize,
    /// How many rows fitted when the list was last drawn. PgUp and PgDn move by this number of
    /// rows.
    page_height: usize,
}

impl Cursor {
    /// Moves the selection in a list of `count` rows. Only navigation keys have an effect.
    pub fn move_by_key(&mut self, key: KeyCode, count: usize) {
        let (last_row, page_height) = (count.saturating_sub(1), self.page_height.max(1));
        self.row = match key {
            KeyCode::Up => self.row.saturating_sub(1),
            KeyCode::Down => self.row + 1,
            KeyCode::PageUp => self.row.saturating_sub(page_height),
            KeyCode::PageDown => self.row + page_height,
            KeyCode::Home => 0,
            KeyCode::End => last_row,
            _ => self.row,
        }
        .min(last_row);
    }

    /// The selected row's number and the number of rows, such as "3/7".
    pub fn position(&self, count: usize) -> String {
        format!("{}/{count}", count.min(self.row + 1))
    }

    /// Returns the range of list rows to draw. The list scrolls just enough to show the selected
    /// row.
    pub fn visible_rows(&mut self, count: usize, height: usize) -> Range<usize> {
        self.page_height = height;
        self.first_visible_row =
            self.first_visible_row.max((self.row + 1).saturating_sub(height)).min(self.row);
        self.first_visible_row = self.first_visible_row.min(count.saturating_sub(height));
        self.first_visible_row..count.min(self.first_visible_row + height)
    }

    /// Returns the range of lines to draw when scrolling plain text. Plain text has no selection,
    /// so `row` is the first visible line.
    pub fn visible_lines(&mut self, count: usize, height: usize) -> Range<usize> {
        self.page_height = height;
        self.row = self.row.min(count.saturating_sub(height));
        self.row..count.min(self.row + height)
    }
}
