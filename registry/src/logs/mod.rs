//! Rotating logs that many processes can share, with secrets masked.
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

mod alarm;
mod archives;
mod exit;
mod file;
mod flusher;
mod fork;
mod layer;
mod level;
mod line;
mod log;
mod options;
mod reader;
mod session;
mod sink;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, panic, thread};

use tracing::Subscriber;
use tracing::level_filters::LevelFilter;
use tracing_log::{AsLog, LogTracer};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::registry::LookupSpan;

use self::alarm::Alarm;
use self::file::FileOptions;
use self::flusher::Flusher;
use self::layer::LogLayer;
pub(crate) use self::level::LevelRules;
#[doc(hidden)]
pub use self::line::level_of;
use self::log::Log;
pub(crate) use self::options::{LogOptions, Retention, log_path};
pub use self::reader::LogReader;
pub use self::session::SessionLog;
use crate::report::{Diagnostic, Problem};

/// The target of the registry's own lines, which users may name in a rule for the level.
pub(crate) const OWN_TARGET: &str = "jarvis_registry::logs::record";

/// The running logs. Dropping this flushes them; logging goes on.
#[must_use = "keep it until the end of `main`, so that the last lines are flushed"]
pub struct Logs {
    options: LogOptions,
    global: Option<Arc<Log>>,
    flusher: Arc<Flusher>,
    alarm: Arc<Alarm>,
}

impl Logs {
    pub(crate) fn new(options: LogOptions) -> Self {
        let mut logs =
            Self { options, global: None, flusher: Flusher::new(), alarm: Arc::default() };
        logs.global =
            logs.options.global_path.clone().map(|path| logs.log(path, logs.options.global, true));
        logs
    }

    /// Becomes the global subscriber, and takes in the `log` crate's records and panics.
    pub(crate) fn install(&self) -> Result<(), Diagnostic> {
        // A filter over the whole stack is cheaper than one on the layer.
        let stack =
            tracing_subscriber::registry().with(self.layer()).with(self.options.level.filter());
        tracing::subscriber::set_global_default(stack).map_err(|_| {
            Diagnostic::error(
                Problem::LogsAlreadyStarted,
                "this process already has a global tracing subscriber",
            )
            .with_fix("start the logs once, or add `Registry::log_layer` to your own subscriber")
        })?;
        // A host that has set its own `log` logger keeps it.
        let _ = LogTracer::init_with_filter(LevelFilter::current().as_log());
        self.capture_panics();
        Ok(())
    }

    pub(crate) fn filtered_layer<S>(&self) -> impl Layer<S> + Send + Sync + use<S>
    where
        S: Subscriber + for<'a> LookupSpan<'a>,
    {
        self.layer().with_filter(self.options.level.layer_filter())
    }

    fn log(&self, path: PathBuf, retention: Retention, stays_open: bool) -> Arc<Log> {
        let options = FileOptions { path, retention, stays_open };
        Log::new(options, self.flusher.clone(), self.alarm.clone())
    }

    fn layer(&self) -> LogLayer {
        LogLayer::new(self.global.clone())
    }

    /// Opens the log of the session that lives in `session_dir`. Its file appears with its first
    /// event. The subscriber must be installed by now.
    pub fn open_session(&self, session_dir: impl AsRef<Path>) -> SessionLog {
        let path = log_path(self.options.name, session_dir.as_ref());
        SessionLog::new(self.log(path, self.options.session, false))
    }

    /// The problems with the log variables. [`Registry::diagnostics`] has them too.
    #[doc(hidden)]
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.options.diagnostics
    }

    /// Writes the global log's pending lines.
    ///
    /// # Errors
    /// If it cannot be written now, or has dropped lines since the last call.
    pub fn flush(&self) -> Result<(), Diagnostic> {
        self.global.as_ref().map_or(Ok(()), |log| log.sink().flush())
    }

    /// Calls `callback` once each time that a log stops being writable, on the thread that found
    /// out. If that has happened already, it is called at once.
    pub fn on_failure(&self, callback: impl Fn(&Diagnostic) + Send + Sync + 'static) {
        self.alarm.listen(Arc::new(callback));
    }

    /// Logs each panic and flushes every log, then runs the earlier panic hook.
    pub fn capture_panics(&self) {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            log_panic(info);
            exit::flush_all(exit::LONGEST_WAIT);
            earlier(info);
        }));
    }
}

fn log_panic(info: &panic::PanicHookInfo<'_>) {
    let cause = info.payload_as_str().unwrap_or("(not text)");
    let at = info.location().map(tracing::field::display);
    tracing::error!(target: OWN_TARGET, at, thread = thread::current().name(), "panicked: {cause}");
}

impl Drop for Logs {
    fn drop(&mut self) {
        let _told_by_the_alarm = self.flush();
    }
}

impl fmt::Debug for Logs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Logs").field("options", &self.options).finish_non_exhaustive()
    }
}
