//! Drawing the `/experiments` panel.

use jarvis_registry::{Explanation, Source, Toggle};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use textwrap::core::display_width;

use super::{ExperimentsPanel, drafted_value, lock};
use crate::panel::look::{self, CAUTION, GOOD, PLAIN, QUIET, WIDE, fit};
use crate::wording::on_off;

/// What the longest details need, with their rule, on a wide terminal.
const DETAILS_HEIGHT: usize = 13;

/// They fit in 40 columns and 10 rows.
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
        let frame = look::Frame {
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
        match (self.filter.as_str(), width >= WIDE) {
            ("", true) => {
                format!("Experiments · engine {} · type to filter", self.snapshot.engine())
            }
            ("", false) => "Experiments · type to filter".to_owned(),
            (filter, true) => format!("Experiments · filter: {filter}"),
            (filter, false) => format!("Filter: {filter}"),
        }
    }

    fn keys(&self) -> Vec<(&'static str, &'static str)> {
        let (tab, escape) = match (&self.details, self.filter.is_empty()) {
            _ if self.is_showing_keys => return vec![("Esc", "or any key to go back")],
            (Some(_), _) => ("list", "back"),
            (None, true) => ("details", "cancel"),
            (None, false) => ("details", "clear"),
        };
        vec![
            ("Space", "toggle"),
            ("Ctrl-R", "reset"),
            ("Tab", tab),
            ("Enter", "save"),
            ("Esc", escape),
            ("?", "keys"),
        ]
    }

    /// The list, a rule, and the details.
    fn body(&mut self, width: usize, height: usize) -> Vec<Line<'static>> {
        if self.is_showing_keys {
            let line = |(key, action): &(&str, &'static str)| {
                Line::from(vec![format!("{key:<12}").cyan().bold(), (*action).into()])
            };
            return ALL_KEYS.iter().map(line).collect();
        }
        let mut lines = Vec::new();
        if self.details.is_none() {
            let share =
                height.saturating_sub(DETAILS_HEIGHT).max(height * 2 / 5).max(height.min(3));
            // It follows the whole catalog, so that nothing jumps while the user types.
            let list_height = share.min(self.snapshot.explain_all().len().max(1));
            lines = self.list(width, list_height);
            lines.resize(list_height, Line::default());
        }

        let details = self.detail_lines(width);
        let room = height.saturating_sub(lines.len() + 1);
        let shown = match &mut self.details {
            Some(scroll) => scroll.scroll(details.len(), room),
            None => 0..details.len().min(room),
        };
        let id = self.selected().map_or("", |index| self.snapshot.explain_all()[index].flag().id());
        let position = self.cursor.position(self.matches.len());
        let more = match (shown.end < details.len(), &self.details) {
            (false, _) => "",
            (true, Some(_)) => "↓ more · ",
            (true, None) => "Tab: more · ",
        };
        lines.push(look::rule(id, &format!("{more}{position}"), width));
        lines.extend_from_slice(&details[shown]);
        lines
    }

    fn list(&mut self, width: usize, height: usize) -> Vec<Line<'static>> {
        let states = self.snapshot.explain_all();
        if self.matches.is_empty() {
            let text = if self.filter.is_empty() {
                "There are no flags to try."
            } else {
                "No flag matches the filter."
            };
            return vec![Line::styled(format!("  {text}"), QUIET)];
        }
        let widest = |text: fn(&Explanation) -> &str| {
            states.iter().map(|state| display_width(text(state))).max().unwrap_or(0)
        };
        let is_wide = width >= WIDE;
        let gap = if is_wide { 2 } else { 1 };
        let source_width = widest(|state| state.source().name()).max(Source::Default.name().len());
        let before_title = "> [off] ".len();
        let least_status = if is_wide { 26 } else { "restart".len() };
        let title_room = width.saturating_sub(before_title + source_width + least_status + 2 * gap);
        let title_width = widest(|state| state.flag().title()).min(title_room);
        let status_width =
            width.saturating_sub(before_title + title_width + source_width + 2 * gap);

        let rows = self.cursor.window(self.matches.len(), height).map(|row| {
            let index = self.matches[row];
            let (state, draft) = (&states[index], self.drafts.get(&index).copied());
            let value = if draft.is_some() { drafted_value(state, draft) } else { state.enabled() };
            let (status, status_style) = status(state, draft, is_wide);
            let is_selected = row == self.cursor.row;
            let spans = [
                (if is_selected { "> " } else { "  " }.to_owned(), PLAIN),
                (format!("[{:3}] ", on_off(value)), if value { GOOD } else { PLAIN }),
                (fit(state.flag().title(), title_width) + &" ".repeat(gap), PLAIN),
                (fit(state.source().name(), source_width + gap), QUIET),
                (fit(&status, status_width), status_style),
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

fn status(state: &Explanation, draft: Option<Toggle>, is_wide: bool) -> (String, Style) {
    let flag = state.flag();
    let (short, detail, style) = match (draft, state.pending(), lock(state)) {
        (Some(toggle), ..) => {
            let waits = flag.restart_required() || state.source() == Source::Dependency;
            let needs_restart = waits && drafted_value(state, draft) != state.enabled();
            let word = if toggle == Toggle::Reset { "reset" } else { "changed" };
            (word, if needs_restart { ", needs a restart" } else { "" }.to_owned(), CAUTION)
        }
        (_, Some(next), _) => ("restart", format!(" to turn it {}", on_off(next)), CAUTION),
        (_, _, Some(_)) => {
            ("locked", format!(" by {}", state.after_restart().source().phrase()), QUIET)
        }
        _ => (
            "",
            flag.prerequisite().map(|needed| format!("needs {needed}")).unwrap_or_default(),
            QUIET,
        ),
    };
    (if is_wide { short.to_owned() + &detail } else { short.to_owned() }, style)
}
