//! What a program declares: its own names, and its flags and settings.

mod date;
mod flag;
mod folder;
mod host;
pub(crate) mod log_options;
mod macros;
mod removed;
mod setting;
mod subject;

pub use self::flag::{Flag, FlagFields, Site};
pub(crate) use self::folder::Folder;
pub use self::host::{Engine, Host, Prerequisite};
pub use self::removed::{RemovedFlag, RemovedFlagFields};
pub use self::setting::{Accepts, Setting, SettingFields, SettingInfo, SettingType, Value};
pub(crate) use self::setting::{BaseType, Literal, Rule, host_settings};
pub(crate) use self::subject::Subject;

/// What the macros hand to `inventory`.
#[doc(hidden)]
#[derive(Debug)]
pub enum Declared {
    Flag(&'static Flag),
    Setting(&'static SettingInfo),
    RemovedFlag(&'static RemovedFlag),
}

inventory::collect!(Declared);
