//! What the panels' drawing has in common.

use jarvis_registry::Diagnostic;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};
use textwrap::core::display_width;

/// From this width on there is room for longer words.
pub(super) const WIDE: usize = 70;

pub(super) const GOOD: Style = Style::new().green();
pub(super) const CAUTION: Style = Style::new().yellow();
pub(super) const BAD: Style = Style::new().red().bold();
pub(super) const QUIET: Style = Style::new().dim();
pub(super) const PLAIN: Style = Style::new();

/// What surrounds a panel's body.
pub(super) struct Frame<'a> {
    pub title: String,
    pub changes: usize,
    pub keys: &'a [(&'static str, &'static str)],
    /// Every state is also shown in words, so colour may be off.
    pub color: bool,
}

impl Frame<'_> {
    /// `body` gets a width and a height to fill.
    pub fn draw(
        &self,
        area: Rect,
        buffer: &mut Buffer,
        body: impl FnOnce(usize, usize) -> Vec<Line<'static>>,
    ) {
        const ROOM_FOR_RULES: usize = 12;
        let area = area.intersection(buffer.area);
        let (width, height) = (usize::from(area.width), usize::from(area.height));
        let help = key_help(self.keys, width);
        let room = height.saturating_sub(1 + help.len()).max(1);
        let border = Vec::from_iter((room >= ROOM_FOR_RULES).then(|| rule("", "", width)));
        let room = room - 2 * border.len();
        let mut body = body(width, room);
        body.resize(room, Line::default());

        let lines =
            [vec![header(&self.title, self.changes, width)], border.clone(), body, border, help];
        Clear.render(area, buffer);
        for (line, row) in lines.into_iter().flatten().zip(area.rows()) {
            line.render(row, buffer);
        }
        if !self.color {
            buffer.set_style(area, Style::new().fg(Color::Reset));
        }
    }
}

/// `text` padded or cut to exactly `width` columns.
pub(super) fn fit(text: &str, width: usize) -> String {
    let mut kept = text.to_owned();
    if display_width(text) > width {
        let mut used = 1;
        kept = text
            .chars()
            .take_while(|c| {
                used += display_width(c.encode_utf8(&mut [0; 4]));
                used <= width
            })
            .collect();
        kept.extend((width > 0).then_some('…'));
    }
    let padding = width.saturating_sub(display_width(&kept));
    kept + &" ".repeat(padding)
}

pub(super) fn wrapped(
    text: &str,
    style: Style,
    width: usize,
) -> impl Iterator<Item = Line<'static>> {
    let options =
        textwrap::Options::new(width.max(1)).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(text, options)
        .into_iter()
        .map(move |line| Line::styled(line.into_owned(), style))
}

/// A heading on the left, and the count of changes on the right.
fn header(title: &str, changes: usize, width: usize) -> Line<'static> {
    let count = match changes {
        0 => "no changes".dim(),
        _ => Span::styled(crate::wording::counted(changes, "change"), CAUTION.bold()),
    };
    Line::from(vec![fit(title, width.saturating_sub(count.width() + 1)).bold(), " ".into(), count])
}

/// `── left ─────── right ──`
pub(super) fn rule(left: &str, right: &str, width: usize) -> Line<'static> {
    let spaced = |text: &str| if text.is_empty() { String::new() } else { format!(" {text} ") };
    let right = spaced(right);
    let room = width.saturating_sub(display_width(&right) + 2);
    let left = spaced(fit(left, room.saturating_sub(2)).trim_end());
    let fill = "─".repeat(room.saturating_sub(display_width(&left)));
    Line::from(vec!["─".dim(), left.bold(), fill.dim(), right.into(), "─".dim()])
}

/// Each key with its action, on as many lines as it takes.
fn key_help(keys: &[(&'static str, &'static str)], width: usize) -> Vec<Line<'static>> {
    let mut lines = vec![Line::default()];
    for &(key, action) in keys {
        let entry = [key.cyan().bold(), format!(" {action}").into()];
        match lines.last_mut() {
            Some(line) if line.width() == 0 => line.extend(entry),
            Some(line) if line.width() + 3 + display_width(key) + action.len() <= width => {
                line.push_span("  ");
                line.extend(entry);
            }
            _ => lines.push(Line::from(entry.to_vec())),
        }
    }
    lines
}

/// The cause first, since a small panel may show no more.
pub(super) fn problem(lead: &str, diagnostic: &Diagnostic) -> String {
    let place = diagnostic.location().map(|place| format!(" ({place})")).unwrap_or_default();
    let fix = diagnostic.fix().map(|fix| format!(" Fix: {fix}.")).unwrap_or_default();
    format!("{lead}: {}{place}.{fix}", diagnostic.message())
}
