//! The roll-out client of one registry. At start-up and at each reload, the client reads the
//! settings and evaluates the cached rules for each flag. This step never uses the network.
//!
//! The rules can turn a flag on for some installations (a gradual roll-out), or force a flag off (a
//! kill switch). The file `rollout.json` stores the installation's id and the last known settings.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::attempts::Attempts;
use super::installation::{self, FileIdentity, Installation, SettingValues, Update};
use super::loaded::LoadedRules;
use super::{cache, version};
use crate::catalog::Catalog;
use crate::decisions::{
    CachePaths, Context, HostContext, RolloutFailure, RolloutStatus, Target, Token, VersionSource,
};
use crate::redact::{Secret, masked_value};
use crate::report::{Diagnostic, Location, Problem, Severity};
use crate::text::{printable, quoted};

/// The roll-out settings of all sources, before they are merged.
pub(crate) struct Settings<'a> {
    /// The settings of each source, highest precedence first.
    pub sources: Vec<SourceSettings>,
    /// The folders of config files, such as the drop-in folder.
    pub folders: Vec<PathBuf>,
    pub token: Token,
    /// Whether gradual roll-outs are paused. An unreadable file or value pauses them, because it
    /// may hold the user's opt-out.
    pub is_paused: bool,
    /// Whether only kill switches apply, and gradual roll-outs do not.
    pub is_kills_only: bool,
    pub host: &'a HostContext,
}

/// The roll-out settings of one source, or of one file of a source.
pub(crate) struct SourceSettings {
    pub values: SettingValues,
    /// The key for these values in `rollout.json`, or `None` if they are not stored there.
    pub file: Option<FileIdentity>,
    pub is_unreadable: bool,
}

/// Loads and fetches the rules for one registry. The mutex is never held during a request, or
/// during a write that may wait for a file lock.
#[derive(Default)]
pub(crate) struct Client(pub(super) Mutex<ClientState>);

#[derive(Default)]
pub(super) struct ClientState {
    pub loaded: Option<LoadedRules>,
    installation: Option<Installation>,
    has_recorded_host: bool,
    /// The path of `rollout.json`, and the changes that [`Client::save_installation`] still has to
    /// save in that file.
    pending: Option<(PathBuf, Update)>,
    /// The last update that could not be saved. We remember it so that a reload does not retry it.
    pub failed_update: Option<Update>,
    installation_warning: Option<Diagnostic>,
}

impl Client {
    /// Merges the settings and evaluates the cached rules. This method does not write
    /// `rollout.json`, so call [`save_installation`](Self::save_installation) afterwards.
    pub fn load(&self, settings: Settings<'_>, home: &Path, catalog: &Catalog) -> RolloutStatus {
        let state = &mut *self.0.lock();
        let installation_path = installation::path(home);
        let stored_installation = Installation::read(&installation_path).ok().flatten();
        let known_installation = stored_installation.clone().or_else(|| state.installation.take());
        let removed = known_installation
            .as_ref()
            .map(|installation| removed_files(&settings, installation))
            .unwrap_or_default();
        let (merged_settings, mut files) = merge(settings.sources, known_installation.as_ref());
        files.extend(removed.into_iter().map(|file| (file, SettingValues::default())));

        let mut status = RolloutStatus {
            paused: settings.is_paused,
            kills_only: settings.is_kills_only,
            enabled: merged_settings.enabled.unwrap_or(true),
            url: merged_settings.url.as_deref().map(|url| printable(&masked_value(url))),
            ..RolloutStatus::default()
        };
        let address = if status.enabled { merged_settings.url } else { None };
        if address.is_none() && known_installation.is_none() {
            return status;
        }

        let mut update = Update { host: None, files };
        // The version is recorded only once per process. Otherwise two running versions of the
        // program would loop for ever: each would see the other's write, reload, and write its own
        // version again.
        if !state.has_recorded_host && settings.host.version.is_some() {
            update.host = Some(HostContext { fallback_version: None, ..settings.host.clone() });
        }
        state.has_recorded_host = true;
        let mut installation = known_installation.unwrap_or_else(Installation::with_new_id);
        installation.apply(&update);
        let already_failed =
            state.failed_update.as_ref().is_some_and(|old| old.files == update.files);
        if stored_installation.as_ref() != Some(&installation) && !already_failed {
            state.pending = Some((installation_path.clone(), update));
        }
        state.installation = Some(installation.clone());
        status.warnings.extend(state.installation_warning.clone());
        let Some(address) = address else { return status };

        status.context = merged_settings.context;
        let id = merged_settings.id.unwrap_or(installation.id);
        status.complete_context(id, settings.host, installation.host, catalog);
        let token = settings.token.value.as_ref().map(Secret::expose);
        let target = Target {
            cache: CachePaths::new(home, &address, token),
            address: Secret::new(address),
            token: settings.token,
            installation: installation_path,
            key: decisions_key(&status.context, catalog),
        };
        let loaded = match state.loaded.take() {
            Some(loaded) if loaded.paths == target.cache => loaded,
            previous_rules => LoadedRules::new(target.cache.clone(), previous_rules),
        };
        status.add_decisions(state.loaded.insert(loaded), &target, catalog);
        // If `rollout.json` could not be saved either, the user already has a warning that the home
        // folder cannot be written.
        if state.failed_update.is_none()
            && let Some(error) = status.save_error.clone()
        {
            status.warnings.push(error.with_severity(Severity::Warning));
        }
        RolloutStatus { target: Some(target), ..status }
    }

    /// Writes the pending changes from [`load`](Self::load) to `rollout.json`. This may wait for
    /// the home folder's lock. Returns whether `load` would now give a different result.
    pub fn save_installation(&self) -> bool {
        let mut state = self.0.lock();
        let Some((path, update)) = state.pending.take() else { return false };
        let Some(in_memory) = state.installation.clone() else { return false };
        drop(state);
        let outcome = in_memory.clone().save(&path, &update);

        let mut state = self.0.lock();
        let (has_id_changed, warning) = match outcome {
            Ok((saved, warning)) => (saved.id != in_memory.id, warning),
            Err(error) => {
                state.failed_update = Some(update);
                let action = "save the id and the rules of roll-outs, so they last only while this process runs";
                let error = Diagnostic::io(action, &path, &error);
                (false, Some(error.with_severity(Severity::Warning)))
            }
        };
        let has_warning_changed = state.installation_warning != warning;
        state.installation_warning = warning;
        has_id_changed || has_warning_changed
    }
}

/// Merges the sources' settings. Returns the merged settings, and the settings to remember for each
/// readable file. If a file cannot be read, the merge uses the settings that were remembered for
/// it.
fn merge(
    sources: Vec<SourceSettings>,
    installation: Option<&Installation>,
) -> (SettingValues, Vec<(FileIdentity, SettingValues)>) {
    let (mut merged_settings, mut to_remember) = (SettingValues::default(), Vec::new());
    for SourceSettings { mut values, file, is_unreadable } in sources {
        match file {
            Some(file) if !is_unreadable => to_remember.push((file, values.clone())),
            Some(file) if values == SettingValues::default() => {
                values = installation
                    .map(|installation| installation.remembered(&file))
                    .unwrap_or_default();
            }
            _ => {}
        }
        merged_settings.add_weaker(values);
    }
    (merged_settings, to_remember)
}

/// The files that `installation` remembers, but that have since left their folder. They must be
/// forgotten, or their settings would apply again whenever the folder cannot be listed.
fn removed_files(settings: &Settings<'_>, installation: &Installation) -> Vec<FileIdentity> {
    let is_source = |name: String| {
        let name = Some(FileIdentity::Other(name));
        settings.sources.iter().any(|source| source.file == name)
    };
    let mut removed = Vec::new();
    for folder in &settings.folders {
        // The folder itself appears among the sources only when it cannot be listed. We then cannot
        // tell which of its files still exist.
        if is_source(folder.display().to_string()) {
            continue;
        }
        for (name, _) in installation.files_in(folder) {
            if !is_source(name.clone()) {
                removed.push(FileIdentity::Other(name.clone()));
            }
        }
    }
    removed
}

impl RolloutStatus {
    /// Completes the context, which is the set of properties that the rules can test. So far the
    /// context holds only the user's properties. This method adds the program's properties. Then it
    /// adds the id, the OS, the architecture and the version, which neither the user nor the
    /// program may override.
    ///
    /// `current_host` holds the version and properties that the program gave in this run.
    /// `recorded_host` holds the version and properties that a previous run saved.
    fn complete_context(
        &mut self,
        id: String,
        current_host: &HostContext,
        recorded_host: HostContext,
        catalog: &Catalog,
    ) {
        let program_name = catalog.host().name();
        self.context.entry("appName".to_owned()).or_insert_with(|| program_name.to_owned());
        if current_host.version.is_none() {
            self.context.extend(recorded_host.properties);
        }
        self.context.extend(current_host.properties.clone());
        let versions = [
            (current_host.version.clone(), VersionSource::Host),
            (recorded_host.version, VersionSource::Recorded),
            (current_host.fallback_version.map(str::to_owned), VersionSource::Own),
        ];
        (self.version, self.version_source) =
            versions.into_iter().find_map(|(version, source)| Some((version?, source))).unzip();
        for (name, value) in [("userId", &*id), ("sessionId", &id), ("os", OS), ("arch", ARCH)] {
            self.context.insert(name.to_owned(), value.to_owned());
        }
        if let Some(version) = &self.version {
            self.context.insert("version".to_owned(), version.clone());
        }
        self.id = Some(id);

        if let Some(version) = self.version.as_deref()
            && version::as_semver(version).is_none()
        {
            let message = format!(
                "the version {} cannot be compared, so roll-outs and kill switches by version miss it",
                quoted(version)
            );
            let fix =
                format!("ask the publisher of {program_name} to give a version such as 1.2.3");
            self.warnings.push(Diagnostic::warning(Problem::InvalidValue, message).with_fix(fix));
        }
    }

    /// Reads the cache, and fills in the decisions, the outcome of the last fetches, and a warning
    /// for each damaged file.
    fn add_decisions(&mut self, loaded: &mut LoadedRules, target: &Target, catalog: &Catalog) {
        let mut damaged_files = Vec::new();
        loaded.read_disk(target, &mut damaged_files);
        let attempts = Attempts::read(&target.cache.attempts).reconcile(loaded.attempts.as_ref());
        self.decisions =
            loaded.decisions(target, &attempts, catalog, &self.context, &mut damaged_files);
        if self.paused || self.kills_only {
            self.decisions.iter_mut().for_each(|decision| decision.rollout = None);
        }

        let fetched = loaded.fully_applied(target).or(loaded.token_rules.as_ref());
        self.last_success = fetched.map(|fetched| fetched.at.to_system_time());
        let failure = attempts.last_failure.as_ref().or_else(|| fetched?.failure.as_ref());
        self.last_failure = failure
            .map(|(at, cause)| RolloutFailure { at: at.to_system_time(), cause: printable(cause) });
        self.unfinished_attempts = attempts.interrupted_count(&target.cache.attempts);
        self.save_error = loaded.save_error.clone();
        for (path, error) in damaged_files {
            let message = format!("this file of the roll-out cache counts as empty: {error}");
            let fix = format!("run `{}`", catalog.host().command_line("rollout refresh"));
            let warning = Diagnostic::warning(Problem::BrokenStore, message);
            self.warnings.push(warning.at(Location::file(&path)).with_fix(fix));
        }
    }
}

/// A hash of what the decisions depend on, apart from the rules: the context, and the ids of the
/// flags that follow roll-outs.
///
/// Version 0.1.1 computes the same hash to look up its results, so the formula must not change.
fn decisions_key(context: &Context, catalog: &Catalog) -> String {
    let flags = catalog.flags().iter().filter(|flag| flag.is_remote());
    let ids: Vec<_> =
        flags.flat_map(|flag| flag.former_ids().iter().copied().chain([flag.id()])).collect();
    cache::digest(&serde_json::to_string(&(context, ids)).unwrap_or_default())
}
