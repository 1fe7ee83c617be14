//! `get`, `set` and `unset`.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};

use clap::Args;
use jarvis_registry::__private::{Destination, Subject};
use jarvis_registry::user_text::{leftover_quotes, masked_value, printable};
use jarvis_registry::{Diagnostic, Problem, SavedValue, Toggle, Value};
use serde_json::json;

use super::flags::warn_of_plugin;
use super::toggle;
use super::{Context, Failure, Outcome, table_keys};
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
    // We take these only to refuse them. clap's own error would print one, and it may be a secret.
    #[arg(id = "flags.extra-words", value_name = "WORD", hide = true, allow_hyphen_values = true)]
    extra_words: Vec<OsString>,
}

impl Assignment {
    pub(super) fn save(self, context: &mut Context, target: Destination) -> Outcome {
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
        save(context, &self.key.key, Some(self.value), target)
    }
}

/// Without the value, which may be a secret.
impl std::fmt::Debug for Assignment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Assignment").field("key", &self.key).finish_non_exhaustive()
    }
}

pub(super) fn get(context: &mut Context, name: &str) -> Outcome {
    let snapshot = context.snapshot()?;
    let (shown_name, is_secret, warnings) = match snapshot.explain_key(name)? {
        Some(state) => {
            (masked_value(&state.key()), state.is_secret(), snapshot.diagnostics_about_key(&state))
        }
        None => {
            let found =
                snapshot.catalog().find(name).inspect_err(|_| warn_of_plugin(context, name))?;
            context.console.errors.report_warnings(&found.deprecation);
            (
                found.name(),
                matches!(found.subject, Subject::Setting(setting) if setting.is_secret()),
                snapshot.diagnostics_about(found.subject),
            )
        }
    };
    let value = snapshot.get_by_name(name)?;
    // A masked value would be a wrong answer to a script.
    if is_secret || value.as_ref().is_some_and(Value::holds_secret) {
        let name = shown_name;
        return Err(Diagnostic::error(
            Problem::Exposed,
            format!("`{name}` holds a secret, which is never printed"),
        )
        .with_fix(format!(
            "`{}` shows where it comes from",
            context.host().command_line(&format!("settings {name}"))
        ))
        .into());
    }
    context.console.errors.report_warnings(warnings);
    match &value {
        _ if context.json => context.console.json(&value)?,
        Some(Value::Path(path)) => context.print_path(path)?,
        Some(value) if io::stdout().is_terminal() => {
            writeln!(context.console, "{}", printable(&value.exposed()))?
        }
        // Not through the console, which would strip escape sequences.
        Some(value) => writeln!(io::stdout(), "{}", value.exposed())?,
        None => {}
    }
    value.map(drop).ok_or(Failure::No)
}

/// With no `text`, it removes the key.
pub(super) fn save(
    context: &mut Context,
    name: &str,
    text: Option<String>,
    target: Destination,
) -> Outcome {
    let registry = context.registry.clone();
    let snapshot = registry.snapshot();
    match snapshot.explain_key(name) {
        Ok(Some(state)) => return table_keys::save(context, name, Some(&state), text, target),
        Err(error) if text.is_some() => return Err(error.into()),
        // A table's key that nothing reads can be removed all the same.
        _ if text.is_none()
            && !snapshot.declared_tables().is_empty()
            && registry.catalog().find(name).is_err() =>
        {
            return table_keys::save(context, name, None, None, target);
        }
        _ => {}
    }
    let found = registry.catalog().find(name).inspect_err(|_| warn_of_plugin(context, name))?;
    let key = found.key(context.host())?;
    context.console.errors.report_warnings(&found.deprecation);
    toggle::ensure_ready(context, target)?;
    let is_secret = matches!(found.subject, Subject::Setting(setting) if setting.is_secret());
    let text = match text {
        // The project refuses it, so there is no use in asking.
        Some(_) if is_secret && target == Destination::Project => text,
        Some(text) if text == "-" => Some(read_input(&key, is_secret)?),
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
    let value = text.as_deref().map(|text| found.read(text)).transpose()?;
    if let (Subject::Flag(flag), false) = (found.subject, context.json) {
        let toggle = value.map_or(Toggle::Reset, |on| {
            if on == Value::Bool(true) { Toggle::Enable } else { Toggle::Disable }
        });
        return toggle::run(context, &[flag.id().to_owned()], toggle, target);
    }

    save_and_reply(context, name, text.as_deref(), target)
}

pub(super) fn save_and_reply(
    context: &mut Context,
    name: &str,
    text: Option<&str>,
    target: Destination,
) -> Outcome {
    let (registry, _logs) = (context.registry.clone(), context.start_logs());
    let saved = match (target, text) {
        (Destination::User, Some(text)) => registry.set(name, text),
        (Destination::User, None) => registry.unset(name),
        (Destination::Project, Some(text)) => registry.set_in_project(name, text),
        (Destination::Project, None) => registry.unset_in_project(name),
    }?;
    context.report_warnings();
    warn_of_quotes(context, &saved);
    #[cfg(unix)]
    if saved.saved.as_ref().is_some_and(Value::holds_secret) {
        context.console.errors.report_warnings(&super::doctor::exposed_keys(&registry));
    }
    reply(context, &saved, target)
}

/// Whoever is used to TOML may type `'"value"'`. A text may really need its quotes, so they are kept.
fn warn_of_quotes(context: &Context, saved: &SavedValue) {
    let texts = match &saved.saved {
        Some(Value::List(items)) => items.clone(),
        Some(value) => vec![value.exposed()],
        None => Vec::new(),
    };
    if let Some(warning) = texts.iter().find_map(|text| leftover_quotes(text)) {
        let fix = "if that is not what you meant, set it again without them";
        context.console.errors.report(&warning.with_fix(fix));
    }
}

pub(super) fn read_input(key: &str, is_secret: bool) -> Result<String, Diagnostic> {
    const MAX_INPUT_BYTES: u64 = 1 << 20;
    let failed = |cause: String| {
        Diagnostic::error(Problem::Io, format!("cannot read the value: {cause}"))
            .with_fix("give it as UTF-8 text of up to 1 MiB")
    };
    if is_secret && io::stdin().is_terminal() {
        return rpassword::prompt_password(format!("Value for {key} (not shown): "))
            .map_err(|error| failed(error.to_string()));
    }
    let text = io::read_to_string(io::stdin().take(MAX_INPUT_BYTES + 1))
        .map_err(|error| failed(error.to_string()))?;
    if text.len() as u64 > MAX_INPUT_BYTES {
        return Err(failed("it is too long".to_owned()));
    }
    Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
}

fn reply(context: &mut Context, saved: &SavedValue, target: Destination) -> Outcome {
    let file = toggle::file_name(context, target);
    let SavedValue { key, changed, value, source, overridden, .. } = saved;
    let console = &mut context.console;
    if context.json {
        let reply = json!({
            "key": key, "saved": saved.saved, "changed": changed, "value": value, "source": source, "overridden": overridden,
        });
        return Ok(console.json(&reply)?);
    }
    let now = value.as_ref().map_or("has no value".to_owned(), |value| format!("is {value}"));
    let done = match (&saved.saved, changed) {
        (Some(value), true) => format!("set to {value} in {file}"),
        (Some(value), false) => format!("already {value} in {file}"),
        (None, true) => format!("removed from {file}; it {now} (source: {source})"),
        (None, false) => format!("not in {file}; it {now} (source: {source})"),
    };
    writeln!(console, "{BOLD}{}{BOLD:#}: {done}", printable(&masked_value(key)))?;
    if let (Some(overridden), Some(_)) = (overridden, &saved.saved) {
        let (cause, fix) = (overridden.message(), overridden.fix().unwrap_or_default());
        console
            .paragraph("  ", &format!("But the file does not decide it, and it {now}: {cause}."))?;
        console.paragraph("  ", &format!("To use the saved value, {fix}."))?;
    }
    Ok(())
}
