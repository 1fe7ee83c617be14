//! The `settings` command, which lists the settings or explains one.

use std::io::{self, Write};

use anstyle::Style;
use jarvis_registry::__private::SettingRow;
use jarvis_registry::{Snapshot, Source};
use textwrap::core::display_width;

use super::{Context, Outcome, explain};
use crate::console::{BOLD, Console, DIM, PLAIN};
use crate::table::Table;
use crate::wording::setting_value;

pub(super) fn run(context: &mut Context, name: Option<&str>) -> Outcome {
    let snapshot = context.snapshot()?;
    snapshot.ensure_valid()?;
    let Some(name) = name else {
        return list(context, &snapshot);
    };
    match snapshot.explain_key(name)? {
        Some(state) => explain::table_key(context, &state),
        None => explain::as_setting(context, name),
    }
}

/// Lists the settings together with the flags, sorted by name.
fn list(context: &mut Context, snapshot: &Snapshot) -> Outcome {
    context.report_warnings();
    let settings = snapshot.explain_all_settings().iter().map(|state| {
        (SettingRow::from(state), state.value().map(|value| setting_value(state.setting(), value)))
    });
    let flags = snapshot.explain_all().iter().filter(|state| state.is_listed()).map(|state| {
        (SettingRow::of_flag(state, context.host()), Some(state.enabled().to_string()))
    });
    let mut rows: Vec<_> = settings.chain(flags).collect();
    rows.sort_by(|(a, _), (b, _)| a.name().cmp(b.name()));
    if context.json {
        return Ok(context.console.json(&Vec::from_iter(rows.iter().map(|(row, _)| row)))?);
    }
    // A row that has no variable is shown by its config key.
    let has_keys = rows.iter().any(|(row, _)| row.env.is_empty());
    let heading = if has_keys { "VARIABLE OR KEY" } else { "VARIABLE" };
    let mut table = Table::new([heading, "SOURCE", "VALUE"]);
    for (row, value) in &rows {
        let (name_style, style) = styles(row.source);
        table.row([
            (row.name().to_owned(), name_style),
            (row.source.to_string(), style),
            (value.as_deref().unwrap_or("-").to_owned(), style),
        ]);
    }
    match context.console.width() {
        Some(width) if table.width() > width => {
            Ok(write_narrow(&mut context.console, heading, &rows, width)?)
        }
        _ => Ok(table.write(&mut context.console)?),
    }
}

/// Returns the style of a row's name, and the style of its other cells. A value that somebody chose
/// stands out.
fn styles(source: Source) -> (Style, Style) {
    if source.is_choice() { (BOLD, BOLD) } else { (PLAIN, DIM) }
}

/// Prints the list for a terminal that is too narrow for the table. To keep each value on the same
/// line as its name, the source has no column of its own and long values are cut.
fn write_narrow(
    console: &mut Console,
    heading: &str,
    rows: &[(SettingRow, Option<String>)],
    width: usize,
) -> io::Result<()> {
    const MIN_VALUE_WIDTH: usize = 12;
    // A name longer than half the terminal does not widen the column, and only shifts its own value.
    let name_width = rows
        .iter()
        .map(|(row, _)| row.name().len())
        .filter(|&length| length <= width / 2)
        .max()
        .unwrap_or(0);
    writeln!(console, "{BOLD}{heading:name_width$}  VALUE (SOURCE, IF NOT THE DEFAULT){BOLD:#}")?;
    for (row, value) in rows {
        let source = match row.source {
            Source::Default => String::new(),
            source => format!(" ({source})"),
        };
        let name = format!("{:name_width$}  ", row.name());
        let room = width.saturating_sub(name.len() + source.len()).max(MIN_VALUE_WIDTH);
        let value = shortened(value.as_deref().unwrap_or("-"), room);
        let (name_style, style) = styles(row.source);
        writeln!(console, "{name_style}{name}{name_style:#}{style}{value}{source}{style:#}")?;
    }
    Ok(())
}

/// `text`, or as much of it as fits in `width` columns with an ellipsis.
fn shortened(text: &str, width: usize) -> String {
    if display_width(text) <= width {
        return text.to_owned();
    }
    let prefixes = text.char_indices().map(|(end, _)| &text[..end]);
    let longest = prefixes.take_while(|prefix| display_width(prefix) < width).last();
    format!("{}…", longest.unwrap_or_default())
}
