//! Printing an explanation for people: the value, a description, and the value that each source
//! gives.
//!
//! A source is a place that a value can come from, such as an environment variable or a config
//! file. A `Layer` describes one source. When two sources give a value, the stronger source wins.

use std::io::{self, Write};

use jarvis_registry::user_text::{masked_value, printable};
use jarvis_registry::{
    Diagnostic, Explanation, KeyExplanation, Layer, RolloutStatus, SettingExplanation, Source,
    Value,
};

use crate::commands::{Context, Outcome};
use crate::console::{BOLD, Console, DIM, PLAIN};
use crate::table::Table;
use crate::wording::{layer_detail, on_off, setting_notes, setting_value};

pub(super) fn flag(context: &mut Context, explanation: &Explanation) -> Outcome {
    let (flag, console) = (explanation.flag(), &mut context.console);
    let value = on_off(explanation.enabled());
    writeln!(console, "{BOLD}{} is {value}{BOLD:#} (source: {})", flag.id(), explanation.source())?;
    console.paragraph("", &format!("{}: {}\n", flag.title(), flag.summary()))?;
    table_of_sources(console, explanation.layers(), |&value| on_off(value).to_owned())?;
    let snapshot = context.registry.snapshot();
    if matches!(explanation.source(), Source::Rollout | Source::KillSwitch)
        && let Some(time) = snapshot.rollout().and_then(|status| status.last_success)
    {
        writeln!(console, "\nThe rules were fetched {}.", RolloutStatus::ago(time))?;
    }
    // If a source weaker than the user's file decides the flag, tell the user how to override that
    // source.
    if let Some(weaker_source) = explanation.underlying() {
        let file = snapshot.config_name();
        let (cause, fix) = (weaker_source.message(), weaker_source.fix().unwrap_or_default());
        let opposite = on_off(!explanation.after_restart().enabled());
        let text = format!("\n{file} does not set it, so {cause}.\nTo turn it {opposite}, {fix}.");
        console.paragraph("", &text)?;
    }
    why_file_is_ignored(context, explanation.overridden())
}

/// Prints a setting under `name`, with `value` as the value for that name. The value depends on the
/// name for an opt-out, which is a setting that turns something off. An opt-out's config key is
/// false when its environment variable is true.
pub(super) fn setting(
    context: &mut Context,
    explanation: &SettingExplanation,
    name: &str,
    value: Option<Value>,
) -> Outcome {
    let (setting, file) = (explanation.setting(), context.registry.snapshot().config_name());
    let console = &mut context.console;
    let value = value.map_or("has no value".to_owned(), |value| format!("is {value}"));
    writeln!(console, "{BOLD}{name} {value}{BOLD:#} (source: {})", explanation.source())?;
    let is_key_of_opt_out = setting.is_opt_out() && name != setting.env();
    let (prefix, valid_values) = if is_key_of_opt_out {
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
    writeln!(console)?;
    table_of_sources(console, explanation.layers(), |value| setting_value(setting, value))?;
    // The config file cannot set a setting that has no config key. For such a setting, print the
    // note only if the administrator's policy locks the value.
    if setting.config_key().is_some() || explanation.source().is_lock() {
        why_file_is_ignored(context, explanation.overridden().as_ref())?;
    }
    Ok(())
}

pub(super) fn table_key(context: &mut Context, explanation: &KeyExplanation) -> Outcome {
    let (key, console) = (printable(&masked_value(&explanation.key())), &mut context.console);
    match explanation.value() {
        Some(value) => {
            writeln!(console, "{BOLD}{key} is {value}{BOLD:#} (source: {})", explanation.source())?
        }
        None => writeln!(console, "{BOLD}{key} is not set{BOLD:#}, so it is left to the program")?,
    }
    console.paragraph("", &format!("{}\n", explanation.table().description()))?;
    table_of_sources(console, explanation.layers(), Value::to_string)?;
    for note in explanation.notes() {
        console.paragraph("", &format!("\nNote: {}.", note.message()))?;
    }
    why_file_is_ignored(context, explanation.overridden())
}

/// Prints a row for each source, with that source's value, and marks the source that wins.
fn table_of_sources<T>(
    console: &mut Console,
    layers: &[Layer<T>],
    format_value: impl Fn(&T) -> String,
) -> io::Result<()> {
    let mut table = Table::new(["SOURCE", "VALUE", "DETAIL"]);
    for layer in layers {
        let (value, style) = match (layer.value().map(&format_value), layer.wins()) {
            (value, true) => (format!("{} (wins)", value.as_deref().unwrap_or("no value")), BOLD),
            (Some(value), false) => (value, PLAIN),
            (None, false) => ("-".to_owned(), DIM),
        };
        let cells = [layer.source().to_string(), value, layer_detail(layer)];
        table.row(cells.map(|cell| (cell, style)));
    }
    table.write(console)
}

/// If a stronger source overrides the user's config file, prints that source and how to remove the
/// override.
fn why_file_is_ignored(context: &mut Context, overridden: Option<&Diagnostic>) -> Outcome {
    if let Some(overridden) = overridden {
        let (cause, fix) = (overridden.message(), overridden.fix().unwrap_or_default());
        let file = context.registry.snapshot().config_name();
        let text = format!("\n{file} is ignored: {cause}.\nTo unlock it, {fix}.");
        context.console.paragraph("", &text)?;
    }
    Ok(())
}
