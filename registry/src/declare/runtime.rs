//! Flags of plugins that are not compiled in.

use std::collections::HashMap;
use std::ptr;
use std::sync::LazyLock;

use parking_lot::Mutex;

use super::{Engine, Flag, FlagFields, Site, Stage};
use crate::text::{printable, unwrapped};

/// A flag for [`Builder::declare`](crate::Builder::declare). Its handle then comes from
/// [`Catalog::find_flag`](crate::Catalog::find_flag).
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
    /// An experimental flag of all the host's engines. The arguments are as in [`flag!`](crate::flag!).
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

    /// Names its variable. Otherwise that is its id under the prefix of [`Host::manifests`](crate::Host::manifests).
    pub fn env(self, variable: impl Into<String>) -> Self {
        Self { env: Some(variable.into()), ..self }
    }

    /// Limits it to the engines with these names.
    pub fn engines(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { engines: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Gives it a stage.
    pub fn stage(self, stage: Stage) -> Self {
        Self { stage, ..self }
    }

    /// Whether a change waits for the next start.
    pub fn restart(self, restart: bool) -> Self {
        Self { restart, ..self }
    }

    /// Whether a trusted project's file may set it.
    pub fn project(self, project: bool) -> Self {
        Self { project, ..self }
    }

    /// Whether the publisher's rules may roll it out and switch it off.
    pub fn remote(self, remote: bool) -> Self {
        Self { remote, ..self }
    }

    /// Keeps it off while one of the flags with these ids is.
    pub fn requires(self, ids: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { requires: ids.into_iter().map(Into::into).collect(), ..self }
    }

    /// The handle, which like every other lives as long as the program. The same declaration gets
    /// the same one, so loading it again costs no memory. The catalog has checked the arguments.
    pub(crate) fn intern(
        &self,
        env: &str,
        engines: Vec<&'static Engine>,
        requires: Vec<&'static Flag>,
    ) -> &'static Flag {
        type Key = (RuntimeFlag, String, Vec<usize>);
        static HANDLES: LazyLock<Mutex<HashMap<Key, &'static Flag>>> =
            LazyLock::new(Mutex::default);

        let addresses = engines.iter().map(|&engine| ptr::from_ref(engine).addr());
        let addresses = addresses.chain(requires.iter().map(|&flag| ptr::from_ref(flag).addr()));
        HANDLES.lock().entry((self.clone(), env.to_owned(), addresses.collect())).or_insert_with(
            || {
                // The text comes from a plugin, and goes to terminals.
                let shown = |text: &str| &*printable(&unwrapped(text)).leak();
                let fields = FlagFields {
                    id: Some(self.id.clone().leak()),
                    title: Some(shown(&self.title)),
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
                let site = Site { file: "declared at run time", line: 0 };
                Box::leak(Box::new(fields.declare(shown(&self.description), site)))
            },
        )
    }
}
