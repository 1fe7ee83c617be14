//! `settings`.

use std::io::{self, Write};

use anstyle::Style;
use jarvis_registry::__private::{Named, SettingRow, Subject};
use jarvis_registry::user_text::quoted;
use jarvis_registry::{Catalog, Problem, SettingExplanation, Snapshot, Source, Stage, Value};
use textwrap::core::display_width;

use super::flags::{self, write_layers};
use super::{Context, Failure, Outcome, table_keys};
use crate::console::{BOLD, Console, DIM, PLAIN};
use crate::table::Table;
use crate::wording::{searchable, setting_notes, setting_value};

pub(super) fn run(context: &mut Context, name: Option<&str>) -> Outcome {
    let snapshot = context.snapshot()?;
    snapshot.ensure_valid()?;
    match name {
        Some(name) if let Some(state) = snapshot.explain_key(name)? => {
            table_keys::explain(context, &state)
        }
        Some(name) => explain_name(context, name),
        None => list(context, &snapshot),
    }
}

/// If `word` is no exact name, this fails, and lists on stderr everything that has the word in it.
pub(super) fn find<'a>(
    context: &Context,
    catalog: &'a Catalog,
    word: &str,
) -> Result<Named<'a>, Failure> {
    let error = match catalog.find(word) {
        Ok(found) => return Ok(found),
        Err(error) => error,
    };
    flags::warn_of_plugin(context, word);
    let matches = matches(catalog, word);
    if matches.is_empty() || error.problem() == Problem::Removed {
        return Err(error.into());
    }
    let mut console = context.console.on_stderr();
    writeln!(console, "These match {}. Give one of their names to see its value.", quoted(word))?;
    for (names, description) in matches {
        writeln!(console, "\n  {BOLD}{names}{BOLD:#}")?;
        console.paragraph("      ", &description)?;
    }
    Err(Failure::Reported)
}

/// The names and description of each match. Those that match by name come first.
fn matches(catalog: &Catalog, word: &str) -> Vec<(String, String)> {
    let settings = catalog.settings().map(|info| {
        (Vec::from_iter(info.config_key().into_iter().chain(info.variable())), info.description())
    });
    let flags = catalog.flags().iter().filter(|flag| flag.stage() != Stage::Internal);
    let flags = flags.map(|flag| {
        let names = Vec::from_iter([flag.id()].into_iter().chain(flag.variable()));
        (names, format!("{}: {}", flag.title(), flag.summary()))
    });
    let wanted = searchable(word);
    let has_word = |text: &str| !wanted.is_empty() && searchable(text).contains(&wanted);
    let mut found: Vec<_> =
        settings.chain(flags).map(|(names, description)| (names.join(", "), description)).collect();
    found.retain(|(names, description)| has_word(names) || has_word(description));
    found.sort_by_key(|(names, _)| !has_word(names));
    found
}

pub(super) fn explain_name(context: &mut Context, name: &str) -> Outcome {
    let snapshot = context.snapshot()?;
    let found = find(context, snapshot.catalog(), name)?;
    context.console.errors.report_warnings(snapshot.diagnostics_about(found.subject));
    match found.subject {
        Subject::Flag(flag) => {
            let state = snapshot.explain(flag).ok_or(Failure::No)?;
            if !context.json {
                return flags::write_explanation(context, state);
            }
            let row = SettingRow::of_flag(state, context.host());
            Ok(context.console.json(&row.with_layers(state.layers()))?)
        }
        Subject::Setting(setting) => {
            let state = snapshot.explain_setting(setting).ok_or(Failure::No)?;
            if context.json {
                return Ok(context.console.json(state)?);
            }
            explain(context, state, &found.name(), snapshot.get_by_name(name)?)
        }
    }
}

fn list(context: &mut Context, snapshot: &Snapshot) -> Outcome {
    context.report_warnings();
    let settings = snapshot.explain_all_settings().iter().map(|state| {
        (SettingRow::from(state), state.value().map(|value| setting_value(state.setting(), value)))
    });
    let flags = snapshot.explain_all().iter().filter(|state| state.is_listed());
    let flags = flags.map(|state| {
        (SettingRow::of_flag(state, context.host()), Some(state.enabled().to_string()))
    });
    let mut rows: Vec<_> = settings.chain(flags).collect();
    rows.sort_by(|(a, _), (b, _)| a.name().cmp(b.name()));
    if context.json {
        return Ok(context.console.json(&Vec::from_iter(rows.iter().map(|(row, _)| row)))?);
    }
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

/// Of a row's name, and of its other cells.
fn styles(source: Source) -> (Style, Style) {
    if source.is_choice() { (BOLD, BOLD) } else { (PLAIN, DIM) }
}

/// Keeps each value on its name's line. The source has no column, and a long value is cut.
fn write_narrow(
    console: &mut Console,
    heading: &str,
    rows: &[(SettingRow, Option<String>)],
    width: usize,
) -> io::Result<()> {
    const MIN_VALUE_WIDTH: usize = 12;
    let name_widths = rows.iter().map(|(row, _)| row.name().len());
    let column = name_widths.filter(|&own| own <= width / 2).max().unwrap_or(0);
    writeln!(console, "{BOLD}{heading:column$}  VALUE (SOURCE, IF NOT THE DEFAULT){BOLD:#}")?;
    for (row, value) in rows {
        let source = match row.source {
            Source::Default => String::new(),
            source => format!(" ({source})"),
        };
        let name = format!("{:column$}  ", row.name());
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
    let starts = text.char_indices().map(|(end, _)| &text[..end]);
    let start = starts.take_while(|start| display_width(start) < width).last();
    format!("{}…", start.unwrap_or_default())
}

/// `value` has the sense of `name`.
fn explain(
    context: &mut Context,
    state: &SettingExplanation,
    name: &str,
    value: Option<Value>,
) -> Outcome {
    let (setting, file) = (state.setting(), context.registry.snapshot().config_name());
    let console = &mut context.console;
    let value = value.map_or("has no value".to_owned(), |value| format!("is {value}"));
    writeln!(console, "{BOLD}{name} {value}{BOLD:#} (source: {})", state.source())?;
    let is_key_of_opt_out = setting.is_opt_out() && name != setting.env();
    let (lead, accepts) = match is_key_of_opt_out {
        true => ("When false: ", "true or false".to_owned()),
        false => ("", setting.accepts()),
    };
    console.paragraph("", &format!("{lead}{}{}", setting.description(), setting_notes(setting)))?;
    console.paragraph("", &format!("Valid values: {accepts}."))?;
    if let Some(key) = setting.config_key() {
        writeln!(console, "Key in {file}: {key}")?;
    }
    writeln!(console)?;
    write_layers(console, state.layers(), |value| setting_value(setting, value))?;
    let is_notable = setting.config_key().is_some() || state.source().is_lock();
    flags::write_overridden(context, state.overridden().filter(|_| is_notable).as_ref())
}
