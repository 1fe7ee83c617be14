//! A program without its hidden commands, which clap's generators would offer like any other.

use clap::{Arg, Command};

/// clap cannot remove a subcommand, so this copies what the generators and clap's own checks read.
/// `command` must be built.
pub(super) fn visible_part(command: &Command) -> Command {
    // Another of the host's arguments may name its hidden one, so only ours are left out.
    let is_our_hidden =
        |argument: &Arg| argument.is_hide_set() && argument.get_id().as_str().starts_with("flags.");
    // clap makes `help` again, and then lists only the commands that are left.
    let is_clap_help =
        |inner: &Command| inner.get_name() == "help" && !command.is_disable_help_subcommand_set();
    let subcommands =
        command.get_subcommands().filter(|inner| !inner.is_hide_set() && !is_clap_help(inner));

    let mut copy = Command::new(command.get_name().to_owned())
        .visible_aliases(command.get_visible_aliases().map(str::to_owned))
        .args(command.get_arguments().filter(|argument| !is_our_hidden(argument)).cloned())
        .groups(command.get_groups().cloned())
        .subcommands(subcommands.map(visible_part))
        .allow_external_subcommands(command.is_allow_external_subcommands_set())
        .allow_missing_positional(command.is_allow_missing_positional_set())
        .subcommand_negates_reqs(command.is_subcommand_negates_reqs_set())
        .disable_help_subcommand(command.is_disable_help_subcommand_set())
        // These two are among the arguments already.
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
