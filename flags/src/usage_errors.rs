//! Reports a mistake on the command line without repeating a secret.

use std::env;
use std::ffi::{OsStr, OsString};

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{ArgMatches, Command, Error};
use jarvis_registry::user_text::{is_credential, masked_value};
use jarvis_registry::{Diagnostic, Environment, Problem, Secret};

use crate::console::Console;

/// Parses the process's arguments, or prints the help or the error and exits.
pub(crate) fn matches_or_exit(program: &mut Command) -> ArgMatches {
    program.try_get_matches_from_mut(env::args_os()).unwrap_or_else(|mut error| {
        mask_quoted_word(&mut error);
        if error.use_stderr() && words_before_escape().any(|word| word == "--json") {
            Console::new(&Environment::capture(), true).errors.report(&as_diagnostic(&error));
            std::process::exit(error.exit_code());
        }
        error.exit()
    })
}

/// The process's arguments up to `--`, after which nothing is an option.
fn words_before_escape() -> impl Iterator<Item = OsString> {
    env::args_os().skip(1).take_while(|word| word != "--")
}

/// clap gives its errors only as text: a paragraph for the message, one for tips, and the usage.
fn as_diagnostic(error: &Error) -> Diagnostic {
    let text = error.render().to_string();
    let one_line = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let paragraph = |label: &str| {
        text.split("\n\n").find_map(|text| Some(one_line(text.trim_start().strip_prefix(label)?)))
    };
    let problem = match error.kind() {
        ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument => Problem::UnknownName,
        ErrorKind::ArgumentConflict => Problem::Conflict,
        ErrorKind::MissingRequiredArgument
        | ErrorKind::MissingSubcommand
        | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => Problem::Missing,
        _ => Problem::InvalidValue,
    };
    let message = paragraph("error:").unwrap_or_else(|| "a command is missing".to_owned());
    let fix = paragraph("tip:").or_else(|| Some(format!("write it as {}", paragraph("Usage:")?)));
    Diagnostic::error(problem, message).with_fix(fix.unwrap_or_else(|| "see `--help`".to_owned()))
}

/// Fails if `value` starts with `--` and no `--` came before it, since it is then most likely a
/// misspelt option. clap cannot check this for an argument that also takes `-1` or `- item`.
pub(crate) fn ensure_not_an_option(value: &OsStr) -> Result<(), Diagnostic> {
    let Some(name) = value.as_encoded_bytes().strip_prefix(b"--") else { return Ok(()) };
    if words_before_escape().all(|word| word != value) {
        return Ok(());
    }
    // Anything longer or less plain might be a secret.
    let is_plain = name.len() < 20 && name.iter().all(|c| c.is_ascii_lowercase() || *c == b'-');
    let message = if is_plain {
        format!("there is no option `{}`", value.display())
    } else {
        "a word starts with `--`, but is no option".to_owned()
    };
    Err(Diagnostic::error(Problem::UnknownName, message)
        .with_fix("correct it, or if it is the value, put `--` before it"))
}

/// clap quotes the word that it could not place. After `--set token=Bearer`, that word is the rest
/// of a secret whose quotes were forgotten.
fn mask_quoted_word(error: &mut Error) {
    let context = match error.kind() {
        ErrorKind::InvalidSubcommand => ContextKind::InvalidSubcommand,
        ErrorKind::UnknownArgument => ContextKind::InvalidArg,
        _ => ContextKind::InvalidValue,
    };
    let Some(ContextValue::String(word)) = error.get(context) else { return };
    let is_stray = context != ContextKind::InvalidValue;
    if masked_value(word) != *word || (is_stray && may_continue_a_secret(word)) {
        error.insert(context, ContextValue::String(Secret::new(word).to_string()));
        // This replaces clap's own tip, which quotes the word too.
        let tip =
            "the word is hidden in case it is a secret; put a value of several words in quotes";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
}

/// Whether `word` comes just after an assignment or a credential's name.
fn may_continue_a_secret(word: &str) -> bool {
    let arguments =
        Vec::from_iter(env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()));
    // clap quotes only the start of an unknown option, as `-a` for `-abc`.
    arguments
        .windows(2)
        .any(|pair| pair[1].starts_with(word) && (pair[0].contains('=') || is_credential(&pair[0])))
}
