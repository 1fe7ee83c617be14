//! Keeping secrets out of what is shown: [`Secret`], the names of credentials, and a URL's password.
//! With the cargo feature `logs`, the scanner also finds secrets anywhere in a text.

mod credential_name;
mod names;
mod scan;
#[cfg(feature = "logs")]
mod scanner;
mod secret;
mod values;

pub(crate) use self::credential_name::is_secret_argument;
pub use self::names::is_credential;
#[cfg(feature = "logs")]
pub use self::scanner::{MaskedWriter, Masker};
pub use self::secret::Secret;
#[cfg(feature = "logs")]
pub(crate) use self::{
    names::may_be_credential,
    scanner::{KnownSecrets, SessionSecrets, without_secrets, without_secrets_in_plain_text},
    values::looks_random,
};

/// What is shown in place of a secret.
pub const MASK: &str = "[REDACTED]";

/// Returns `text` with [`MASK`] in place of every secret that the scanner recognises.
pub(crate) fn masked(text: &str) -> String {
    #[cfg(feature = "logs")]
    if let Some(masked) = without_secrets(text, &KnownSecrets::default()) {
        return masked;
    }
    text.to_owned()
}

/// Masks the secrets in a single value, such as the value of a setting. The value has no other text
/// around it. So a URL's password is found even if the password has unusual characters, or the URL
/// has no scheme.
pub fn masked_value(value: &str) -> String {
    let user_start = value.find("://").map_or(0, |scheme| scheme + "://".len());
    let colon_position =
        scan::skip_while(value, user_start, |c| !c.is_whitespace() && !":/[".contains(c));
    // The `@` of an npm scope (`/@scope`) or of an image digest (`@sha256:`) does not end a
    // password.
    let ends_password = |&at: &usize| {
        at > colon_position && !value[..at].ends_with('/') && !value[at..].starts_with("@sha256:")
    };
    let is_name = |at: usize| {
        user_start == 0 && values::is_name_with_at_sign(&value[..colon_position], &value[at + 1..])
    };
    match value.rmatch_indices('@').map(|(at, _)| at).find(ends_password) {
        Some(at) if !is_name(at) && value[colon_position..].starts_with(':') => {
            format!("{}:{MASK}{}", masked(&value[..colon_position]), masked(&value[at..]))
        }
        _ => masked(value),
    }
}

/// Masks the secrets in a list of values, which may be a program's arguments.
pub(crate) fn masked_items(items: &[String]) -> Vec<String> {
    let mask = |(index, item): (usize, &String)| {
        if index > 0 && is_secret_argument(&items[index - 1], item) {
            MASK.to_owned()
        } else {
            masked_value(item)
        }
    };
    items.iter().enumerate().map(mask).collect()
}
