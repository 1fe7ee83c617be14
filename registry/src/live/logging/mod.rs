//! Starting the logs with a registry's options.

mod actor;
pub(super) mod record;
pub(super) mod secrets;
mod shown;

use std::path::{Path, PathBuf};

use tracing::Subscriber;
use tracing_subscriber::Layer;
use tracing_subscriber::registry::LookupSpan;

pub use self::actor::Actor;
pub(super) use self::shown::Shown;
use super::Registry;
use crate::declare::{SettingType, log_options};
use crate::logs::{
    LiveOptions, LogOptions, LogReader, Logs, Masker, Prune, Pruned, Retention, StoredLogs,
    log_path, without_wire_dump,
};
use crate::report::{Diagnostic, Problem};
use crate::resolve::{SettingExplanation, Snapshot};

impl Registry {
    /// Installs the global `tracing` subscriber, takes in the `log` crate's records and panics,
    /// and records the engine, the enabled flags and the diagnostics.
    ///
    /// # Errors
    /// If the process has a global subscriber already. An unwritable log is no error here: see
    /// [`Logs::on_failure`].
    pub fn start_logs(&self) -> Result<Logs, Diagnostic> {
        let logs = self.new_logs();
        logs.install()?;
        self.record_start();
        Ok(logs)
    }

    /// The bare layer, for a host that has its own subscriber. Its filter affects no other layer.
    ///
    /// [`record_start`](Self::record_start) and [`Logs::capture_panics`] are then yours to call.
    pub fn log_layer<S>(&self) -> (impl Layer<S> + Send + Sync + use<S>, Logs)
    where
        S: Subscriber + for<'a> LookupSpan<'a>,
    {
        let logs = self.new_logs();
        (logs.filtered_layer(), logs)
    }

    /// Logs the engine, the enabled flags with their sources, and the diagnostics.
    pub fn record_start(&self) {
        record::start(&self.snapshot());
    }

    /// The active file of the global log.
    ///
    /// # Errors
    /// If the environment names no folder for it.
    pub fn log_path(&self) -> Result<PathBuf, Diagnostic> {
        let (host, snapshot) = (self.catalog().host(), self.snapshot());
        let Some(folder) = host.log_folder else {
            return self.home().map(|home| log_path(host.name(), home));
        };
        let state = self
            .catalog()
            .index_of_variable(folder.variable)
            .map(|index| &snapshot.settings[index]);
        let chosen =
            state.filter(|state| state.source().is_choice()).and_then(SettingExplanation::value);
        match folder.locate(chosen.map(|value| value.exposed().into()), self.environment()) {
            Some(folder) => Ok(folder.join(format!("{}.log", host.name()))),
            None => Err(Diagnostic::error(Problem::Missing, "there is no folder for the logs")
                .with_fix(folder.way_to_set())),
        }
    }

    /// Whether the host keeps a global log: it has log options, or the file is there already.
    #[doc(hidden)]
    pub fn has_log(&self) -> bool {
        self.catalog().host().log_prefix.is_some()
            || self.log_path().is_ok_and(|path| path.exists())
    }

    /// The active file of the log of the session that lives in `session_dir`.
    pub fn session_log_path(&self, session_dir: impl AsRef<Path>) -> PathBuf {
        log_path(self.catalog().host().name(), session_dir.as_ref())
    }

    /// The global log and every session's log under the home, with their sizes.
    pub fn stored_logs(&self) -> StoredLogs {
        let name = self.catalog().host().name();
        StoredLogs::find(name, self.home().ok(), self.log_path().ok().as_deref())
    }

    /// Removes the oldest files of the sessions' logs under the home. It removes only log files,
    /// none that was written in the last hour, and follows no link. The global log is left to its
    /// rotation.
    pub fn prune_logs(&self, prune: Prune) -> Pruned {
        prune.run(&self.stored_logs())
    }

    /// The last `count` lines of the global log, masked again with today's rules and secrets.
    ///
    /// # Errors
    /// If the environment names no folder for the log, or it cannot be read.
    #[doc(hidden)]
    pub fn last_log_lines(&self, count: usize) -> Result<Vec<String>, Diagnostic> {
        let (lines, masker) =
            (LogReader::new(self.log_path()?).last_lines(count, |_| true)?, self.masker());
        let masked = |line: &String| without_wire_dump(line).unwrap_or_else(|| masker.mask(line));
        Ok(lines.iter().map(masked).collect())
    }

    /// The logs' masking, to add a secret to or to put on the host's own output.
    pub fn masker(&self) -> Masker {
        self.state.masking_logs().masker().clone()
    }

    fn new_logs(&self) -> Logs {
        let (live, diagnostics) = live_options(&self.snapshot());
        let (name, global_path) = (self.catalog().host().name(), self.log_path().ok());
        Logs::new(LogOptions { name, global_path, live, diagnostics }, self.state.masking_logs())
    }
}

/// The level and the retention that `snapshot` gives, and the problems with their values.
pub(super) fn live_options(snapshot: &Snapshot) -> (LiveOptions, Vec<Diagnostic>) {
    use log_options::*;
    let mut diagnostics = Vec::new();
    let level = value_of(&LEVEL, snapshot, &mut diagnostics);
    let [global, session] = [[GLOBAL_MAX_BYTES, GLOBAL_FILES], [SESSION_MAX_BYTES, SESSION_FILES]]
        .map(|options| {
            let [max_bytes, files] =
                options.map(|option| value_of(&option, snapshot, &mut diagnostics));
            Retention { max_bytes, files }
        });
    let is_level_locked = state_of(&LEVEL, snapshot).is_some_and(|state| state.source().is_lock());
    (LiveOptions { level, is_level_locked, global, session }, diagnostics)
}

/// A host with no log prefix has no such setting, and gets the default.
fn value_of<T: SettingType>(
    option: &log_options::LogOption,
    snapshot: &Snapshot,
    diagnostics: &mut Vec<Diagnostic>,
) -> T {
    let Some(state) = state_of(option, snapshot) else {
        return T::from_value(Some(&option.default.to_value()));
    };
    diagnostics.extend_from_slice(state.diagnostics());
    T::from_value(state.value())
}

fn state_of<'a>(
    option: &log_options::LogOption,
    snapshot: &'a Snapshot,
) -> Option<&'a SettingExplanation> {
    let catalog = snapshot.catalog();
    let index = catalog.index_of_variable(&option.variable(catalog.host())?)?;
    Some(&snapshot.settings[index])
}
