//! Prints an explanation as text: the final value, a description, and each source's value.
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
    print_sources_table(console, explanation.layers(), |&value| on_off(value).to_owned())?;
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
    print_why_file_is_ignored(context, explanation.overridden())
}

/// Prints a setting's explanation, headed by `name` and `value`. The caller passes both because an
/// opt-out setting has two opposite values: its config key is false when its environment variable
/// is true.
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
    let is_key_of_opt_out = setting.is_opt_out() && setting.variable() != Some(name);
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
    print_sources_table(console, explanation.layers(), |value| setting_value(setting, value))?;
    // Without a config key, the note about the config file is irrelevant, unless a policy locks the
    // value.
    if setting.config_key().is_some() || explanation.source().is_lock() {
        print_why_file_is_ignored(context, explanation.overridden().as_ref())?;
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
    print_sources_table(console, explanation.layers(), Value::to_string)?;
    for note in explanation.notes() {
        console.paragraph("", &format!("\nNote: {}.", note.message()))?;
    }
    print_why_file_is_ignored(context, explanation.overridden())
}

/// Prints a row for each source, with that source's value, and marks the source that wins.
fn print_sources_table<T>(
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
fn print_why_file_is_ignored(context: &mut Context, overridden: Option<&Diagnostic>) -> Outcome {
    if let Some(overridden) = overridden {
        let (cause, fix) = (overridden.message(), overridden.fix().unwrap_or_default());
        let file = context.registry.snapshot().config_name();
        let text = format!("\n{file} is ignored: {cause}.\nTo unlock it, {fix}.");
        context.console.paragraph("", &text)?;
    }
    Ok(())
}
