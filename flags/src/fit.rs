//! Hiding from the help the commands and options that a host has no use for. They can still be run.

use clap::{Command, Parser};
use jarvis_registry::{Builder, Environment, Host, Registry};

/// Parses the process's arguments as [`Parser::parse`] does, but the help shows only those of the
/// mounted [`Commands`](crate::Commands) that `host` has a use for. For example, a host without
/// project files shows no `project`, and one with a single engine shows no `--engine`.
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
    // Finding out what to hide reads the host's files. So we do it only when clap has help or an
    // error to print, which is when `try_parse` fails.
    P::try_parse().unwrap_or_else(|_| {
        let builder = Registry::builder(host).environment(Environment::capture());
        let mut program = fit_help(P::command(), builder);
        let matches = program.get_matches_mut();
        P::from_arg_matches(&matches).unwrap_or_else(|error| error.format(&mut program).exit())
    })
}

/// Hides the same commands and options as [`parse`] does, in `program`, the host's top-level
/// command. Use it if your host calls clap itself, or adds flags to its builder at run time.
#[must_use]
pub fn fit_help(program: Command, builder: Builder) -> Command {
    match builder.build_despite_files() {
        Ok(registry) => hide_unused(program, &registry),
        // The command that the user runs next reports the error.
        Err(_) => program,
    }
}

pub(crate) fn hide_unused(mut program: Command, registry: &Registry) -> Command {
    // clap adds the subcommands' arguments only when the command is built.
    program.build();
    HostFeatures::of(registry).hide_unused_in(program, None)
}

/// Which optional parts a host has. They decide which commands are of use to it.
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

    /// Hides what is of no use in `command` and its subcommands.
    ///
    /// `parent_path` names the parents of `command` among our commands, such as `["project"]` for
    /// `project enable`. It is `None` outside our commands, so that a command of the host's own is
    /// not hidden just because it has the same name as one of ours.
    fn hide_unused_in(&self, command: Command, parent_path: Option<&[&str]>) -> Command {
        let name = command.get_name().to_owned();
        // Our commands start at the first command that has our `--engine` option.
        let has_our_options =
            command.get_arguments().any(|argument| argument.get_id() == "flags.engine");
        let path = match parent_path {
            Some(parent_path) => Some([parent_path, &[&name]].concat()),
            None if has_our_options => Some(Vec::new()),
            None => None,
        };
        let mut command = command.mut_args(|argument| {
            if self.uses_option(argument.get_id().as_str()) {
                argument
            } else {
                argument.hide(true)
            }
        });
        if path.as_deref().is_some_and(|path| !self.uses_command(path)) {
            command = command.hide(true);
        }
        command.mut_subcommands(|inner| self.hide_unused_in(inner, path.as_deref()))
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
