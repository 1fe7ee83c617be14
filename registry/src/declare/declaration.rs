//! [`Declaration`]: what the program says about one flag, setting or table.

use std::borrow::Cow;
use std::fmt;

use super::{Engine, Flag, Host, Literal, Site, Stage, TableInfo, Type, Unit};
use crate::environment::Reading;
use crate::model::Value;
use crate::redact::Secret;
use crate::text::on_one_line;

/// The declaration of a flag, a setting or a table, without its Rust type.
///
/// A setting is a key. A flag is a boolean key with a few more facts, and a table is a pattern of
/// keys.
#[derive(Clone)]
pub struct Declaration {
    pub(super) key: Option<Cow<'static, str>>,
    pub(super) variable: Option<Cow<'static, str>>,
    pub(super) former_keys: &'static [&'static str],
    pub(super) former_variables: &'static [&'static str],
    /// Further variables that mean the same, and are not deprecated.
    pub(super) other_variables: &'static [&'static str],
    /// The key whose rules bind this one too.
    pub(crate) limited_by: Option<&'static str>,
    pub(crate) chooses_endpoint: bool,
    pub(crate) stage: Option<Stage>,
    pub(super) doc: Cow<'static, str>,
    pub(crate) value_type: Type,
    pub(super) unit: Option<Unit>,
    pub(super) default: Option<&'static dyn Literal>,
    pub(super) engines: &'static [&'static Engine],
    pub(super) is_fatal: bool,
    pub(super) is_secret: bool,
    pub(super) project: ProjectAccess,
    pub(super) needs_flag: Option<&'static Flag>,
    pub(super) needs_setting: Option<&'static Declaration>,
    pub(super) fallback: Option<&'static Declaration>,
    pub(crate) kind: Kind,
    /// Whether the current and former keys are all valid dotted keys. `setting!` checks this at
    /// compile time, so that start-up need not.
    pub(super) has_well_formed_keys: bool,
    pub(crate) site: Site,
}

/// The declaration of a setting.
pub type SettingInfo = Declaration;

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Flag(&'static Flag),
    Setting,
    /// A setting that comes from the `Host`, such as the home folder. The text names its role.
    HostSetting(&'static str),
    Table(&'static TableInfo),
}

/// What a trusted project's file may do with a key.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ProjectAccess {
    None,
    Any,
    OptOutOnly,
}

impl Declaration {
    /// A boolean setting with no name and no other facts, to fill in.
    pub(super) const fn blank(engines: &'static [&'static Engine], site: Site) -> Self {
        Self {
            key: None,
            variable: None,
            former_keys: &[],
            former_variables: &[],
            other_variables: &[],
            limited_by: None,
            chooses_endpoint: false,
            stage: None,
            doc: Cow::Borrowed(""),
            value_type: Type::Boolean,
            unit: None,
            default: None,
            engines,
            is_fatal: false,
            is_secret: false,
            project: ProjectAccess::None,
            needs_flag: None,
            needs_setting: None,
            fallback: None,
            kind: Kind::Setting,
            has_well_formed_keys: true,
            site,
        }
    }

    pub(super) fn of_flag(flag: &'static Flag, host: &Host) -> Self {
        Self {
            key: Some([host.flags_table, flag.id()].join(".").into()),
            variable: flag.variable().map(Cow::Borrowed),
            former_variables: flag.former_env(),
            stage: Some(flag.stage()),
            default: Some(if flag.default_enabled() { &true } else { &false }),
            project: if flag.is_for_projects() { ProjectAccess::Any } else { ProjectAccess::None },
            kind: Kind::Flag(flag),
            ..Self::blank(flag.engines(), flag.site)
        }
    }

    pub(super) fn of_table(table: &'static TableInfo) -> Self {
        let is_for_projects = !table.project_keys().is_empty();
        Self {
            key: Some(table.config_key().into()),
            doc: table.doc.into(),
            project: if is_for_projects { ProjectAccess::Any } else { ProjectAccess::None },
            kind: Kind::Table(table),
            ..Self::blank(table.engines, table.site)
        }
    }

    /// The flag, if this declares one.
    pub fn flag(&self) -> Option<&'static Flag> {
        match self.kind {
            Kind::Flag(flag) => Some(flag),
            _ => None,
        }
    }

    /// The table, if this declares one.
    pub fn table(&self) -> Option<&'static TableInfo> {
        match self.kind {
            Kind::Table(table) => Some(table),
            _ => None,
        }
    }

    /// The environment variable, or the config key if there is no variable. The name is unique
    /// among the host's settings.
    pub fn name(&self) -> &str {
        self.variable().or(self.config_key()).unwrap_or_default()
    }

    /// The name by which diagnostics refer to it: the config key, or else the variable.
    pub(crate) fn key_or_variable(&self) -> &str {
        self.config_key().or(self.variable()).unwrap_or_default()
    }

    /// The environment variable, if there is one.
    pub fn variable(&self) -> Option<&str> {
        self.variable.as_deref()
    }

    pub(crate) fn owned_variable(&self) -> Option<Cow<'static, str>> {
        self.variable.clone()
    }

    /// The dotted key in config.toml, if there is one.
    pub fn config_key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// The former names of the environment variable, which are deprecated but still work.
    pub fn former_env(&self) -> &'static [&'static str] {
        self.former_variables
    }

    /// The further variables that mean the same, and that count while the first is not set.
    pub fn also_env(&self) -> &'static [&'static str] {
        self.other_variables
    }

    /// Every variable that sets it, in the order in which they count.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        let others = self.other_variables.iter().chain(self.former_variables);
        self.variable().into_iter().chain(others.copied())
    }

    /// The former config keys, which are deprecated but still work.
    pub fn former_config(&self) -> &'static [&'static str] {
        self.former_keys
    }

    /// The doc comment, on one line. For a flag, this is its [summary](Flag::summary).
    pub fn description(&self) -> String {
        self.flag().map_or_else(|| on_one_line(&self.doc), Flag::summary)
    }

    /// A description of the valid values, for users to read.
    pub fn accepts(&self) -> String {
        self.value_type.in_words()
    }

    /// The unit of the setting's number, if one was declared.
    pub fn unit(&self) -> Option<Unit> {
        self.unit
    }

    /// The value when no source sets one. For an opt-out with a config key, it is the key's value.
    pub fn default_value(&self) -> Option<Value> {
        let declared = self.value_type.normalise_default(self.default?.to_value());
        Some(self.wrap_if_secret(self.turned(declared)))
    }

    /// The engines that read it.
    pub fn engines(&self) -> &'static [&'static Engine] {
        self.engines
    }

    /// Whether an invalid value stops start-up, rather than being ignored with a warning.
    pub fn is_fatal(&self) -> bool {
        self.is_fatal
    }

    /// Whether the setting's type is [`Secret`].
    pub fn is_secret(&self) -> bool {
        self.is_secret
    }

    /// Whether the config file of a trusted project may set it, or any key of it.
    pub fn is_for_projects(&self) -> bool {
        self.project != ProjectAccess::None
    }

    /// Whether a trusted project may only opt out: its file may set the key to false, but not to
    /// true.
    pub fn is_project_opt_out(&self) -> bool {
        self.project == ProjectAccess::OptOutOnly
    }

    /// The flag that must be on for this setting to be read.
    pub fn needs_flag(&self) -> Option<&'static Flag> {
        self.needs_flag
    }

    /// The setting that must have a value for this setting to be read.
    pub fn needs_setting(&self) -> Option<&'static Declaration> {
        self.needs_setting
    }

    /// The setting that supplies the value when no source sets this one.
    pub fn fallback(&self) -> Option<&'static Declaration> {
        self.fallback
    }

    /// A JSON Schema of what a setting's config key may hold.
    pub fn config_schema(&self) -> impl serde::Serialize + use<> {
        self.value_type.schema(self.default_value())
    }

    /// Whether the setting is an [opt-out](crate::Accepts::OPT_OUT).
    pub fn is_opt_out(&self) -> bool {
        matches!(self.value_type, Type::OptOut)
    }

    /// Converts between the value of the config key and that of the variable, in either direction.
    /// They differ only for an opt-out that has a key.
    ///
    /// The registry holds the key's value. It turns a value only where a variable is read or
    /// written, and where the program declares or gets one.
    pub(crate) fn turned(&self, value: Value) -> Value {
        match value {
            Value::Bool(on) if self.is_opt_out() && self.key.is_some() => Value::Bool(!on),
            value => value,
        }
    }

    /// For an opt-out, the value that opts out.
    pub(crate) fn opted_out(&self) -> Option<Value> {
        if self.is_opt_out() { Some(self.turned(Value::Bool(true))) } else { None }
    }

    /// Parses the text of the variable, which is not blank.
    pub(crate) fn read_variable(&self, text: &str) -> Reading<Value> {
        self.value_type.read(text).map(|value| self.wrap_if_secret(self.turned(value)))
    }

    /// The text that the variable must hold to give `value`. Returns `None` for "no timeout", which
    /// only the config key can express.
    pub fn variable_text(&self, value: &Value) -> Option<String> {
        match (self.value_type, value) {
            (Type::TimeoutMs, Value::Integer(0)) => None,
            _ => Some(self.turned(value.clone()).variable_text()),
        }
    }

    pub(crate) fn wrap_if_secret(&self, value: Value) -> Value {
        match value {
            Value::Text(text) if self.is_secret => Value::Secret(Secret::new(text)),
            other => other,
        }
    }
}

/// Names the declaration and its place in the source code, for an error about it.
impl fmt::Display for Declaration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let site = self.site;
        match self.kind {
            Kind::Flag(flag) => write!(f, "flag `{}` ({site})", flag.id()),
            Kind::Setting => write!(f, "setting `{}` ({site})", self.name()),
            Kind::HostSetting(role) => write!(f, "the host's {role} ({site})"),
            Kind::Table(table) => write!(f, "table `{}` ({site})", table.config_key()),
        }
    }
}

impl fmt::Debug for Declaration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Declaration").field("name", &self.name()).finish_non_exhaustive()
    }
}
