//! Building a registry from injected inputs.

use std::ffi::OsString;
use std::fmt;
use std::sync::Arc;

use super::Registry;
use crate::catalog::Catalog;
use crate::config::{ConfigFile, Store};
use crate::declare::{
    BaseType, Engine, Flag, Host, Literal, Prerequisite, Setting, SettingInfo, SettingType, Value,
};
use crate::environment::Environment;
use crate::report::{Diagnostic, Problem, Severity};
use crate::resolve::Snapshot;
use crate::source::{Inputs, Options, Source};

/// Builds a [`Registry`] that reads only what it is given. It touches no file unless its
/// environment names a home.
#[must_use]
pub struct Builder {
    host: &'static Host,
    environment: Environment,
    /// Whether the environment is a real one, which ought to name a home.
    expects_home: bool,
    engine: Option<&'static Engine>,
    prerequisites: Vec<(&'static Prerequisite, bool)>,
    config_text: Option<String>,
    is_strict: bool,
    given: Vec<Given>,
}

enum Given {
    Flag(&'static Flag, bool),
    Setting(&'static SettingInfo, Value),
}

impl Builder {
    pub(crate) fn new(host: &'static Host) -> Self {
        Self {
            host,
            environment: Environment::default(),
            expects_home: false,
            engine: None,
            prerequisites: Vec::new(),
            config_text: None,
            is_strict: false,
            given: Vec::new(),
        }
    }

    /// The host that the registry will belong to.
    #[doc(hidden)]
    pub fn host(&self) -> &'static Host {
        self.host
    }

    /// Adds a whole environment, such as [`Environment::capture`]. If it names no home, the
    /// registry refuses to save.
    pub fn environment(mut self, environment: Environment) -> Self {
        let given = std::mem::replace(&mut self.environment, environment);
        self.environment.extend(given.iter());
        self.expects_home = true;
        self
    }

    /// Sets one variable, whatever [`environment`](Self::environment) says.
    pub fn variable(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.environment.extend([(name, value)]);
        self
    }

    /// Turns a flag on or off through its variable. [`build`](Self::build) fails if that has no
    /// effect, as for a flag of another engine.
    pub fn flag(mut self, flag: &'static Flag, enabled: bool) -> Self {
        self.given.retain(|given| !matches!(given, Given::Flag(earlier, _) if *earlier == flag));
        self.given.push(Given::Flag(flag, enabled));
        self.variable(flag.env(), if enabled { "1" } else { "0" })
    }

    /// Gives a setting a value through its variable. [`build`](Self::build) fails if that has no
    /// effect, as for a value that is not valid. `value` is written as a `default` would be.
    pub fn setting<T: SettingType>(
        mut self,
        setting: &'static Setting<T>,
        value: <T::Base as BaseType>::Literal,
    ) -> Self {
        let (info, value) = (setting.info(), value.to_value());
        let text = match value {
            Value::Bool(on) => u8::from(on).to_string(),
            ref other => other.exposed(),
        };
        self.given.push(Given::Setting(info, value));
        self.variable(info.env(), text)
    }

    /// Runs `engine`, whatever the environment says.
    pub fn engine(mut self, engine: &'static Engine) -> Self {
        self.engine = Some(engine);
        self
    }

    /// Reports whether a prerequisite is met.
    pub fn prerequisite(mut self, prerequisite: &'static Prerequisite, met: bool) -> Self {
        self.prerequisites.push((prerequisite, met));
        self
    }

    /// Uses `text` in place of config.toml. Toggles then change a copy in memory.
    pub fn config_text(mut self, text: impl Into<String>) -> Self {
        self.config_text = Some(text.into());
        self
    }

    /// Makes [`build`](Self::build) and [`load`](Self::load) fail if config.toml cannot be used,
    /// for a host that must not start on its defaults.
    pub fn strict(mut self) -> Self {
        self.is_strict = true;
        self
    }

    /// Builds the registry for a host that is about to start.
    ///
    /// # Errors
    /// As for [`build`](Self::build), and if a value is fatal: see [`Snapshot::ensure_valid`].
    pub fn load(self) -> Result<Registry, Diagnostic> {
        let registry = self.build()?;
        registry.snapshot().ensure_valid()?;
        Ok(registry)
    }

    /// Collects the host's declarations and resolves them.
    ///
    /// # Errors
    /// Only for a mistake in the program, such as two flags with one id. A user's mistakes, even
    /// fatal ones, become [`Registry::diagnostics`].
    pub fn build(self) -> Result<Registry, Diagnostic> {
        let host = self.host;
        let catalog = Catalog::collect(host)?;
        if let Some(engine) = self.engine.filter(|engine| !host.owns_any(&[engine])) {
            let message = format!("`{engine}` is no engine of {}", host.name());
            return Err(Diagnostic::error(Problem::Declaration, message)
                .with_fix("pass one of the engines in the host's description"));
        }

        let mut notices = Vec::new();
        let home = host.home_in(&self.environment);
        let store = match (&self.config_text, &home) {
            (None, Ok(home)) => Store::File(home.join(host.config_file)),
            (None, Err(no_home)) if self.expects_home => {
                notices.extend(host.home.map(|_| no_home.clone().with_severity(Severity::Warning)));
                Store::Nowhere(no_home.clone())
            }
            _ => Store::Memory,
        };
        let config = match store.file() {
            Some(path) => ConfigFile::read(path, None),
            None => ConfigFile::from_text(
                host.config_file.as_ref(),
                self.config_text.unwrap_or_default(),
            ),
        };
        if let Some(error) = config.error.as_ref().filter(|_| self.is_strict) {
            return Err(error.clone());
        }
        let options = Options { environment: self.environment, home, engine: self.engine, notices };
        let mut inputs = Inputs {
            catalog: Arc::new(catalog),
            options: Arc::new(options),
            unmet: Vec::new(),
            config,
        };
        for (prerequisite, met) in self.prerequisites {
            inputs.set_prerequisite(prerequisite, met);
        }
        let registry = Registry::new(inputs, store);
        ensure_given(&registry.snapshot(), &self.given)?;
        Ok(registry)
    }
}

/// A test that did not get the value it asked for would pass or fail for the wrong reason.
fn ensure_given(snapshot: &Snapshot, given: &[Given]) -> Result<(), Diagnostic> {
    for given in given {
        let (name, has_effect) = match *given {
            Given::Flag(flag, enabled) => (flag.id(), snapshot.enabled(flag) == enabled),
            Given::Setting(info, ref value) => {
                let state = snapshot.explain_setting(info);
                (
                    info.env(),
                    state.is_some_and(|state| {
                        state.source() == Source::Env || state.value() == Some(value)
                    }),
                )
            }
        };
        if !has_effect {
            return Err(Diagnostic::error(Problem::Overridden, format!("the value given for `{name}` has no effect"))
                .with_fix("check that it is valid, that the engine has it, and that what it needs is given too"));
        }
    }
    Ok(())
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("host", &self.host.name()).finish_non_exhaustive()
    }
}
