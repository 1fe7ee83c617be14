//! One registry's roll-outs: finding its decisions at start-up and at each reload, without the network.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::attempts::Attempts;
use super::installation::{self, FileName, FromFile, Installation, Update};
use super::kept::Kept;
use super::{cache, version};
use crate::catalog::Catalog;
use crate::decisions::{
    CachePaths, Context, HostContext, RolloutFailure, RolloutStatus, Target, Token, VersionSource,
};
use crate::redact::{Secret, masked_value};
use crate::report::{Diagnostic, Location, Problem, Severity};
use crate::text::{printable, quoted};

/// What the sources say about roll-outs.
pub(crate) struct Settings<'a> {
    /// The strongest first.
    pub sources: Vec<SourceSettings>,
    /// The folders in which every file is a layer.
    pub folders: Vec<PathBuf>,
    pub token: Token,
    /// Whether a choice to turn roll-outs off may be somewhere that cannot be read.
    pub is_paused: bool,
    pub is_kills_only: bool,
    pub host: &'a HostContext,
}

pub(crate) struct SourceSettings {
    pub values: FromFile,
    /// Set for a file whose values are remembered.
    pub file: Option<FileName>,
    pub is_unreadable: bool,
}

/// Its lock is never held across a request, or a write that waits.
#[derive(Default)]
pub(crate) struct Client(pub(super) Mutex<Memory>);

#[derive(Default)]
pub(super) struct Memory {
    pub kept: Option<Kept>,
    installation: Option<Installation>,
    has_recorded_host: bool,
    /// What [`Client::save_installation`] has yet to save, and where.
    pending: Option<(PathBuf, Update)>,
    /// What it could not save. That is not tried again at every reload.
    pub failed_update: Option<Update>,
    installation_warning: Option<Diagnostic>,
}

impl Client {
    /// Call [`save_installation`](Self::save_installation) afterwards.
    pub fn load(&self, settings: Settings<'_>, home: &Path, catalog: &Catalog) -> RolloutStatus {
        let memory = &mut *self.0.lock();
        let installation_path = installation::path(home);
        let stored = Installation::read(&installation_path).ok().flatten();
        let known = stored.clone().or_else(|| memory.installation.take());
        let removed = known.as_ref().map(|own| removed_files(&settings, own)).unwrap_or_default();
        let (chosen, mut files) = merge(settings.sources, known.as_ref());
        files.extend(removed.into_iter().map(|file| (file, FromFile::default())));

        let mut status = RolloutStatus {
            paused: settings.is_paused,
            kills_only: settings.is_kills_only,
            enabled: chosen.enabled.unwrap_or(true),
            url: chosen.url.as_deref().map(|url| printable(&masked_value(url))),
            ..RolloutStatus::default()
        };
        let address = if status.enabled { chosen.url } else { None };
        if address.is_none() && known.is_none() {
            return status;
        }

        // Only once, or two versions that run side by side would answer each other's writes for ever.
        let mut update = Update { host: None, files };
        if !memory.has_recorded_host && settings.host.version.is_some() {
            update.host = Some(HostContext { fallback_version: None, ..settings.host.clone() });
        }
        memory.has_recorded_host = true;
        let mut installation = known.unwrap_or_else(Installation::with_new_id);
        installation.apply(&update);
        let has_failed = memory.failed_update.as_ref().is_some_and(|old| old.files == update.files);
        if stored.as_ref() != Some(&installation) && !has_failed {
            memory.pending = Some((installation_path.clone(), update));
        }
        memory.installation = Some(installation.clone());
        status.warnings.extend(memory.installation_warning.clone());
        let Some(address) = address else { return status };

        status.context = chosen.context;
        let id = chosen.id.unwrap_or(installation.id);
        status.describe(id, settings.host, installation.host, catalog);
        let token = settings.token.value.as_ref().map(Secret::expose);
        let target = Target {
            cache: CachePaths::new(home, &address, token),
            address: Secret::new(address),
            token: settings.token,
            installation: installation_path,
            key: key(&status.context, catalog),
        };
        let kept = match memory.kept.take() {
            Some(kept) if kept.paths == target.cache => kept,
            earlier => Kept::new(target.cache.clone(), earlier),
        };
        status.add_decisions(memory.kept.insert(kept), &target, catalog);
        // One warning that the home cannot be written is enough.
        if memory.failed_update.is_none() {
            let error = status.save_error.clone();
            status.warnings.extend(error.map(|error| error.with_severity(Severity::Warning)));
        }
        RolloutStatus { target: Some(target), ..status }
    }

    /// Saves what [`load`](Self::load) has found to be new, which may wait for the home's lock.
    /// Returns whether `load` would now give another result.
    pub fn save_installation(&self) -> bool {
        let mut memory = self.0.lock();
        let Some((path, update)) = memory.pending.take() else { return false };
        let Some(own) = memory.installation.clone() else { return false };
        drop(memory);
        let outcome = own.clone().save(&path, &update);

        let mut memory = self.0.lock();
        let (has_other_id, warning) = match outcome {
            Ok((saved, warning)) => (saved.id != own.id, warning),
            Err(error) => {
                memory.failed_update = Some(update);
                let action = "save the id and the rules of roll-outs, so they last only while this process runs";
                let error = Diagnostic::io(action, &path, &error);
                (false, Some(error.with_severity(Severity::Warning)))
            }
        };
        let has_other_warning = memory.installation_warning != warning;
        memory.installation_warning = warning;
        has_other_id || has_other_warning
    }
}

/// Returns the values that apply, and those to remember. A file that cannot be read says what it
/// said when it last could.
fn merge(
    sources: Vec<SourceSettings>,
    installation: Option<&Installation>,
) -> (FromFile, Vec<(FileName, FromFile)>) {
    let (mut chosen, mut to_remember) = (FromFile::default(), Vec::new());
    for SourceSettings { mut values, file, is_unreadable } in sources {
        match file {
            Some(file) if !is_unreadable => to_remember.push((file, values.clone())),
            Some(file) if values == FromFile::default() => {
                values = installation.map(|own| own.remembered(&file)).unwrap_or_default();
            }
            _ => {}
        }
        chosen.add_weaker(values);
    }
    (chosen, to_remember)
}

/// The remembered files that have left their folder. Their values would otherwise come back on a
/// day when the folder cannot be listed.
fn removed_files(settings: &Settings<'_>, installation: &Installation) -> Vec<FileName> {
    let is_layer = |name: String| {
        let name = Some(FileName::Other(name));
        settings.sources.iter().any(|source| source.file == name)
    };
    let mut removed = Vec::new();
    for folder in &settings.folders {
        // A folder is a layer itself only while it cannot be listed.
        if is_layer(folder.display().to_string()) {
            continue;
        }
        for (name, _) in installation.files_in(folder) {
            if !is_layer(name.clone()) {
                removed.push(FileName::Other(name.clone()));
            }
        }
    }
    removed
}

impl RolloutStatus {
    /// Adds the host's part of the context to the user's, and then what neither may change.
    fn describe(
        &mut self,
        id: String,
        given: &HostContext,
        recorded: HostContext,
        catalog: &Catalog,
    ) {
        let host = catalog.host().name();
        self.context.entry("appName".to_owned()).or_insert_with(|| host.to_owned());
        if given.version.is_none() {
            self.context.extend(recorded.properties);
        }
        self.context.extend(given.properties.clone());
        let versions = [
            (given.version.clone(), VersionSource::Host),
            (recorded.version, VersionSource::Recorded),
            (given.fallback_version.map(str::to_owned), VersionSource::Own),
        ];
        (self.version, self.version_source) =
            versions.into_iter().find_map(|(version, source)| Some((version?, source))).unzip();
        let fixed = [("userId", &*id), ("sessionId", &id), ("os", OS), ("arch", ARCH)];
        let fixed =
            fixed.into_iter().chain(self.version.as_deref().map(|version| ("version", version)));
        self.context.extend(fixed.map(|(name, value)| (name.to_owned(), value.to_owned())));
        self.id = Some(id);

        if let Some(version) = self.version.as_deref()
            && version::as_semver(version).is_none()
        {
            let message = format!(
                "the version {} cannot be compared, so roll-outs and kill switches by version miss it",
                quoted(version)
            );
            let fix = format!("ask the publisher of {host} to give a version such as 1.2.3");
            self.warnings.push(Diagnostic::warning(Problem::InvalidValue, message).with_fix(fix));
        }
    }

    fn add_decisions(&mut self, kept: &mut Kept, target: &Target, catalog: &Catalog) {
        let mut damage = Vec::new();
        kept.read_disk(target, &mut damage);
        let attempts = Attempts::read(&target.cache.attempts).or_own(kept.attempts.as_ref());
        self.decisions = kept.decisions(target, &attempts, catalog, &self.context, &mut damage);
        if self.paused || self.kills_only {
            self.decisions.iter_mut().for_each(|decision| decision.rollout = None);
        }

        let fetched = kept.whole(target).or(kept.own.as_ref());
        self.last_success = fetched.map(|fetched| fetched.at.get());
        let failure = attempts.last_failure.as_ref().or_else(|| fetched?.failure.as_ref());
        self.last_failure =
            failure.map(|(at, cause)| RolloutFailure { at: at.get(), cause: printable(cause) });
        self.unfinished_attempts = attempts.cut_short(&target.cache.attempts);
        self.save_error = kept.save_error.clone();
        for (path, error) in damage {
            let message = format!("this file of the roll-out cache counts as empty: {error}");
            let fix = format!("run `{}`", catalog.host().command_line("rollout refresh"));
            let warning = Diagnostic::warning(Problem::BrokenStore, message);
            self.warnings.push(warning.at(Location::file(&path)).with_fix(fix));
        }
    }
}

/// Only the rules for a program's own flags are evaluated, so those are part of the key. Version
/// 0.1.1 works it out in the same way, and looks its results up by it.
fn key(context: &Context, catalog: &Catalog) -> String {
    let flags = catalog.flags().iter().filter(|flag| flag.is_remote());
    let ids: Vec<_> =
        flags.flat_map(|flag| flag.former_ids().iter().copied().chain([flag.id()])).collect();
    cache::digest(&serde_json::to_string(&(context, ids)).unwrap_or_default())
}
