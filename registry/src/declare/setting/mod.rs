//! A setting's declaration.

mod accepts;
mod host;
mod schema;
mod toml_value;
mod types;
mod unit;

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

pub use self::accepts::Accepts;
pub(crate) use self::accepts::Type;
pub(crate) use self::host::{HostOption, host_settings};
pub use self::types::{BaseType, CustomType, Literal, SettingEnum, SettingType};
pub use self::unit::Unit;
use super::declaration::ProjectAccess;
use crate::declare::{Declaration, Engine, Flag, Kind, Site, Stage};
use crate::text::{declared_variable, is_dotted_key, or_empty};

/// A typed setting, as declared by [`setting!`](crate::setting!).
/// [`Registry::get`](crate::Registry::get) returns its value as a `T`.
pub struct Setting<T> {
    info: Declaration,
    value: PhantomData<fn() -> T>,
}

impl<T> Setting<T> {
    /// The setting's declaration, without its Rust type.
    pub const fn info(&self) -> &Declaration {
        &self.info
    }
}

impl<T> fmt::Debug for Setting<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info.fmt(f)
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
    pub also_env: Option<&'static [&'static str]>,
    pub limited_by: Option<&'static str>,
    pub chooses_endpoint: Option<bool>,
    pub stage: Option<Stage>,
    pub former_config: Option<&'static [&'static str]>,
    pub needs_flag: Option<&'static Flag>,
    pub needs_setting: Option<&'static Declaration>,
    pub fallback: Option<&'static Declaration>,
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
        also_env: None,
        limited_by: None,
        chooses_endpoint: None,
        stage: None,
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
        let value_type = match &self.accepts {
            Some(accepts) => accepts.value_type,
            None => <T::Base as BaseType>::ACCEPTS.value_type,
        };
        assert!(
            self.unit.is_none()
                || matches!(value_type, Type::Integer(..) | Type::TimeoutMs | Type::Limit { .. }),
            "`unit` is only for a whole number"
        );
        let project_opt_out = matches!(self.project_opt_out, Some(true));
        let is_opt_out = matches!(&self.accepts, Some(Accepts { value_type: Type::OptOut, .. }));
        assert!(
            !project_opt_out || (is_opt_out && self.config.is_some() && !project),
            "`project_opt_out: true` needs `Accepts::OPT_OUT` and a `config` key, and replaces `project`"
        );
        let other_variables = or_empty(self.also_env);
        assert!(self.env.is_some() || other_variables.is_empty(), "`also_env` needs `env`");
        declared_variable(self.env, other_variables);
        assert!(
            self.stage.is_none() || matches!(value_type, Type::Boolean | Type::TrueOnlyIf1),
            "`stage` is only for a boolean that turns something on"
        );
        let info = Declaration {
            other_variables,
            limited_by: self.limited_by,
            chooses_endpoint: matches!(self.chooses_endpoint, Some(true))
                || matches!(value_type, Type::Url),
            stage: self.stage,
            project: match (project, project_opt_out) {
                (true, _) => ProjectAccess::Any,
                (_, true) => ProjectAccess::OptOutOnly,
                _ => ProjectAccess::None,
            },
            kind: Kind::Setting,
            variable: if env.is_empty() { None } else { Some(Cow::Borrowed(env)) },
            doc: Cow::Borrowed(doc),
            value_type,
            unit: self.unit,
            key: match self.config {
                Some(key) => Some(Cow::Borrowed(key)),
                None => None,
            },
            default: match self.default {
                Some(default) => Some(default),
                None => None,
            },
            engines,
            is_fatal: matches!(self.fatal, Some(true)),
            former_variables: former_env,
            former_keys: or_empty(self.former_config),
            has_well_formed_keys: are_dotted_keys(self.config.as_slice())
                && are_dotted_keys(or_empty(self.former_config)),
            is_secret: <T::Base as BaseType>::IS_SECRET,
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
