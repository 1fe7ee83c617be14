//! Hiding the commands and options that a host has no use for. They still parse.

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
    // Fitting reads the host's files, so it is done only when there is something to tell the user.
    P::try_parse().unwrap_or_else(|_| {
        let builder = Registry::builder(host).environment(Environment::capture());
        let mut program = fit_help(P::command(), builder);
        let matches = program.get_matches_mut();
        P::from_arg_matches(&matches).unwrap_or_else(|error| error.format(&mut program).exit())
    })
}

/// Hides what [`parse`] hides in `program`, the host's top-level command. It is for a host that
/// calls clap itself, or that gives its builder flags at run time.
#[must_use]
pub fn fit_help(program: Command, builder: Builder) -> Command {
    match builder.build_despite_files() {
        Ok(registry) => hide_unused(program, &registry),
        // The command that the user runs next reports the error.
        Err(_) => program,
    }
}

pub(crate) fn hide_unused(mut program: Command, registry: &Registry) -> Command {
    // The subcommands have no arguments until then.
    program.build();
    HostParts::of(registry).fit(program, None)
}

/// What a host has, as far as any command depends on it.
struct HostParts {
    host: &'static Host,
    has_flags: bool,
    has_log: bool,
}

impl HostParts {
    fn of(registry: &Registry) -> Self {
        let (catalog, has_log) = (registry.catalog(), registry.has_log());
        let host = catalog.host();
        Self { host, has_flags: host.has_manifests() || !catalog.flags().is_empty(), has_log }
    }

    /// `parent_path` holds the words that lead from the mounted commands to `command`'s parent. It is
    /// `None` outside them, where a command with one of our names is the host's own.
    fn fit(&self, command: Command, parent_path: Option<&[&str]>) -> Command {
        let name = command.get_name().to_owned();
        let has_our_options = command.get_arguments().any(|own| own.get_id() == "flags.engine");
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
        command.mut_subcommands(|inner| self.fit(inner, path.as_deref()))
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
