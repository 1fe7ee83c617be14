//! Every value at one moment.

use std::path::Path;
use std::sync::Arc;

use super::{Explanation, SettingExplanation};
use crate::catalog::Catalog;
use crate::config::ConfigValue;
use crate::declare::{Engine, Flag, Prerequisite, Setting, SettingInfo, SettingType, Value};
use crate::environment::Environment;
use crate::report::{Diagnostic, Severity};
use crate::source::{Inputs, Project, ProjectContents, RunningEngine, Source, Sources};

/// One consistent view of every value. It never changes, whatever happens to the file.
#[derive(Debug)]
pub struct Snapshot {
    pub(crate) inputs: Inputs,
    pub(crate) sources: Sources,
    pub(crate) engine: Arc<RunningEngine>,
    /// In the catalog's order.
    pub(crate) flags: Vec<Explanation>,
    pub(crate) settings: Vec<SettingExplanation>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Snapshot {
    /// Whether `flag` is on. Another host's flag is off.
    pub fn enabled(&self, flag: &Flag) -> bool {
        self.explain(flag).is_some_and(Explanation::enabled)
    }

    /// Why `flag` is on or off, or `None` for another host's flag.
    pub fn explain(&self, flag: &Flag) -> Option<&Explanation> {
        self.flags.get(self.inputs.catalog.index_of(flag)?)
    }

    /// Every flag's explanation, sorted by id.
    pub fn explain_all(&self) -> &[Explanation] {
        &self.flags
    }

    /// The ids of the flags that are on, sorted.
    pub fn enabled_ids(&self) -> Vec<&'static str> {
        self.flags.iter().filter(|state| state.enabled()).map(|state| state.flag().id()).collect()
    }

    /// The value of `setting`. Another host's setting has its default.
    pub fn get<T: SettingType>(&self, setting: &Setting<T>) -> T {
        match self.explain_setting(setting.info()) {
            Some(state) => match state.value() {
                // It falls back to a secret.
                Some(Value::Secret(secret)) if !state.setting().is_secret() => {
                    T::from_value(state.setting().rule.read(secret.expose()).valid().as_ref())
                }
                value => T::from_value(value),
            },
            None => T::from_value(setting.info().default_value().as_ref()),
        }
    }

    /// Like [`get`](Self::get), for code that must not go on past a fatal value.
    ///
    /// # Errors
    /// If the setting is fatal and its value is not valid.
    pub fn try_get<T: SettingType>(&self, setting: &Setting<T>) -> Result<T, Diagnostic> {
        let mut raised = self
            .explain_setting(setting.info())
            .into_iter()
            .flat_map(SettingExplanation::diagnostics);
        raised
            .find(|found| found.severity() == Severity::Error)
            .cloned()
            .map_or_else(|| Ok(self.get(setting)), Err)
    }

    /// Why `setting` has its value, or `None` for another host's setting.
    pub fn explain_setting(&self, setting: &SettingInfo) -> Option<&SettingExplanation> {
        self.settings.get(self.catalog().index_of_setting(setting)?)
    }

    /// Every setting's explanation, sorted by variable. The host's own variables are among them.
    pub fn explain_all_settings(&self) -> &[SettingExplanation] {
        &self.settings
    }

    /// All of config.toml, for tables whose names no declaration can know.
    pub fn config(&self) -> ConfigValue<'_> {
        ConfigValue::root(&self.inputs.config.document)
    }

    /// The environment that was resolved.
    pub fn environment(&self) -> &Environment {
        &self.inputs.options.environment
    }

    /// The host's declarations.
    pub fn catalog(&self) -> &Catalog {
        &self.inputs.catalog
    }

    /// False only if the host has reported `prerequisite` as missing.
    pub fn is_met(&self, prerequisite: &Prerequisite) -> bool {
        !self.inputs.unmet.contains(&prerequisite)
    }

    /// The running engine.
    pub fn engine(&self) -> &'static Engine {
        self.engine.engine
    }

    /// Every problem with the environment and the file.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The project whose file is nearest, trusted or not.
    pub fn project(&self) -> Option<&Project> {
        self.sources.project.found.as_ref()
    }

    /// Reads the project's file, also one that is not trusted, for the user to review.
    pub fn project_contents(&self) -> Option<ProjectContents> {
        Some(ProjectContents::read(self.project()?, self.catalog()))
    }

    /// The policy's files that are in force, the weakest first.
    pub fn policy_files(&self) -> impl Iterator<Item = &Path> {
        self.sources.policy.files()
    }

    /// Whether every file that can set a value could be read, so that the values are the true ones.
    ///
    /// # Errors
    /// The first error among the policy, a trusted project's file, the profiles and config.toml.
    pub fn ensure_readable(&self) -> Result<(), Diagnostic> {
        self.first_error(|_| true)
    }

    /// The same for the policy alone, without which nothing may start.
    #[doc(hidden)]
    pub fn ensure_locks_readable(&self) -> Result<(), Diagnostic> {
        self.first_error(Source::is_lock)
    }

    fn first_error(&self, counts: fn(Source) -> bool) -> Result<(), Diagnostic> {
        let mut sources = self.sources.iter().filter(|&(source, _)| counts(source));
        sources.find_map(|(_, provider)| provider.errors().first()).cloned().map_or(Ok(()), Err)
    }

    /// Why config.toml cannot be used. The values then come from the last file that could be, if any.
    pub fn config_error(&self) -> Option<&Diagnostic> {
        self.inputs.config.error.as_ref()
    }
}
