//! Log files that rotate and mask secrets. Many processes can share one log. The module needs the
//! cargo feature `logs`, which is on by default.
//!
//! ```no_run
//! # use jarvis_registry::{Engine, Host, Registry};
//! # static MAIN: Engine = Engine::new("main");
//! # static HOST: Host = Host::new("acme", &[&MAIN]).home("ACME_HOME", ".acme");
//! let registry = Registry::load(&HOST)?;
//! let logs = registry.start_logs()?;
//! logs.on_failure(|problem| eprintln!("warning: {problem}"));
//! tracing::info!(user = "kim", "goes to <home>/logs/acme.log");
//!
//! let session = logs.open_session("sessions/42");
//! session.span().in_scope(|| tracing::info!("goes to sessions/42/logs/acme.log"));
//! session.close()?;
//! # Ok::<(), jarvis_registry::Diagnostic>(())
//! ```
//!
//! # When a line reaches the file
//!
//! | Case | The line is in the file |
//! |---|---|
//! | a warning or an error, and all before it | when the call returns |
//! | any other line | about 5 ms later |
//! | return from `main`, a panic, or `process::exit` on Unix | before the process ends, which waits at most 2 s |
//!
//! Logs are not synced. A burst slows its caller, and an idle process does not wake. Spans down to
//! `info` are kept at every level, so that a warning has its context. A panic in a session goes to
//! the global log too.
//!
//! # When a log cannot be written
//!
//! The cause may be a full disk, an unwritable folder, or a lock that is held for over a second. A
//! slow rotation looks like that too, so keep few files on a slow file system.
//!
//! Callers stop waiting, and [`Logs::on_failure`] is told once. Lines are kept until the buffer is
//! full, and then only counted. Each later line tries again, and so does the log itself for a
//! minute. Once writing works, the kept lines are followed by `dropped N lines while the log could
//! not be written`.
//!
//! # Secrets
//!
//! These become `[REDACTED]` in messages, fields and span fields:
//!
//! | What | Examples |
//! |---|---|
//! | a known secret of 8 characters or more, also escaped, and each of its lines | a declared secret, a value under a credential's name in config.toml, the variable that `api_key_env` names, a URL's password |
//! | a field whose name ends like a credential's | `api_key`, `authorization`, `cookie`, `STRIPE_KEY` |
//! | the value after such a name in text | `k=v`, JSON, YAML, XML, query strings, `ApiKey("...")`, `--password v` |
//! | a value that looks generated, after a doubtful name | `maps_key=...`, `the token is ...` |
//! | a password on a well-known command line | `curl -u`, `mysql -p`, `IDENTIFIED BY` |
//! | a login in a header or a URL | `Bearer ...`, `https://user:...@host`, a webhook's path |
//! | a well-known key | `sk-...`, `ghp_...` and over 100 other prefixes, a JWT, a PEM private key |
//!
//! Counts, booleans, UUIDs, commit hashes, paths and references such as `$TOKEN` stay. Beyond the
//! known secrets, masking is a guess. It misses a secret that reads like a word, and the later
//! words of an unquoted one, and it sometimes masks a harmless word.
//!
//! A known secret stays masked after it is replaced. One that only a session's overrides give is
//! masked until that session's registry is dropped and 256 more such sessions have ended. So keep
//! the registry, and not only a snapshot, while you use the secret.
//!
//! At `trace` the HTTP client ureq dumps each request in pieces too short to mask. The logs leave
//! that out unless a rule names it, as `ureq_proto=trace` does. A logger that bypasses `tracing`,
//! such as `env_logger`, needs the rule `ureq_proto=debug`.

mod actor;
mod alarm;
mod archives;
mod control;
mod destination;
mod display;
mod exit;
mod file;
mod flusher;
mod fork;
mod layer;
mod level;
mod line;
mod log;
mod logged_value;
mod options;
mod panics;
mod prune;
mod reader;
pub(crate) mod record;
mod secrets;
mod session;
mod settings;
mod sink;
mod spans;
mod stored;
mod tail;
mod wire_dump;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arc_swap::ArcSwap;
use tracing::Subscriber;
use tracing_subscriber::Layer;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::registry::LookupSpan;

pub use self::actor::Actor;
use self::alarm::Alarm;
use self::control::LiveHandles;
pub(crate) use self::control::LogControl;
pub(crate) use self::destination::Destination;
use self::file::FileOptions;
use self::flusher::Flusher;
use self::layer::LogLayer;
#[doc(hidden)]
pub use self::line::level_of;
use self::log::Log;
use self::logged_value::LoggedValue;
use self::options::Retention;
pub(crate) use self::options::{LogOptions, log_path};
use self::panics::Experiments;
pub use self::prune::{Prune, Pruned};
pub use self::reader::LogReader;
pub use self::session::SessionLog;
pub(crate) use self::settings::live_options;
use self::settings::parse_levels;
use self::sink::Sink;
pub use self::stored::{StoredFile, StoredLog, StoredLogs};
pub(crate) use self::wire_dump::without_wire_dump;
use crate::model::{Diagnostic, Problem};
pub use crate::redact::{MaskedWriter, Masker};
use crate::text::quoted;

/// The `tracing` target of the lines that the registry itself logs. The target must not change,
/// because users name it in their log levels.
pub(crate) const OWN_TARGET: &str = "jarvis_registry::logs::record";

/// The running logs. Dropping this value flushes them, but does not stop the logging.
#[must_use = "keep it until the end of `main`, so that the last lines are flushed"]
pub struct Logs {
    options: LogOptions,
    handles: LiveHandles,
    control: LogControl,
    global: Option<Arc<Log>>,
    flusher: Arc<Flusher<Sink>>,
    alarm: Arc<Alarm>,
    experiments: Experiments,
}

impl Logs {
    pub(crate) fn new(options: LogOptions, control: &LogControl, experiments: Experiments) -> Self {
        let mut logs = Self {
            handles: control.start(&options.live),
            options,
            control: control.clone(),
            global: None,
            flusher: Flusher::new(),
            alarm: Arc::default(),
            experiments,
        };
        if let Some(path) = logs.options.global_path.clone() {
            let stays_open = !cfg!(windows);
            logs.global = Some(logs.new_log(path, &logs.handles.global_retention, stays_open));
        }
        logs
    }

    /// Installs the logs as the global `tracing` subscriber, and starts to capture panics and the
    /// `log` crate's records.
    pub(crate) fn install(&self) -> Result<(), Diagnostic> {
        // Filtering the whole subscriber is faster than filtering only our layer.
        let subscriber =
            tracing_subscriber::registry().with(self.layer()).with(self.handles.level.clone());
        tracing::subscriber::set_global_default(subscriber).map_err(|_| {
            Diagnostic::error(
                Problem::LogsAlreadyStarted,
                "this process already has a global tracing subscriber",
            )
            .with_fix("start the logs once, or add `Registry::log_layer` to your own subscriber")
        })?;
        self.handles.level.capture_log_crate();
        self.capture_panics();
        Ok(())
    }

    /// Returns the `tracing` layer with its own level filter, for a program that builds the
    /// subscriber itself.
    pub(crate) fn filtered_layer<S>(&self) -> impl Layer<S> + Send + Sync + use<S>
    where
        S: Subscriber + for<'a> LookupSpan<'a>,
    {
        self.layer().with_filter(self.handles.level.clone())
    }

    fn new_log(
        &self,
        path: PathBuf,
        retention: &Arc<ArcSwap<Retention>>,
        stays_open: bool,
    ) -> Arc<Log> {
        let options = FileOptions { path, retention: retention.clone(), stays_open };
        Log::new(options, self.flusher.clone(), self.alarm.clone())
    }

    fn layer(&self) -> LogLayer {
        LogLayer::new(self.global.clone(), self.control.masker().clone())
    }

    /// Opens the log of the session whose folder is `session_dir`. The log's file is created when
    /// the first event is written. Install the `tracing` subscriber before you call this method.
    pub fn open_session(&self, session_dir: impl AsRef<Path>) -> SessionLog {
        let path = log_path(self.options.name, session_dir.as_ref());
        let stays_open = false;
        SessionLog::new(self.new_log(path, &self.handles.session_retention, stays_open))
    }

    /// Changes the level at once, for example for a `--verbose` option. `level` has the same syntax
    /// as the environment variable for the log level, for example `debug` or
    /// `info,acme::net=trace`. The new level stays in force until the configured level next
    /// changes. While the administrator's policy locks the level, this method returns `Ok` and
    /// changes nothing.
    ///
    /// # Errors
    /// If `level` is not valid. The current level then stays.
    pub fn set_level(&self, level: &str) -> Result<(), Diagnostic> {
        let targets = parse_levels(level).ok_or_else(|| {
            Diagnostic::error(Problem::InvalidValue, format!("{} is not a log level", quoted(level)))
                .with_fix("use off, error, warn, info, debug or trace, or rules such as `info,some::module=debug`")
        })?;
        self.control.set_level(&targets);
        Ok(())
    }

    /// The problems with the environment variables that configure the logs. `Registry::diagnostics`
    /// includes these problems too.
    #[doc(hidden)]
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.options.diagnostics
    }

    /// Writes the global log's pending lines.
    ///
    /// # Errors
    /// If the log cannot be written now, or has dropped lines since the last call.
    pub fn flush(&self) -> Result<(), Diagnostic> {
        self.global.as_ref().map_or(Ok(()), |log| log.sink().flush())
    }

    /// Calls `callback` whenever a log stops being writable, on the thread that noticed the
    /// failure. If a log has failed already, `callback` is called at once.
    pub fn on_failure(&self, callback: impl Fn(&Diagnostic) + Send + Sync + 'static) {
        self.alarm.listen(Arc::new(callback));
    }

    /// Logs each panic and flushes every log, then runs the previous panic hook. A panic in a
    /// session is written to the global log too. The backtrace is logged as well if
    /// `RUST_BACKTRACE` asks for a backtrace. The line names the
    /// [experiments involved](crate::Registry::experiments_involved).
    pub fn capture_panics(&self) {
        panics::capture(self.experiments.clone());
    }
}

impl Drop for Logs {
    fn drop(&mut self) {
        // A failure is reported to the `on_failure` callback.
        let _ = self.flush();
    }
}

impl fmt::Debug for Logs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Logs").field("options", &self.options).finish_non_exhaustive()
    }
}
