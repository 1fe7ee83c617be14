//! Removing hidden commands and options from a program, because clap's completion scripts would
//! otherwise offer them.

use clap::{Arg, Command};

/// Returns a copy of `command` without its hidden parts. `command` must already be built.
///
/// clap cannot remove a subcommand, so we make a new command. We copy only the properties needed by
/// clap's script generators and assertions.
pub(super) fn visible_part(command: &Command) -> Command {
    // Only this crate's hidden arguments are left out. A hidden argument that the program itself
    // defines must stay, because other arguments may refer to it.
    let is_our_hidden_argument =
        |argument: &Arg| argument.is_hide_set() && argument.get_id().as_str().starts_with("flags.");
    // clap's `help` subcommand is left out too. clap adds a new `help`, which lists only the
    // remaining commands.
    let is_clap_help = |subcommand: &Command| {
        subcommand.get_name() == "help" && !command.is_disable_help_subcommand_set()
    };
    let subcommands = command
        .get_subcommands()
        .filter(|subcommand| !subcommand.is_hide_set() && !is_clap_help(subcommand));

    let mut copy = Command::new(command.get_name().to_owned())
        .visible_aliases(command.get_visible_aliases().map(str::to_owned))
        .args(command.get_arguments().filter(|argument| !is_our_hidden_argument(argument)).cloned())
        .groups(command.get_groups().cloned())
        .subcommands(subcommands.map(visible_part))
        .allow_external_subcommands(command.is_allow_external_subcommands_set())
        .allow_missing_positional(command.is_allow_missing_positional_set())
        .subcommand_negates_reqs(command.is_subcommand_negates_reqs_set())
        .disable_help_subcommand(command.is_disable_help_subcommand_set())
        // `--help` and `--version` were already copied with the other arguments.
        .disable_help_flag(true)
        .disable_version_flag(true);
    if let Some(about) = command.get_about() {
        copy = copy.about(about.clone());
    }
    if let Some(version) = command.get_version().or(command.get_long_version()) {
        copy = copy.version(version.to_owned());
    }
    copy
}
