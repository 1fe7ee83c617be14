//! The declarations of flags, settings and tables, their catalog, and the description of the host.
//! The host is the program that embeds the registry.

mod catalog;
mod checked;
mod date;
mod declaration;
mod engine;
mod flag;
mod folder;
mod host;
mod macros;
mod prerequisite;
mod removed;
mod runtime;
mod setting;
mod stage;
mod table;
mod target;
mod value_kind;

pub use self::catalog::{Catalog, assert_flags_match, assert_no_overdue_flags};
pub(crate) use self::catalog::{KnownKey, Plugin, PluginWarning, is_from_plugin};
pub(crate) use self::checked::CheckedFile;
pub use self::checked::FileKind;
pub(crate) use self::declaration::Kind;
pub use self::declaration::{Declaration, SettingInfo};
pub use self::engine::Engine;
pub use self::flag::{Flag, FlagFields, Site};
pub(crate) use self::folder::{Folder, expand_tilde};
pub use self::host::Host;
pub use self::prerequisite::Prerequisite;
pub use self::removed::{RemovedFlag, RemovedFlagFields};
pub use self::runtime::RuntimeFlag;
pub use self::setting::{
    Accepts, CustomType, Setting, SettingEnum, SettingFields, SettingType, Unit,
};
pub(crate) use self::setting::{BaseType, HostOption, Literal, Type, host_settings};
pub use self::stage::{Stage, stages};
pub(crate) use self::table::{Condition, ErasedValue, KeyGroup, KeyId, KeyName, Shape};
pub use self::table::{KeyForm, Table, TableFields, TableInfo, TableKey, Untyped};
pub(crate) use self::target::{Target, to_node};
pub use self::value_kind::ValueKind;

/// One declaration. The macros register each declaration with the crate `inventory`, and the
/// catalog collects them from there.
#[doc(hidden)]
#[derive(Debug)]
pub enum Declared {
    Flag(&'static Flag),
    Setting(&'static Declaration),
    Table(&'static TableInfo),
    RemovedFlag(&'static RemovedFlag),
}

inventory::collect!(Declared);
