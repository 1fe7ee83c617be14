//! The commands that any host (a program that uses this library) can add to its own command line.

mod check;
mod context;
pub(crate) mod doctor;
mod experiments;
mod explain;
mod flags;
mod log;
mod project;
mod reference;
pub(crate) mod report;
#[cfg(feature = "rollout")]
mod rollout;
pub(crate) mod settings;
pub(crate) mod status;

mod toggle;
mod values;
mod watch;

use std::process::ExitCode;

use clap::{Args, Subcommand};
use jarvis_registry::Destination;
use jarvis_registry::{Builder, Environment, Host, Registry, Toggle};

pub(crate) use self::check::Check;
pub(crate) use self::context::{Context, Failure, Options, Outcome};
use self::values::{Assignment, Key};

/// The generic commands, to add to a host's `clap` program. If the user gives no command, `list`
/// runs.
#[derive(Debug, Args)]
#[group(skip)]
#[command(about = "Show, explain and change feature flags", long_about = None)]
pub struct Commands {
    #[command(subcommand)]
    command: Option<AnyCommand>,
    #[command(flatten)]
    options: Options,
}

impl Commands {
    /// Runs the command with the environment variables of this process. The exit code is 0 for
    /// success, 1 for a negative answer (such as a flag that is off), and 2 for an error.
    ///
    /// This loads a registry of its own. Call this method before your own [`Registry::load`], so
    /// that a user can still run `doctor` when an invalid value makes that load fail.
    pub fn run(self, host: &'static Host) -> ExitCode {
        self.run_with(Registry::builder(host).environment(Environment::capture()))
    }

    /// Like [`run`](Self::run), but takes the host's own builder. Use the builder to report a
    /// flag's unmet prerequisite, or to pass [`OverrideArgs`](crate::OverrideArgs).
    pub fn run_with(self, builder: Builder) -> ExitCode {
        match self.command.unwrap_or(AnyCommand::WithRegistry(Command::List)) {
            AnyCommand::WithRegistry(command) => {
                self.options.run(builder, |context| command.run(context))
            }
            AnyCommand::Check(check) => check.run(&self.options, builder),
        }
    }
}

// `check` is separate from the other commands, because it must run without loading a registry.
#[derive(Debug, Subcommand)]
#[command(defer = true)]
enum AnyCommand {
    #[command(flatten)]
    WithRegistry(Command),
    /// Check a file before it ships; exit with 1 if it has a problem
    Check(Check),
}

/// Builds the "Examples" part of a command's help. Each line starts with `...`, a placeholder for
/// the start of the command line, such as `acme flags`.
macro_rules! examples {
    ($($words:literal),+) => {
        concat!("Examples:", $("\n  ... ", $words),+)
    };
}
pub(crate) use examples;

// With `defer`, clap builds the options only for the subcommand that runs. The program then starts
// faster.
#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// List the flags, and whether each is on (the default command)
    #[command(after_help = examples!("list", "list --json"))]
    List,
    /// Show what differs from the defaults, and the files in use
    #[command(after_help = examples!("status"))]
    Status,
    /// Say why a flag or a setting has its value
    #[command(after_help = examples!("explain my-flag", "explain my.setting"))]
    Explain {
        /// A flag's id, a key of the config file, or a variable
        #[arg(id = "flags.name", value_name = "NAME")]
        name: String,
    },
    /// Exit with 0 if a flag is on, and with 1 if it is off
    #[command(after_help = examples!("is-enabled my-flag && echo on"))]
    IsEnabled {
        /// The flag
        #[arg(id = "flags.id", value_name = "ID")]
        id: String,
    },
    /// Turn flags on in the config file
    #[command(after_help = examples!("enable my-flag"))]
    Enable(Ids),
    /// Turn flags off in the config file
    #[command(after_help = examples!("disable my-flag"))]
    Disable(Ids),
    #[command(flatten)]
    Reset(ResetCommand),
    /// Open a panel to browse and toggle the flags
    #[command(after_help = examples!("experiments"))]
    Experiments,
    /// List what you can set, search it, or explain one key
    #[command(after_help = examples!("settings", "settings timeout", "settings my.setting"))]
    Settings {
        /// A variable or a key of the config file to explain, or a word to search for
        #[arg(id = "flags.setting", value_name = "NAME")]
        setting: Option<String>,
    },
    /// Print a setting's or a flag's value; exit with 1 if it has none
    #[command(after_help = examples!("get my.setting"))]
    Get(Key),
    /// Print values, and then each change to them
    #[command(after_help = examples!("watch", "watch my-flag my.setting --json"))]
    Watch {
        /// Flags' ids, keys of the config file, or variables. With none, every flag and setting
        #[arg(id = "flags.name", value_name = "NAME")]
        names: Vec<String>,
    },
    /// Check a value and save it in the config file
    #[command(after_help = examples!("set my.setting 90000"))]
    Set(Assignment),
    /// Remove a setting or a flag from the config file
    #[command(after_help = examples!("unset my.setting"))]
    Unset(Key),
    /// Show, trust and change the config file that this project shares
    #[command(subcommand, after_help = examples!("project show", "project trust"))]
    Project(project::Command),
    /// Show and refresh the publisher's roll-outs and kill switches
    #[cfg(feature = "rollout")]
    #[command(subcommand, after_help = examples!("rollout status"))]
    Rollout(rollout::Command),
    /// Find out why something that you set has no effect
    #[command(after_help = examples!("doctor"))]
    Doctor,
    /// Print what a bug report needs, as Markdown
    #[command(after_help = examples!("report > report.md"))]
    Report,
    /// Print the reference of flags and settings, as Markdown
    #[command(after_help = examples!("docs > reference.md"))]
    Docs,
    /// Print a JSON Schema of the config file, for editors
    #[command(after_help = examples!("schema > config.schema.json"))]
    Schema,
    /// Read, search and write the logs
    #[command(subcommand, after_help = examples!("log show -n 20", "log search --level error"))]
    Log(log::Command),
}

// This stands apart because a deferred option cannot be shared with a host's global one, as `--all`
// must be. For the same reason the commands under `log` and `project` are not deferred.
#[derive(Debug, Subcommand)]
pub(crate) enum ResetCommand {
    /// Remove flags from the config file, also unknown ones
    #[command(after_help = examples!("reset my-flag", "reset --all"))]
    Reset {
        /// The flags. If one is refused, none is saved
        #[arg(id = "flags.id", value_name = "ID", required_unless_present = "all")]
        ids: Vec<String>,
        /// Every flag that the file sets
        #[arg(long, conflicts_with = "flags.id")]
        all: bool,
    },
}

#[derive(Debug, Args)]
#[group(skip)]
pub(crate) struct Ids {
    /// The flags. If one is refused, none is saved
    #[arg(id = "flags.id", value_name = "ID", required = true)]
    ids: Vec<String>,
}

impl Command {
    /// Whether the command runs while a config file cannot be read. These commands find the mistake
    /// or take the file out of use, or else they depend on no value.
    fn works_with_broken_files(&self) -> bool {
        use project::Command::{List, Show, Trust, Untrust};
        match self {
            Self::Doctor | Self::Report | Self::Docs | Self::Schema => true,
            Self::Project(command) => matches!(command, Show | List | Trust | Untrust { .. }),
            Self::Log(command) => !matches!(command, log::Command::Write { .. }),
            _ => false,
        }
    }

    pub fn run(self, context: &mut Context) -> Outcome {
        if !self.works_with_broken_files() {
            context.snapshot()?;
        }
        match self {
            Self::List => flags::list(context),
            Self::Status => status::run(context, None),
            Self::Explain { name } => explain::run(context, &name, explain::FlagObject::Flag),
            Self::IsEnabled { id } => flags::is_enabled(context, &id),
            Self::Enable(Ids { ids }) => {
                toggle::run(context, &ids, Toggle::Enable, Destination::User)
            }
            Self::Disable(Ids { ids }) => {
                toggle::run(context, &ids, Toggle::Disable, Destination::User)
            }
            // A host's global `--all` may come with ids, and then only those are meant.
            Self::Reset(ResetCommand::Reset { all: true, ids }) if ids.is_empty() => {
                toggle::run(context, &flags_in_config(context), Toggle::Reset, Destination::User)
            }
            Self::Reset(ResetCommand::Reset { ids, .. }) => {
                toggle::run(context, &ids, Toggle::Reset, Destination::User)
            }
            Self::Experiments => experiments::run(context),
            Self::Settings { setting } => settings::run(context, setting.as_deref()),
            Self::Get(Key { key }) => values::get(context, &key),
            Self::Watch { names } => watch::run(context, &names),
            Self::Set(assignment) => assignment.save(context, Destination::User),
            Self::Unset(Key { key }) => values::save(context, &key, None, Destination::User),
            Self::Project(command) => command.run(context),
            #[cfg(feature = "rollout")]
            Self::Rollout(command) => command.run(context),
            Self::Doctor => doctor::run(context, Vec::new()),
            Self::Report => report::run(context, Vec::new()),
            Self::Docs => reference::docs(context),
            Self::Schema => reference::schema(context),
            Self::Log(command) => command.run(context),
        }
    }
}

fn flags_in_config(context: &Context) -> Vec<String> {
    let snapshot = context.registry.snapshot();
    let flags = snapshot.explain_all().iter().filter(|flag| flag.is_in_config());
    flags.map(|explanation| explanation.flag().id().to_owned()).collect()
}
