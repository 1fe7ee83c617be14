//! `explain`, `set` and `unset` for a key of a declared table.

use std::io::Write;

use jarvis_registry::__private::Destination;
use jarvis_registry::user_text::{masked_value, printable};
use jarvis_registry::{KeyExplanation, Value};

use super::flags::{write_layers, write_overridden};
use super::{Context, Outcome, toggle, values};
use crate::console::BOLD;

pub(super) fn explain(context: &mut Context, state: &KeyExplanation) -> Outcome {
    let snapshot = context.snapshot()?;
    context.console.errors.report_warnings(snapshot.diagnostics_about_key(state));
    if context.json {
        return Ok(context.console.json(state)?);
    }
    let (key, console) = (printable(&masked_value(&state.key())), &mut context.console);
    match state.value() {
        Some(value) => {
            writeln!(console, "{BOLD}{key} is {value}{BOLD:#} (source: {})", state.source())?
        }
        None => writeln!(console, "{BOLD}{key} is not set{BOLD:#}, so it is left to the program")?,
    }
    console.paragraph("", &format!("{}\n", state.table().description()))?;
    write_layers(console, state.layers(), Value::to_string)?;
    for note in state.notes() {
        console.paragraph("", &format!("\nNote: {}.", note.message()))?;
    }
    write_overridden(context, state.overridden())
}

/// With no `text`, it removes the key. `state` is `None` for one that nothing reads.
pub(super) fn save(
    context: &mut Context,
    name: &str,
    state: Option<&KeyExplanation>,
    mut text: Option<String>,
    target: Destination,
) -> Outcome {
    toggle::ensure_ready(context, target)?;
    if let (Some(given), Some(state)) = (&text, state) {
        // A project refuses a secret with an error of its own, so there is no use in asking for one.
        let is_users = target == Destination::User;
        if given == "-" && (is_users || !state.is_secret()) {
            text = Some(values::read_input(&state.key(), state.is_secret())?);
        } else if is_users {
            let command =
                context.host().command_line(&format!("set {} -", in_shell_quotes(&state.key())));
            state.ensure_no_secret_in(
                given,
                &format!("run `{command}`, and type it or pipe it in"),
            )?;
        }
    }
    values::save_and_reply(context, name, text.as_deref(), target)
}

/// A key such as `mcp."a.b".token` goes into a command that the user will paste.
fn in_shell_quotes(key: &str) -> String {
    if key.contains('"') { format!("'{}'", key.replace('\'', r"'\''")) } else { key.to_owned() }
}
