//! What a program declares: its own names, and its flags and settings.

mod checked;
mod date;
mod flag;
mod folder;
mod host;
pub(crate) mod log_options;
mod macros;
mod parts;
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
pub use self::flag::{Flag, FlagFields, Site};
pub(crate) use self::folder::{Folder, expand_tilde};
pub use self::host::{Engine, Host, Prerequisite};
pub use self::removed::{RemovedFlag, RemovedFlagFields};
pub use self::runtime::RuntimeFlag;
pub use self::setting::{
    Accepts, CustomType, Setting, SettingEnum, SettingFields, SettingInfo, SettingType, Unit, Value,
};
pub(crate) use self::setting::{BaseType, Literal, PrefixedOption, Rule, host_settings};
pub use self::stage::{Stage, stages};
pub use self::subject::Subject;
pub use self::value_kind::ValueKind;

/// What the macros hand to `inventory`.
#[doc(hidden)]
#[derive(Debug)]
pub enum Declared {
    Flag(&'static Flag),
    Setting(&'static SettingInfo),
    RemovedFlag(&'static RemovedFlag),
}

inventory::collect!(Declared);
#[cfg(feature = "rollout")]
pub use self::host::ChooseProxy;
