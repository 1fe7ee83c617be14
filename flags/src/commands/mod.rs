//! The commands that suit any host.

mod context;
pub(crate) mod doctor;
mod experiments;
mod flags;
mod log;
mod project;
mod reference;
pub(crate) mod report;
#[cfg(feature = "rollout")]
mod rollout;
mod settings;
mod toggle;
mod values;

use std::process::ExitCode;

use clap::{Args, Subcommand};
use jarvis_registry::{Builder, Environment, Host, Registry, Toggle};

pub(crate) use self::context::{Context, Failure, Options, Outcome};
use self::toggle::Target;
use self::values::{Assignment, Key};

/// The generic commands, to mount in a host's `clap` program. Without one, it runs `list`.
#[derive(Debug, Args)]
#[group(skip)]
#[command(about = "Show, explain and change feature flags", long_about = None)]
pub struct Commands {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    options: Options,
}

impl Commands {
    /// Runs the command on the process environment. The exit code is 0 for success, 1 for a plain
    /// "no", and 2 for an error.
    ///
    /// It loads a registry of its own, so call it before [`Registry::load`], whose fatal errors
    /// `doctor` is there to explain.
    pub fn run(self, host: &'static Host) -> ExitCode {
        self.run_with(Registry::builder(host).environment(Environment::capture()))
    }

    /// Like [`run`](Self::run), for a host that has more to say, such as an unmet prerequisite or
    /// its [`OverrideArgs`](crate::OverrideArgs).
    pub fn run_with(self, builder: Builder) -> ExitCode {
        self.options.run(builder, |context| self.command.unwrap_or(Command::List).run(context))
    }
}

// Deferred, so that a start builds the options of one command alone.
#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// List the flags, with their state and its source (the default)
    List,
    /// Show what each source says about a flag, and which one wins
    Explain {
        /// The flag
        #[arg(id = "flags.id", value_name = "ID")]
        id: String,
    },
    /// Exit with 0 if a flag is on, and with 1 if it is off
    IsEnabled {
        /// The flag
        #[arg(id = "flags.id", value_name = "ID")]
        id: String,
    },
    /// Turn flags on in the config file
    Enable(Ids),
    /// Turn flags off in the config file
    Disable(Ids),
    /// Remove flags from the config file, so that their defaults apply
    Reset(Ids),
    /// Open a panel to browse and toggle the flags
    Experiments,
    /// List every variable with its value and source, or explain one
    Settings {
        /// A variable, or its key in the config file
        #[arg(id = "flags.setting", value_name = "NAME")]
        setting: Option<String>,
    },
    /// Print the value of a setting or a flag, or exit with 1 if it has none
    Get(Key),
    /// Check a value and save it in the config file
    Set(Assignment),
    /// Remove a setting or a flag from the config file
    Unset(Key),
    /// Show, trust and change the config file that this project shares
    #[command(subcommand)]
    Project(project::Command),
    /// Show and refresh the publisher's roll-outs and kill switches
    #[cfg(feature = "rollout")]
    #[command(subcommand)]
    Rollout(rollout::Command),
    /// Find out why something that you set has no effect
    Doctor,
    /// Print what a bug report needs, as Markdown
    Report,
    /// Print the reference of flags and settings, as Markdown
    Docs,
    /// Print a JSON Schema of the config file, for editors
    Schema,
    /// Write to the log, or read it
    #[command(subcommand)]
    Log(log::Command),
}

#[derive(Debug, Args)]
#[group(skip)]
pub(crate) struct Ids {
    /// The flags: all are saved, or none
    #[arg(id = "flags.id", value_name = "ID", required = true)]
    ids: Vec<String>,
}

impl Command {
    pub fn run(self, context: &mut Context) -> Outcome {
        match self {
            Self::List => flags::list(context),
            Self::Explain { id } => flags::explain(context, &id),
            Self::IsEnabled { id } => flags::is_enabled(context, &id),
            Self::Enable(Ids { ids }) => toggle::run(context, &ids, Toggle::Enable, Target::User),
            Self::Disable(Ids { ids }) => toggle::run(context, &ids, Toggle::Disable, Target::User),
            Self::Reset(Ids { ids }) => toggle::run(context, &ids, Toggle::Reset, Target::User),
            Self::Experiments => experiments::run(context),
            Self::Settings { setting } => settings::run(context, setting.as_deref()),
            Self::Get(Key { key }) => values::get(context, &key),
            Self::Set(Assignment { key, value }) => {
                values::save(context, &key.key, Some(value), Target::User)
            }
            Self::Unset(Key { key }) => values::save(context, &key, None, Target::User),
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
