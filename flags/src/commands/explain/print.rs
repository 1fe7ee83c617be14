//! Printing an explanation for people: the value, a description, and what each source says.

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

pub(super) fn flag(context: &mut Context, state: &Explanation) -> Outcome {
    let (flag, console) = (state.flag(), &mut context.console);
    let value = on_off(state.enabled());
    writeln!(console, "{BOLD}{} is {value}{BOLD:#} (source: {})", flag.id(), state.source())?;
    console.paragraph("", &format!("{}: {}\n", flag.title(), flag.summary()))?;
    table_of_sources(console, state.layers(), |&value| on_off(value).to_owned())?;
    let snapshot = context.registry.snapshot();
    if matches!(state.source(), Source::Rollout | Source::KillSwitch)
        && let Some(time) = snapshot.rollout().and_then(|status| status.last_success)
    {
        writeln!(console, "\nThe rules were fetched {}.", RolloutStatus::ago(time))?;
    }
    // If a source weaker than the user's file decides the flag, say how to choose otherwise.
    if let Some(weaker_source) = state.underlying() {
        let file = snapshot.config_name();
        let (cause, fix) = (weaker_source.message(), weaker_source.fix().unwrap_or_default());
        let opposite = on_off(!state.after_restart().enabled());
        let text = format!("\n{file} does not set it, so {cause}.\nTo turn it {opposite}, {fix}.");
        console.paragraph("", &text)?;
    }
    why_file_is_ignored(context, state.overridden())
}

/// Prints a setting under `name`, with `value` as the value for that name. The two go together,
/// because an opt-out's config key is false when its variable is true.
pub(super) fn setting(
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
    table_of_sources(console, state.layers(), |value| setting_value(setting, value))?;
    // The file cannot set a setting that has no config key. Then only a lock is worth mentioning.
    if setting.config_key().is_some() || state.source().is_lock() {
        why_file_is_ignored(context, state.overridden().as_ref())?;
    }
    Ok(())
}

pub(super) fn table_key(context: &mut Context, state: &KeyExplanation) -> Outcome {
    let (key, console) = (printable(&masked_value(&state.key())), &mut context.console);
    match state.value() {
        Some(value) => {
            writeln!(console, "{BOLD}{key} is {value}{BOLD:#} (source: {})", state.source())?
        }
        None => writeln!(console, "{BOLD}{key} is not set{BOLD:#}, so it is left to the program")?,
    }
    console.paragraph("", &format!("{}\n", state.table().description()))?;
    table_of_sources(console, state.layers(), Value::to_string)?;
    for note in state.notes() {
        console.paragraph("", &format!("\nNote: {}.", note.message()))?;
    }
    why_file_is_ignored(context, state.overridden())
}

/// Prints a row for each source, with the value that it gives, and marks the one that wins.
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

/// If a stronger source overrides the user's config file, prints which one and how to undo that.
fn why_file_is_ignored(context: &mut Context, overridden: Option<&Diagnostic>) -> Outcome {
    if let Some(overridden) = overridden {
        let (cause, fix) = (overridden.message(), overridden.fix().unwrap_or_default());
        let file = context.registry.snapshot().config_name();
        let text = format!("\n{file} is ignored: {cause}.\nTo unlock it, {fix}.");
        context.console.paragraph("", &text)?;
    }
    Ok(())
}
