//! Starting the logs with a registry's options.

mod actor;
mod logged_value;
pub(super) mod record;
pub(super) mod secrets;

use std::path::{Path, PathBuf};

use tracing::Subscriber;
use tracing_subscriber::Layer;
use tracing_subscriber::registry::LookupSpan;

pub use self::actor::Actor;
pub(super) use self::logged_value::LoggedValue;
use super::Registry;
use crate::declare::{SettingType, log_options};
use crate::logs::{
    LiveOptions, LogOptions, LogReader, Logs, Masker, Prune, Pruned, Retention, StoredLogs,
    log_path, without_wire_dump,
};
use crate::model::{Diagnostic, Problem};
use crate::resolve::{KeyExplanation, Snapshot};

impl Registry {
    /// Starts logging, by installing the global `tracing` subscriber.
    ///
    /// The logs also capture panics, and records from the `log` crate. The first lines record the
    /// engine, the enabled flags and the diagnostics.
    ///
    /// # Errors
    /// If the process already has a global subscriber. A log file that cannot be written is not an
    /// error here. [`Logs::on_failure`] reports such a file.
    pub fn start_logs(&self) -> Result<Logs, Diagnostic> {
        let logs = self.new_logs();
        logs.install()?;
        self.record_start();
        Ok(logs)
    }

    /// Returns the logs as a `tracing` layer, for a host that installs its own subscriber. The
    /// layer's level filter does not affect other layers.
    ///
    /// Unlike [`start_logs`](Self::start_logs), this does not call
    /// [`record_start`](Self::record_start) or [`Logs::capture_panics`], so call both methods
    /// yourself.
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

    /// The path of the global log's current file.
    ///
    /// # Errors
    /// If the environment gives no folder for the log.
    pub fn log_path(&self) -> Result<PathBuf, Diagnostic> {
        let (host, snapshot) = (self.catalog().host(), self.snapshot());
        let Some(folder) = host.log_folder else {
            return self.home().map(|home| log_path(host.name(), home));
        };
        let mut chosen_folder = None;
        if let Some(index) = self.catalog().index_of_variable(folder.variable) {
            let setting = snapshot.explanation_at(index);
            if setting.source().is_choice() {
                chosen_folder = setting.value().map(|value| PathBuf::from(value.exposed()));
            }
        }
        match folder.locate(chosen_folder, self.environment()) {
            Some(folder) => Ok(folder.join(format!("{}.log", host.name()))),
            None => Err(Diagnostic::error(Problem::Missing, "there is no folder for the logs")
                .with_fix(folder.advice_if_missing())),
        }
    }

    /// Whether the host keeps a global log. The result is true if the host declares log options, or
    /// if the log file already exists.
    #[doc(hidden)]
    pub fn has_log(&self) -> bool {
        self.catalog().host().log_prefix.is_some()
            || self.log_path().is_ok_and(|path| path.exists())
    }

    /// The path of a session's current log file. `session_dir` is the session's folder.
    pub fn session_log_path(&self, session_dir: impl AsRef<Path>) -> PathBuf {
        log_path(self.catalog().host().name(), session_dir.as_ref())
    }

    /// The global log and every session's log under the home, with their sizes.
    pub fn stored_logs(&self) -> StoredLogs {
        let name = self.catalog().host().name();
        StoredLogs::find(name, self.home().ok(), self.log_path().ok().as_deref())
    }

    /// Removes the oldest session log files under the home.
    ///
    /// Pruning removes only log files, never removes a file that was written in the last hour, and
    /// does not follow symbolic links. The global log is not pruned, because rotation already
    /// limits its size.
    pub fn prune_logs(&self, prune: Prune) -> Pruned {
        prune.run(&self.stored_logs())
    }

    /// The last `count` lines of the global log. Secrets are masked again, because the masker may
    /// have learnt more secrets since the lines were written.
    ///
    /// # Errors
    /// If the environment names no folder for the log, or the log cannot be read.
    #[doc(hidden)]
    pub fn last_log_lines(&self, count: usize) -> Result<Vec<String>, Diagnostic> {
        let lines = LogReader::new(self.log_path()?).last_lines(count, |_| true)?;
        let masker = self.masker();
        let masked = |line: &String| without_wire_dump(line).unwrap_or_else(|| masker.mask(line));
        Ok(lines.iter().map(masked).collect())
    }

    /// The masker that hides secrets in the logs. Use it to register another secret, or to mask the
    /// host's own output.
    pub fn masker(&self) -> Masker {
        self.state.log_control().masker().clone()
    }

    fn new_logs(&self) -> Logs {
        let (live, diagnostics) = live_options(&self.snapshot());
        let (name, global_path) = (self.catalog().host().name(), self.log_path().ok());
        Logs::new(LogOptions { name, global_path, live, diagnostics }, self.state.log_control())
    }
}

/// Reads from `snapshot` the options that can change while the logs run. The diagnostics report any
/// invalid values.
pub(super) fn live_options(snapshot: &Snapshot) -> (LiveOptions, Vec<Diagnostic>) {
    use log_options::*;
    let mut diagnostics = Vec::new();
    let level = value_of(&LEVEL, snapshot, &mut diagnostics);
    let global = Retention {
        max_bytes: value_of(&GLOBAL_MAX_BYTES, snapshot, &mut diagnostics),
        files: files_to_keep(&GLOBAL_FILES, snapshot, &mut diagnostics),
    };
    let session = Retention {
        max_bytes: value_of(&SESSION_MAX_BYTES, snapshot, &mut diagnostics),
        files: files_to_keep(&SESSION_FILES, snapshot, &mut diagnostics),
    };
    let is_level_locked =
        explanation_of(&LEVEL, snapshot).is_some_and(|level| level.source().is_lock());
    (LiveOptions { level, is_level_locked, global, session }, diagnostics)
}

/// How many files of a log to keep. While the count that would decide cannot be read, all are kept,
/// because the user may have meant more than a weaker source says.
fn files_to_keep(
    option: &log_options::LogOption,
    snapshot: &Snapshot,
    diagnostics: &mut Vec<Diagnostic>,
) -> u64 {
    let count = value_of(option, snapshot, diagnostics);
    let rows = explanation_of(option, snapshot).map_or(&[][..], KeyExplanation::rows);
    let mut stronger_rows = rows.iter().take_while(|row| !row.wins());
    let is_in_doubt = stronger_rows.any(|row| row.is_in_doubt());
    if is_in_doubt { u64::MAX } else { count }
}

/// The value of a log option. Returns the option's default if the host has no log prefix, because
/// users then cannot set the option.
fn value_of<T: SettingType>(
    option: &log_options::LogOption,
    snapshot: &Snapshot,
    diagnostics: &mut Vec<Diagnostic>,
) -> T {
    let Some(explanation) = explanation_of(option, snapshot) else {
        return T::from_value(Some(&option.default.to_value()));
    };
    diagnostics.extend_from_slice(explanation.diagnostics());
    T::from_value(explanation.value())
}

fn explanation_of<'a>(
    option: &log_options::LogOption,
    snapshot: &'a Snapshot,
) -> Option<&'a KeyExplanation> {
    let catalog = snapshot.catalog();
    let index = catalog.index_of_variable(&option.variable(catalog.host())?)?;
    Some(snapshot.explanation_at(index))
}
