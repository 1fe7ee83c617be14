//! Flags that are declared at run time, for plugins that are not compiled into the program.

use std::collections::HashMap;
use std::ptr;
use std::sync::LazyLock;

use parking_lot::Mutex;

use super::{Engine, Flag, FlagFields, Site, Stage};
use crate::text::{on_one_line, printable};

/// A flag that is declared at run time. A plugin that is not compiled into the program declares its
/// flags in this way.
///
/// Pass the declaration to [`Builder::declare`](crate::Builder::declare). Once the registry is
/// built, [`Catalog::find_flag`](crate::Catalog::find_flag) returns the [`Flag`] to query.
///
/// ```
/// # use jarvis_registry::{Engine, Host, Registry, RuntimeFlag, Stage};
/// # static MAIN: Engine = Engine::new("main");
/// # static HOST: Host = Host::new("acme", &[&MAIN]);
/// let lint = RuntimeFlag::new("lint", "Lint on edit", "Runs the linter after each edit.", false)
///     .env("ACME_LINT")
///     .stage(Stage::Beta);
/// let registry = Registry::builder(&HOST).declare(lint).variable("ACME_LINT", "1").build()?;
/// assert!(registry.enabled(registry.catalog().find_flag("lint")?));
/// # Ok::<(), jarvis_registry::Diagnostic>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[must_use]
pub struct RuntimeFlag {
    pub(crate) id: String,
    pub(crate) title: String,
    pub(crate) description: String,
    pub(crate) default: bool,
    pub(crate) env: Option<String>,
    pub(crate) engines: Option<Vec<String>>,
    stage: Stage,
    restart: bool,
    project: bool,
    remote: bool,
    pub(crate) requires: Vec<String>,
}

impl RuntimeFlag {
    /// Creates an experimental flag that all the host's engines support. The arguments mean the
    /// same as in [`flag!`](crate::flag!).
    pub fn new(
        id: impl Into<String>,
        title: impl Into<String>,
        description: impl Into<String>,
        default: bool,
    ) -> Self {
        Self {
            id: id.into(),
            title: title.into(),
            description: description.into(),
            default,
            env: None,
            engines: None,
            stage: Stage::default(),
            restart: false,
            project: true,
            remote: false,
            requires: Vec::new(),
        }
    }

    /// Sets the flag's environment variable. By default, the variable is the prefix from
    /// [`Host::manifests`](crate::Host::manifests) followed by the flag's id in capitals.
    pub fn env(self, variable: impl Into<String>) -> Self {
        Self { env: Some(variable.into()), ..self }
    }

    /// Limits the flag to the engines with these names.
    pub fn engines(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { engines: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Sets the flag's stage. The default is [`Stage::Experimental`].
    pub fn stage(self, stage: Stage) -> Self {
        Self { stage, ..self }
    }

    /// Sets whether a change takes effect only after the program restarts. The default is `false`.
    pub fn restart(self, restart: bool) -> Self {
        Self { restart, ..self }
    }

    /// Sets whether the config file of a trusted project may set the flag. The default is `true`.
    pub fn project(self, project: bool) -> Self {
        Self { project, ..self }
    }

    /// Sets whether the program's publisher may turn the flag on or off remotely, with roll-out
    /// rules. The default is `false`.
    pub fn remote(self, remote: bool) -> Self {
        Self { remote, ..self }
    }

    /// Makes the flag depend on the flags with these ids. The flag is off while any of them is off.
    pub fn requires(self, ids: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { requires: ids.into_iter().map(Into::into).collect(), ..self }
    }

    /// Returns the `&'static Flag` for this declaration. The caller must have validated the
    /// arguments.
    ///
    /// The flag is leaked, because every `Flag` lives as long as the program. Equal declarations
    /// share one leaked flag, so loading a plugin again leaks no more memory.
    pub(crate) fn intern(
        &self,
        env: &str,
        engines: Vec<&'static Engine>,
        requires: Vec<&'static Flag>,
    ) -> &'static Flag {
        /// `(declaration, environment variable, pointers)`. The pointers identify the engines and
        /// the required flags.
        type Key = (RuntimeFlag, String, Vec<usize>);
        static INTERNED: LazyLock<Mutex<HashMap<Key, &'static Flag>>> =
            LazyLock::new(Mutex::default);

        let engine_addresses = engines.iter().map(|&engine| ptr::from_ref(engine).addr());
        let flag_addresses = requires.iter().map(|&flag| ptr::from_ref(flag).addr());
        let key = (self.clone(), env.to_owned(), engine_addresses.chain(flag_addresses).collect());
        INTERNED.lock().entry(key).or_insert_with(|| self.leak_flag(env, engines, requires))
    }

    fn leak_flag(
        &self,
        env: &str,
        engines: Vec<&'static Engine>,
        requires: Vec<&'static Flag>,
    ) -> &'static Flag {
        // A plugin's text is printed on terminals, so its control characters must be escaped.
        let leak_printable = |text: &str| &*printable(&on_one_line(text)).leak();
        let fields = FlagFields {
            id: Some(self.id.clone().leak()),
            title: Some(leak_printable(&self.title)),
            env: Some(env.to_owned().leak()),
            default: Some(if self.default { &true } else { &false }),
            engines: Some(engines.leak()),
            stage: Some(self.stage),
            restart: Some(self.restart),
            project: Some(self.project),
            remote: Some(self.remote),
            requires: Some(requires.leak()),
            ..FlagFields::NONE
        };
        Box::leak(Box::new(fields.declare(None, leak_printable(&self.description), Site::RUN_TIME)))
    }
}

impl Site {
    /// The site of every flag that is not compiled in.
    pub(crate) const RUN_TIME: Self = Self { file: "declared at run time", line: 0 };
}
