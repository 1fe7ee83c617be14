//! Where values come from, and which source wins.
//!
//! To add a source, write a file with a type that implements [`SourceReader`], and add a line to
//! the list below. Nothing else needs to change: explanations, the panel, `doctor`, the watcher and
//! the log get all their information about a source from that trait.

mod command_line;
mod config;
mod config_layer;
mod default;
mod dependency;
mod derived;
mod drop_in;
mod engine;
mod env;
mod inputs;
mod kill_switch;
mod layer;
mod limits;
mod list;
mod master_env;
mod named;
mod overrides;
mod policy;
mod prerequisite;
mod profile;
mod project;
mod query;
mod reader;
mod rollout;
mod session;
mod system;

pub(crate) use self::config_layer::ASK_ADMINISTRATOR;
pub use self::config_layer::{ConfigLayer, Writers};
pub(crate) use self::engine::RunningEngine;
pub(crate) use self::env::removed_variables;
pub(crate) use self::inputs::{Inputs, Options};
pub use self::layer::Layer;
pub(crate) use self::layer::{Advice, overridden, winner};
pub(crate) use self::named::NamedLayer;
pub(crate) use self::overrides::Assignments;
pub use self::overrides::Overrides;
pub(crate) use self::profile::Profile;
pub(crate) use self::project::set_trust;
pub use self::project::{Project, ProjectContents};
pub(crate) use self::query::{Query, Resolved, TableQuery};
pub(crate) use self::reader::{CredentialRules, EntryKind, Kind, SourceInfo, SourceReader};

// The sources, from the highest precedence ("strongest") to the lowest.
list::sources! {
    /// The running engine does not support the flag or setting.
    Engine => engine::EngineScope,
    /// Something that the flag or setting needs is missing.
    Prerequisite => prerequisite::Prerequisites,
    /// Another flag, which this flag requires, is off.
    Dependency => dependency::Dependencies,
    /// The administrator's policy. For a setting, the policy also takes precedence over `Engine`
    /// and `Prerequisite`.
    Policy => policy::Policy,
    /// The overrides of one session.
    Session => session::Session,
    /// The overrides of one run, such as `--enable`.
    CommandLine => command_line::CommandLine,
    /// The environment variable of the flag or setting.
    Env => env::Variables,
    /// The program's publisher has turned the flag off with a kill switch.
    KillSwitch => kill_switch::KillSwitch,
    /// The master switch, an environment variable that turns on every experimental and beta flag.
    MasterEnv => master_env::MasterSwitch,
    /// A trusted project's file.
    Project => project::ProjectSource,
    /// A profile: a named set of values that the host has selected.
    Profile => profile::Profiles,
    /// The user's config file.
    Config => config::UserFile,
    /// A drop-in: an extra config file in a folder inside the host's home.
    DropIn => drop_in::DropIns,
    /// The administrator's defaults, which users may change.
    System => system::SystemDefaults,
    /// A gradual roll-out by the program's publisher.
    Rollout => rollout::Rollout,
    /// The setting's fallback: another setting that supplies the value.
    Derived => derived::Fallbacks,
    /// A named set of defaults from the host, or else the default in the declaration.
    Default => default::Defaults,
}
