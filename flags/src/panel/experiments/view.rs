//! Drawing the experiments panel. A draft is a toggle that the user has not yet saved.

use jarvis_registry::Destination;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::ExperimentsPanel;
use crate::panel::drawing::{self, MIN_WIDE_WIDTH};

/// The lines that the list leaves for a flag's details and the divider above them.
const MIN_DETAILS_HEIGHT: usize = 5;
/// A body of this many lines shows each flag's description, even if the list must then scroll.
const MIN_HEIGHT_FOR_DESCRIPTIONS: usize = 17;

/// The help that `?` shows. It must fit in 40 columns and 10 rows.
const ALL_KEYS: [(&str, &str); 8] = [
    ("↑↓, letters", "move, or filter"),
    ("Space", "turn the flag on or off"),
    ("Ctrl-R, Del", "remove it from the file"),
    ("Ctrl-D", "remove all: back to defaults"),
    ("Ctrl-P", "save for me, or the project"),
    ("Tab", "show all of its details"),
    ("Enter", "save every change, and close"),
    ("Esc", "clear the filter, or cancel"),
];

impl Widget for &mut ExperimentsPanel {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        self.refresh();
        let frame = drawing::Frame {
            title: self.title(area.width.into()),
            changes: self.drafts.len(),
            keys: &self.keys(area.width.into()),
            color: self.registry.environment().color() != Some(false),
        };
        frame.draw(area, buffer, |width, height| self.body(width, height));
    }
}

impl ExperimentsPanel {
    fn title(&self, width: usize) -> String {
        let filter = match self.filter.as_str() {
            "" => "type to filter".to_owned(),
            filter => format!("filter: {filter}"),
        };
        let audience = self.file().audience();
        match (width >= MIN_WIDE_WIDTH, self.has_projects()) {
            (true, true) => format!("Experiments · for {audience} · {filter}"),
            (false, true) if self.filter.is_empty() || self.destination != Destination::User => {
                format!("For {audience} · {filter}")
            }
            (false, _) if !self.filter.is_empty() => format!("Filter: {}", self.filter),
            _ => format!("Experiments · {filter}"),
        }
    }

    fn has_projects(&self) -> bool {
        self.snapshot.catalog().host().has_projects()
    }

    /// The keys for the bottom line, each with its current action.
    fn keys(&self, width: usize) -> Vec<(&'static str, &'static str)> {
        if self.is_showing_keys {
            return vec![("Esc", "or any key to go back")];
        }
        let (tab_action, escape_action) = match (&self.details, self.filter.is_empty()) {
            (Some(_), _) => ("list", "back"),
            (None, true) => ("details", "cancel"),
            (None, false) => ("details", "clear"),
        };
        let mut keys = vec![("Space", "toggle"), ("Ctrl-R", "reset")];
        if width >= MIN_WIDE_WIDTH {
            keys.push(("Ctrl-D", "reset all"));
            keys.extend(self.has_projects().then_some(("Ctrl-P", "me or project")));
        }
        keys.extend([
            ("Tab", tab_action),
            ("Enter", "save"),
            ("Esc", escape_action),
            ("?", "keys"),
        ]);
        keys
    }

    /// Returns the list of flags, a divider and the selected flag's details.
    fn body(&mut self, width: usize, height: usize) -> Vec<Line<'static>> {
        if self.is_showing_keys {
            let line = |(key, action): &(&str, &'static str)| {
                Line::from(vec![format!("{key:<12}").cyan().bold(), (*action).into()])
            };
            let keys = ALL_KEYS.iter().filter(|(key, _)| *key != "Ctrl-P" || self.has_projects());
            return keys.map(line).collect();
        }
        let mut lines = Vec::new();
        if self.details.is_none() {
            // Size the list for all flags, not just the matches, so that the layout stays still
            // while the user types.
            let flag_count = self.snapshot.explain_all().len().max(1);
            let room =
                height.saturating_sub(MIN_DETAILS_HEIGHT).min(height * 3 / 4).max(height.min(3));
            let has_descriptions = height >= MIN_HEIGHT_FOR_DESCRIPTIONS || 2 * flag_count <= room;
            let row_height = if has_descriptions { 2 } else { 1 };
            let count = flag_count.min(room / row_height);
            lines = self.rows(width, count, row_height);
            lines.resize(count * row_height, Line::default());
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
}
