//! The `get`, `set` and `unset` commands, for flags, settings and the keys of config tables.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};

use clap::Args;
use jarvis_registry::user_text::{leftover_quotes, masked_value, printable, shell_word};
use jarvis_registry::{
    Destination, Diagnostic, KeyExplanation, Problem, SavedValue, Toggle, Value,
};
use serde_json::json;

use super::flags::forgive_removed;
use super::{Context, Failure, Outcome, toggle};
use crate::console::BOLD;
use crate::usage_errors::ensure_not_an_option;

#[derive(Debug, Args)]
#[group(skip)]
pub(crate) struct Key {
    /// A config key, a variable or a flag's id
    #[arg(id = "flags.key", value_name = "KEY")]
    pub key: String,
}

#[derive(Args)]
#[group(skip)]
pub(crate) struct Assignment {
    #[command(flatten)]
    key: Key,
    /// The value, or - to read it from standard input, as a secret must be
    #[arg(id = "flags.value", value_name = "VALUE", allow_hyphen_values = true)]
    value: String,
    // Extra words are accepted here so that `save` can refuse them. An error from clap would print
    // the first extra word, and that word may be a secret.
    #[arg(id = "flags.extra-words", value_name = "WORD", hide = true, allow_hyphen_values = true)]
    extra_words: Vec<OsString>,
}

impl Assignment {
    pub(super) fn save(self, context: &mut Context, destination: Destination) -> Outcome {
        ensure_not_an_option(self.value.as_ref())?;
        if !self.extra_words.is_empty() {
            return Err(Diagnostic::error(
                Problem::InvalidValue,
                "`set` takes one value, but more words follow it",
            )
            .with_fix(
                "put the value in quotes; for a secret, give only `-`, and type it or pipe it in",
            )
            .into());
        }
        save(context, &self.key.key, Some(self.value), destination)
    }
}

/// The `Debug` output leaves out the value, because it may be a secret.
impl std::fmt::Debug for Assignment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Assignment").field("key", &self.key).finish_non_exhaustive()
    }
}

pub(super) fn get(context: &mut Context, name: &str) -> Outcome {
    let snapshot = context.snapshot()?;
    let explanation = match context.explain(&snapshot, name) {
        Ok(explanation) => explanation,
        Err(error) => {
            // A boolean reads the same as text and as JSON.
            let is_on = forgive_removed(context, name, error)?;
            return Ok(writeln!(context.console, "{is_on}")?);
        }
    };
    let value = snapshot.get_by_name(name)?;
    // Refuse a secret instead of masking it, because a script would take the mask for the value.
    if explanation.is_secret() || value.as_ref().is_some_and(Value::holds_secret) {
        let shown_name = masked_value(&explanation.name());
        let message = format!("`{shown_name}` holds a secret, which is never printed");
        let command = context.host().command_line(&format!("settings {shown_name}"));
        let fix = format!("`{command}` shows where it comes from");
        return Err(Diagnostic::error(Problem::Exposed, message).with_fix(fix).into());
    }
    context.console.errors.report_warnings(snapshot.diagnostics_about(&explanation));
    match &value {
        _ if context.json => context.console.json(&value)?,
        Some(Value::Path(path)) => context.print_path(path)?,
        Some(value) if io::stdout().is_terminal() => {
            writeln!(context.console, "{}", printable(&value.exposed()))?
        }
        // Bypass the console, which strips escape sequences. A script needs the exact value.
        Some(value) => writeln!(io::stdout(), "{}", value.exposed())?,
        None => {}
    }
    if value.is_some() { Ok(()) } else { Err(Failure::NegativeAnswer) }
}

/// Saves `text` as the value of `name`, or removes `name` from the file if `text` is `None`.
pub(super) fn save(
    context: &mut Context,
    name: &str,
    text: Option<String>,
    destination: Destination,
) -> Outcome {
    let registry = context.registry.clone();
    // `unset` also takes an unknown key, so that the user can remove a misspelt one.
    let explanation = match context.explain(&registry.snapshot(), name) {
        Err(error) if text.is_some() => {
            forgive_removed(context, name, error)?;
            return if context.json {
                Ok(context.console.json(&json!({ "changed": false }))?)
            } else {
                Ok(())
            };
        }
        found => found.ok(),
    };
    toggle::ensure_can_save(context, destination)?;
    let text = match (text, &explanation) {
        (Some(argument), Some(key)) => Some(text_to_save(context, key, argument, destination)?),
        _ => None,
    };
    // For a flag, act like `enable`, `disable` or `reset`, unless the output is JSON.
    if let Some(explanation) = explanation.filter(|_| !context.json)
        && let Some(flag) = explanation.declaration().flag()
    {
        let toggle = match text.map(|text| explanation.parse(&text)).transpose()? {
            None => Toggle::Reset,
            Some(Value::Bool(true)) => Toggle::Enable,
            Some(_) => Toggle::Disable,
        };
        return toggle::run(context, &[flag.id().to_owned()], toggle, destination);
    }
    let _logs = context.start_logs();
    let save_result = registry.save_value(destination, name, text.as_deref())?;
    context.report_warnings();
    context.console.errors.report_warnings(&save_result.warnings);
    warn_of_quotes(context, &save_result);
    reply(context, &save_result, destination)
}

/// The text that `argument` stands for: the standard input for `-`, or else itself, unless it holds
/// a secret.
fn text_to_save(
    context: &Context,
    explanation: &KeyExplanation,
    argument: String,
    destination: Destination,
) -> Result<String, Diagnostic> {
    // The save will refuse a setting without a key, and a secret for a project's file. So we do not
    // prompt for those.
    let Some(key) = explanation.key() else { return Ok(argument) };
    let is_user_file = destination == Destination::User;
    if argument == "-" && (is_user_file || !explanation.is_secret()) {
        return read_value(context, &key, explanation.is_secret());
    }
    if is_user_file {
        let command = context.host().command_line(&format!("set {} -", shell_word(&key)));
        let fix = format!("run `{command}`, and type it or pipe it in");
        explanation.ensure_no_secret_in(&argument, &fix)?;
    }
    Ok(argument)
}

/// Warns if the saved text is in quotes, as when a user who knows TOML types `'"value"'`. The
/// quotes are not removed, because some texts really need them.
fn warn_of_quotes(context: &Context, save_result: &SavedValue) {
    let texts = match &save_result.saved {
        Some(Value::List(items)) => items.clone(),
        Some(value) => vec![value.exposed()],
        None => Vec::new(),
    };
    if let Some(warning) = texts.iter().find_map(|text| leftover_quotes(text)) {
        let fix = "if that is not what you meant, set it again without them";
        context.console.errors.report(&warning.with_fix(fix));
    }
}

/// Refuses an empty input, which usually means that the command before the pipe has failed.
fn read_value(context: &Context, key: &str, is_secret: bool) -> Result<String, Diagnostic> {
    let text = read_input(key, is_secret)?;
    if !text.trim().is_empty() {
        return Ok(text);
    }
    let unset = context.host().command_line(&format!("unset {}", shell_word(key)));
    Err(Diagnostic::error(Problem::InvalidValue, "nothing is saved, since the input is empty")
        .with_fix(format!("type the value or pipe it in; to delete the saved one, run `{unset}`")))
}

/// Reads a value from standard input. At a terminal, a secret is typed at a hidden prompt.
fn read_input(key: &str, is_secret: bool) -> Result<String, Diagnostic> {
    const MAX_INPUT_BYTES: u64 = 1 << 20;
    let cannot_read = |cause: String| {
        Diagnostic::error(Problem::Io, format!("cannot read the value: {cause}"))
            .with_fix("give it as UTF-8 text of up to 1 MiB")
    };
    if is_secret && io::stdin().is_terminal() {
        return rpassword::prompt_password(format!("Value for {key} (not shown): "))
            .map_err(|error| cannot_read(error.to_string()));
    }
    let text = io::read_to_string(io::stdin().take(MAX_INPUT_BYTES + 1))
        .map_err(|error| cannot_read(error.to_string()))?;
    if text.len() as u64 > MAX_INPUT_BYTES {
        return Err(cannot_read("it is too long".to_owned()));
    }
    Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
}

/// Tells the user what `set` or `unset` did, and whether another source, such as an environment
/// variable, overrides the saved value.
fn reply(context: &mut Context, save_result: &SavedValue, destination: Destination) -> Outcome {
    let file = toggle::file_name(context, destination);
    let SavedValue { key, changed, value, source, overridden, .. } = save_result;
    let console = &mut context.console;
    if context.json {
        let reply = json!({
            "key": key,
            "saved": save_result.saved,
            "changed": changed,
            "value": value,
            "source": source,
            "overridden": overridden,
            "removedSecrets": save_result.removed_secrets,
            "madePrivate": save_result.made_private,
        });
        return Ok(console.json(&reply)?);
    }
    let value_phrase =
        value.as_ref().map_or("has no value".to_owned(), |value| format!("is {value}"));
    let summary = match (&save_result.saved, changed) {
        (Some(_), _) if let Some(overridden) = overridden => {
            let value = value.as_ref().map_or("not set".to_owned(), Value::to_string);
            format!("still {value}, because {}", overridden.message())
        }
        (Some(value), true) => format!("set to {value} in {file}"),
        (Some(value), false) => format!("already {value} in {file}"),
        (None, true) => format!("removed from {file}; it {value_phrase} (source: {source})"),
        (None, false) => format!("not in {file}; it {value_phrase} (source: {source})"),
    };
    writeln!(console, "{BOLD}{}{BOLD:#}: {summary}", printable(&masked_value(key)))?;
    for secret in &save_result.removed_secrets {
        writeln!(console, "  The secret {} is deleted.", printable(&masked_value(secret)))?;
    }
    if save_result.made_private {
        console
            .paragraph("  ", "Other users could read the file, so it was made private first.")?;
    }
    if let (Some(overridden), Some(saved)) = (overridden, &save_result.saved) {
        let fix = overridden.fix().unwrap_or_default();
        console.paragraph("  ", &format!("It is saved as {saved} in {file}."))?;
        console.paragraph("  ", &format!("To use the saved value, {fix}."))?;
    }
    Ok(())
}
