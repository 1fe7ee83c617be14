//! Building a registry from injected inputs.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::{self, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::Registry;
use crate::catalog::{Catalog, Index, Plugin};
use crate::config::{ConfigFile, Store, read_checked_manifests, read_manifests};
use crate::decisions::HostContext;
use crate::declare::{
    BaseType, CheckedFile, Engine, FileKind, Flag, Host, Literal, Prerequisite, RuntimeFlag,
    Setting, SettingInfo, SettingType, Value,
};
use crate::environment::Environment;
use crate::files::canonical;
use crate::report::{Diagnostic, Problem, Severity};
use crate::resolve::Snapshot;
use crate::source::{
    Assignments, Inputs, NamedLayer, Options, Overrides, Profile, Source, system_folder,
};
use crate::tables::{Table, Tables};

/// Builds a [`Registry`] that reads only what it is given. It touches no file unless it is given
/// a whole [environment](Self::environment), a home or a path.
#[derive(Clone)]
#[must_use]
pub struct Builder {
    host: &'static Host,
    environment: Environment,
    /// Whether the environment is a real one, which ought to name a home, and under which the
    /// policy and the current directory's project apply.
    is_real: bool,
    policy_folder: Option<PathBuf>,
    directory: Option<PathBuf>,
    command_line: Vec<Overrides>,
    profiles: Vec<Profile>,
    named_defaults: Vec<NamedLayer>,
    named_policies: Vec<NamedLayer>,
    plugins: Vec<Plugin>,
    pub(super) host_context: HostContext,
    engine: Option<&'static Engine>,
    prerequisites: Vec<(&'static Prerequisite, bool)>,
    config_text: Option<String>,
    config_path: Option<PathBuf>,
    is_strict: bool,
    given: Vec<Given>,
    /// The values among `given` that no variable can carry.
    without_variables: Overrides,
    checked: Option<CheckedFile>,
}

#[derive(Clone)]
enum Given {
    Flag(&'static Flag, bool),
    Setting(&'static SettingInfo, Value),
}

impl Builder {
    pub(crate) fn new(host: &'static Host) -> Self {
        Self {
            host,
            environment: Environment::default(),
            is_real: false,
            policy_folder: None,
            directory: None,
            command_line: Vec::new(),
            profiles: Vec::new(),
            named_defaults: Vec::new(),
            named_policies: Vec::new(),
            plugins: Vec::new(),
            host_context: HostContext::default(),
            engine: None,
            prerequisites: Vec::new(),
            config_text: None,
            config_path: None,
            is_strict: false,
            given: Vec::new(),
            without_variables: Overrides::new(),
            checked: None,
        }
    }

    /// Keeps only what is part of the program. `checked` takes the place of this machine's files.
    pub(super) fn isolated(self, checked: Option<CheckedFile>) -> Self {
        let Self { host, named_defaults, plugins, host_context, engine, .. } = self;
        let mut builder = Self { named_defaults, plugins, host_context, engine, ..Self::new(host) };
        if let Some(CheckedFile { kind, path }) = checked.clone() {
            match kind {
                FileKind::Config => builder.config_path = Some(path),
                FileKind::Policy if path.is_dir() => builder.policy_folder = Some(path),
                FileKind::Policy => {
                    let name = path.display().to_string();
                    builder.named_policies.push(NamedLayer::file(name, path));
                }
                // Their readers look for `checked`.
                _ => {}
            }
        }
        Self { checked, ..builder }
    }

    /// The host that the registry will belong to.
    #[doc(hidden)]
    pub fn host(&self) -> &'static Host {
        self.host
    }

    /// Adds a whole environment, such as [`Environment::capture`]. The host's policy and the
    /// current directory's project then apply. If it names no home, the registry refuses to save.
    pub fn environment(mut self, environment: Environment) -> Self {
        let given = std::mem::replace(&mut self.environment, environment);
        self.environment.extend(given.iter());
        self.is_real = true;
        self
    }

    /// Sets one variable, whatever [`environment`](Self::environment) says.
    pub fn variable(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.environment.extend([(name, value)]);
        self
    }

    /// Turns a flag on or off through its variable, or if it has none, as the command line would.
    /// [`build`](Self::build) fails if that has no effect, as for a flag of another engine.
    pub fn flag(mut self, flag: &'static Flag, enabled: bool) -> Self {
        self.given.retain(|given| !matches!(given, Given::Flag(earlier, _) if *earlier == flag));
        self.given.push(Given::Flag(flag, enabled));
        match flag.variable() {
            Some(variable) => self.variable(variable, if enabled { "1" } else { "0" }),
            None => Self { without_variables: self.without_variables.flag(flag, enabled), ..self },
        }
    }

    /// Gives a setting a value through its variable, or if it has none, as the command line would.
    /// [`build`](Self::build) fails if that has no effect, as for a value that is not valid.
    /// `value` is written as a `default` would be.
    pub fn setting<T: SettingType>(
        mut self,
        setting: &'static Setting<T>,
        value: <T::Base as BaseType>::Literal,
    ) -> Self {
        let info = setting.info();
        self.given.push(Given::Setting(info, value.to_value()));
        match info.variable() {
            Some(variable) => self.variable(variable, value.to_value().variable_text()),
            None => {
                Self { without_variables: self.without_variables.setting(setting, value), ..self }
            }
        }
    }

    /// Declares the flag of a plugin that is not compiled in. One that is not valid, or clashes with
    /// another, is left out with a warning among the [`Registry::diagnostics`].
    pub fn declare(mut self, flag: RuntimeFlag) -> Self {
        self.plugins.push(Plugin { flags: vec![(flag, None)] });
        self
    }

    /// Adds values for this run alone, as from `--enable`, `--disable` and `--set`.
    /// [`build`](Self::build) fails for an unknown name, a value that is not valid, or a secret.
    pub fn command_line(mut self, overrides: impl Into<Overrides>) -> Self {
        self.command_line.push(overrides.into());
        self
    }

    /// Adds the table `name` under the host's [profiles](Host::profiles), which has the shape of
    /// the whole file. The last profile added wins. One that is not there gets a warning.
    pub fn profile(mut self, name: impl Into<String>) -> Self {
        self.profiles.push(Profile { name: name.into(), file: None });
        self
    }

    /// Like [`profile`](Self::profile), from a file of its own, which need not exist.
    pub fn profile_file(mut self, name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        self.profiles.push(Profile { name: name.into(), file: Some(absolute(path.into())) });
        self
    }

    /// Looks for the project from `directory`, in place of the current one.
    pub fn directory(mut self, directory: impl Into<PathBuf>) -> Self {
        let directory = directory.into();
        self.directory = Some(canonical(&directory).unwrap_or_else(|_| absolute(directory)));
        self
    }

    /// For a test: reads the policy from `folder`, in place of the system's. Never let a user
    /// choose it.
    pub fn policy_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.policy_folder = Some(absolute(folder.into()));
        self
    }

    /// Gives the host's version, for `report` and for roll-out rules. While roll-outs are in use it is
    /// recorded in the home, so that a command that gives none explains what the host sees.
    pub fn version(mut self, version: impl Into<String>) -> Self {
        self.host_context.version = Some(version.into());
        self
    }

    /// Runs `engine`, whatever the environment says, unless the policy rules it out.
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
        (self.config_text, self.config_path) = (Some(text.into()), None);
        self
    }

    /// Reads, saves and watches `path` in place of the home's config.toml, as for `--config PATH`.
    /// The file need not exist yet. Drop-ins and the logs stay in the home.
    pub fn config_path(mut self, path: impl Into<PathBuf>) -> Self {
        (self.config_text, self.config_path) = (None, Some(absolute(path.into())));
        self
    }

    /// Adds defaults in the shape of config.toml, which explanations call `name`. They beat only the
    /// declarations' own, and the last ones added win. The file need not exist.
    pub fn defaults_file(mut self, name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        self.named_defaults.push(NamedLayer::file(name.into(), absolute(path.into())));
        self
    }

    /// Like [`defaults_file`](Self::defaults_file), from TOML text.
    pub fn defaults_text(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.named_defaults.push(NamedLayer::text(name.into(), text.into()));
        self
    }

    /// Like [`defaults_text`](Self::defaults_text), from pairs of a dotted key and a single value, such as
    /// the paths that a host works out. Each value is text, which converts as it does in a file.
    pub fn defaults<K: Into<String>, V: Into<String>>(
        mut self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let values = values.into_iter().map(|(key, value)| (key.into(), value.into()));
        self.named_defaults.push(NamedLayer::values(name.into(), values));
        self
    }

    /// Adds a policy, which explanations call `name`. It locks what it sets, below the machine's own
    /// policy, and the last one added wins. The file need not exist, but nothing starts while it is broken.
    pub fn policy_file(mut self, name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        self.named_policies.push(NamedLayer::file(name.into(), absolute(path.into())));
        self
    }

    /// Like [`policy_file`](Self::policy_file), from TOML text.
    pub fn policy_text(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.named_policies.push(NamedLayer::text(name.into(), text.into()));
        self
    }

    /// Makes [`build`](Self::build) and [`load`](Self::load) fail if config.toml, a trusted
    /// project's file or a profile cannot be used, for a host that must not start on its defaults.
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
    /// For a mistake in the program, such as two flags with one id, for a bad
    /// [command line](Self::command_line), for a policy that cannot be used, and while a typed
    /// [table](crate::table!) has an invalid value or a broken file. A user's other
    /// mistakes, even fatal ones, become [`Registry::diagnostics`].
    pub fn build(self) -> Result<Registry, Diagnostic> {
        let is_strict = self.is_strict;
        let registry = self.build_despite_files()?;
        let snapshot = registry.snapshot();
        if is_strict { snapshot.ensure_readable() } else { snapshot.ensure_locks_readable() }?;
        snapshot.ensure_tables_valid()?;
        if is_strict {
            let needed = snapshot.layers().filter(|layer| layer.is_needed());
            let mut warnings =
                needed.flat_map(|layer| &layer.errors).chain(&snapshot.sources.profile.missing);
            if let Some(warning) = warnings.next() {
                return Err(warning.clone().with_severity(Severity::Error));
            }
        }
        Ok(registry)
    }

    /// Reads the merge at `table` once, as any type, and keeps no registry. The merge need not fit
    /// the table's own type yet, so this can read a key that the host's defaults depend on.
    ///
    /// # Errors
    /// As for [`build`](Self::build), but a value is invalid only if `T` refuses it.
    ///
    /// # Panics
    /// If the table is another host's.
    pub fn peek<T: DeserializeOwned>(&self, table: &Table<impl Sized>) -> Result<T, Diagnostic> {
        self.clone().build_despite_files()?.snapshot().read_table_as(table.info())
    }

    /// For commands, which must be able to explain a broken policy.
    #[doc(hidden)]
    pub fn build_despite_files(self) -> Result<Registry, Diagnostic> {
        let host = self.host;
        let (home, mut plugins, mut plugin_warnings) =
            (host.home_in(&self.environment), self.plugins, Vec::new());
        if let (Some(manifests), Ok(home)) = (host.manifests, &home) {
            plugins.append(&mut read_manifests(&home.join(manifests.folder), &mut plugin_warnings));
        }
        if let Some(CheckedFile { kind: FileKind::Manifest, path }) = &self.checked {
            plugins.append(&mut read_checked_manifests(path, &mut plugin_warnings));
        }
        let mut catalog = Catalog::collect(host, &plugins, plugin_warnings)?;
        let mut notices =
            Vec::from_iter(catalog.plugin_warnings.iter().map(|own| own.warning.clone()));
        let tables = Tables::collect(&mut catalog)?;
        if let Some(engine) = self.engine.filter(|engine| !host.owns_any(&[engine])) {
            let message = format!("`{engine}` is no engine of {}", host.name());
            return Err(Diagnostic::error(Problem::Declaration, message)
                .with_fix("pass one of the engines in the host's description"));
        }

        if host.has_system_defaults && host.policy.is_none() {
            let message = format!("{} has no folder for the system's defaults", host.name());
            return Err(Diagnostic::error(Problem::Declaration, message)
                .with_fix("name one with `Host::policy`"));
        }
        if host.profiles.is_none() && self.profiles.iter().any(|profile| profile.file.is_none()) {
            return Err(Diagnostic::error(
                Problem::Declaration,
                format!("{} has no table of profiles", host.name()),
            )
            .with_fix("name one with `Host::profiles`"));
        }
        // These never were on a real command line, so a secret is allowed among them.
        let mut without_variables = Assignments::default();
        without_variables.add(&self.without_variables, &catalog, &tables, |_| None)?;
        let mut command_line = without_variables.clone();
        for overrides in &self.command_line {
            command_line.add_from_command_line(overrides, &catalog, &tables)?;
        }

        let store = match (&self.config_text, &home) {
            _ if let Some(path) = &self.config_path => Store::File(path.clone()),
            (None, Ok(home)) => Store::File(home.join(host.config_file)),
            (None, Err(no_home)) if self.is_real => {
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
        let system_policy = || Some(system_folder().join(host.policy.filter(|_| self.is_real)?));
        let current_directory =
            || host.project.filter(|_| self.is_real).and_then(|_| canonical(".".as_ref()).ok());
        let directory = self.directory.or_else(current_directory);
        let origins = match (host.find_origins, &home) {
            (Some(find), Ok(home)) => find(&self.environment, home, directory.as_deref()),
            _ => BTreeMap::new(),
        };
        let options = Options {
            environment: self.environment,
            origins,
            home,
            engine: self.engine,
            policy_folder: self.policy_folder.or_else(system_policy),
            directory,
            command_line,
            profiles: self.profiles,
            named_defaults: self.named_defaults,
            named_policies: self.named_policies,
            config_path: self.config_path,
            host_context: self.host_context,
            checked: self.checked,
            notices,
        };
        let mut inputs = Inputs {
            catalog: Arc::new(catalog),
            tables: Arc::new(tables),
            options: Arc::new(options),
            unmet: Vec::new(),
            config,
            session: Arc::default(),
            rollout: None,
        };
        for (prerequisite, met) in self.prerequisites {
            inputs.set_prerequisite(prerequisite, met);
        }
        let registry = Registry::new(inputs, store);
        ensure_given(&registry.snapshot(), &self.given, &without_variables)?;
        Ok(registry)
    }
}

/// So that a later change of directory does not move it.
fn absolute(path: PathBuf) -> PathBuf {
    path::absolute(&path).unwrap_or(path)
}

/// A test that did not get the value it asked for would pass or fail for the wrong reason.
fn ensure_given(
    snapshot: &Snapshot,
    given: &[Given],
    without_variables: &Assignments,
) -> Result<(), Diagnostic> {
    for given in given {
        let (name, has_effect) = match *given {
            Given::Flag(flag, enabled) => (flag.id(), snapshot.enabled(flag) == enabled),
            Given::Setting(info, ref value) => {
                let has_effect = snapshot.catalog().index_of_setting(info).is_some_and(|index| {
                    let (state, index) = (&snapshot.settings[index], Index::Setting(index));
                    let command_line = &snapshot.inputs.options.command_line;
                    let wins = match state.source() {
                        Source::Env => true,
                        Source::CommandLine => {
                            command_line.get(index) == without_variables.get(index)
                        }
                        _ => false,
                    };
                    wins || state.value() == Some(value)
                });
                (info.name(), has_effect)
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
