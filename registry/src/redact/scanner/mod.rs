//! Finding secrets anywhere in a text: by the name before one (`password=...`), by its shape
//! (`ghp_...`), or by its exact value. A secret is called known if we have been told its exact value.

mod after_name;
mod anchors;
mod assignment;
mod commands;
mod forms;
mod holders;
mod json;
mod json_string;
mod keys;
mod known;
mod mask;
mod masker;
mod search;
mod shapes;
mod writer;

pub(crate) use self::known::KnownSecrets;
pub use self::masker::Masker;
pub(crate) use self::masker::SessionSecrets;
pub(crate) use self::search::{without_secrets, without_secrets_in_plain_text};
pub use self::writer::MaskedWriter;
use super::{
    MASK, Secret, credential_name, is_credential, looks_random, may_be_credential, scan, values,
};

#[cfg(test)]
mod tests;
