//! Adding options without clashing with the host, which is the program that offers our commands.
//! The host may already have a global option with the same name, such as `--level`.
//!
//! clap gives a subcommand the host's global options before it runs the function passed to
//! [`Command::defer`]. So that function can see which names are still free. The options' ids cannot
//! clash, because our ids all start with `flags.`.

use clap::builder::Str;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command};

const DRY_RUN: &str = "flags.dry-run";
/// The id of a hidden option that only carries information: its default value is the id of the
/// host's `--dry-run`. We need the host's id after parsing, because `ArgMatches` finds an option
/// only by its id and not by its name.
const HOST_ID_CARRIER: &str = "flags.hosts-dry-run";

fn find_option<'a>(command: &'a Command, long: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|argument| {
        argument.get_long() == Some(long)
            || argument.get_all_aliases().is_some_and(|aliases| aliases.contains(&long))
    })
}

/// Adds `argument` under `usual_name`, or under `fallback_name` if the host already uses
/// `usual_name`.
pub(super) fn add(
    command: Command,
    [usual_name, fallback_name]: [&'static str; 2],
    argument: Arg,
) -> Command {
    let name = if find_option(&command, usual_name).is_some() { fallback_name } else { usual_name };
    command.arg(argument.long(name))
}

/// Adds `--dry-run`. If the host already has a `--dry-run`, we obey the host's option instead. A
/// user who passes the host's `--dry-run` expects our command to delete no files either.
pub(super) fn add_dry_run(command: Command, help: &'static str) -> Command {
    let argument = match find_option(&command, "dry-run") {
        Some(host_option) => Arg::new(HOST_ID_CARRIER)
            .long(HOST_ID_CARRIER)
            .hide(true)
            .default_value(Str::from(host_option.get_id().clone())),
        None => Arg::new(DRY_RUN).long("dry-run").action(ArgAction::SetTrue).help(help),
    };
    command.arg(argument)
}

pub(super) fn is_dry_run(matches: &ArgMatches) -> bool {
    let host_id = matches.try_get_one::<String>(HOST_ID_CARRIER).ok().flatten();
    let id = host_id.map_or(DRY_RUN, String::as_str);
    match matches.try_get_one::<bool>(id) {
        Ok(Some(true)) => true,
        // The host's option may not be a boolean, so any value that the user gave counts as a dry
        // run.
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
