//! Reports a mistake on the command line without repeating a secret.

use std::env;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{ArgMatches, Command, Error};
use jarvis_registry::Secret;
use jarvis_registry::user_text::{is_credential, masked_value};

/// Parses the process's arguments, or prints the help or the error and exits.
pub(crate) fn matches_or_exit(program: &mut Command) -> ArgMatches {
    program.try_get_matches_from_mut(env::args_os()).unwrap_or_else(|mut error| {
        mask_quoted_word(&mut error);
        error.exit()
    })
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
