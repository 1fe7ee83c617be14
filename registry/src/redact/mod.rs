//! Finding secrets in text: by the name before them, by their shape, or because we hold them.

mod anchors;
mod assigned;
mod commands;
mod extent;
mod forms;
mod found_name;
mod held;
mod holders;
mod json;
mod keys;
mod masker;
mod named;
mod names;
mod search;
mod secret;
mod shapes;
mod values;
mod writer;

pub(crate) use held::HeldSecrets;
pub use masker::Masker;
pub(crate) use masker::SessionSecrets;
pub use names::is_credential;
pub(crate) use names::may_be_credential;
pub(crate) use search::{replaced, without_secrets};
pub use secret::Secret;
pub(crate) use values::looks_random;
pub use writer::MaskedWriter;

/// What stands in a secret's place.
pub const MASK: &str = "[REDACTED]";

/// `text` with [`MASK`] for every secret that has a name or a shape.
pub(crate) fn masked(text: &str) -> String {
    without_secrets(text, &HeldSecrets::default()).unwrap_or_else(|| text.to_owned())
}

/// Masks text that is one value. With nothing around it to confuse it with, a URL's
/// password is found whatever characters it holds, and without a scheme.
pub fn masked_value(value: &str) -> String {
    let user = value.find("://").map_or(0, |scheme| scheme + "://".len());
    let colon = extent::skip(value, user, |c| !c.is_whitespace() && !":/[".contains(c));
    // An `@` can also start a package's scope or an image's digest.
    let ends_password = |&at: &usize| {
        at > colon && !value[..at].ends_with('/') && !value[at..].starts_with("@sha256:")
    };
    match value.rmatch_indices('@').map(|(at, _)| at).find(ends_password) {
        Some(at) if value[colon..].starts_with(':') => {
            format!("{}:{MASK}{}", masked(&value[..colon]), masked(&value[at..]))
        }
        _ => masked(value),
    }
}

#[cfg(test)]
mod tests;
