//! A table with aligned columns. The text in the last column is wrapped to fit the terminal.

use std::io::{self, Write};

use anstyle::Style;
use textwrap::core::display_width;

use crate::console::{BOLD, Console, wrap};

/// The number of spaces between two columns.
const GAP: usize = 2;
/// The last column wraps only if it is at least this wide. Otherwise an overlong cell moves below
/// its row.
const MIN_WRAP_WIDTH: usize = 36;
/// A cell wider than this does not widen its column. Such a cell only pushes the rest of its own
/// row to the right.
const MAX_COLUMN_WIDTH: usize = 56;

/// A table with `N` columns. The first row holds the headings.
pub(crate) struct Table<const N: usize> {
    rows: Vec<Vec<(String, Style)>>,
}

impl<const N: usize> Table<N> {
    pub fn new(headings: [&str; N]) -> Self {
        Self { rows: vec![headings.map(|heading| (heading.to_owned(), BOLD)).to_vec()] }
    }

    pub fn row(&mut self, cells: [(String, Style); N]) {
        self.rows.push(cells.to_vec());
    }

    /// Leaves out the column with this heading, once all rows are added.
    pub fn remove_column(&mut self, heading: &str) {
        if let Some(column) = self.rows[0].iter().position(|(own, _)| own == heading) {
            self.rows.iter_mut().for_each(|row| _ = row.remove(column));
        }
    }

    /// Prints the table. If the output is not a terminal, nothing is wrapped, so that `grep` sees
    /// each row as one line.
    pub fn write(&self, console: &mut Console) -> io::Result<()> {
        let widths_in =
            |column: usize| self.rows.iter().map(move |row| display_width(&row[column].0));
        let widest = |column| {
            widths_in(column).filter(|&width| width <= MAX_COLUMN_WIDTH).max().unwrap_or(0)
        };
        let last = self.rows[0].len() - 1;
        let widths: Vec<_> = (0..last).map(|column| widest(column) + GAP).collect();
        let last_column_start: usize = widths.iter().sum();
        let last_column_width =
            console.width().map_or(usize::MAX, |width| width.saturating_sub(last_column_start));
        let goes_below = |width: usize| last_column_width < MIN_WRAP_WIDTH.min(width);
        let all_go_below = self.rows.len() > 1 && widths_in(last).skip(1).all(goes_below);

        for (index, row) in self.rows.iter().enumerate() {
            let mut padding = 0;
            for ((text, style), width) in row.iter().zip(&widths) {
                write!(console, "{:padding$}{style}{text}{style:#}", "")?;
                padding = width.saturating_sub(display_width(text)).max(GAP);
            }
            let (last_cell, style) = &row[last];
            if all_go_below || goes_below(display_width(last_cell)) || last_cell.is_empty() {
                writeln!(console)?;
                let is_heading = index == 0;
                if !is_heading && !last_cell.is_empty() {
                    console.paragraph("    ", last_cell)?;
                }
                continue;
            }
            for line in wrap(last_cell, last_column_width) {
                writeln!(console, "{:padding$}{style}{line}{style:#}", "")?;
                padding = last_column_start;
            }
        }
        Ok(())
    }
}
