//! Finding and masking secrets in text. A secret is recognised by the name before it
//! (`password=...`), by its shape (`ghp_...`), or by its exact value. A secret is called known if
//! we have been told its exact value.

mod after_name;
mod anchors;
mod assignment;
mod commands;
mod credential_name;
mod forms;
mod holders;
mod json;
mod json_string;
mod keys;
mod known;
mod mask;
mod masker;
mod names;
mod scan;
mod search;
mod secret;
mod shapes;
mod values;
mod writer;

pub(crate) use after_name::is_secret_argument;
pub(crate) use known::KnownSecrets;
pub use mask::MASK;
pub use masker::Masker;
pub(crate) use masker::SessionSecrets;
pub use names::is_credential;
pub(crate) use names::may_be_credential;
pub(crate) use search::{without_secrets, without_secrets_in_plain_text};
pub use secret::Secret;
pub(crate) use values::looks_random;
pub use writer::MaskedWriter;

/// Returns `text` with [`MASK`] in place of every secret that is recognised by its name or shape.
pub(crate) fn masked(text: &str) -> String {
    without_secrets(text, &KnownSecrets::default()).unwrap_or_else(|| text.to_owned())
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
    match value.rmatch_indices('@').map(|(at, _)| at).find(ends_password) {
        Some(at) if value[colon_position..].starts_with(':') => {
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

#[cfg(test)]
mod tests;
