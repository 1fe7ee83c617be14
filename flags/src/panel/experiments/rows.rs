//! The list of flags. With room, each flag has its stage, and its description on a line below.

use jarvis_registry::{Explanation, Source, Toggle};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use textwrap::core::display_width;

use super::ExperimentsPanel;
use crate::panel::drawing::{CAUTION, DIM, GOOD, MIN_WIDE_WIDTH, PLAIN, pad_or_cut};
use crate::wording::on_off;

const PREFIX_WIDTH: usize = "> [off] ".len();

/// The widths of the cells in a flag's first line, with the gaps after them.
struct Columns {
    title: usize,
    stage: usize,
    rest: usize,
}

impl ExperimentsPanel {
    /// Returns the lines of at most `count` flags. Each flag takes `row_height` lines, which is 1 or 2.
    pub(super) fn rows(
        &mut self,
        width: usize,
        count: usize,
        row_height: usize,
    ) -> Vec<Line<'static>> {
        if self.matches.is_empty() {
            let text = if self.filter.is_empty() {
                "There are no flags to try."
            } else {
                "No flag matches the filter."
            };
            return vec![Line::styled(format!("  {text}"), DIM)];
        }
        let (columns, is_wide) = (self.columns(width), width >= MIN_WIDE_WIDTH);
        let mut lines = Vec::new();
        for row in self.cursor.visible_rows(self.matches.len(), count) {
            let index = self.matches[row];
            let explanation = &self.snapshot.explain_all()[index];
            let (flag, draft) = (explanation.flag(), self.drafts.get(&index).copied());
            let value = match draft {
                Some(_) => self.file().value_with(explanation, draft),
                None => explanation.enabled(),
            };
            let (mut rest, rest_style) = self.status(explanation, draft, is_wide);
            if row_height == 1 && is_wide && rest_style == DIM {
                rest += if rest.is_empty() { "" } else { " · " };
                rest += &flag.description();
            }
            let is_selected = row == self.cursor.row;
            let (mark, value_style) = match (draft, value) {
                (Some(_), _) => ('*', CAUTION),
                (None, true) => (' ', GOOD),
                (None, false) => (' ', PLAIN),
            };
            let spans = [
                (if is_selected { "> " } else { "  " }.to_owned(), PLAIN),
                (format!("[{:3}]{mark}", on_off(value)), value_style),
                (pad_or_cut(flag.title(), columns.title - 1) + " ", PLAIN.bold()),
                (pad_or_cut(&flag.stage().to_string(), columns.stage), DIM),
                (pad_or_cut(&rest, columns.rest), rest_style),
            ];
            lines.push(if is_selected {
                Line::from(spans.map(|(text, _)| text).concat()).reversed()
            } else {
                spans.into_iter().map(|(text, style)| Span::styled(text, style)).collect()
            });
            if row_height > 1 {
                let text = pad_or_cut(&flag.description(), width.saturating_sub(PREFIX_WIDTH));
                lines.push(Line::from(format!("{:PREFIX_WIDTH$}{text}", "")));
            }
        }
        lines
    }

    /// The columns fit all flags, and not only the matches, so that they stay still during a search.
    fn columns(&self, width: usize) -> Columns {
        let (stage, min_rest) = if width >= MIN_WIDE_WIDTH {
            ("experimental  ".len(), 26)
        } else {
            (0, "unsaved".len())
        };
        let titles = self.snapshot.catalog().flags().iter().map(|flag| display_width(flag.title()));
        let room = width.saturating_sub(PREFIX_WIDTH + stage);
        let title = (titles.max().unwrap_or(0) + 2).min(room.saturating_sub(min_rest)).max(1);
        Columns { title, stage, rest: room.saturating_sub(title) }
    }

    /// What is special about the flag's state. A narrow panel shows only the first word.
    fn status(
        &self,
        explanation: &Explanation,
        draft: Option<Toggle>,
        is_wide: bool,
    ) -> (String, Style) {
        let source = explanation.after_restart().source();
        let is_locked = self.file().lock_reason(explanation).is_some();
        let (word, detail, style) = match (draft, explanation.pending()) {
            (Some(Toggle::Reset), _) => ("unsaved", ": reset".to_owned(), CAUTION),
            (Some(_), _) if is_locked => ("unsaved", ", but locked".to_owned(), CAUTION),
            (Some(_), _) => {
                let [old, new] =
                    [None, draft].map(|draft| self.file().value_with(explanation, draft));
                let change =
                    if old == new { String::new() } else { format!("{} → ", on_off(old)) };
                ("unsaved", format!(": {change}{}", on_off(new)), CAUTION)
            }
            (None, Some(next)) => ("restart", format!(" to turn it {}", on_off(next)), CAUTION),
            _ if is_locked && source.beats(self.destination.source()) => {
                ("locked", format!(" by {}", source.phrase()), DIM)
            }
            _ if is_locked => ("locked", String::new(), DIM),
            _ if source == Source::Default && !explanation.is_given() => ("", String::new(), DIM),
            _ if source == Source::Default => ("set", " by a set of defaults".to_owned(), DIM),
            _ => ("set", format!(" by {}", source.phrase()), DIM),
        };
        (if is_wide { format!("{word}{detail}") } else { word.to_owned() }, style)
    }
}
