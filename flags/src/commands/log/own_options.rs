//! Options whose usual names a host may have taken for global options of its own.
//!
//! clap hands a subcommand the global options before it runs [`Command::defer`], so what is added
//! there can see which names are free. Our ids start with `flags.`, which no host's do.

use clap::builder::Str;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command};

const DRY_RUN: &str = "flags.dry-run";
/// A hidden option whose default is the id of the host's `--dry-run`. The matches do not tell
/// which id a name belongs to.
const HOSTS_DRY_RUN: &str = "flags.hosts-dry-run";

fn named<'a>(command: &'a Command, long: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|argument| {
        argument.get_long() == Some(long)
            || argument.get_all_aliases().is_some_and(|aliases| aliases.contains(&long))
    })
}

/// Adds `argument` under its usual name, or under the other if the host has taken that.
pub(super) fn add(command: Command, [usual, other]: [&'static str; 2], argument: Arg) -> Command {
    let name = if named(&command, usual).is_some() { other } else { usual };
    command.arg(argument.long(name))
}

/// A host's own `--dry-run` serves as ours: whoever gives it expects nothing to be removed.
pub(super) fn add_dry_run(command: Command, help: &'static str) -> Command {
    let argument = match named(&command, "dry-run") {
        Some(hosts) => Arg::new(HOSTS_DRY_RUN)
            .long(HOSTS_DRY_RUN)
            .hide(true)
            .default_value(Str::from(hosts.get_id().clone())),
        None => Arg::new(DRY_RUN).long("dry-run").action(ArgAction::SetTrue).help(help),
    };
    command.arg(argument)
}

pub(super) fn is_dry_run(matches: &ArgMatches) -> bool {
    let hosts = matches.try_get_one::<String>(HOSTS_DRY_RUN).ok().flatten();
    let id = hosts.map_or(DRY_RUN, String::as_str);
    match matches.try_get_one::<bool>(id) {
        Ok(Some(true)) => true,
        // The host's may be of any type, so any value that was given counts.
        _ => matches.value_source(id).is_some_and(|source| source != ValueSource::DefaultValue),
    }
}

/// Implements `Args` for a type with `fn add_options(Command) -> Command` and
/// `fn from_matches(&ArgMatches) -> Self`.
macro_rules! deferred_args {
    ($type:ty) => {
        impl clap::Args for $type {
            fn augment_args(command: clap::Command) -> clap::Command {
                command.defer(Self::add_options)
            }

            fn augment_args_for_update(command: clap::Command) -> clap::Command {
                Self::augment_args(command)
            }
        }

        impl clap::FromArgMatches for $type {
            fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Self, clap::Error> {
                Ok(Self::from_matches(matches))
            }

            fn update_from_arg_matches(
                &mut self,
                matches: &clap::ArgMatches,
            ) -> Result<(), clap::Error> {
                *self = Self::from_matches(matches);
                Ok(())
            }
        }
    };
}
pub(super) use deferred_args;
