//! Turns a builder's inputs into a registry.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::Builder;
use super::expected::ensure_applied;
use crate::declare::Catalog;
use crate::declare::Table;
use crate::declare::{CheckedFile, Engine, FileKind, Host};
use crate::files::canonical;
use crate::files::system_folder;
use crate::live::Registry;
use crate::load::{
    Assignments, FlagList, Giver, Inputs, Options, Profile, read_checked_manifests, read_manifests,
};
use crate::model::{Diagnostic, FirstReads, Problem, Severity};
use crate::toml::{ConfigFile, Store};

impl Builder {
    /// Builds the registry, and checks that the host may start with these values.
    ///
    /// # Errors
    /// The same as [`build`](Self::build), and also if a setting that is declared `fatal` has an
    /// invalid value. See [`Snapshot::ensure_valid`](crate::Snapshot::ensure_valid).
    pub fn load(self) -> Result<Registry, Diagnostic> {
        let registry = self.build()?;
        registry.snapshot().ensure_valid()?;
        Ok(registry)
    }

    /// Collects the host's declarations and resolves them.
    ///
    /// # Errors
    /// - The program has a mistake, such as two flags with the same id.
    /// - The [command line](Self::command_line) is not valid.
    /// - A config file that counts cannot be read, or a policy holds an invalid value.
    /// - A typed [table](crate::table!) has an invalid value.
    ///
    /// A user's other mistakes are reported in [`Registry::diagnostics`]. An invalid value of a
    /// `fatal` setting is one of those mistakes: only [`load`](Self::load) fails for it.
    pub fn build(self) -> Result<Registry, Diagnostic> {
        let is_strict = self.is_strict;
        let registry = self.build_despite_files()?;
        let snapshot = registry.snapshot();
        snapshot.ensure_readable()?;
        snapshot.ensure_tables_valid()?;
        if is_strict {
            let invalid_values = snapshot.diagnostics().iter().filter(|diagnostic| {
                diagnostic.problem() == Problem::InvalidValue
                    && diagnostic.location().is_some_and(|place| place.path().is_some())
            });
            if let Some(warning) = invalid_values.chain(&snapshot.layers.missing_profiles).next() {
                return Err(warning.clone().with_severity(Severity::Error));
            }
        }
        Ok(registry)
    }

    /// Reads the merged value of `table` into any type `T`, without keeping a registry.
    ///
    /// The value does not have to be valid for the table's own type. A host can therefore read one
    /// key first, and compute [defaults](Self::defaults) from that key's value.
    ///
    /// # Errors
    /// The same as [`build`](Self::build), except that a value counts as invalid only if `T`
    /// rejects it.
    ///
    /// # Panics
    /// If the table belongs to another host.
    pub fn peek<T: DeserializeOwned>(&self, table: &Table<impl Sized>) -> Result<T, Diagnostic> {
        self.clone().build_despite_files()?.snapshot().read_table_as(table.info())
    }

    /// Like [`build`](Self::build), but succeeds even if a policy, a table or another file is
    /// broken. The registry's commands use this method, because a command must be able to explain
    /// what is broken.
    #[doc(hidden)]
    pub fn build_despite_files(self) -> Result<Registry, Diagnostic> {
        let host = self.host;
        let home = host.home_in(&self.environment);
        let mut plugins = self.plugins;
        let mut plugin_warnings = Vec::new();
        if let (Some(manifests), Ok(home)) = (host.manifests, &home) {
            plugins.append(&mut read_manifests(&home.join(manifests.folder), &mut plugin_warnings));
        }
        if let Some(CheckedFile { kind: FileKind::Manifest, path }) = &self.checked_file {
            plugins.append(&mut read_checked_manifests(path, &mut plugin_warnings));
        }
        for path in &self.given_manifests {
            plugins.append(&mut read_checked_manifests(path, &mut plugin_warnings));
        }
        let catalog = Catalog::collect(host, &plugins, plugin_warnings)?;
        let mut notices =
            Vec::from_iter(catalog.plugin_warnings.iter().map(|plugin| plugin.warning.clone()));
        ensure_host_supports(host, self.engine, &self.profiles)?;

        // A real command line may not set secrets. The values from `Builder::flag` and
        // `Builder::setting` come from the program itself, so they may be secrets.
        let mut builder_assignments = Assignments::default();
        builder_assignments.add(&self.builder_overrides, Giver::Program, &catalog)?;
        let mut command_line = builder_assignments.clone();
        for overrides in &self.command_line {
            command_line.add(overrides, Giver::CommandLine, &catalog)?;
        }

        let store = if let Some(path) = &self.config_path {
            Store::File(path.clone())
        } else if self.config_text.is_some() {
            Store::Memory
        } else {
            match &home {
                Ok(home) => Store::File(home.join(host.config_file)),
                // The program uses a real environment, but has no home folder. Refuse to save,
                // because a change that is kept only in memory would be lost.
                Err(no_home) if self.has_whole_environment => {
                    if let Some(home) = host.home {
                        notices.push(
                            no_home.clone().with_severity(Severity::Warning).about(home.variable),
                        );
                    }
                    Store::Nowhere(no_home.clone())
                }
                Err(_) => Store::Memory,
            }
        };
        let config = match store.file() {
            Some(path) => ConfigFile::read(path, None),
            None => ConfigFile::from_text(
                host.config_file.as_ref(),
                self.config_text.unwrap_or_default(),
            ),
        };
        let mut policy_folder = self.policy_folder;
        let mut directory = self.directory;
        if self.has_whole_environment {
            if policy_folder.is_none() {
                policy_folder = host.policy.map(|name| system_folder().join(name));
            }
            if directory.is_none() && host.project.is_some() {
                directory = canonical(".".as_ref()).ok();
            }
        }
        let origins = match (host.find_origins, &home) {
            (Some(find), Ok(home)) => find(&self.environment, home, directory.as_deref()),
            _ => BTreeMap::new(),
        };
        let options = Options {
            flag_list: FlagList::read(&catalog, &self.environment),
            environment: self.environment,
            origins,
            home,
            engine: self.engine,
            policy_folder,
            directory,
            command_line,
            profiles: self.profiles,
            named_defaults: self.named_defaults,
            named_policies: self.named_policies,
            config_path: self.config_path,
            host_context: self.host_context,
            checked: self.checked_file,
            notices,
        };
        let mut inputs = Inputs {
            reads: Arc::new(FirstReads::new(catalog.flags().len())),
            catalog: Arc::new(catalog),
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
        ensure_applied(&registry.snapshot(), &self.expected_values, &builder_assignments)?;
        Ok(registry)
    }
}

/// Fails if the program asks for something that its `Host` does not describe.
fn ensure_host_supports(
    host: &Host,
    engine: Option<&Engine>,
    profiles: &[Profile],
) -> Result<(), Diagnostic> {
    if let Some(engine) = engine
        && !host.owns_any(&[engine])
    {
        let message = format!("`{engine}` is no engine of {}", host.name());
        return Err(Diagnostic::error(Problem::Declaration, message)
            .with_fix("pass one of the engines in the host's description"));
    }
    if host.has_system_defaults && host.policy.is_none() {
        let message = format!("{} has no folder for the system's defaults", host.name());
        return Err(Diagnostic::error(Problem::Declaration, message)
            .with_fix("name one with `Host::policy`"));
    }
    if host.profiles.is_none() && profiles.iter().any(|profile| profile.file.is_none()) {
        let message = format!("{} has no table of profiles", host.name());
        return Err(Diagnostic::error(Problem::Declaration, message)
            .with_fix("name one with `Host::profiles`"));
    }
    Ok(())
}
