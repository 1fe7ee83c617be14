//! Refusing a save that would delete a secret, and saying what to run instead.

use super::Destination;
use super::lost_secrets::entry_of;
use crate::declare::{Host, Target};
use crate::model::{Diagnostic, Problem};
use crate::text::{quoted_key, shell_word};

/// Fails if setting `key` would delete any secret. Only `unset` does that.
pub(super) fn ensure_none_lost(
    key: &Target<'_>,
    lost: &[Target<'_>],
    file: Destination,
) -> Result<(), Diagnostic> {
    let host = key.catalog.host();
    let Some(secret) = lost.first() else { return Ok(()) };
    let unset = command(host, file, "unset", &secret.name(), "");
    let fix = if secret.path.len() == key.path.len() {
        format!("give the secret too; to delete it, run {unset}")
    } else {
        let entry = entry_of(secret);
        let table = if entry.path.len() < key.path.len() { key.name() } else { entry.name() };
        let set = command(host, file, "set", &table, ".KEY VALUE");
        format!("change one key at a time with {set}; to delete the secret, first run {unset}")
    };
    Err(refusal("setting", key, secret).with_fix(fix))
}

/// Fails if removing `key` would delete a secret of an entry below it.
pub(super) fn ensure_all_named(
    key: &Target<'_>,
    lost: &[Target<'_>],
    file: Destination,
) -> Result<(), Diagnostic> {
    let host = key.catalog.host();
    let Some(secret) = lost.iter().find(|secret| entry_of(secret).path.len() > key.path.len())
    else {
        return Ok(());
    };
    let unset = command(host, file, "unset", &entry_of(secret).name(), "");
    Err(refusal("removing", key, secret)
        .with_fix(format!("remove one entry at a time: run {unset}")))
}

pub(super) fn list_of_secrets_error(key: &Target<'_>) -> Diagnostic {
    let message =
        format!("nothing is saved, since the entries of {} hold secrets", quoted_key(&key.name()));
    Diagnostic::error(Problem::InvalidValue, message).with_fix("change the list in an editor")
}

pub(super) fn blank_secret_error(key: &str, host: &Host) -> Diagnostic {
    let unset = command(host, Destination::User, "unset", key, "");
    Diagnostic::error(Problem::InvalidValue, format!("the secret for {} is blank", quoted_key(key)))
        .with_fix(format!("give the secret; to delete the saved one, run {unset}"))
}

fn refusal(action: &str, key: &Target<'_>, secret: &Target<'_>) -> Diagnostic {
    let (key, secret) = (quoted_key(&key.name()), quoted_key(&secret.name()));
    let message =
        format!("nothing is saved, since {action} {key} would delete the secret {secret}");
    Diagnostic::error(Problem::InvalidValue, message)
}

fn command(host: &Host, file: Destination, verb: &str, key: &str, rest: &str) -> String {
    let verb = file.command(verb);
    format!("`{}`", host.command_line(&format!("{verb} {}{rest}", shell_word(key))))
}
