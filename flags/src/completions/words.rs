//! The words to offer for each argument of this crate's commands.

use std::ffi::OsStr;
use std::sync::Arc;

use clap::{Command, ValueHint};
use clap_complete::{ArgValueCandidates, ArgValueCompleter, CompletionCandidate};
use jarvis_registry::user_text::masked_value;
use jarvis_registry::{KeyExplanation, Snapshot, Stage};

use crate::commands::settings::all_keys;
use crate::wording::{engine_names, key_description};

/// Gives the words for an argument of the host's own, by the argument's id.
pub(super) type ExtraWords = fn(&Snapshot, &str) -> Vec<String>;

#[derive(Clone)]
pub(super) struct Words {
    pub snapshot: Arc<Snapshot>,
    /// The last word before the cursor that is no option. Before a value, that is its key.
    pub previous_word: String,
    pub extra_words: ExtraWords,
}

impl Words {
    /// Attaches the words to the arguments of `command` and of its subcommands. They are worked out
    /// only for the argument at the cursor.
    pub fn add_to(&self, command: Command) -> Command {
        let command = command.mut_args(|argument| {
            let (words, id) = (self.clone(), argument.get_id().to_string());
            let is_open = argument.get_possible_values().is_empty()
                && matches!(argument.get_value_hint(), ValueHint::Unknown | ValueHint::Other);
            match id.as_str() {
                "flags.set" => argument.add(ArgValueCompleter::new(move |typed: &OsStr| {
                    words.assignments(&typed.to_string_lossy())
                })),
                _ if is_open => argument.add(ArgValueCandidates::new(move || words.for_id(&id))),
                _ => argument,
            }
        });
        command.mut_subcommands(|subcommand| self.add_to(subcommand))
    }

    fn for_id(&self, id: &str) -> Vec<CompletionCandidate> {
        let plain = |words: Vec<String>| words.into_iter().map(CompletionCandidate::new).collect();
        match id {
            "flags.id" | "flags.enable" | "flags.disable" => self.flags(),
            "flags.key" => self.keys(|key| key.key().map(|_| key.name())),
            "flags.name" | "flags.setting" => {
                let mut names = self.keys(|key| key.key().map(|_| key.name()));
                names.extend(self.keys(|key| key.declaration().variable().map(str::to_owned)));
                names
            }
            "flags.value" => plain(self.values(&self.previous_word)),
            "flags.engine" => {
                let names = engine_names(self.snapshot.catalog().host().engines());
                names.into_iter().map(CompletionCandidate::new).collect()
            }
            _ => plain((self.extra_words)(&self.snapshot, id)),
        }
    }

    fn flags(&self) -> Vec<CompletionCandidate> {
        let flags = self.snapshot.catalog().flags().iter();
        flags
            .filter(|flag| flag.stage() != Stage::Internal)
            .map(|flag| CompletionCandidate::new(flag.id()).help(Some(flag.summary().into())))
            .collect()
    }

    fn keys(&self, name: impl Fn(&KeyExplanation) -> Option<String>) -> Vec<CompletionCandidate> {
        let candidate = |key: &KeyExplanation| {
            let name = name(key).filter(|name| masked_value(name) == *name)?;
            Some(CompletionCandidate::new(name).help(Some(key_description(key).into())))
        };
        all_keys(&self.snapshot).iter().filter_map(candidate).collect()
    }

    fn values(&self, key: &str) -> Vec<String> {
        let mut values = self.snapshot.choices(key);
        values.retain(|value| masked_value(value) == *value);
        values
    }

    /// Completes `KEY=VALUE`: first the key, and then the value.
    fn assignments(&self, typed: &str) -> Vec<CompletionCandidate> {
        let mut candidates = match typed.split_once('=') {
            Some((key, _)) => {
                let assignments = self.values(key).into_iter().map(|it| format!("{key}={it}"));
                assignments.map(CompletionCandidate::new).collect()
            }
            None => self.keys(|key| Some(format!("{}=", key.name()))),
        };
        candidates.retain(|candidate| candidate.get_value().to_string_lossy().starts_with(typed));
        candidates
    }
}
