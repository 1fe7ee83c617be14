//! Finding this process's decisions at start-up and at each reload, without the network.

use std::env::consts::{ARCH, OS};
use std::io;
use std::path::Path;

use super::cache::{self, Cache, Header, Time};
use super::installation::{self, FromFile, Installation};
use super::status::{
    Context, HostContext, RolloutDecision, RolloutFailure, RolloutStatus, Target, VersionSource,
};
use crate::catalog::Catalog;
use crate::files::{FolderLock, folder_of};
use crate::redact::{Secret, masked_value};
use crate::report::{Diagnostic, Location, Problem, Severity};
use crate::text::printable;

/// The resolved settings.
pub(crate) struct Settings<'a> {
    pub url: Option<String>,
    pub id: Option<String>,
    /// `None` if nobody has chosen.
    pub enabled: Option<bool>,
    /// Whether a choice to turn roll-outs off may be in a file that cannot be read.
    pub is_uncertain: bool,
    /// `None` if the user's file cannot be read.
    pub from_file: Option<FromFile>,
    pub host: &'a HostContext,
}

pub(crate) fn load(
    mut settings: Settings<'_>,
    home: &Path,
    catalog: &Catalog,
    earlier: Option<&RolloutStatus>,
) -> RolloutStatus {
    let mut status = RolloutStatus { paused: settings.is_uncertain, ..RolloutStatus::default() };
    let installation_path = installation::path(home);
    let stored = Installation::read(&installation_path);
    let known = stored.as_ref().ok().cloned().flatten();
    let from_file = settings.from_file.take().unwrap_or_else(|| {
        let remembered = known.clone().unwrap_or_default().from_file;
        settings.url = settings.url.take().or(remembered.url.clone());
        settings.id = settings.id.take().or(remembered.id.clone());
        settings.enabled = settings.enabled.or(remembered.enabled);
        remembered
    });
    status.enabled = settings.enabled.unwrap_or(true);
    status.url = settings.url.as_deref().map(|url| printable(&masked_value(url)));
    let address = settings.url.filter(|_| status.enabled);
    if address.is_none() && known.is_none() {
        return status;
    }

    // Two versions that run side by side would otherwise answer each other's writes for ever.
    let is_first = earlier.is_none_or(|earlier| earlier.target.is_none() && address.is_some());
    let change = |installation: &mut Installation| {
        if is_first && settings.host.version.is_some() {
            installation.host = HostContext { fallback_version: None, ..settings.host.clone() };
        }
        installation.from_file = from_file.clone();
    };
    let mut installation = known.clone().unwrap_or_else(Installation::new);
    change(&mut installation);
    if known.as_ref() != Some(&installation) {
        let problem = match (Installation::save(&installation_path, change), stored) {
            (Ok(saved), stored) => {
                installation = saved;
                stored.err().map(|_| {
                    Diagnostic::warning(
                        Problem::BrokenStore,
                        "the file was damaged, so the installation has a new id",
                    )
                    .at(Location::file(&installation_path))
                })
            }
            (Err(error), _) => Some(
                Diagnostic::io("save the installation's id", &installation_path, &error)
                    .with_severity(Severity::Warning),
            ),
        };
        status.warnings.extend(problem);
    }
    let Some(address) = address else { return status };

    let id = settings.id.unwrap_or(installation.id);
    status.context = from_file.context;
    status.describe(id, settings.host, installation.host, catalog);
    let key = key(&status.context, catalog);
    let target = Target {
        cache: cache::path(home, &address),
        address: Secret::new(address),
        installation: installation_path,
        key,
    };
    match cached(&target, &status.context, catalog, earlier) {
        Ok((header, decisions)) => {
            status.decisions = decisions;
            status.last_success = header.fetched_at.map(Time::get);
            status.last_failure = header
                .failed_at
                .zip(header.failure)
                .map(|(at, cause)| RolloutFailure { at: at.get(), cause: printable(&cause) });
        }
        Err(error) => status.warnings.push(
            Diagnostic::warning(
                Problem::BrokenStore,
                format!("the roll-out cache counts as empty: {error}"),
            )
            .at(Location::file(&target.cache))
            .with_fix(format!("run `{}`", catalog.host().command_line("rollout refresh"))),
        ),
    }
    if status.paused {
        status.decisions.iter_mut().for_each(|decision| decision.rollout = None);
    }
    RolloutStatus { target: Some(target), ..status }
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
        self.context
            .entry("appName".to_owned())
            .or_insert_with(|| catalog.host().name().to_owned());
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
    }
}

/// Only the rules for a program's own flags are evaluated, so those are part of the key.
fn key(context: &Context, catalog: &Catalog) -> String {
    let flags = catalog.flags().iter().filter(|flag| flag.is_remote());
    let ids: Vec<_> =
        flags.flat_map(|flag| flag.former_ids().iter().copied().chain([flag.id()])).collect();
    cache::digest(&serde_json::to_string(&(context, ids)).unwrap_or_default())
}

/// Evaluates the kept rules if they have no result for this key yet.
fn cached(
    target: &Target,
    context: &Context,
    catalog: &Catalog,
    earlier: Option<&RolloutStatus>,
) -> io::Result<(Header, Vec<RolloutDecision>)> {
    let mut header = cache::read_header(&target.cache)?;
    let held = earlier.filter(|earlier| {
        let is_same = |other: &Target| other.key == target.key && other.cache == target.cache;
        !earlier.paused
            && earlier.target.as_ref().is_some_and(is_same)
            && earlier.last_success == header.fetched_at.map(Time::get)
    });
    if let Some(decisions) =
        header.take_result(&target.key).or_else(|| Some(held?.decisions.clone()))
    {
        return Ok((header, decisions));
    }
    if header.fetched_at.is_none() {
        return Ok((header, Vec::new()));
    }

    // Start-up waits for no fetch: without the lock, the result is just not kept.
    let lock = FolderLock::try_acquire(folder_of(&target.cache)).ok().flatten();
    let mut cache = Cache::read(&target.cache)?;
    let decide = || cache.rules.as_ref().map(|(_, rules)| rules.decide(catalog, context));
    let decisions = cache.header.take_result(&target.key).or_else(decide).unwrap_or_default();
    let header = cache.header.clone();
    if let Some(lock) = lock {
        cache.header.add_result(&target.key, decisions.clone());
        let _evaluated_again_next_time = cache.write(&lock, &target.cache);
    }
    Ok((header, decisions))
}
