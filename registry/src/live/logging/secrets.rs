//! The secrets that a snapshot holds, for the logs to mask wherever they appear.

use percent_encoding::percent_decode_str;

use crate::config::ConfigValue;
use crate::declare::Value;
use crate::redact::{Masker, SessionSecrets, is_credential};
use crate::resolve::Snapshot;

pub(in crate::live) fn hold(snapshot: &Snapshot, masker: &Masker) {
    let mut found = Secrets::default();
    found.add_declared(snapshot);
    for layer in snapshot.present_layers() {
        found.0.extend(layer.table_secrets());
    }
    for layer in snapshot.present_layers().filter(|layer| layer.contents.table.is_empty()) {
        found.add_table("", layer.whole_file());
        if let Some(text) = &layer.contents.file.broken_text {
            found.add_broken_file(text.expose());
        }
    }
    for (name, value) in snapshot.environment().iter() {
        if name.to_ascii_lowercase().as_encoded_bytes().ends_with(b"_proxy") {
            found.add_password_of(&value.to_string_lossy());
        }
    }
    masker.add_secrets(found.0.iter().map(String::as_str));
}

/// For a session, which shares the files and the environment with its parent.
pub(in crate::live) fn hold_for_session(snapshot: &Snapshot, masker: &Masker) -> SessionSecrets {
    let mut found = Secrets::default();
    found.add_declared(snapshot);
    masker.add_session_secrets(found.0.iter().map(String::as_str))
}

#[derive(Default)]
struct Secrets(Vec<String>);

impl Secrets {
    /// From every source, since a value that is overridden is still a secret.
    fn add_declared(&mut self, snapshot: &Snapshot) {
        let layers = snapshot.explain_all_settings().iter().flat_map(|state| state.layers());
        for value in layers.filter_map(|layer| layer.value()) {
            match value {
                Value::Secret(secret) => {
                    self.0.push(secret.expose().to_owned());
                    // It may be a list of HTTP headers.
                    let headers = secret.expose().lines().filter_map(|line| line.split_once(':'));
                    headers.for_each(|(name, value)| self.add_named(name.trim(), value.trim()));
                }
                Value::Text(text) => self.add_named("", text),
                _ => {}
            }
        }
        for state in &snapshot.tables {
            let given = state.parts.iter().filter(|part| !part.origin.is_file());
            for root in given.filter_map(|part| part.root()) {
                self.0.extend(state.table.secrets_in(&[], root));
                self.add_table("", root);
            }
        }
    }

    /// A file holds keys that no declaration can name, such as each provider's.
    fn add_table(&mut self, name: &str, value: ConfigValue<'_>) {
        value.text().iter().for_each(|text| self.add_named(name, text));
        value.entries().for_each(|(key, inner)| self.add_table(key, inner));
        value.items().for_each(|item| self.add_table(name, item));
    }

    /// A bug report is most likely written while the file does not parse.
    fn add_broken_file(&mut self, text: &str) {
        for entry in text.split(['\n', ',', '{']) {
            let Some((name, rest)) = entry.split_once('=') else { continue };
            let value = rest.trim_start_matches([' ', '\t', '"', '\'']).split(['"', '\'']).next();
            self.add_named(name.trim(), value.unwrap_or_default().trim());
        }
    }

    fn add_named(&mut self, name: &str, text: &str) {
        if is_credential(name) {
            self.0.push(text.to_owned());
        }
        if text.contains("://") {
            self.add_password_of(text);
        }
    }

    fn add_password_of(&mut self, url: &str) {
        let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
        let login =
            rest.split(['/', '?', '#']).next().and_then(|authority| authority.rsplit_once('@'));
        if let Some((_, password)) = login.and_then(|(login, _)| login.split_once(':')) {
            let decoded = percent_decode_str(password).decode_utf8_lossy().into_owned();
            self.0.extend([password.to_owned(), decoded]);
        }
    }
}
