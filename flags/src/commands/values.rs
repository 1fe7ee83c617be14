//! The `get`, `set` and `unset` commands, for flags, settings and the keys of config tables.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};

use clap::Args;
use jarvis_registry::__private::{Destination, Subject, shell_word};
use jarvis_registry::user_text::{leftover_quotes, masked_value, printable};
use jarvis_registry::{Diagnostic, KeyExplanation, Problem, SavedValue, Toggle, Value};
use serde_json::json;

use super::{Context, Failure, Outcome, toggle};
use crate::console::BOLD;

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
    let (shown_name, is_secret, warnings) = match snapshot.explain_key(name)? {
        Some(explanation) => (
            masked_value(&explanation.key()),
            explanation.is_secret(),
            snapshot.diagnostics_about_key(&explanation),
        ),
        None => {
            let lookup = snapshot
                .catalog()
                .find(name)
                .inspect_err(|_| context.warn_of_rejected_manifest(name))?;
            context.console.errors.report_warnings(&lookup.deprecation);
            (
                lookup.name(),
                matches!(lookup.subject, Subject::Setting(setting) if setting.is_secret()),
                snapshot.diagnostics_about(lookup.subject),
            )
        }
    };
    let value = snapshot.get_by_name(name)?;
    // Refuse a secret instead of masking it, because a script would take the mask for the value.
    if is_secret || value.as_ref().is_some_and(Value::holds_secret) {
        let message = format!("`{shown_name}` holds a secret, which is never printed");
        let command = context.host().command_line(&format!("settings {shown_name}"));
        let fix = format!("`{command}` shows where it comes from");
        return Err(Diagnostic::error(Problem::Exposed, message).with_fix(fix).into());
    }
    context.console.errors.report_warnings(warnings);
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
    let snapshot = registry.snapshot();
    match snapshot.explain_key(name) {
        Ok(Some(explanation)) => {
            return save_table_key(context, name, Some(&explanation), text, destination);
        }
        Err(error) if text.is_some() => return Err(error.into()),
        // `unset` also removes an undeclared key, so that the user can remove a misspelt key from a
        // config table.
        _ if text.is_none()
            && !snapshot.declared_tables().is_empty()
            && registry.catalog().find(name).is_err() =>
        {
            return save_table_key(context, name, None, None, destination);
        }
        _ => {}
    }
    let lookup =
        registry.catalog().find(name).inspect_err(|_| context.warn_of_rejected_manifest(name))?;
    let key = lookup.key(context.host())?;
    context.console.errors.report_warnings(&lookup.deprecation);
    toggle::ensure_can_save(context, destination)?;
    let is_secret = matches!(lookup.subject, Subject::Setting(setting) if setting.is_secret());
    let text = match text {
        // A project's file cannot hold a secret, so do not prompt for the secret. The save below
        // fails and explains why.
        Some(_) if is_secret && destination == Destination::Project => text,
        Some(text) if text == "-" => Some(read_value(context, &key, is_secret)?),
        Some(_) if is_secret => {
            return Err(Diagnostic::error(
                Problem::Exposed,
                format!("`{key}` is a secret, and a command line is not private"),
            )
            .with_fix(format!(
                "run `{}`, and type it or pipe it in",
                context.host().command_line(&format!("set {key} -"))
            ))
            .into());
        }
        other => other,
    };
    let value = text.as_deref().map(|text| lookup.read(text)).transpose()?;
    // For a flag, act like `enable`, `disable` or `reset`, unless the output is JSON.
    if let Subject::Flag(flag) = lookup.subject
        && !context.json
    {
        let toggle = match value {
            None => Toggle::Reset,
            Some(Value::Bool(true)) => Toggle::Enable,
            Some(_) => Toggle::Disable,
        };
        return toggle::run(context, &[flag.id().to_owned()], toggle, destination);
    }

    save_and_reply(context, name, text.as_deref(), destination)
}

/// Like [`save`], for a key of a config table. `explanation` is `None` if the key is not declared.
fn save_table_key(
    context: &mut Context,
    name: &str,
    explanation: Option<&KeyExplanation>,
    mut text: Option<String>,
    destination: Destination,
) -> Outcome {
    toggle::ensure_can_save(context, destination)?;
    if let (Some(typed_text), Some(explanation)) = (&text, explanation) {
        // Prompt for a secret only when saving to the user's file. A project's file cannot hold
        // one.
        let is_user_file = destination == Destination::User;
        if typed_text == "-" && (is_user_file || !explanation.is_secret()) {
            text = Some(read_value(context, &explanation.key(), explanation.is_secret())?);
        } else if is_user_file {
            let key = shell_word(&explanation.key());
            let command = context.host().command_line(&format!("set {key} -"));
            let fix = format!("run `{command}`, and type it or pipe it in");
            explanation.ensure_no_secret_in(typed_text, &fix)?;
        }
    }
    save_and_reply(context, name, text.as_deref(), destination)
}

fn save_and_reply(
    context: &mut Context,
    name: &str,
    text: Option<&str>,
    destination: Destination,
) -> Outcome {
    let registry = context.registry.clone();
    let _logs = context.start_logs();
    let save_result = match (destination, text) {
        (Destination::User, Some(text)) => registry.set(name, text),
        (Destination::User, None) => registry.unset(name),
        (Destination::Project, Some(text)) => registry.set_in_project(name, text),
        (Destination::Project, None) => registry.unset_in_project(name),
    }?;
    context.report_warnings();
    warn_of_quotes(context, &save_result);
    reply(context, &save_result, destination)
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
            "removed_secrets": save_result.removed_secrets,
            "made_private": save_result.made_private,
        });
        return Ok(console.json(&reply)?);
    }
    let value_phrase =
        value.as_ref().map_or("has no value".to_owned(), |value| format!("is {value}"));
    let summary = match (&save_result.saved, changed) {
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
    if let (Some(overridden), Some(_)) = (overridden, &save_result.saved) {
        let (cause, fix) = (overridden.message(), overridden.fix().unwrap_or_default());
        console.paragraph(
            "  ",
            &format!("But the file does not decide it, and it {value_phrase}: {cause}."),
        )?;
        console.paragraph("  ", &format!("To use the saved value, {fix}."))?;
    }
    Ok(())
}
