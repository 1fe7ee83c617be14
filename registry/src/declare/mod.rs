//! The declarations of flags and settings, and the description of the host. The host is the program
//! that embeds the registry.

mod checked;
mod date;
mod engine;
mod flag;
mod folder;
mod host;
pub(crate) mod log_options;
mod macros;
mod prerequisite;
mod removed;
#[cfg(feature = "rollout")]
pub(crate) mod rollout_options;
mod runtime;
mod setting;
mod stage;
mod subject;
mod value_kind;

pub(crate) use self::checked::CheckedFile;
pub use self::checked::FileKind;
pub use self::engine::Engine;
pub use self::flag::{Flag, FlagFields, Site};
pub(crate) use self::folder::{Folder, expand_tilde};
pub use self::host::Host;
pub use self::prerequisite::Prerequisite;
pub use self::removed::{RemovedFlag, RemovedFlagFields};
pub use self::runtime::RuntimeFlag;
pub use self::setting::{
    Accepts, CustomType, Setting, SettingEnum, SettingFields, SettingInfo, SettingType, Unit, Value,
};
pub(crate) use self::setting::{BaseType, Literal, RolloutOption, Rule, host_settings};
pub use self::stage::{Stage, stages};
pub use self::subject::Subject;
pub use self::value_kind::ValueKind;

/// One declaration. The macros register each declaration with the crate `inventory`, and the
/// catalog collects them from there.
#[doc(hidden)]
#[derive(Debug)]
pub enum Declared {
    Flag(&'static Flag),
    Setting(&'static SettingInfo),
    RemovedFlag(&'static RemovedFlag),
}

inventory::collect!(Declared);
