//! Aligned columns, of which the last may be prose.

use std::io::{self, Write};

use anstyle::Style;
use textwrap::core::display_width;

use crate::console::{BOLD, Console, wrap};

const GAP: usize = 2;
/// With less room than this, a last cell that does not fit goes on a line of its own.
const NARROWEST_PROSE: usize = 36;
/// A longer cell pushes its own row along, rather than every row.
const MAX_COLUMN_WIDTH: usize = 56;

pub(crate) struct Table<const N: usize> {
    rows: Vec<[(String, Style); N]>,
}

impl<const N: usize> Table<N> {
    pub fn new(headings: [&str; N]) -> Self {
        Self { rows: vec![headings.map(|heading| (heading.to_owned(), BOLD))] }
    }

    pub fn row(&mut self, cells: [(String, Style); N]) {
        self.rows.push(cells);
    }

    /// How many columns it takes if no cell is wrapped.
    pub fn width(&self) -> usize {
        let widest =
            |column: usize| self.rows.iter().map(|row| display_width(&row[column].0)).max();
        (0..N).filter_map(widest).sum::<usize>() + GAP * (N - 1)
    }

    /// Off a terminal each row is one line, for `grep`.
    pub fn write(&self, console: &mut Console) -> io::Result<()> {
        let widths_in =
            |column: usize| self.rows.iter().map(move |row| display_width(&row[column].0));
        let widest = |column| {
            widths_in(column).filter(|&width| width <= MAX_COLUMN_WIDTH).max().unwrap_or(0)
        };
        let widths: Vec<_> = (0..N - 1).map(|column| widest(column) + GAP).collect();
        let used: usize = widths.iter().sum();
        let room = console.width().map_or(usize::MAX, |width| width.saturating_sub(used));
        let is_stacked = |width: usize| room < NARROWEST_PROSE.min(width);
        let is_all_stacked = self.rows.len() > 1 && widths_in(N - 1).skip(1).all(is_stacked);

        for (index, row) in self.rows.iter().enumerate() {
            let mut padding = 0;
            for ((text, style), width) in row.iter().zip(&widths) {
                write!(console, "{:padding$}{style}{text}{style:#}", "")?;
                padding = width.saturating_sub(display_width(text)).max(GAP);
            }
            let (prose, style) = &row[N - 1];
            if is_all_stacked || is_stacked(display_width(prose)) || prose.is_empty() {
                writeln!(console)?;
                if index > 0 && !prose.is_empty() {
                    console.paragraph("    ", prose)?;
                }
                continue;
            }
            for line in wrap(prose, room) {
                writeln!(console, "{:padding$}{style}{line}{style:#}", "")?;
                padding = used;
            }
        }
        Ok(())
    }
}
