//! A flag or a setting, for code that treats both alike.

use std::borrow::Cow;

use super::{Engine, Flag, Rule, SettingInfo, Value};
use crate::environment::Reading;

/// The flag or setting that is being read, resolved or explained.
#[derive(Debug, Clone, Copy)]
#[expect(missing_docs)]
pub enum Subject<'a> {
    Flag(&'static Flag),
    Setting(&'a SettingInfo),
}

impl<'a> Subject<'a> {
    pub(crate) fn setting(self) -> Option<&'a SettingInfo> {
        match self {
            Self::Flag(_) => None,
            Self::Setting(info) => Some(info),
        }
    }

    /// A flag's id, or a setting's config key. A setting with no config key is named by its
    /// environment variable.
    pub(crate) fn name(self) -> &'a str {
        match self {
            Self::Flag(flag) => flag.id(),
            Self::Setting(info) => info.config_key().unwrap_or(info.name()),
        }
    }

    pub(crate) fn variable(self) -> Option<Cow<'static, str>> {
        match self {
            Self::Flag(flag) => flag.variable().map(Cow::Borrowed),
            Self::Setting(info) => info.owned_variable(),
        }
    }

    pub(crate) fn former_variables(self) -> &'static [&'static str] {
        match self {
            Self::Flag(flag) => flag.former_env(),
            Self::Setting(info) => info.former_env(),
        }
    }

    pub(crate) fn engines(self) -> &'static [&'static Engine] {
        match self {
            Self::Flag(flag) => flag.engines(),
            Self::Setting(info) => info.engines(),
        }
    }

    pub(crate) fn is_for_projects(self) -> bool {
        match self {
            Self::Flag(flag) => flag.is_for_projects(),
            Self::Setting(info) => info.is_for_projects(),
        }
    }

    /// Whether a project's file is forbidden to set `value`. For a `project_opt_out` setting, a
    /// project may only opt out, so `value` must be `true`.
    pub(crate) fn is_refused_in_project(self, value: &Value) -> bool {
        self.setting().is_some_and(SettingInfo::is_project_opt_out) && *value != Value::Bool(true)
    }

    /// The rule that decides which values are valid.
    pub(crate) fn rule(self) -> Rule {
        self.setting().map_or(Rule::Boolean, |info| info.rule)
    }

    /// Parses `text` in the same way as the value of an environment variable.
    pub(crate) fn read(self, text: &str) -> Reading<Value> {
        self.rule().read(text).map(|value| self.wrap_if_secret(value))
    }

    pub(crate) fn wrap_if_secret(self, value: Value) -> Value {
        match self {
            Self::Flag(_) => value,
            Self::Setting(info) => info.wrap_if_secret(value),
        }
    }
}
