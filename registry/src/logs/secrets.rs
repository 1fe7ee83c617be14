//! Collects the secrets in a snapshot, so that the logs can mask them wherever they appear.

use percent_encoding::percent_decode_str;

use crate::declare::Declaration;
use crate::environment::Environment;
use crate::model::Value;
use crate::redact::{Masker, SessionSecrets, is_credential, is_secret_argument};
use crate::resolve::Snapshot;
use crate::toml::ConfigValue;

/// Adds every secret in the snapshot's settings, config files and proxy environment variables to
/// `masker`.
pub(super) fn add_to_masker(snapshot: &Snapshot, masker: &Masker) {
    let mut secrets = Secrets::new(snapshot);
    secrets.add_declared(snapshot);
    for layer in snapshot.present_layers() {
        secrets.texts.extend(layer.table_secrets());
    }
    // Some layers, such as profiles, are only one table of a file. Skip those layers, because the
    // whole file is searched anyway.
    for layer in snapshot.present_layers().filter(|layer| layer.contents.table_path.is_empty()) {
        secrets.add_table("", layer.whole_file());
        if let Some(text) = &layer.contents.file.broken_text {
            secrets.add_broken_file(text.expose());
        }
    }
    for (name, value) in snapshot.environment().iter() {
        if name.to_ascii_lowercase().as_encoded_bytes().ends_with(b"_proxy") {
            secrets.add_password_of(&value.to_string_lossy());
        }
    }
    masker.add_secrets(secrets.texts.iter().map(String::as_str));
}

/// Adds a session's secrets to `masker`, until the returned guard is dropped. The files and the
/// environment are skipped, because the parent registry has already added their secrets.
pub(super) fn add_for_session(snapshot: &Snapshot, masker: &Masker) -> SessionSecrets {
    let mut secrets = Secrets::new(snapshot);
    secrets.add_declared(snapshot);
    masker.add_session_secrets(secrets.texts.iter().map(String::as_str))
}

struct Secrets<'a> {
    texts: Vec<String>,
    environment: &'a Environment,
}

impl<'a> Secrets<'a> {
    fn new(snapshot: &'a Snapshot) -> Self {
        Self { texts: Vec::new(), environment: snapshot.environment() }
    }

    /// Adds the secrets in declared settings and tables. Every source is searched, because a value
    /// that is overridden is still a secret.
    fn add_declared(&mut self, snapshot: &Snapshot) {
        for explanation in &snapshot.settings {
            for value in explanation.rows().iter().filter_map(|row| row.value()) {
                self.add_setting(explanation.declaration(), value);
            }
        }
        for state in &snapshot.tables {
            let parts_not_from_files =
                state.input.parts.iter().filter(|part| !part.origin.is_file());
            for root in parts_not_from_files.filter_map(|part| part.root()) {
                self.texts.extend(state.table.secrets_in(&[], root));
                self.add_table("", root);
            }
        }
    }

    fn add_setting(&mut self, setting: &Declaration, value: &Value) {
        match value {
            Value::Secret(secret) => {
                self.texts.push(secret.expose().to_owned());
                // The secret may be a list of HTTP headers. A header's value could reach the log
                // without the rest of the list, so add each value too.
                let headers = secret.expose().lines().filter_map(|line| line.split_once(':'));
                for (name, value) in headers {
                    self.add_if_secret(name.trim(), value.trim());
                }
            }
            Value::Text(text) => {
                self.add_if_secret("", text);
                self.add_named_variable(setting.key_or_variable(), text);
            }
            Value::List(items) => self.add_arguments(items),
            _ => {}
        }
    }

    /// Adds each item that follows an option such as `--token`.
    fn add_arguments(&mut self, items: &[impl AsRef<str>]) {
        for pair in items.windows(2) {
            let (option, argument) = (pair[0].as_ref(), pair[1].as_ref());
            if is_secret_argument(option, argument) {
                self.texts.push(argument.to_owned());
            }
        }
    }

    /// A key such as `api_key_env` holds the name of a variable, whose value is the secret. If `key`
    /// is of that kind, adds the value of `variable`.
    fn add_named_variable(&mut self, key: &str, variable: &str) {
        let key = key.to_ascii_lowercase().replace('-', "_");
        let stem = ["env", "env_var", "env_name"].iter().find_map(|end| key.strip_suffix(end));
        if stem.is_some_and(is_credential)
            && let Some(secret) = self.environment.text(variable)
        {
            self.texts.push(secret.trim().to_owned());
        }
    }

    /// Adds the secrets at any depth in `value`. `name` is the config key of `value`. A config file
    /// can hold a secret, such as an API key, under a config key that is not declared.
    fn add_table(&mut self, name: &str, value: ConfigValue<'_>) {
        if let Some(text) = value.text() {
            self.add_if_secret(name, text);
        }
        for (key, entry_value) in value.entries() {
            self.add_table(key, entry_value);
        }
        for item in value.items() {
            self.add_table(name, item);
        }
        let texts = value.items().map(|item| item.text().unwrap_or_default());
        self.add_arguments(&Vec::from_iter(texts));
    }

    /// Looks for secrets in a file that is not valid TOML, by splitting the text roughly into
    /// `name = value` pairs. Users often share their logs when a file is broken, so masking must
    /// work then too.
    fn add_broken_file(&mut self, text: &str) {
        for entry in text.split(['\n', ',', '{']) {
            let Some((name, rest)) = entry.split_once('=') else { continue };
            let value = rest.trim_start_matches([' ', '\t', '"', '\'']).split(['"', '\'']).next();
            self.add_if_secret(name.trim(), value.unwrap_or_default().trim());
        }
    }

    /// Adds `text` if `name` is the name of a credential. If `text` is a URL, also adds its
    /// password.
    fn add_if_secret(&mut self, name: &str, text: &str) {
        if is_credential(name) {
            self.texts.push(text.to_owned());
        }
        self.add_named_variable(name, text);
        if text.contains("://") {
            self.add_password_of(text);
        }
    }

    /// Adds the password in `url`, both as it is written and percent-decoded.
    fn add_password_of(&mut self, url: &str) {
        let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
        let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
        let Some((login, _host)) = authority.rsplit_once('@') else { return };
        let Some((_user, password)) = login.split_once(':') else { return };
        let decoded = percent_decode_str(password).decode_utf8_lossy().into_owned();
        self.texts.extend([password.to_owned(), decoded]);
    }
}
