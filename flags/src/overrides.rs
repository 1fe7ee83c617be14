//! `--enable`, `--disable` and `--set`.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use jarvis_registry::Overrides;

type Add = fn(Overrides, &str) -> Overrides;

/// Each option's id, name, value and help, and what it adds.
const OPTIONS: [(&str, &str, &str, &str, Add); 3] = [
    ("flags.enable", "enable", "ID", "Turn a flag on for this run", |all, id| all.enable(id)),
    ("flags.disable", "disable", "ID", "Turn a flag off for this run", |all, id| all.disable(id)),
    ("flags.set", "set", "KEY=VALUE", "Give a setting a value for this run", Overrides::assign),
];

/// The options `--enable ID`, `--disable ID` and `--set KEY=VALUE`, to flatten into a host's `clap`
/// program. Each may be repeated, and the last wins. Pass this to `Builder::command_line`.
///
/// They are apart from [`Commands`](crate::Commands), since a host may have such options already.
#[derive(Debug, Clone, Default)]
pub struct OverrideArgs(Overrides);

impl From<OverrideArgs> for Overrides {
    fn from(arguments: OverrideArgs) -> Self {
        arguments.0
    }
}

impl Args for OverrideArgs {
    fn augment_args(command: Command) -> Command {
        command.args(OPTIONS.map(|(id, name, value, help, _)| {
            Arg::new(id).long(name).value_name(value).help(help).action(ArgAction::Append)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

/// By hand, since the order matters across the three options.
impl FromArgMatches for OverrideArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut arguments = Self::default();
        arguments.update_from_arg_matches(matches).map(|()| arguments)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        let mut given = Vec::new();
        for (id, .., add) in OPTIONS {
            let positions = matches.indices_of(id).into_iter().flatten();
            let values = matches.get_many::<String>(id).into_iter().flatten();
            given.extend(positions.zip(values).map(|(position, value)| (position, value, add)));
        }
        given.sort_by_key(|&(position, ..)| position);
        let earlier = std::mem::take(&mut self.0);
        self.0 = given.into_iter().fold(earlier, |all, (_, value, add)| add(all, value));
        Ok(())
    }
}
