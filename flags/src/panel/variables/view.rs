//! Drawing the workspace variables panel.

use jarvis_engines::workspace::{is_exported, validate};
use jarvis_registry::user_text::printable;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use textwrap::core::display_width;

use super::field::Field;
use super::{Row, VariablesPanel};
use crate::panel::look::{self, BAD, QUIET, WIDE, fit, problem, wrapped};
use crate::wording::NO_VARIABLES;

const ORANGE: Style = Style::new().fg(Color::Indexed(208));
const CAPTION: &str =
    "No secrets here: every shell and command in the workspace gets these values in the clear.";
const KEYS: [(&str, &str); 6] = [
    ("↑↓", "move"),
    ("Tab", "field"),
    ("Ctrl-N", "add"),
    ("Ctrl-D", "remove"),
    ("Enter", "save"),
    ("Esc", "cancel"),
];

impl Widget for &mut VariablesPanel {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        let title =
            format!("Variables · {}", printable(&self.workspace.directory().to_string_lossy()));
        let frame =
            look::Frame { title, changes: self.change_count(), keys: &KEYS, color: self.color };
        frame.draw(area, buffer, |width, height| self.body(width, height));
    }
}

impl VariablesPanel {
    fn body(&mut self, width: usize, height: usize) -> Vec<Line<'static>> {
        let list_height = height.saturating_sub((height / 3).max(3) + 1).max(1);
        let shown = self.cursor.window(self.rows.len(), list_height);
        let widest =
            self.rows.iter().map(|row| display_width(row.name.text()) + 1).max().unwrap_or(0);
        let name_width = widest.max(16).min(width * 2 / 5);
        let mut lines: Vec<_> =
            shown.map(|index| self.row_line(index, name_width, width)).collect();
        if self.rows[self.cursor.row].is_blank() {
            let lead = if self.rows.len() == 1 { NO_VARIABLES } else { "" };
            let hint = format!("{lead} Type or paste NAME=value to add one.");
            lines.extend(wrapped(hint.trim_start(), QUIET, width));
        }
        lines.resize(list_height, Line::default());
        let position = self.cursor.position(self.rows.len());
        lines.push(look::rule("", &position, width));
        lines.extend(self.remarks().iter().flat_map(|(text, style)| wrapped(text, *style, width)));
        lines
    }

    fn row_line(&self, index: usize, name_width: usize, width: usize) -> Line<'static> {
        let (row, is_selected) = (&self.rows[index], index == self.cursor.row);
        let warning =
            self.warning(row, width >= WIDE).map(|text| format!(" ! {text}")).unwrap_or_default();
        let value_width =
            width.saturating_sub("> ".len() + name_width + " = ".len() + warning.len());
        let cell =
            |field: &Field, is_focused: bool, text: &str, width| match is_selected && is_focused {
                true => field.spans(width).to_vec(),
                false => vec![Span::from(fit(text, width))],
            };
        let (name, value) = (row.name.text(), row.value.text());
        let shown = row.masked_value();
        let spans = [
            vec![if is_selected { "> " } else { "  " }.into()],
            cell(&row.name, !self.is_on_value, &printable(name), name_width),
            vec![Span::styled(" = ", QUIET)],
            cell(
                &row.value,
                self.is_on_value && (self.is_typing || shown == value),
                &printable(&shown),
                value_width,
            ),
            vec![Span::styled(warning, ORANGE)],
        ];
        Line::from(spans.concat())
    }

    fn warning(&self, row: &Row, is_wide: bool) -> Option<&'static str> {
        let name = row.name.text();
        match validate(name, row.value.text()) {
            _ if row.is_blank() => None,
            Err(_) => Some("refused"),
            _ if self.is_repeated(name) => Some("repeated"),
            _ if is_exported(name) => None,
            _ => Some(if is_wide { "invalid name, not exported" } else { "invalid" }),
        }
    }

    /// The most urgent comes first, since a small panel shows only the top.
    fn remarks(&self) -> Vec<(String, Style)> {
        let mut remarks =
            Vec::from_iter(self.not_saved.as_ref().map(|error| (problem("Not saved", error), BAD)));
        if let Some(row) =
            self.rows.get(self.cursor.row).filter(|row| remarks.is_empty() && !row.is_blank())
        {
            let (name, value) = (row.name.text(), row.value.text());
            let found = self.findings.get_or_init(|| {
                let rows =
                    self.filled_rows().map(|(name, value)| (name.to_owned(), value.to_owned()));
                validate(name, value).map_or_else(
                    |error| vec![error],
                    |()| self.workspace.warnings(&rows.collect(), &[name]),
                )
            });
            remarks.extend(found.iter().map(|finding| (problem("Warning", finding), ORANGE)));
        }
        remarks.push((CAPTION.to_owned(), QUIET));
        remarks
    }
}
