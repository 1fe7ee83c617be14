//! The `settings` command, which lists the settings or explains a single setting.

use std::io::{self, Write};

use anstyle::Style;
use jarvis_registry::{KeyExplanation, Snapshot, Source};
use textwrap::core::display_width;

use super::{Context, Outcome, explain};
use crate::console::{BOLD, Console, DIM, PLAIN};
use crate::table::Table;
use crate::wording::unambiguous_text;

pub(super) fn run(context: &mut Context, name: Option<&str>) -> Outcome {
    let snapshot = context.snapshot()?;
    snapshot.ensure_valid()?;
    match name {
        Some(name) => explain::run(context, name, explain::FlagObject::Key),
        None => list(context, &snapshot),
    }
}

/// Lists the settings together with the flags, sorted by name.
fn list(context: &mut Context, snapshot: &Snapshot) -> Outcome {
    context.report_warnings();
    let flags = snapshot.explain_all().iter().filter(|explanation| explanation.is_listed());
    let mut rows =
        Vec::from_iter(snapshot.explain_all_settings().iter().chain(flags.map(|flag| &**flag)));
    rows.sort_by_key(|row| row.declaration().name());
    if context.json {
        let objects = Vec::from_iter(rows.into_iter().flat_map(under_each_name));
        return Ok(context
            .console
            .json(&Vec::from_iter(objects.iter().map(KeyExplanation::summary)))?);
    }
    // A flag or a setting that has no environment variable is listed under its config key.
    let shows_config_keys = rows.iter().any(|row| row.declaration().variable().is_none());
    let heading = if shows_config_keys { "VARIABLE OR KEY" } else { "VARIABLE" };
    let mut table = Table::new([heading, "SOURCE", "VALUE"]);
    for row in &rows {
        let (name_style, style) = styles(row.source());
        table.row([
            (row.declaration().name().to_owned(), name_style),
            (row.source().to_string(), style),
            (value_cell(row), style),
        ]);
    }
    match context.console.width() {
        Some(width) if table.width() > width => {
            Ok(write_narrow(&mut context.console, heading, &rows, width)?)
        }
        _ => Ok(table.write(&mut context.console)?),
    }
}

/// An opt-out's key and variable have opposite values, so each gets an object of its own.
fn under_each_name(explanation: &KeyExplanation) -> Vec<KeyExplanation> {
    let declaration = explanation.declaration();
    let mut names = vec![explanation.clone()];
    if declaration.is_opt_out() && declaration.config_key().and(declaration.variable()).is_some() {
        names.push(explanation.for_variable());
    }
    names
}

fn value_cell(explanation: &KeyExplanation) -> String {
    match explanation.value() {
        Some(value) if explanation.declaration().is_opt_out() => {
            unambiguous_text(explanation, value)
        }
        Some(value) => value.to_string(),
        None => "-".to_owned(),
    }
}

/// Returns the style of a row's name, and the style of its other cells. The row is bold if somebody
/// has set the value.
fn styles(source: Source) -> (Style, Style) {
    if source.is_choice() { (BOLD, BOLD) } else { (PLAIN, DIM) }
}

/// Prints the list for a terminal that is too narrow for the table. Each row takes one line: the
/// name, the value (cut if it is long), and the source in brackets.
fn write_narrow(
    console: &mut Console,
    heading: &str,
    rows: &[&KeyExplanation],
    width: usize,
) -> io::Result<()> {
    const MIN_VALUE_WIDTH: usize = 12;
    // A name longer than half the terminal does not widen the column. Such a name only pushes its
    // own value to the right.
    let name_width = rows
        .iter()
        .map(|row| row.declaration().name().len())
        .filter(|&length| length <= width / 2)
        .max()
        .unwrap_or(0);
    writeln!(console, "{BOLD}{heading:name_width$}  VALUE (SOURCE, IF NOT THE DEFAULT){BOLD:#}")?;
    for row in rows {
        let source = match row.source() {
            Source::Default => String::new(),
            source => format!(" ({source})"),
        };
        let name = format!("{:name_width$}  ", row.declaration().name());
        let room = width.saturating_sub(name.len() + source.len()).max(MIN_VALUE_WIDTH);
        let value = shortened(&value_cell(row), room);
        let (name_style, style) = styles(row.source());
        writeln!(console, "{name_style}{name}{name_style:#}{style}{value}{source}{style:#}")?;
    }
    Ok(())
}

/// Returns `text`, cut to `width` columns if it is longer. A cut text ends with an ellipsis.
fn shortened(text: &str, width: usize) -> String {
    if display_width(text) <= width {
        return text.to_owned();
    }
    let prefixes = text.char_indices().map(|(end, _)| &text[..end]);
    let longest_prefix = prefixes.take_while(|prefix| display_width(prefix) < width).last();
    format!("{}…", longest_prefix.unwrap_or_default())
}
