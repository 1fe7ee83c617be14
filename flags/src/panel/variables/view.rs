//! Drawing the panel that edits a workspace's environment variables.

use jarvis_engines::workspace::{is_exported, validate};
use jarvis_registry::Diagnostic;
use jarvis_registry::user_text::printable;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use textwrap::core::display_width;

use super::field::Field;
use super::{Row, VariablesPanel};
use crate::panel::drawing::{
    self, BAD, DIM, MIN_WIDE_WIDTH, diagnostic_text, pad_or_cut, wrapped_lines,
};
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
            drawing::Frame { title, changes: self.change_count(), keys: &KEYS, color: self.color };
        frame.draw(area, buffer, |width, height| self.body(width, height));
    }
}

impl VariablesPanel {
    fn body(&mut self, width: usize, height: usize) -> Vec<Line<'static>> {
        let list_height = height.saturating_sub((height / 3).max(3) + 1).max(1);
        let visible_range = self.cursor.visible_rows(self.rows.len(), list_height);
        let max_name_width =
            self.rows.iter().map(|row| display_width(row.name.text()) + 1).max().unwrap_or(0);
        let name_width = max_name_width.max(16).min(width * 2 / 5);
        let mut lines: Vec<_> =
            visible_range.map(|index| self.row_line(index, name_width, width)).collect();
        if self.rows[self.cursor.row].is_blank() {
            let empty_notice = if self.rows.len() == 1 { NO_VARIABLES } else { "" };
            let hint = format!("{empty_notice} Type or paste NAME=value to add one.");
            lines.extend(wrapped_lines(hint.trim_start(), DIM, width));
        }
        lines.resize(list_height, Line::default());
        let position = self.cursor.position(self.rows.len());
        lines.push(drawing::divider("", &position, width));
        lines.extend(
            self.remarks().iter().flat_map(|(text, style)| wrapped_lines(text, *style, width)),
        );
        lines
    }

    fn row_line(&self, index: usize, name_width: usize, width: usize) -> Line<'static> {
        let (row, is_selected) = (&self.rows[index], index == self.cursor.row);
        let warning = self
            .short_warning(row, width >= MIN_WIDE_WIDTH)
            .map(|text| format!(" ! {text}"))
            .unwrap_or_default();
        let value_width =
            width.saturating_sub("> ".len() + name_width + " = ".len() + warning.len());
        let cell = |field: &Field, has_cursor: bool, text: &str, width| {
            if is_selected && has_cursor {
                field.spans(width).to_vec()
            } else {
                vec![Span::from(pad_or_cut(text, width))]
            }
        };
        let (name, value) = (row.name.text(), row.value.text());
        let masked_value = row.masked_value();
        // The field with the cursor normally shows its real text. A secret stays masked until the
        // user edits it.
        let may_show_value = self.is_typing || masked_value == value;
        let spans = [
            vec![if is_selected { "> " } else { "  " }.into()],
            cell(&row.name, !self.is_on_value, &printable(name), name_width),
            vec![Span::styled(" = ", DIM)],
            cell(
                &row.value,
                self.is_on_value && may_show_value,
                &printable(&masked_value),
                value_width,
            ),
            vec![Span::styled(warning, ORANGE)],
        ];
        Line::from(spans.concat())
    }

    /// Returns a short label for the row's problem, if any. The label goes at the end of the row.
    fn short_warning(&self, row: &Row, is_wide: bool) -> Option<&'static str> {
        let name = row.name.text();
        if row.is_blank() {
            None
        } else if validate(name, row.value.text()).is_err() {
            Some("refused")
        } else if self.is_repeated(name) {
            Some("repeated")
        } else if is_exported(name) {
            None
        } else if is_wide {
            Some("invalid name, not exported")
        } else {
            Some("invalid")
        }
    }

    /// The paragraphs below the list. The most urgent paragraph comes first, because a small panel
    /// shows only the top.
    fn remarks(&self) -> Vec<(String, Style)> {
        let mut remarks = Vec::new();
        if let Some(error) = &self.save_error {
            remarks.push((diagnostic_text("Not saved", error), BAD));
        } else if let Some(row) = self.rows.get(self.cursor.row)
            && !row.is_blank()
        {
            for warning in self.row_warnings.get_or_init(|| self.check_row(row)) {
                remarks.push((diagnostic_text("Warning", warning), ORANGE));
            }
        }
        remarks.push((CAPTION.to_owned(), DIM));
        remarks
    }

    fn check_row(&self, row: &Row) -> Vec<Diagnostic> {
        let name = row.name.text();
        if let Err(error) = validate(name, row.value.text()) {
            return vec![error];
        }
        let variables = self.filled_rows().map(|(name, value)| (name.to_owned(), value.to_owned()));
        self.workspace.warnings(&variables.collect(), &[name])
    }
}
