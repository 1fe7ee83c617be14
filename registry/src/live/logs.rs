//! The methods by which a host starts and finds a registry's logs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tracing::Subscriber;
use tracing_subscriber::Layer;
use tracing_subscriber::registry::LookupSpan;

use super::Registry;
use crate::logs::{
    LogOptions, LogReader, Logs, Masker, Prune, Pruned, StoredLogs, live_options, log_path, record,
    without_wire_dump,
};
use crate::model::{Diagnostic, Problem};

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
    ///
    /// Put the layer on `tracing_subscriber::registry()`. `fmt().finish().with(layer)` panics,
    /// because that subscriber takes no layer with a filter of its own. A filter of yours around
    /// the layer can hide a session's span, and the session's lines then go to the global log.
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

    /// The last `count` lines of the global log that `keep` accepts. Secrets are masked again,
    /// because the masker may have learnt more secrets since the lines were written.
    ///
    /// # Errors
    /// If the environment names no folder for the log, or the log cannot be read.
    #[doc(hidden)]
    pub fn last_log_lines(
        &self,
        count: usize,
        keep: impl Fn(&str) -> bool,
    ) -> Result<Vec<String>, Diagnostic> {
        let lines = LogReader::new(self.log_path()?).last_lines(count, keep)?;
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
        // A panic hook stays for good, and must not keep the registry alive.
        let state = Arc::downgrade(&self.state);
        let experiments =
            move || state.upgrade().map_or_else(Vec::new, |state| state.experiments_involved());
        let options = LogOptions { name, global_path, live, diagnostics };
        Logs::new(options, self.state.log_control(), Arc::new(experiments))
    }
}
