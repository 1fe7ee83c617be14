//! The roll-out client of one registry. At start-up and at each reload, the client reads the
//! settings and evaluates the cached rules for each flag. This step never uses the network.
//!
//! The rules can turn a flag on for some installations (a gradual roll-out), or force a flag off (a
//! kill switch). The file `rollout.json` stores the installation's id.

use std::env::consts::{ARCH, OS};
use std::mem;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::attempts::Attempts;
use super::installation::{self, Installation};
use super::loaded::LoadedRules;
use super::version;
use crate::declare::Catalog;
use crate::load::{
    CachePaths, Context, HostContext, RolloutFailure, RolloutStatus, Target, VersionSource,
};
use crate::model::{Diagnostic, Location, Problem, Severity};
use crate::redact::{Secret, masked_value};
use crate::rollout::masked_context;
use crate::text::{printable, quoted};

/// The resolved roll-out settings.
pub(crate) struct Settings<'a> {
    /// The URL or the absolute path of the rules.
    pub address: Option<String>,
    /// The token, if there is one that may be sent to that address.
    pub token: Option<Secret>,
    pub id: Option<String>,
    pub context: Context,
    pub is_enabled: bool,
    /// Whether `rollout.enabled` has an invalid value, which may be the user's opt-out.
    pub is_paused: bool,
    /// Whether only kill switches apply, and gradual roll-outs do not.
    pub is_kills_only: bool,
    pub host: &'a HostContext,
}

/// Loads and fetches the rules for one registry. The mutex is never held during a request, or
/// during a write that may wait for a file lock.
#[derive(Default)]
pub(crate) struct Client(pub(super) Mutex<ClientState>);

#[derive(Default)]
pub(super) struct ClientState {
    pub loaded: Option<LoadedRules>,
    installation: Option<Installation>,
    /// Whether the id has been seen in `rollout.json`, where the next run will find it too.
    has_saved_id: bool,
    has_recorded_host: bool,
    /// The path of `rollout.json`, and the host to record there, if [`Client::save_installation`]
    /// still has to write that file.
    pending: Option<(PathBuf, Option<HostContext>)>,
    /// Whether `rollout.json` could not be saved. A reload then does not try again.
    pub has_failed_to_save: bool,
    installation_warning: Option<Diagnostic>,
}

impl Client {
    /// Evaluates the cached rules. This method does not write
    /// `rollout.json`, so call [`save_installation`](Self::save_installation) afterwards.
    pub fn load(&self, settings: Settings<'_>, home: &Path, catalog: &Catalog) -> RolloutStatus {
        let state = &mut *self.0.lock();
        let installation_path = installation::path(home);
        let stored_installation = Installation::read(&installation_path).ok().flatten();
        state.has_saved_id |= stored_installation.is_some();
        let known_installation = stored_installation.clone().or_else(|| state.installation.take());

        let mut status = RolloutStatus {
            paused: settings.is_paused,
            kills_only: settings.is_kills_only,
            enabled: settings.is_enabled,
            url: settings.address.as_deref().map(|url| printable(&masked_value(url))),
            ..RolloutStatus::default()
        };
        let address = if status.enabled { settings.address } else { None };
        if address.is_none() && known_installation.is_none() {
            return status;
        }

        let mut installation = known_installation.unwrap_or_else(Installation::with_new_id);
        let mut new_host = None;
        // The version is recorded only once per process. Otherwise two running versions of the
        // program would loop for ever: each would see the other's write, reload, and write its own
        // version again.
        if !state.has_recorded_host && settings.host.version.is_some() {
            installation.host = HostContext { fallback_version: None, ..settings.host.clone() };
            new_host = Some(installation.host.clone());
        }
        state.has_recorded_host = true;
        if stored_installation.as_ref() != Some(&installation) && !state.has_failed_to_save {
            state.pending = Some((installation_path.clone(), new_host));
        }
        state.installation = Some(installation.clone());
        status.warnings.extend(state.installation_warning.clone());
        let Some(address) = address else { return status };

        status.context = settings.context;
        let has_lasting_id = settings.id.is_some() || state.has_saved_id;
        let id = settings.id.unwrap_or(installation.id);
        status.complete_context(id, settings.host, installation.host, catalog);
        let token = settings.token.as_ref().map(Secret::expose);
        let target = Target {
            cache: CachePaths::new(home, &address, token),
            address: Secret::new(address),
            token: settings.token,
            installation: installation_path,
            has_lasting_id,
            context: mem::take(&mut status.context),
        };
        status.context = masked_context(&target.context);
        let loaded = match state.loaded.take() {
            Some(loaded) if loaded.paths == target.cache => loaded,
            previous_rules => LoadedRules::new(target.cache.clone(), previous_rules),
        };
        status.add_decisions(state.loaded.insert(loaded), &target, catalog);
        // If `rollout.json` could not be saved either, the user already has a warning that the home
        // folder cannot be written.
        if !state.has_failed_to_save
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
        let Some((path, new_host)) = state.pending.take() else { return false };
        let Some(in_memory) = state.installation.clone() else { return false };
        drop(state);
        let outcome = in_memory.clone().save(&path, new_host);

        let mut state = self.0.lock();
        let (has_id_changed, warning) = match outcome {
            Ok((saved, warning)) => (saved.id != in_memory.id || !state.has_saved_id, warning),
            Err(error) => {
                state.has_failed_to_save = true;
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
        loaded.read_disk(&mut damaged_files);
        let attempts = Attempts::read(&target.cache.attempts).reconcile(loaded.attempts.as_ref());
        self.decisions = loaded.decisions(target, &attempts, catalog, &mut damaged_files);
        if self.paused || self.kills_only {
            self.decisions.iter_mut().for_each(|decision| decision.rollout = None);
        }

        let fetched = loaded.fully_applied();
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
