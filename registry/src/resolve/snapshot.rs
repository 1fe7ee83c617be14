//! Every value at one moment.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Explanation, SettingExplanation, TableState};
use crate::catalog::{Catalog, Index};
use crate::config::ConfigValue;
use crate::decisions::{RolloutStatus, VersionSource};
use crate::declare::{Engine, Flag, Prerequisite, Setting, SettingInfo, SettingType, Value};
use crate::environment::Environment;
use crate::report::{Diagnostic, Location, Problem, Severity};
use crate::source::{
    ConfigLayer, Inputs, Project, ProjectContents, RunningEngine, Source, Sources, Writers,
};

/// One consistent view of every value. It never changes, whatever happens to the file.
#[derive(Debug)]
pub struct Snapshot {
    pub(crate) inputs: Inputs,
    pub(crate) sources: Sources,
    pub(crate) engine: Arc<RunningEngine>,
    /// In the catalog's order.
    pub(crate) flags: Vec<Explanation>,
    pub(crate) settings: Vec<SettingExplanation>,
    pub(crate) tables: Vec<Arc<TableState>>,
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
            Some(state) => state.typed(),
            None => T::from_value(setting.info().default_value().as_ref()),
        }
    }

    /// Like [`get`](Self::get), for code that must not go on past a fatal value.
    ///
    /// # Errors
    /// If the setting is fatal and its value is not valid.
    pub fn try_get<T: SettingType>(&self, setting: &Setting<T>) -> Result<T, Diagnostic> {
        self.explain_setting(setting.info()).map_or(Ok(()), SettingExplanation::ensure_valid)?;
        Ok(self.get(setting))
    }

    /// The value of what a user calls `name`: a config key, a variable or a flag's id. A config key
    /// has the file's own sense.
    ///
    /// # Errors
    /// For an unknown name, or a fatal setting that is not valid.
    pub fn get_by_name(&self, name: &str) -> Result<Option<Value>, Diagnostic> {
        if let Some(key) = self.inputs.tables.lookup(name, self.catalog())? {
            return self.get_table_key(key);
        }
        let found = self.catalog().find(name)?;
        let state = match found.index {
            Index::Flag(index) => return Ok(Some(Value::Bool(self.flags[index].enabled()))),
            Index::Setting(index) => &self.settings[index],
        };
        state.ensure_valid()?;
        let in_own_sense = |value| {
            if found.is_key { found.subject.rule().inverted_for_opt_out(value) } else { value }
        };
        Ok(state.value().cloned().map(in_own_sense))
    }

    /// The variables that give a child process the same engine and the same flags, whatever its
    /// files say: `command.envs(snapshot.child_variables())`. The policy still wins there.
    /// A flag that has no variable is left out, so the child resolves it for itself.
    pub fn child_variables(&self) -> Vec<(&'static str, &'static str)> {
        let engines = self.engine_switches();
        let flags =
            self.flags.iter().filter_map(|state| Some((state.flag().variable()?, state.enabled())));
        engines.chain(flags).map(|(variable, on)| (variable, if on { "1" } else { "0" })).collect()
    }

    /// Each engine's variable, and whether that engine is running.
    #[doc(hidden)]
    pub fn engine_switches(&self) -> impl Iterator<Item = (&'static str, bool)> {
        let engines = self.catalog().host().engines().iter();
        engines.filter_map(|&engine| Some((engine.switch?, engine == self.engine())))
    }

    /// The engine that the builder was given. A policy may have put another in its place.
    #[doc(hidden)]
    pub fn requested_engine(&self) -> Option<&'static Engine> {
        self.inputs.options.engine
    }

    /// Why `setting` has its value, or `None` for another host's setting.
    pub fn explain_setting(&self, setting: &SettingInfo) -> Option<&SettingExplanation> {
        self.settings.get(self.catalog().index_of_setting(setting)?)
    }

    /// Every setting's explanation, sorted by [name](SettingInfo::name). The host's own variables are among them.
    pub fn explain_all_settings(&self) -> &[SettingExplanation] {
        &self.settings
    }

    /// All of the user's file, and no other source. A [`table!`](crate::table!) has them all.
    pub fn config(&self) -> ConfigValue<'_> {
        ConfigValue::root(&self.inputs.config.document)
    }

    /// What messages call the user's file.
    #[doc(hidden)]
    pub fn config_name(&self) -> String {
        self.inputs.config_name()
    }

    /// For a user whose file is read-only, if drop-ins are a way out of that.
    #[doc(hidden)]
    pub fn advice_for_read_only_config(&self) -> Option<String> {
        let (folder, file) = (self.inputs.drop_in_folder()?, self.config_name());
        Some(format!(
            "move the read-only file into {}, and let {file} be a file of your own for keys and toggles. \
             A key that the program does not declare must stay in {file}: `{}` names any that you moved",
            Location::file(&folder),
            self.catalog().host().command_line("doctor")
        ))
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

    /// The same, unless it is above the repository's root, where an edit stops.
    #[doc(hidden)]
    pub fn project_to_edit(&self) -> Option<&Project> {
        self.project().filter(|project| project.is_within_repository(&self.inputs))
    }

    /// Reads the projects above the one that applies, and gives a note for each key that is hidden
    /// there. With a `name`, only the notes about that.
    #[doc(hidden)]
    pub fn hidden_project_keys(&self, name: Option<&str>) -> Vec<Diagnostic> {
        self.sources.project.hidden_keys(&self.inputs, name)
    }

    /// Reads the project's file, also one that is not trusted, for the user to review.
    #[doc(hidden)]
    pub fn project_contents(&self) -> Option<ProjectContents> {
        Some(ProjectContents::read(self.project()?, &self.inputs))
    }

    /// The version that the host [gave](crate::Builder::version), or else recorded for roll-outs.
    #[doc(hidden)]
    pub fn host_version(&self) -> Option<&str> {
        let recorded =
            self.rollout().filter(|status| status.version_source == Some(VersionSource::Recorded));
        self.inputs.options.host_context.version.as_deref().or_else(|| recorded?.version.as_deref())
    }

    /// What the publisher's rules decide and where they came from, or `None` for a host without
    /// roll-outs.
    pub fn rollout(&self) -> Option<&RolloutStatus> {
        self.inputs.rollout.as_deref()
    }

    /// The policy's files that are in force, the weakest first.
    pub fn policy_files(&self) -> impl Iterator<Item = &Path> {
        let policies = self
            .layers()
            .filter(|layer| layer.source() == Source::Policy && layer.contents.file.exists);
        Vec::from_iter(policies.filter_map(ConfigLayer::path)).into_iter().rev()
    }

    /// Every file and text with the config's shape that is in force, the strongest first.
    #[doc(hidden)]
    pub fn layers(&self) -> impl Iterator<Item = &ConfigLayer> {
        self.sources.layers()
    }

    /// The same as they are on the disk now, where an earlier policy is still in force.
    #[doc(hidden)]
    pub fn present_layers(&self) -> impl Iterator<Item = &ConfigLayer> {
        self.sources.iter().flat_map(|(_, source)| source.present_layers())
    }

    /// The folders in which a new file would be a layer, whether or not they exist.
    #[doc(hidden)]
    pub fn layer_folders(&self) -> Vec<(PathBuf, Writers)> {
        self.sources.iter().flat_map(|(_, source)| source.folders(&self.inputs)).collect()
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

    /// Each file that cannot be read or holds a fatal value that is not valid, with the error.
    pub(crate) fn file_errors(&self) -> impl Iterator<Item = (&Path, &Diagnostic)> {
        let errors = self.diagnostics.iter().filter(|found| {
            found.severity() == Severity::Error || found.problem() == Problem::BrokenConfig
        });
        errors.filter_map(|error| Some((error.location()?.path()?, error)))
    }

    fn first_error(&self, counts: fn(Source) -> bool) -> Result<(), Diagnostic> {
        let mut sources = self.sources.iter().filter(|&(source, _)| counts(source));
        let is_error = |found: &&Diagnostic| found.severity() == Severity::Error;
        let first = sources.find_map(|(_, reader)| reader.all_errors().find(is_error));
        first.cloned().map_or(Ok(()), Err)
    }

    /// Why config.toml cannot be used. The values then come from the last file that could be, if any.
    pub fn config_error(&self) -> Option<&Diagnostic> {
        self.inputs.config.error.as_ref()
    }
}
