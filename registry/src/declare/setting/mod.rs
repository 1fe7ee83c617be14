//! A setting's declaration.

mod accepts;
mod host;
mod list;
mod schema;
mod types;
mod unit;
mod value;

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

pub use self::accepts::Accepts;
pub(crate) use self::accepts::Rule;
pub(crate) use self::host::{RolloutOption, host_settings};
pub use self::types::{BaseType, CustomType, Literal, SettingEnum, SettingType};
pub use self::unit::Unit;
pub use self::value::Value;
use crate::declare::{Engine, Flag, Site};
use crate::redact::Secret;
use crate::text::{declared_variable, is_dotted_key, on_one_line, or_empty};

/// A typed setting, as declared by [`setting!`](crate::setting!).
/// [`Registry::get`](crate::Registry::get) returns its value as a `T`.
pub struct Setting<T> {
    info: SettingInfo,
    value: PhantomData<fn() -> T>,
}

impl<T> Setting<T> {
    /// The setting's declaration, without its Rust type.
    pub const fn info(&self) -> &SettingInfo {
        &self.info
    }
}

impl<T> fmt::Debug for Setting<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info.fmt(f)
    }
}

/// The declaration of a setting, without its Rust type.
#[derive(Clone)]
pub struct SettingInfo {
    env: Cow<'static, str>,
    doc: Cow<'static, str>,
    pub(crate) rule: Rule,
    unit: Option<Unit>,
    config_key: Option<&'static str>,
    default: Option<&'static dyn Literal>,
    engines: &'static [&'static Engine],
    fatal: bool,
    former_env: &'static [&'static str],
    former_config: &'static [&'static str],
    /// Whether the current and former config keys are all valid dotted keys. `setting!` checks this
    /// at compile time, so that start-up need not.
    pub(crate) has_well_formed_keys: bool,
    secret: bool,
    project: bool,
    project_opt_out: bool,
    /// Whether the setting comes from the `Host` rather than from `setting!`. Examples are the home
    /// folder and the log level.
    pub(crate) is_declared_by_host: bool,
    needs_flag: Option<&'static Flag>,
    needs_setting: Option<&'static SettingInfo>,
    fallback: Option<&'static SettingInfo>,
    pub(crate) site: Site,
}

impl SettingInfo {
    /// The setting's environment variable, or the config key if the setting has no variable. The
    /// name is unique among the host's settings.
    pub fn name(&self) -> &str {
        self.variable().or(self.config_key).unwrap_or_default()
    }

    /// The environment variable, or `None` if the setting has none.
    pub fn variable(&self) -> Option<&str> {
        if self.env.is_empty() { None } else { Some(&self.env) }
    }

    /// The declaration's doc comment, on one line.
    pub fn description(&self) -> String {
        on_one_line(&self.doc)
    }

    /// A description of the valid values, for users to read.
    pub fn accepts(&self) -> String {
        self.rule.in_words()
    }

    /// The unit of the setting's number, if one was declared.
    pub fn unit(&self) -> Option<Unit> {
        self.unit
    }

    /// The dotted key in config.toml.
    pub fn config_key(&self) -> Option<&'static str> {
        self.config_key
    }

    /// The value that the setting has when no source sets it.
    pub fn default_value(&self) -> Option<Value> {
        let declared_default = self.default?.to_value();
        Some(self.wrap_if_secret(self.rule.normalise_default(declared_default)))
    }

    /// The engines that read the setting.
    pub fn engines(&self) -> &'static [&'static Engine] {
        self.engines
    }

    /// Whether an invalid value stops start-up, rather than being ignored with a warning.
    pub fn is_fatal(&self) -> bool {
        self.fatal
    }

    /// The former names of the environment variable. These names are deprecated but still work.
    pub fn former_env(&self) -> &'static [&'static str] {
        self.former_env
    }

    /// The former config keys, which are deprecated but still work.
    pub fn former_config(&self) -> &'static [&'static str] {
        self.former_config
    }

    /// Whether the setting's type is [`Secret`](crate::Secret).
    pub fn is_secret(&self) -> bool {
        self.secret
    }

    /// Whether the config file of a trusted project may set the setting.
    pub fn is_for_projects(&self) -> bool {
        self.project || self.project_opt_out
    }

    /// Whether a trusted project may only opt out. Its config file may then set the key to false,
    /// but not to true.
    #[doc(hidden)]
    pub fn is_project_opt_out(&self) -> bool {
        self.project_opt_out
    }

    /// The flag that this setting depends on. The setting is read only while that flag is on.
    pub fn needs_flag(&self) -> Option<&'static Flag> {
        self.needs_flag
    }

    /// Another setting that this setting depends on. This setting is read only while the other
    /// setting has a value.
    pub fn needs_setting(&self) -> Option<&'static SettingInfo> {
        self.needs_setting
    }

    /// Another setting, which supplies the value when no source sets this setting.
    pub fn fallback(&self) -> Option<&'static SettingInfo> {
        self.fallback
    }

    /// A JSON Schema of what the config key may hold.
    #[doc(hidden)]
    pub fn config_schema(&self) -> impl serde::Serialize + use<> {
        self.rule.schema(self.default_value())
    }

    /// Formats `value` for the setting's environment variable. Returns `None` for "no timeout",
    /// which only the config key can express.
    #[doc(hidden)]
    pub fn variable_text(&self, value: &Value) -> Option<String> {
        match (self.rule, value) {
            (Rule::TimeoutMs, Value::Integer(0)) => None,
            _ => Some(value.variable_text()),
        }
    }

    /// The settings that must be resolved before this setting.
    pub(crate) fn dependencies(&self) -> impl Iterator<Item = &'static Self> + use<> {
        self.fallback.into_iter().chain(self.needs_setting)
    }

    /// Whether the setting is an opt-out. The config key and the environment variable of an opt-out
    /// have opposite meanings. See [`Accepts::OPT_OUT`].
    pub fn is_opt_out(&self) -> bool {
        matches!(self.rule, Rule::OptOut)
    }

    /// Returns `value` as it should be shown beside [`name`](Self::name). If an opt-out has no
    /// environment variable, its name is its config key. That key has the opposite meaning, so
    /// `value` is inverted.
    #[doc(hidden)]
    pub fn value_for_name(&self, value: Value) -> Value {
        if self.env.is_empty() { self.rule.inverted_for_opt_out(value) } else { value }
    }

    /// Like [`variable`](Self::variable), but the result does not borrow from `self`.
    pub(crate) fn owned_variable(&self) -> Option<Cow<'static, str>> {
        if self.env.is_empty() { None } else { Some(self.env.clone()) }
    }

    /// Turns text into a [`Value::Secret`] if this setting is secret.
    pub(crate) fn wrap_if_secret(&self, value: Value) -> Value {
        match value {
            Value::Text(text) if self.secret => Value::Secret(Secret::new(text)),
            other => other,
        }
    }
}

impl fmt::Debug for SettingInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SettingInfo").field("name", &self.name()).finish_non_exhaustive()
    }
}

/// The fields that were written in a call of `setting!`. A field that was left out is `None`.
#[doc(hidden)]
#[derive(Debug)]
pub struct SettingFields<T: SettingType> {
    pub env: Option<&'static str>,
    pub accepts: Option<Accepts<T::Base>>,
    pub unit: Option<Unit>,
    pub config: Option<&'static str>,
    pub default: Option<&'static <T::Base as BaseType>::Literal>,
    pub engines: Option<&'static [&'static Engine]>,
    pub fatal: Option<bool>,
    pub project: Option<bool>,
    pub project_opt_out: Option<bool>,
    pub former_env: Option<&'static [&'static str]>,
    pub former_config: Option<&'static [&'static str]>,
    pub needs_flag: Option<&'static Flag>,
    pub needs_setting: Option<&'static SettingInfo>,
    pub fallback: Option<&'static SettingInfo>,
}

#[doc(hidden)]
impl<T: SettingType> SettingFields<T> {
    pub const NONE: Self = Self {
        env: None,
        accepts: None,
        unit: None,
        config: None,
        default: None,
        engines: None,
        fatal: None,
        project: None,
        project_opt_out: None,
        former_env: None,
        former_config: None,
        needs_flag: None,
        needs_setting: None,
        fallback: None,
    };

    /// Checks the fields and builds the setting. This runs in the initialiser of a `static`, so
    /// each panic is a compile error.
    #[track_caller]
    pub const fn declare(self, doc: &'static str, site: Site) -> Setting<T> {
        let engines = self.engines.expect("setting! needs `engines: [...]`");
        let former_env = or_empty(self.former_env);
        assert!(!doc.is_empty(), "setting! needs a doc comment: it is the description users see");
        let env = declared_variable(self.env, former_env);
        assert!(
            self.env.is_some() || self.config.is_some(),
            "setting! needs `env: \"...\"`, `config: \"...\"` or both"
        );
        assert!(!engines.is_empty(), "`engines` needs at least one engine");
        assert!(
            T::IS_OPTIONAL || self.default.is_some(),
            "a setting needs a `default`, or the type `Option<..>`"
        );
        assert!(
            self.config.is_some() || self.former_config.is_none(),
            "`former_config` needs a `config` key"
        );
        let project = matches!(self.project, Some(true));
        assert!(
            !project || (self.config.is_some() && !<T::Base as BaseType>::IS_SECRET),
            "`project: true` needs a `config` key, and is not for a secret"
        );
        let rule = match &self.accepts {
            Some(accepts) => accepts.rule,
            None => <T::Base as BaseType>::ACCEPTS.rule,
        };
        assert!(
            self.unit.is_none()
                || matches!(rule, Rule::Integer(..) | Rule::TimeoutMs | Rule::Limit { .. }),
            "`unit` is only for a whole number"
        );
        let project_opt_out = matches!(self.project_opt_out, Some(true));
        let is_opt_out = matches!(&self.accepts, Some(Accepts { rule: Rule::OptOut, .. }));
        assert!(
            !project_opt_out || (is_opt_out && self.config.is_some() && !project),
            "`project_opt_out: true` needs `Accepts::OPT_OUT` and a `config` key, and replaces `project`"
        );
        let info = SettingInfo {
            project,
            project_opt_out,
            is_declared_by_host: false,
            env: Cow::Borrowed(env),
            doc: Cow::Borrowed(doc),
            rule,
            unit: self.unit,
            config_key: self.config,
            default: match self.default {
                Some(default) => Some(default),
                None => None,
            },
            engines,
            fatal: matches!(self.fatal, Some(true)),
            former_env,
            former_config: or_empty(self.former_config),
            has_well_formed_keys: are_dotted_keys(self.config.as_slice())
                && are_dotted_keys(or_empty(self.former_config)),
            secret: <T::Base as BaseType>::IS_SECRET,
            needs_flag: self.needs_flag,
            needs_setting: self.needs_setting,
            fallback: self.fallback,
            site,
        };
        Setting { info, value: PhantomData }
    }
}

const fn are_dotted_keys(keys: &[&str]) -> bool {
    match keys {
        [first, rest @ ..] => is_dotted_key(first, false) && are_dotted_keys(rest),
        [] => true,
    }
}
