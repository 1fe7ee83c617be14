//! The options `--enable`, `--disable` and `--set`, which override values for one run.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use jarvis_registry::Overrides;

/// One of the three options.
struct OverrideOption {
    id: &'static str,
    long: &'static str,
    value_name: &'static str,
    help: &'static str,
    /// Applies one occurrence of the option to the overrides.
    add: fn(Overrides, &str) -> Overrides,
}

const OPTIONS: [OverrideOption; 3] = [
    OverrideOption {
        id: "flags.enable",
        long: "enable",
        value_name: "ID",
        help: "Turn a flag on for this run",
        add: |overrides, id| overrides.enable(id),
    },
    OverrideOption {
        id: "flags.disable",
        long: "disable",
        value_name: "ID",
        help: "Turn a flag off for this run",
        add: |overrides, id| overrides.disable(id),
    },
    OverrideOption {
        id: "flags.set",
        long: "set",
        value_name: "KEY=VALUE",
        help: "Give a setting a value for this run",
        add: Overrides::assign,
    },
];

/// The options `--enable ID`, `--disable ID` and `--set KEY=VALUE`, to flatten into a host's `clap`
/// program. Each option may be repeated, and the last value for a flag or a setting wins. Pass the
/// parsed value to `Builder::command_line`.
///
/// These options are not part of [`Commands`](crate::Commands), because a host may already have
/// options with the same names.
#[derive(Debug, Clone, Default)]
pub struct OverrideArgs(Overrides);

impl From<OverrideArgs> for Overrides {
    fn from(arguments: OverrideArgs) -> Self {
        arguments.0
    }
}

impl Args for OverrideArgs {
    fn augment_args(command: Command) -> Command {
        command.args(OPTIONS.map(|OverrideOption { id, long, value_name, help, .. }| {
            Arg::new(id).long(long).value_name(value_name).help(help).action(ArgAction::Append)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

/// This is written by hand, because a derived parser would lose the order of the options. The order
/// matters: in `--enable x --disable x`, the last option must win.
impl FromArgMatches for OverrideArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut arguments = Self::default();
        arguments.update_from_arg_matches(matches)?;
        Ok(arguments)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        let mut occurrences = Vec::new();
        for OverrideOption { id, add, .. } in OPTIONS {
            let positions = matches.indices_of(id).into_iter().flatten();
            let values = matches.get_many::<String>(id).into_iter().flatten();
            occurrences
                .extend(positions.zip(values).map(|(position, value)| (position, value, add)));
        }
        occurrences.sort_by_key(|&(position, ..)| position);
        for (_position, value, add) in occurrences {
            self.0 = add(std::mem::take(&mut self.0), value);
        }
        Ok(())
    }
}
