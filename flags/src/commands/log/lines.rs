//! Formats a log line, either as text with a coloured level or as JSON fields.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use jarvis_registry::logs::level_of;
use serde::Serialize;
use tracing::Level;

use crate::console::{Console, DIM, GREEN};

/// A log line split into its time, its level and its text.
#[derive(Serialize)]
pub(super) struct LineParts<'a> {
    pub time: Option<&'a str>,
    level: Option<String>,
    text: &'a str,
}

impl<'a> LineParts<'a> {
    /// Splits `line`. A line that is not in the log's format has no time and no level.
    pub fn of(line: &'a str) -> Self {
        match (level_of(line), line.split_once(' ')) {
            (Some(level), Some((time, rest))) => Self {
                time: Some(time),
                level: Some(level.as_str().to_ascii_lowercase()),
                text: rest.split_once(' ').map_or("", |(_, text)| text.trim_start()),
            },
            _ => Self { time: None, level: None, text: line },
        }
    }
}

pub(super) fn print(console: &mut Console, line: &str) -> io::Result<()> {
    let (Some(level), Some((time, rest))) = (level_of(line), line.split_once(' ')) else {
        return writeln!(console, "{line}");
    };
    let (level_text, rest) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
    let style = style(level);
    writeln!(console, "{time} {style}{level_text}{style:#}{rest}")
}

fn style(level: Level) -> Style {
    match level {
        Level::ERROR => AnsiColor::Red.on_default().bold(),
        Level::WARN => AnsiColor::Yellow.on_default().bold(),
        Level::INFO => GREEN,
        Level::DEBUG => AnsiColor::Blue.on_default(),
        Level::TRACE => DIM,
    }
}
