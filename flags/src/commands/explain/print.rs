//! Prints an explanation as text: the final value, a description, and each source's value.
//!
//! A source is a place that a value can come from, such as an environment variable or a config
//! file. A `Row` describes one source. When two sources give a value, the stronger source wins.

use std::io::{self, Write};

use jarvis_registry::user_text::{masked_value, printable};
use jarvis_registry::{
    Environment, Explanation, KeyExplanation, Location, RolloutStatus, Row, Source,
};

use crate::commands::{Context, Outcome};
use crate::console::{BOLD, Console, DIM, PLAIN};
use crate::table::Table;
use crate::wording::{on_off, row_detail, setting_notes, unambiguous_text, why};

pub(super) fn flag(context: &mut Context, explanation: &Explanation) -> Outcome {
    let (flag, console) = (explanation.flag(), &mut context.console);
    let value = on_off(explanation.enabled());
    writeln!(console, "{BOLD}{} is {value}{BOLD:#} (source: {})", flag.id(), explanation.source())?;
    console.paragraph("", &format!("{}: {}", flag.title(), flag.summary()))?;
    console.paragraph("", &why(explanation))?;
    if let Some(variable) = flag.variable() {
        writeln!(console, "Variable: {variable}")?;
    }
    writeln!(console)?;
    print_sources_table(console, context.registry.environment(), explanation)?;
    let snapshot = context.registry.snapshot();
    if matches!(explanation.source(), Source::Rollout | Source::KillSwitch)
        && let Some(time) = snapshot.rollout().and_then(|status| status.last_success)
    {
        writeln!(console, "\nThe rules were fetched {}.", RolloutStatus::ago(time))?;
    }
    // If the value comes from a source that the user's file can override, say how to override it.
    if let Some(weaker_source) = explanation.underlying() {
        let file = snapshot.config_name();
        let (cause, fix) = (weaker_source.message(), weaker_source.fix().unwrap_or_default());
        let opposite = on_off(!explanation.after_restart().enabled());
        let text = format!("\n{file} does not set it, so {cause}.\nTo turn it {opposite}, {fix}.");
        console.paragraph("", &text)?;
    }
    print_why_file_is_ignored(context, explanation)
}

/// Prints the explanation of a setting or of a table's key.
pub(super) fn key(context: &mut Context, explanation: &KeyExplanation) -> Outcome {
    let (declaration, source) = (explanation.declaration(), explanation.source());
    let name = printable(&masked_value(&explanation.name()));
    let console = &mut context.console;
    match explanation.value() {
        Some(value) => writeln!(console, "{BOLD}{name} is {value}{BOLD:#} (source: {source})")?,
        None => writeln!(console, "{BOLD}{name} has no value{BOLD:#} (source: {source})")?,
    }
    match declaration.table() {
        Some(_) => {
            console.paragraph("", &explanation.description())?;
            if let Some(valid_values) = explanation.accepts() {
                console.paragraph("", &format!("Valid values: {valid_values}."))?;
            }
        }
        None => describe_setting(context, explanation)?,
    }
    let console = &mut context.console;
    writeln!(console)?;
    print_sources_table(console, context.registry.environment(), explanation)?;
    for note in explanation.notes() {
        console.paragraph("", &format!("\nNote: {}.", note.message()))?;
    }
    // Without a config key, the note about the config file is irrelevant, unless a policy locks the
    // value.
    if declaration.config_key().is_some() || source.is_lock() {
        print_why_file_is_ignored(context, explanation)?;
    }
    Ok(())
}

fn describe_setting(context: &mut Context, explanation: &KeyExplanation) -> io::Result<()> {
    let (setting, file) = (explanation.declaration(), context.registry.snapshot().config_name());
    let console = &mut context.console;
    let (prefix, valid_values) = if setting.is_opt_out() && !explanation.is_for_variable() {
        ("When false: ", "true or false".to_owned())
    } else {
        ("", setting.accepts())
    };
    let description = format!("{prefix}{}{}", setting.description(), setting_notes(setting));
    console.paragraph("", &description)?;
    console.paragraph("", &format!("Valid values: {valid_values}."))?;
    if let Some(key) = setting.config_key() {
        writeln!(console, "Key in {file}: {key}")?;
    }
    if let Some(variable) = setting.variable().filter(|_| !explanation.is_for_variable()) {
        writeln!(console, "Variable: {variable}")?;
    }
    Ok(())
}

/// Prints a row for each source that says something, and marks the source that wins.
fn print_sources_table(
    console: &mut Console,
    environment: &Environment,
    explanation: &KeyExplanation,
) -> io::Result<()> {
    // A user who has set a variable, such as the master switch, needs to see why it does not apply.
    let speaks = |row: &&Row| {
        let variable = row.location().and_then(Location::variable_name);
        !row.is_silent() || variable.is_some_and(|name| environment.is_set(name))
    };
    let rows = Vec::from_iter(explanation.rows().iter().filter(speaks));
    if rows.is_empty() {
        return writeln!(console, "No source sets it.");
    }
    let mut table = Table::new(["SOURCE", "VALUE", "DETAIL"]);
    for row in rows {
        let value = row.value().map(|value| unambiguous_text(explanation, value));
        let (value, style) = match (value, row.wins()) {
            (value, true) => (format!("{} (wins)", value.as_deref().unwrap_or("no value")), BOLD),
            (Some(value), false) => (value, PLAIN),
            (None, false) => ("-".to_owned(), DIM),
        };
        let cells = [row.source().to_string(), value, row_detail(row)];
        table.row(cells.map(|cell| (cell, style)));
    }
    table.write(console)
}

/// If a stronger source overrides the user's config file, prints that source and how to remove the
/// override.
fn print_why_file_is_ignored(context: &mut Context, explanation: &KeyExplanation) -> Outcome {
    if let Some(overridden) = explanation.overridden() {
        let (cause, fix) = (overridden.message(), overridden.fix().unwrap_or_default());
        let file = context.registry.snapshot().config_name();
        let text = format!("\n{file} is ignored: {cause}.\nTo unlock it, {fix}.");
        context.console.paragraph("", &text)?;
    }
    Ok(())
}
