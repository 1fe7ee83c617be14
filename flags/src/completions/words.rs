//! The words to offer for each of our arguments.

use clap::builder::PossibleValue;
use clap::{Command, ValueHint};
use jarvis_registry::{Snapshot, Stage};

use crate::wording::engine_names;

/// An argument's id, and the words to offer for it.
pub(super) type MoreWords<'a> = &'a [(&'a str, &'static [&'static str])];

pub(super) struct Words<'a> {
    flags: Vec<String>,
    keys: Vec<String>,
    variables: Vec<String>,
    engines: Vec<String>,
    more: MoreWords<'a>,
}

impl<'a> Words<'a> {
    pub fn new(snapshot: &Snapshot, more: MoreWords<'a>) -> Self {
        let catalog = snapshot.catalog();
        let flags = catalog.flags().iter().filter(|flag| flag.stage() != Stage::Internal);
        let mut keys = owned(catalog.settings().filter_map(|setting| setting.config_key()));
        keys.extend(snapshot.declared_tables().iter().flat_map(|table| table.fixed_keys()));
        // The other names are checked when they are declared, but serde can rename a field to anything.
        keys.retain(|key| key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)));
        keys.sort();
        keys.dedup();
        Self {
            flags: owned(flags.map(|flag| flag.id())),
            keys,
            variables: owned(catalog.settings().filter_map(|setting| setting.variable())),
            engines: owned(engine_names(catalog.host().engines())),
            more,
        }
    }

    pub fn add_to(&self, command: Command) -> Command {
        let command = command.mut_args(|argument| match self.for_id(argument.get_id().as_str()) {
            None => argument,
            Some(words) if words.is_empty() => argument.value_hint(ValueHint::Other),
            Some(words) => {
                argument.value_parser(Vec::from_iter(words.into_iter().map(PossibleValue::new)))
            }
        });
        command.mut_subcommands(|inner| self.add_to(inner))
    }

    /// `None` leaves the argument to its own declaration. With no words it is offered no files either.
    fn for_id(&self, id: &str) -> Option<Vec<String>> {
        let Self { flags, keys, variables, engines, more } = self;
        Some(match id {
            "flags.id" | "flags.enable" | "flags.disable" => flags.clone(),
            "flags.setting" => [&keys[..], variables].concat(),
            "flags.key" => [&keys[..], flags].concat(),
            "flags.name" => [&flags[..], keys, variables].concat(),
            "flags.engine" => engines.clone(),
            "flags.set" | "flags.message" | "flags.text" | "flags.lines" | "flags.since"
            | "flags.older-than" | "flags.max-size" | "flags.context" => Vec::new(),
            _ => owned(more.iter().find(|(other, _)| *other == id)?.1.iter().copied()),
        })
    }
}

fn owned<'w>(words: impl IntoIterator<Item = &'w str>) -> Vec<String> {
    words.into_iter().map(str::to_owned).collect()
}
