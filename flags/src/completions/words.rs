//! The completion candidates for each argument of this crate's commands.

use clap::builder::PossibleValue;
use clap::{Command, ValueHint};
use jarvis_registry::{Snapshot, Stage};

use crate::wording::engine_names;

/// Completion candidates for the host's own arguments. Each entry is an argument's id and the words
/// to offer for that argument.
pub(super) type ExtraWords<'a> = &'a [(&'a str, &'static [&'static str])];

/// The names that the shell may offer, by their kind.
pub(super) struct Words<'a> {
    flags: Vec<String>,
    config_keys: Vec<String>,
    env_variables: Vec<String>,
    engines: Vec<String>,
    extra_words: ExtraWords<'a>,
}

impl<'a> Words<'a> {
    pub fn new(snapshot: &Snapshot, extra_words: ExtraWords<'a>) -> Self {
        let catalog = snapshot.catalog();
        let flags = catalog.flags().iter().filter(|flag| flag.stage() != Stage::Internal);
        let mut config_keys =
            to_strings(catalog.settings().filter_map(|setting| setting.config_key()));
        config_keys.extend(catalog.tables().flat_map(|table| table.fixed_keys()));
        // A config key with unusual characters could break the script. Other names are checked when
        // they are declared, but the keys of a config table come from serde, which allows any name.
        config_keys
            .retain(|key| key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)));
        config_keys.sort();
        config_keys.dedup();
        Self {
            flags: to_strings(flags.map(|flag| flag.id())),
            config_keys,
            env_variables: to_strings(catalog.settings().filter_map(|setting| setting.variable())),
            engines: to_strings(engine_names(catalog.host().engines())),
            extra_words,
        }
    }

    /// Attaches the words to the arguments of `command` and of its subcommands, as clap's possible
    /// values.
    pub fn add_to(&self, command: Command) -> Command {
        let command = command.mut_args(|argument| match self.for_id(argument.get_id().as_str()) {
            None => argument,
            Some(words) if words.is_empty() => argument.value_hint(ValueHint::Other),
            Some(words) => {
                argument.value_parser(Vec::from_iter(words.into_iter().map(PossibleValue::new)))
            }
        });
        command.mut_subcommands(|subcommand| self.add_to(subcommand))
    }

    /// The words to offer for the argument `id`. An empty list means that nothing is offered, not
    /// even file names. `None` means that the argument keeps the completion that it declares.
    fn for_id(&self, id: &str) -> Option<Vec<String>> {
        let Self { flags, config_keys, env_variables, engines, extra_words } = self;
        Some(match id {
            "flags.id" | "flags.enable" | "flags.disable" => flags.clone(),
            "flags.setting" => [&config_keys[..], env_variables].concat(),
            "flags.key" => [&config_keys[..], flags].concat(),
            "flags.name" => [&flags[..], config_keys, env_variables].concat(),
            "flags.engine" => engines.clone(),
            "flags.set" | "flags.message" | "flags.text" | "flags.lines" | "flags.since"
            | "flags.older-than" | "flags.max-size" | "flags.context" => Vec::new(),
            _ => {
                let (_, words) = extra_words.iter().find(|(extra_id, _)| *extra_id == id)?;
                to_strings(words.iter().copied())
            }
        })
    }
}

fn to_strings<'w>(words: impl IntoIterator<Item = &'w str>) -> Vec<String> {
    words.into_iter().map(str::to_owned).collect()
}
