//! Wording the error for a table that cannot be read into its type.

use super::TableInfo;
use crate::model::{Diagnostic, Location, Problem, all_closest, did_you_mean, name_to_toml};
use crate::redact::{MASK, masked};
use crate::text::quoted_key;
use crate::toml::{ConfigValue, Node, for_each_leaf, retain_leaves};
use crate::typed::{Cause, ReadError, Step, Wanted};

impl TableInfo {
    /// Converts the error to a diagnostic with the key, the file and the line. If the value is a
    /// table whose keys come from several files, the message lists the files.
    pub(crate) fn describe_error(&self, error: &ReadError, root: ConfigValue<'_>) -> Diagnostic {
        let (mut value, mut path) = (root, Vec::new());
        let mut key = self.full_key(&[]).to_string();
        let unknown_key_step = match &error.cause {
            Cause::UnknownKey(name, _) => Some(Step::Key(name.clone())),
            _ => None,
        };
        for step in error.steps.iter().rev().chain(&unknown_key_step) {
            let inner = match step {
                Step::Key(name) => value.get(name),
                Step::Item(index) => value.items().nth(*index),
            };
            let Some(inner) = inner else { break };
            value = inner;
            match step {
                Step::Key(name) => {
                    key = [key, name_to_toml(name)].join(".").trim_start_matches('.').to_owned();
                    path.push(name.clone());
                }
                Step::Item(index) => key += &format!("[{index}]"),
            }
        }

        if let Some((leaf_path, leaf)) = self.leaf_at_fault(error, root, value, &path) {
            (key, path, value) = (self.full_key(&leaf_path).to_string(), leaf_path, leaf);
        }

        let subject =
            if key.is_empty() { "the configuration".to_owned() } else { quoted_key(&key) };
        let (problem, mut message, fix) = match &error.cause {
            Cause::Expected(what) => (
                Problem::InvalidValue,
                format!("{subject} is not valid: expected {what}"),
                "correct it, or remove it".to_owned(),
            ),
            Cause::UnknownKey(name, known_names) => {
                let suggestion = did_you_mean(&all_closest(name, known_names.iter().copied()));
                let message = format!("{} is not a known key", quoted_key(&key));
                (Problem::UnknownName, message, suggestion.unwrap_or("remove it".to_owned()))
            }
            Cause::MissingKey(name) => {
                (Problem::Missing, format!("{subject} has no `{name}`"), "add that key".to_owned())
            }
            Cause::SetTwice(name) => {
                let message = format!("{subject} has `{name}` under two names");
                (Problem::Conflict, message, "keep one of them".to_owned())
            }
            Cause::Custom(_) | Cause::Stopped => {
                let reason = self.masked_custom_message(error, &mut path, value);
                (
                    Problem::InvalidValue,
                    format!("{subject} is not valid{reason}"),
                    "correct it, or remove it".to_owned(),
                )
            }
        };
        let mut places = Vec::new();
        add_places(value, &mut places);
        if places.len() > 1 {
            let places = Vec::from_iter(places.iter().map(Location::to_string));
            message += &format!("; its keys come from {}", places.join(" and "));
        }
        // The table as a whole is in no one file. A key that it lacks belongs in the user's own.
        let location = match places.first() {
            Some(place) if path.is_empty() && problem != Problem::Missing => place.clone(),
            _ => value.location(),
        };
        let diagnostic = Diagnostic::error(problem, message).at(location).with_fix(fix);
        if key.is_empty() { diagnostic } else { diagnostic.about(self.full_key(&path).to_string()) }
    }

    /// Under `flatten` or a tag, serde blames the whole `table` at `path` for an invalid value inside.
    /// This finds that value, as the one without which the error is gone.
    fn leaf_at_fault<'a>(
        &self,
        error: &ReadError,
        root: ConfigValue<'a>,
        table: ConfigValue<'a>,
        path: &[String],
    ) -> Option<(Vec<String>, ConfigValue<'a>)> {
        // Each attempt reads the whole of `root` again.
        const MAX_ATTEMPTS: usize = 100;
        if !matches!(error.cause, Cause::Expected(_))
            || table.table().is_none()
            || error.steps.len() != path.len()
        {
            return None;
        }
        let mut leaves = Vec::new();
        for_each_leaf(table, &mut path.to_vec(), &mut |path, leaf| {
            leaves.push((path.to_vec(), leaf))
        });
        // If the table is itself the wrong kind of value, none of its keys is at fault.
        if !self
            .shape()
            .at(path)
            .is_some_and(|shape| shape.is_table() || shape.wanted() == Wanted::Any)
        {
            return None;
        }
        leaves.into_iter().take(MAX_ATTEMPTS).find(|(leaf_path, _)| {
            let rest = retain_leaves(root, &mut Vec::new(), &mut |path, _| path != leaf_path);
            match self.deserialize(rest.as_ref().map(|item| &item.value), None) {
                Ok(_) => true,
                Err(other) => {
                    matches!(other.cause, Cause::Expected(_))
                        && other.to_string() != error.to_string()
                }
            }
        })
    }

    /// Returns `": "` followed by the message from the program's type, with any secrets masked.
    ///
    /// If the faulty value is itself a secret, the result is empty. The message could quote that
    /// secret in a changed form, which masking would miss.
    fn masked_custom_message(
        &self,
        error: &ReadError,
        path: &mut Vec<String>,
        value: ConfigValue<'_>,
    ) -> String {
        let Cause::Custom(message_text) = &error.cause else { return String::new() };
        let (mut message_text, depth, mut is_itself_secret) =
            (message_text.clone(), path.len(), false);
        for_each_leaf(value, path, &mut |path, leaf| {
            for secret in self.secrets_in(path, leaf) {
                is_itself_secret |= path.len() == depth;
                for form in [secret.escape_debug().to_string(), secret.trim().to_owned()] {
                    if !form.is_empty() {
                        message_text = message_text.replace(&form, MASK);
                    }
                }
            }
        });
        if is_itself_secret { String::new() } else { format!(": {}", masked(&message_text)) }
    }
}

/// Adds to `places` each file or environment variable that sets a key at or below `value`.
fn add_places(value: ConfigValue<'_>, places: &mut Vec<Location>) {
    if let Some(Node::Table(_)) = value.node() {
        return value.entries().for_each(|(_, inner)| add_places(inner, places));
    }
    if let Some(place) = value.origin().map(|origin| origin.location.clone())
        && !places.contains(&place)
    {
        places.push(place);
    }
}
