//! The styles, frame and text helpers shared by both panels.

use jarvis_registry::Diagnostic;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};
use textwrap::core::display_width;

/// A panel with at least this many columns counts as wide, and uses longer labels.
pub(super) const MIN_WIDE_WIDTH: usize = 70;

pub(super) const GOOD: Style = Style::new().green();
pub(super) const CAUTION: Style = Style::new().yellow();
pub(super) const BAD: Style = Style::new().red().bold();
pub(super) const DIM: Style = Style::new().dim();
pub(super) const PLAIN: Style = Style::new();

/// What surrounds a panel's body: the title above it, and the help for the keys below it.
pub(super) struct Frame<'a> {
    pub title: String,
    /// How many changes are not saved yet.
    pub changes: usize,
    /// Each key's name, and what the key does.
    pub keys: &'a [(&'static str, &'static str)],
    /// Whether to use colour. No information is lost without colour, because every state is also
    /// shown in words.
    pub color: bool,
}

impl Frame<'_> {
    /// Draws the frame and its body. `body` is called with the width and height that it may fill.
    pub fn draw(
        &self,
        area: Rect,
        buffer: &mut Buffer,
        body: impl FnOnce(usize, usize) -> Vec<Line<'static>>,
    ) {
        const MIN_HEIGHT_FOR_DIVIDERS: usize = 12;
        let area = area.intersection(buffer.area);
        let (width, height) = (usize::from(area.width), usize::from(area.height));
        let help = key_help(self.keys, width);
        let mut body_height = height.saturating_sub(1 + help.len()).max(1);
        let mut border = Vec::new();
        if body_height >= MIN_HEIGHT_FOR_DIVIDERS {
            border.push(divider("", "", width));
            body_height -= 2;
        }
        let mut body = body(width, body_height);
        body.resize(body_height, Line::default());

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
pub(super) fn pad_or_cut(text: &str, width: usize) -> String {
    let mut kept_text = String::new();
    if display_width(text) <= width {
        kept_text.push_str(text);
    } else if width > 0 {
        // One column is reserved for the ellipsis.
        let mut used_width = 1;
        for c in text.chars() {
            used_width += display_width(c.encode_utf8(&mut [0; 4]));
            if used_width > width {
                break;
            }
            kept_text.push(c);
        }
        kept_text.push('…');
    }
    let padding = width.saturating_sub(display_width(&kept_text));
    kept_text + &" ".repeat(padding)
}

pub(super) fn wrapped_lines(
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

/// The top line, with the title on the left and the number of changes on the right.
fn header(title: &str, changes: usize, width: usize) -> Line<'static> {
    let count_label = match changes {
        0 => "no changes".dim(),
        _ => Span::styled(crate::wording::counted(changes, "change"), CAUTION.bold()),
    };
    Line::from(vec![
        pad_or_cut(title, width.saturating_sub(count_label.width() + 1)).bold(),
        " ".into(),
        count_label,
    ])
}

/// A horizontal line with two labels in it: `── left ─────── right ──`.
pub(super) fn divider(left: &str, right: &str, width: usize) -> Line<'static> {
    let spaced = |text: &str| if text.is_empty() { String::new() } else { format!(" {text} ") };
    let right = spaced(right);
    let room = width.saturating_sub(display_width(&right) + 2);
    let left = spaced(pad_or_cut(left, room.saturating_sub(2)).trim_end());
    let fill = "─".repeat(room.saturating_sub(display_width(&left)));
    Line::from(vec!["─".dim(), left.bold(), fill.dim(), right.into(), "─".dim()])
}

/// Lists each key with its action, on as many lines as are needed.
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

/// Formats a diagnostic, with `heading` as a prefix. The message comes before the location and the
/// fix, because a small panel may show only the start of the text.
pub(super) fn diagnostic_text(heading: &str, diagnostic: &Diagnostic) -> String {
    let place = diagnostic.location().map(|place| format!(" ({place})")).unwrap_or_default();
    let fix = diagnostic.fix().map(|fix| format!(" Fix: {fix}.")).unwrap_or_default();
    format!("{heading}: {}{place}.{fix}", diagnostic.message())
}
