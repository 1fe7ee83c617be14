//! Where values come from, and which source wins.
//!
//! To add a source, write a file with a type that implements [`SourceReader`], and give it a line in
//! the list below. Explanations, toggles, the panel, `doctor`, the watcher and the log ask the
//! source itself for all that they say about it. A source with config files lists them as layers.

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
pub(crate) use self::policy::system_folder;
pub(crate) use self::profile::Profile;
pub(crate) use self::project::set_trust;
pub use self::project::{Project, ProjectContents};
pub(crate) use self::query::{Query, Resolved, TableQuery};
pub(crate) use self::reader::{Credentials, EntryKind, Kind, SourceInfo, SourceReader};

// The strongest first. The numbers only keep casts of `Source` the same in every release.
list::sources! {
    /// The running engine does not have the feature.
    Engine = 0 => engine::EngineScope,
    /// Something that the feature needs is missing.
    Prerequisite = 1 => prerequisite::Prerequisites,
    /// A flag that it requires is off.
    Dependency = 12 => dependency::Dependencies,
    /// The administrator's policy. For a setting it also beats the sources above.
    Policy = 7 => policy::Policy,
    /// The overrides of one session.
    Session = 8 => session::Session,
    /// The overrides of one run, such as `--enable`.
    CommandLine = 9 => command_line::CommandLine,
    /// Its own environment variable.
    Env = 2 => env::Variables,
    /// The publisher has switched it off.
    KillSwitch = 13 => kill_switch::KillSwitch,
    /// The master switch.
    MasterEnv = 3 => master_env::MasterSwitch,
    /// A trusted project's file.
    Project = 10 => project::ProjectFile,
    /// A named layer that the host added.
    Profile = 11 => profile::Profiles,
    /// The user's config file.
    Config = 4 => config::UserFile,
    /// A file in the home's folder of drop-ins.
    DropIn = 16 => drop_in::DropIns,
    /// The administrator's defaults, which users may change.
    System = 15 => system::SystemDefaults,
    /// The publisher's roll-out.
    Rollout = 14 => rollout::Rollout,
    /// Another setting, which this one falls back to.
    Derived = 5 => derived::Fallbacks,
    /// The host's named defaults, and then the declaration.
    Default = 6 => default::Defaults,
}
