//! Drawing the experiments panel. A draft is a toggle that the user has not yet saved.

use jarvis_registry::{Explanation, Source, Toggle};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use textwrap::core::display_width;

use super::{ExperimentsPanel, drafted_value, lock_reason};
use crate::panel::drawing::{self, CAUTION, DIM, GOOD, MIN_WIDE_WIDTH, PLAIN, pad_or_cut};
use crate::wording::on_off;

/// The lines reserved for a flag's details and the divider above them. This fits the longest
/// details on a wide terminal.
const DETAILS_HEIGHT: usize = 13;

/// The help that `?` shows. It must fit in 40 columns and 10 rows.
const ALL_KEYS: [(&str, &str); 8] = [
    ("↑↓", "move; PgUp, PgDn, Home, End"),
    ("letters", "filter; Ctrl-U clears it"),
    ("Space", "turn the flag on or off"),
    ("Ctrl-R, Del", "remove it from the file"),
    ("Tab", "show all of its details"),
    ("Enter", "save every change, and close"),
    ("Esc", "clear the filter, or cancel"),
    ("Ctrl-C", "close without saving"),
];

impl Widget for &mut ExperimentsPanel {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        self.refresh();
        let frame = drawing::Frame {
            title: self.title(area.width.into()),
            changes: self.drafts.len(),
            keys: &self.keys(),
            color: self.registry.environment().color() != Some(false),
        };
        frame.draw(area, buffer, |width, height| self.body(width, height));
    }
}

impl ExperimentsPanel {
    fn title(&self, width: usize) -> String {
        match (self.filter.as_str(), width >= MIN_WIDE_WIDTH) {
            ("", true) => {
                format!("Experiments · engine {} · type to filter", self.snapshot.engine())
            }
            ("", false) => "Experiments · type to filter".to_owned(),
            (filter, true) => format!("Experiments · filter: {filter}"),
            (filter, false) => format!("Filter: {filter}"),
        }
    }

    /// The keys for the bottom line, each with its current action.
    fn keys(&self) -> Vec<(&'static str, &'static str)> {
        if self.is_showing_keys {
            return vec![("Esc", "or any key to go back")];
        }
        let (tab_action, escape_action) = match (&self.details, self.filter.is_empty()) {
            (Some(_), _) => ("list", "back"),
            (None, true) => ("details", "cancel"),
            (None, false) => ("details", "clear"),
        };
        vec![
            ("Space", "toggle"),
            ("Ctrl-R", "reset"),
            ("Tab", tab_action),
            ("Enter", "save"),
            ("Esc", escape_action),
            ("?", "keys"),
        ]
    }

    /// Returns the list of flags, a divider and the selected flag's details.
    fn body(&mut self, width: usize, height: usize) -> Vec<Line<'static>> {
        if self.is_showing_keys {
            let line = |(key, action): &(&str, &'static str)| {
                Line::from(vec![format!("{key:<12}").cyan().bold(), (*action).into()])
            };
            return ALL_KEYS.iter().map(line).collect();
        }
        let mut lines = Vec::new();
        if self.details.is_none() {
            let max_list_height =
                height.saturating_sub(DETAILS_HEIGHT).max(height * 2 / 5).max(height.min(3));
            // Size the list for all flags, not just the matches, so that the layout stays still
            // while the user types.
            let list_height = max_list_height.min(self.snapshot.explain_all().len().max(1));
            lines = self.list(width, list_height);
            lines.resize(list_height, Line::default());
        }

        let details = self.detail_lines(width);
        let room = height.saturating_sub(lines.len() + 1);
        let visible_range = match &mut self.details {
            Some(scroll) => scroll.visible_lines(details.len(), room),
            None => 0..details.len().min(room),
        };
        let id = self.selected().map_or("", |index| self.snapshot.explain_all()[index].flag().id());
        let position = self.cursor.position(self.matches.len());
        let scroll_hint = match (visible_range.end < details.len(), &self.details) {
            (false, _) => "",
            (true, Some(_)) => "↓ more · ",
            (true, None) => "Tab: more · ",
        };
        lines.push(drawing::divider(id, &format!("{scroll_hint}{position}"), width));
        lines.extend_from_slice(&details[visible_range]);
        lines
    }

    fn list(&mut self, width: usize, height: usize) -> Vec<Line<'static>> {
        let explanations = self.snapshot.explain_all();
        if self.matches.is_empty() {
            let text = if self.filter.is_empty() {
                "There are no flags to try."
            } else {
                "No flag matches the filter."
            };
            return vec![Line::styled(format!("  {text}"), DIM)];
        }
        let widest = |text: fn(&Explanation) -> &str| {
            explanations
                .iter()
                .map(|explanation| display_width(text(explanation)))
                .max()
                .unwrap_or(0)
        };
        let is_wide = width >= MIN_WIDE_WIDTH;
        let gap = if is_wide { 2 } else { 1 };
        let source_width =
            widest(|explanation| explanation.source().name()).max(Source::Default.name().len());
        let prefix_width = "> [off] ".len();
        let min_status_width = if is_wide { 26 } else { "restart".len() };
        let max_title_width =
            width.saturating_sub(prefix_width + source_width + min_status_width + 2 * gap);
        let title_width = widest(|explanation| explanation.flag().title()).min(max_title_width);
        let status_width =
            width.saturating_sub(prefix_width + title_width + source_width + 2 * gap);

        let rows = self.cursor.visible_rows(self.matches.len(), height).map(|row| {
            let index = self.matches[row];
            let (explanation, draft) = (&explanations[index], self.drafts.get(&index).copied());
            let value = if draft.is_some() {
                drafted_value(explanation, draft)
            } else {
                explanation.enabled()
            };
            let (status, status_style) = status_cell(explanation, draft, is_wide);
            let is_selected = row == self.cursor.row;
            let spans = [
                (if is_selected { "> " } else { "  " }.to_owned(), PLAIN),
                (format!("[{:3}] ", on_off(value)), if value { GOOD } else { PLAIN }),
                (pad_or_cut(explanation.flag().title(), title_width) + &" ".repeat(gap), PLAIN),
                (pad_or_cut(explanation.source().name(), source_width + gap), DIM),
                (pad_or_cut(&status, status_width), status_style),
            ];
            if is_selected {
                Line::from(spans.map(|(text, _)| text).concat()).reversed()
            } else {
                spans.into_iter().map(|(text, style)| Span::styled(text, style)).collect()
            }
        });
        rows.collect()
    }
}

/// The last cell of a flag's row. A narrow panel shows only the cell's first word.
fn status_cell(explanation: &Explanation, draft: Option<Toggle>, is_wide: bool) -> (String, Style) {
    let flag = explanation.flag();
    let (word, detail, style) = if let Some(toggle) = draft {
        let may_need_restart =
            flag.restart_required() || explanation.source() == Source::Dependency;
        let needs_restart =
            may_need_restart && drafted_value(explanation, draft) != explanation.enabled();
        let word = if toggle == Toggle::Reset { "reset" } else { "changed" };
        let detail = if needs_restart { ", needs a restart" } else { "" };
        (word, detail.to_owned(), CAUTION)
    } else if let Some(next_value) = explanation.pending() {
        ("restart", format!(" to turn it {}", on_off(next_value)), CAUTION)
    } else if lock_reason(explanation).is_some() {
        ("locked", format!(" by {}", explanation.after_restart().source().phrase()), DIM)
    } else if let Some(prerequisite) = flag.prerequisite() {
        ("", format!("needs {prerequisite}"), DIM)
    } else {
        ("", String::new(), DIM)
    };
    let text = if is_wide { format!("{word}{detail}") } else { word.to_owned() };
    (text, style)
}
