//! Building a registry from injected inputs.

use std::ffi::OsString;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::config::{Document, Store};
use crate::logs::LogOptions;
use crate::resolve::Inputs;
use crate::{
    Catalog, Diagnostic, Engine, Environment, Host, Prerequisite, Problem, Registry, Severity,
};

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
        }
    }

    /// The host that the registry will belong to.
    pub fn host(&self) -> &'static Host {
        self.host
    }

    /// Adds a whole environment, such as [`Environment::capture`]. If it names no home, the
    /// registry warns, and refuses to save.
    pub fn environment(mut self, environment: Environment) -> Self {
        let given = std::mem::replace(&mut self.environment, environment);
        self.environment.extend(given.variables);
        self.expects_home = true;
        self
    }

    /// Sets one variable, whatever [`environment`](Self::environment) says.
    pub fn variable(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.environment.extend([(name, value)]);
        self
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

    /// Collects the host's declarations and resolves them.
    ///
    /// # Errors
    /// Only for a mistake in the program, such as two flags with one id. A user's mistakes become
    /// [`Registry::diagnostics`].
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
        let store = match (self.config_text, &home) {
            (None, Ok(home)) => Store::in_home(home),
            (None, Err(homeless)) if self.expects_home && host.home.is_some() => {
                notices.push(homeless.clone().with_severity(Severity::Warning));
                Store::Nowhere(homeless.clone())
            }
            (text, _) => Store::Memory(Mutex::new(text.unwrap_or_default())),
        };
        let log_options = LogOptions::read(host, home.as_deref().ok(), &self.environment);
        notices.extend_from_slice(&log_options.diagnostics);
        let (config, config_error) = match store.read() {
            Ok(document) => (document, None),
            Err(error) => (Document::empty(store.name()), Some(error)),
        };
        let mut inputs = Inputs {
            catalog: Arc::new(catalog),
            environment: Arc::new(self.environment),
            engine: self.engine,
            unmet: Vec::new(),
            config: Arc::new(config),
            config_error,
            notices,
        };
        for (prerequisite, met) in self.prerequisites {
            inputs.set_prerequisite(prerequisite, met);
        }
        Ok(Registry::new(inputs, home, store, log_options))
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("host", &self.host.name()).finish_non_exhaustive()
    }
}
