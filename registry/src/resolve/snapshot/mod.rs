//! [`Snapshot`]: the value of every flag, setting and table at one moment.

mod reads;
mod tables;

use std::path::Path;
use std::sync::Arc;

use super::{Explanation, KeyExplanation, RunningEngine, TableState};
use crate::declare::{
    Catalog, Declaration, Engine, Flag, Prerequisite, Setting, SettingType, Target, Type,
};
use crate::environment::Environment;
use crate::load::{Inputs, Layer, Layers, Project, ProjectContents};
use crate::load::{RolloutStatus, VersionSource};
use crate::model::{Asked, Diagnostic, Location, Source, Value};
use crate::toml::ConfigValue;

/// The value of every flag, setting and table at one moment, with the reasons for each value.
///
/// A snapshot never changes. A reload or a save gives the registry a new snapshot, so use a single
/// snapshot to read several values that must agree with each other.
///
/// ```
/// use jarvis_registry::{Engine, Host, Registry, Source, flag};
///
/// static MAIN: Engine = Engine::new("main");
/// static HOST: Host = Host::new("acme", &[&MAIN]);
///
/// flag! {
///     /// Renders pages on the graphics card.
///     pub static FAST_RENDER = {
///         id: "fast-render",
///         title: "Fast rendering",
///         env: "ACME_FAST_RENDER",
///         default: false,
///         engines: [MAIN],
///     };
/// }
///
/// let registry = Registry::builder(&HOST).variable("ACME_FAST_RENDER", "1").build()?;
/// let snapshot = registry.snapshot();
///
/// assert!(snapshot.enabled(&FAST_RENDER));
/// assert_eq!(snapshot.enabled_ids(), ["fast-render"]);
/// assert_eq!(snapshot.explain(&FAST_RENDER).unwrap().source(), Source::Env);
/// assert!(snapshot.diagnostics().is_empty());
/// # Ok::<(), jarvis_registry::Diagnostic>(())
/// ```
#[derive(Debug)]
pub struct Snapshot {
    pub(crate) inputs: Inputs,
    pub(crate) layers: Arc<Layers>,
    pub(crate) engine: Arc<RunningEngine>,
    /// `flags` and `settings` are in the same order as the catalog's declarations.
    pub(crate) flags: Vec<Explanation>,
    pub(crate) settings: Vec<KeyExplanation>,
    pub(crate) tables: Vec<Arc<TableState>>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Snapshot {
    /// Whether `flag` is on. A flag that belongs to another host is off.
    #[track_caller]
    pub fn enabled(&self, flag: &Flag) -> bool {
        self.explain(flag).is_some_and(Explanation::enabled)
    }

    /// Why `flag` is on or off, or `None` for another host's flag.
    #[track_caller]
    pub fn explain(&self, flag: &Flag) -> Option<&Explanation> {
        let index = self.catalog().index_of(flag)?;
        self.note_read(index, Asked::ByName);
        self.flags.get(index)
    }

    /// Every flag's explanation, sorted by id.
    #[track_caller]
    pub fn explain_all(&self) -> &[Explanation] {
        self.note_read_of_all(0..self.flags.len());
        &self.flags
    }

    /// The ids of the flags that are on, sorted.
    #[track_caller]
    pub fn enabled_ids(&self) -> Vec<&'static str> {
        self.note_read_of_all(0..self.flags.len());
        self.ids_that_are_on()
    }

    /// The value of `setting`. A setting that belongs to another host has its default.
    #[track_caller]
    pub fn get<T: SettingType>(&self, setting: &Setting<T>) -> T {
        match self.explain_setting(setting.info()) {
            Some(explanation) => explanation.typed(),
            None => T::from_value(
                setting.info().default_value().map(|value| setting.info().turned(value)).as_ref(),
            ),
        }
    }

    /// Like [`get`](Self::get), but can fail on an invalid value. `get` falls back to another
    /// value, such as the default.
    ///
    /// # Errors
    /// If the setting is declared `fatal` and its value is not valid.
    #[track_caller]
    pub fn try_get<T: SettingType>(&self, setting: &Setting<T>) -> Result<T, Diagnostic> {
        self.explain_setting(setting.info()).map_or(Ok(()), KeyExplanation::ensure_valid)?;
        Ok(self.get(setting))
    }

    /// Looks a value up by a name that a user typed: a config key, an environment variable or a
    /// flag's id.
    ///
    /// An opt-out's config key and environment variable have opposite values. For example,
    /// `telemetry = false` means the same as `ACME_NO_TELEMETRY=1`. So the result depends on which
    /// of the two names is given.
    ///
    /// # Errors
    /// If the name is unknown, or if the setting is declared `fatal` and its value is not valid.
    #[track_caller]
    pub fn get_by_name(&self, name: &str) -> Result<Option<Value>, Diagnostic> {
        let explanation = self.explain_name(name)?;
        let index = explanation.target().index;
        // An invalid table has no values, unless it was valid at an earlier load.
        match explanation.declaration().table().map(|_| self.table_at(index)) {
            Some(TableState { error: Some(error), value: None, .. }) => return Err(error.clone()),
            _ => explanation.ensure_valid()?,
        }
        Ok(explanation.value().cloned())
    }

    /// Explains what a user means by `name`: a config key, a key inside a table such as
    /// `mcp."a.b".enabled`, an environment variable or a flag's id.
    ///
    /// # Errors
    /// If nothing has that name. The error suggests a similar one.
    #[track_caller]
    pub fn explain_name(&self, name: &str) -> Result<KeyExplanation, Diagnostic> {
        let target = self.catalog().find(name)?;
        self.note_read(target.index, Asked::ByName);
        Ok(self.explain_target(&target))
    }

    /// The words that `name` takes as its value, for a menu or a completion. The list is empty if the
    /// name is unknown, or takes any text or number. It leaves out what the policy does not allow.
    pub fn choices(&self, name: &str) -> Vec<String> {
        let Ok(key) = self.explain_name(name) else { return Vec::new() };
        let entries;
        let words = match key.target().value_type() {
            Some(value_type) if value_type.is_boolean() => vec!["true", "false"],
            Some(Type::Parsed(_, _, usual)) => usual.to_vec(),
            Some(Type::EntryOf(table)) => {
                entries = self.explain_name(table).ok();
                match entries.as_ref().and_then(KeyExplanation::value) {
                    Some(Value::Table(entries)) => {
                        entries.iter().map(|(name, _)| &**name).collect()
                    }
                    _ => Vec::new(),
                }
            }
            value_type => value_type.map(Type::words).unwrap_or_default(),
        };
        words.into_iter().filter(|word| key.allows(word)).map(str::to_owned).collect()
    }

    /// Like [`explain_name`](Self::explain_name), but returns `None` for an unknown name.
    ///
    /// # Errors
    /// If `name` starts with the key of a table, but that table has no such key.
    #[track_caller]
    pub fn explain_key(&self, name: &str) -> Result<Option<KeyExplanation>, Diagnostic> {
        let Some(target) = self.catalog().lookup(name)? else { return Ok(None) };
        self.note_read(target.index, Asked::ByName);
        Ok(Some(self.explain_target(&target)))
    }

    pub(crate) fn explain_target(&self, target: &Target<'_>) -> KeyExplanation {
        match target.table() {
            Some(_) => self.table_at(target.index).explain(&target.path),
            None if target.is_variable => self.explanation_at(target.index).for_variable(),
            None => self.explanation_at(target.index).clone(),
        }
    }

    /// The explanation of the flag or setting that has `index` in the catalog.
    pub(crate) fn explanation_at(&self, index: usize) -> &KeyExplanation {
        match self.flags.get(index) {
            Some(flag) => flag,
            None => &self.settings[index - self.flags.len()],
        }
    }

    /// The explanations of all flags and settings, in the order of the catalog.
    pub(crate) fn flags_and_settings(&self) -> impl Iterator<Item = &KeyExplanation> {
        self.flags.iter().map(|flag| &**flag).chain(&self.settings)
    }

    /// The environment variables that give a child process the same engine and flags as this
    /// process, whatever the child's config files say. Use the result as
    /// `command.envs(snapshot.child_variables())`.
    ///
    /// A policy still takes precedence in the child. The child resolves two kinds of flag itself:
    /// one without a variable, and one that a kill switch could still turn off here, since its
    /// variable would beat that kill switch.
    #[track_caller]
    pub fn child_variables(&self) -> Vec<(&'static str, &'static str)> {
        let has_variable = |&index: &usize| self.flags[index].flag().variable().is_some();
        self.note_read_of_all((0..self.flags.len()).filter(has_variable));
        let engines = self.engine_switches();
        let follows_kills = self.rollout().is_some_and(|status| status.target.is_some());
        let flags = self.flags.iter().filter_map(|explanation| {
            let (flag, is_on) = (explanation.flag(), explanation.enabled());
            let can_be_killed = follows_kills
                && flag.is_remote()
                && is_on
                && !explanation.source().beats(Source::KillSwitch);
            if can_be_killed { None } else { Some((flag.variable()?, is_on)) }
        });
        engines.chain(flags).map(|(variable, on)| (variable, if on { "1" } else { "0" })).collect()
    }

    /// The environment variable that selects each engine, and whether that engine is running.
    #[doc(hidden)]
    pub fn engine_switches(&self) -> impl Iterator<Item = (&'static str, bool)> {
        let engines = self.catalog().host().engines().iter();
        engines.filter_map(|&engine| Some((engine.switch?, engine == self.engine())))
    }

    /// The engine that was passed to the builder. The running engine can differ, if a policy
    /// forbids the requested engine.
    #[doc(hidden)]
    pub fn requested_engine(&self) -> Option<&'static Engine> {
        self.inputs.options.engine
    }

    /// Why `setting` has its value, or `None` for another host's setting.
    #[track_caller]
    pub fn explain_setting(&self, setting: &Declaration) -> Option<&KeyExplanation> {
        let index = self.catalog().index_of_setting(setting)?;
        self.note_read(index, Asked::ByName);
        Some(self.explanation_at(index))
    }

    /// Every setting's explanation, sorted by [name](Declaration::name). This includes the settings
    /// that the library declares for the host, such as its home folder.
    #[track_caller]
    pub fn explain_all_settings(&self) -> &[KeyExplanation] {
        self.note_read_of_all(self.catalog().setting_indexes());
        &self.settings
    }

    /// The contents of the user's config file, without any other source. To read keys merged from
    /// all sources, declare a [`table!`](crate::table!).
    pub fn config(&self) -> ConfigValue<'_> {
        ConfigValue::root(&self.inputs.config.document)
    }

    /// The name of the user's config file, as messages show it.
    #[doc(hidden)]
    pub fn config_name(&self) -> String {
        self.inputs.config_name()
    }

    /// Advice for a user whose config file is read-only. The advice is to move the file into the
    /// folder for extra config files (drop-ins). Returns `None` if the host has no such folder.
    pub(crate) fn advice_for_read_only_config(&self) -> Option<String> {
        let (folder, file) = (self.inputs.drop_in_folder()?, self.config_name());
        Some(format!(
            "move the read-only file into {}, and let {file} be a file of your own for keys and toggles. \
             A key that the program does not declare must stay in {file}: `{}` names any that you moved",
            Location::file(&folder),
            self.catalog().host().command_line("doctor")
        ))
    }

    /// The environment variables that the values were resolved from.
    pub fn environment(&self) -> &Environment {
        &self.inputs.options.environment
    }

    /// The host's declarations.
    pub fn catalog(&self) -> &Catalog {
        &self.inputs.catalog
    }

    /// Whether `prerequisite` is met. It counts as met unless the host has reported the
    /// prerequisite as missing.
    pub fn is_met(&self, prerequisite: &Prerequisite) -> bool {
        !self.inputs.unmet.contains(&prerequisite)
    }

    /// The running engine.
    pub fn engine(&self) -> &'static Engine {
        self.engine.engine
    }

    /// The errors, warnings and notes from reading the environment variables, the files and the
    /// other sources.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The nearest project that has a config file, whether or not it is trusted.
    pub fn project(&self) -> Option<&Project> {
        self.layers.projects.nearest.as_ref()
    }

    /// Like [`project`](Self::project), but returns `None` for a project above the root of the
    /// current repository, since commands do not edit such a file.
    #[doc(hidden)]
    pub fn project_to_edit(&self) -> Option<&Project> {
        self.project().filter(|project| project.is_within_repository(&self.inputs))
    }

    /// Returns a note for each config key that has no effect because its project file is hidden.
    /// The nearest trusted project's file hides the project files in the folders above it. If
    /// `name` is given, only that key and the keys nested in it are reported.
    #[doc(hidden)]
    pub fn hidden_project_keys(&self, name: Option<&str>) -> Vec<Diagnostic> {
        self.layers.projects.hidden_keys(self.layers.of(Source::Project), &self.inputs, name)
    }

    /// Reads one of the nearest project's files, even if it is not trusted, so that the user can review it.
    #[doc(hidden)]
    pub fn project_contents(&self, source: Source) -> Option<ProjectContents> {
        Some(ProjectContents::read(self.project()?, source, &self.inputs))
    }

    /// The host's version, as [passed to the builder](crate::Builder::version). The fallback is the
    /// version that a previous run recorded for roll-outs.
    #[doc(hidden)]
    pub fn host_version(&self) -> Option<&str> {
        let status_with_recorded_version =
            self.rollout().filter(|status| status.version_source == Some(VersionSource::Recorded));
        self.inputs
            .options
            .host_context
            .version
            .as_deref()
            .or_else(|| status_with_recorded_version?.version.as_deref())
    }

    /// What the publisher's roll-out rules decide, and where the rules came from. Returns `None`
    /// for a host without roll-outs.
    pub fn rollout(&self) -> Option<&RolloutStatus> {
        self.inputs.rollout.as_deref()
    }

    /// Every config file and config text that is in force, highest precedence first.
    #[doc(hidden)]
    pub fn layers(&self) -> impl Iterator<Item = &Layer> {
        self.layers.in_force().iter()
    }

    /// Like [`layers`](Self::layers), but with each file's latest contents. The two differ if a
    /// policy file has become invalid: `layers` then still has the last valid policy.
    #[doc(hidden)]
    pub fn present_layers(&self) -> impl Iterator<Item = &Layer> {
        self.layers.present()
    }

    /// Checks that every config file that counts could be read at the latest load.
    ///
    /// # Errors
    /// The first file that could not be. A running process keeps that file's last good values.
    pub fn ensure_readable(&self) -> Result<(), Diagnostic> {
        self.layers.errors().first().map_or(Ok(()), |&error| Err(error.clone()))
    }

    /// The path and the error of each broken file. A file is broken if it cannot be read, or if it
    /// has an invalid value for a `fatal` setting.
    pub(crate) fn file_errors(&self) -> impl Iterator<Item = (&Path, &Diagnostic)> {
        let errors = self.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
        errors.filter_map(|error| Some((error.location()?.path()?, error)))
    }

    /// The files that are broken here, and no longer in `later`.
    pub(crate) fn files_fixed_in(&self, later: &Self) -> Vec<&Path> {
        let mut paths = Vec::from_iter(self.file_errors().map(|(path, _)| path));
        paths.retain(|&path| later.file_errors().all(|(other, _)| other != path));
        paths.sort();
        paths.dedup();
        paths
    }
}
