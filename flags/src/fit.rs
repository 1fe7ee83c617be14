//! Hiding unneeded commands and options from the help. A hidden command can still be run.
//!
//! The host is the program that offers this crate's commands. It may not use every feature.

use clap::{Command, Parser};
use jarvis_registry::{Builder, Environment, Host, Registry};

use crate::help;
use crate::usage_errors::matches_or_exit;

/// Parses the process's arguments as [`Parser::parse`] does, but the help leaves out the
/// [`Commands`](crate::Commands) that `host` does not need. For example, a host without project
/// files shows no `project`, and a host with a single engine shows no `--engine`. The commands
/// stand in groups. An error is JSON if `--json` was given, and does not
/// repeat a word that may be part of a secret.
///
/// ```no_run
/// # use jarvis_registry::{Engine, Host};
/// # static MAIN: Engine = Engine::new("main");
/// # static HOST: Host = Host::new("acme", &[&MAIN]);
/// #[derive(clap::Parser)]
/// enum Acme {
///     Flags(jarvis_flags::Commands),
/// }
///
/// let Acme::Flags(commands) = jarvis_flags::parse(&HOST);
/// commands.run(&HOST);
/// ```
pub fn parse<P: Parser>(host: &'static Host) -> P {
    // We must read the host's files to know what to hide. Skip that work if `try_parse` succeeds,
    // because clap then prints no help.
    P::try_parse().unwrap_or_else(|_| {
        let builder = Registry::builder(host).environment(Environment::capture());
        let mut program = hide_unused_commands(P::command(), builder);
        let matches = matches_or_exit(&mut program);
        P::from_arg_matches(&matches).unwrap_or_else(|error| error.format(&mut program).exit())
    })
}

/// Takes the host's top-level command, and hides the same commands and options as [`parse`]. Use
/// this function if your host calls clap itself, or adds flags to its builder at run time.
#[must_use]
pub fn hide_unused_commands(program: Command, builder: Builder) -> Command {
    // This reads the host's files, but does not fail if one of them is broken.
    match builder.build_despite_files() {
        Ok(registry) => hide_unused(program, &registry),
        // Ignore the error here. It is reported when the user runs a command.
        Err(_) => program,
    }
}

pub(crate) fn hide_unused(mut program: Command, registry: &Registry) -> Command {
    // clap adds the subcommands' arguments only when the command is built.
    program.build();
    HostFeatures::of(registry).hide_unused_in(program, None)
}

/// The optional features that a host uses. The help shows only the commands for these features.
struct HostFeatures {
    host: &'static Host,
    has_flags: bool,
    has_log: bool,
}

impl HostFeatures {
    fn of(registry: &Registry) -> Self {
        let (catalog, has_log) = (registry.catalog(), registry.has_log());
        let host = catalog.host();
        Self { host, has_flags: host.has_manifests() || !catalog.flags().is_empty(), has_log }
    }

    /// Hides the unneeded options and commands in `command` and in its subcommands.
    ///
    /// For one of our commands, `parent_path` lists its parents: `["project"]` for
    /// `project enable`. For a host's command it is `None`. We never hide a host's command, even if
    /// one of ours has the same name.
    fn hide_unused_in(&self, command: Command, parent_path: Option<&[&str]>) -> Command {
        let name = command.get_name().to_owned();
        // The outermost command with our `--engine` option is the root of our commands.
        let has_our_options =
            command.get_arguments().any(|argument| argument.get_id() == "flags.engine");
        let path = match parent_path {
            Some(parent_path) => Some([parent_path, &[&name]].concat()),
            None if has_our_options => Some(Vec::new()),
            None => None,
        };
        let mut command = command.mut_args(|argument| {
            let id = argument.get_id().as_str();
            if self.uses_option(id)
                && path.as_deref().is_none_or(|path| help::uses_option(path, id))
            {
                argument
            } else {
                argument.hide(true)
            }
        });
        if path.as_deref().is_some_and(|path| !self.uses_command(path)) {
            command = command.hide(true);
        }
        let command =
            command.mut_subcommands(|subcommand| self.hide_unused_in(subcommand, path.as_deref()));
        if path.is_some_and(|path| path.is_empty()) { help::with_groups(command) } else { command }
    }

    fn uses_command(&self, path: &[&str]) -> bool {
        match path {
            ["list" | "is-enabled" | "experiments"]
            | ["enable" | "disable" | "reset"]
            | ["project", "enable" | "disable" | "reset"] => self.has_flags,
            ["project"] | ["check", "project"] => self.host.has_projects(),
            ["rollout"] | ["check", "rules"] => self.host.has_rollout(),
            ["check", "policy"] => self.host.has_policy(),
            ["check", "manifest"] => self.host.has_manifests(),
            ["log"] => self.has_log,
            _ => true,
        }
    }

    fn uses_option(&self, id: &str) -> bool {
        match id {
            "flags.engine" => self.host.engines().len() > 1,
            "flags.enable" | "flags.disable" => self.has_flags,
            _ => true,
        }
    }
}
