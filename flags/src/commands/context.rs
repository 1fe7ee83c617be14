//! What every command starts from, and how it ends.

use std::cell::Cell;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use jarvis_registry::logs::Logs;
use jarvis_registry::user_text::{printable, quoted};
use jarvis_registry::{Builder, Diagnostic, Environment, Flag, Host, Problem, Registry, Snapshot};
use tracing::subscriber::{DefaultGuard, NoSubscriber};
use tracing_subscriber::layer::SubscriberExt;

use crate::console::{Console, Errors};
use crate::wording::engine_names;

const ERROR: u8 = 2;

// clap shares a host's global options with us by id, so ours have ids that no host will use.
// `json` is meant to be shared.
#[derive(Debug, Default, Args)]
#[group(skip)]
pub(crate) struct Options {
    /// Use this engine, not the one that would run
    #[arg(id = "flags.engine", long = "engine", global = true, value_name = "ENGINE")]
    engine: Option<String>,
    /// Print JSON, for scripts
    #[arg(long, global = true)]
    pub json: bool,
}

pub(crate) struct Context {
    pub registry: Registry,
    pub console: Console,
    pub json: bool,
    writes_files: Cell<bool>,
    has_reported_warnings: Cell<bool>,
}

pub(crate) type Outcome = Result<(), Failure>;

pub(crate) enum Failure {
    /// A plain "no".
    No,
    Error(Diagnostic),
    /// An error that the user has been told of already.
    Reported,
    Output(io::Error),
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Error(diagnostic)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

impl Options {
    pub fn run(&self, builder: Builder, command: impl FnOnce(&mut Context) -> Outcome) -> ExitCode {
        let registry = match self.with_engine(builder).and_then(Builder::build_despite_files) {
            Ok(registry) => registry,
            Err(error) => {
                Console::new(&Environment::capture()).errors.report(&error);
                return ExitCode::from(ERROR);
            }
        };
        let console = Console::new(registry.environment());
        let mut context = Context {
            registry,
            console,
            json: self.json,
            writes_files: Cell::new(false),
            has_reported_warnings: Cell::new(false),
        };
        let outcome = command(&mut context);
        context.report_folder_warnings();
        finish(outcome, &mut context.console)
    }

    /// For a command that must not read this machine's files.
    pub fn run_without_registry(
        &self,
        builder: Builder,
        command: impl FnOnce(Builder, &mut Console) -> Outcome,
    ) -> ExitCode {
        let mut console = Console::new(&Environment::capture());
        let outcome = match self.with_engine(builder) {
            Ok(builder) => command(builder, &mut console),
            Err(error) => Err(error.into()),
        };
        finish(outcome, &mut console)
    }

    fn with_engine(&self, builder: Builder) -> Result<Builder, Diagnostic> {
        let Some(name) = &self.engine else {
            return Ok(builder);
        };
        let engines = builder.host().engines();
        match engines.iter().find(|engine| engine.name().eq_ignore_ascii_case(name)) {
            Some(engine) => Ok(builder.engine(engine)),
            None => Err(Diagnostic::error(
                Problem::UnknownName,
                format!("no engine is called {}", quoted(name)),
            )
            .with_fix(format!("the engines are {}", engine_names(engines).join(", ")))),
        }
    }
}

/// Flushes the output, reports any error, and gives the exit code.
fn finish(outcome: Outcome, console: &mut Console) -> ExitCode {
    let flushed = console.flush();
    let error = match outcome.and(flushed.map_err(Failure::Output)) {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::No) => return ExitCode::FAILURE,
        Err(Failure::Reported) => return ExitCode::from(ERROR),
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            return ExitCode::SUCCESS;
        }
        Err(Failure::Output(error)) => {
            Diagnostic::error(Problem::Io, format!("cannot write the output: {error}"))
        }
        Err(Failure::Error(error)) => error,
    };
    console.errors.report(&error);
    ExitCode::from(ERROR)
}

impl Context {
    /// The values, for a command whose answer would be wrong without one of the files.
    pub fn snapshot(&self) -> Result<Arc<Snapshot>, Diagnostic> {
        let snapshot = self.registry.snapshot();
        snapshot.ensure_readable().map(|()| snapshot)
    }

    pub fn host(&self) -> &'static Host {
        self.registry.catalog().host()
    }

    /// For a command that saves. A change to a copy in memory would end with the command.
    pub fn require_config_file(&self) -> Result<(), Diagnostic> {
        if self.registry.config_path().is_some() {
            return Ok(());
        }
        self.registry.home()?;
        Err(Diagnostic::error(
            Problem::Missing,
            "there is no file to save to: the program supplies its own configuration",
        )
        .with_fix("make the change where the program gets it from"))
    }

    /// A value that is fatal to the host is only a warning to a command that goes on.
    pub fn report_warnings(&self) {
        self.has_reported_warnings.set(true);
        self.console.errors.report_warnings(self.registry.snapshot().diagnostics());
    }

    /// Even a command that reports no other warning must say that it wrote to a folder `${HOME}`.
    fn report_folder_warnings(&self) {
        if self.writes_files.get() && !self.has_reported_warnings.get() {
            let warnings = self.host().folder_warnings(self.registry.environment());
            self.console.errors.report_warnings(&warnings);
        }
    }

    pub fn find_flag(&self, id: &str) -> Result<&'static Flag, Diagnostic> {
        let flag = self.registry.catalog().find_flag(id)?;
        self.console.errors.report_warnings(&flag.deprecation(id));
        Ok(flag)
    }

    /// A script gets the path's exact bytes; a terminal gets no control character.
    pub fn print_path(&mut self, path: &Path) -> Outcome {
        if self.json {
            self.console.json(&serde_json::json!({ "path": path.to_string_lossy() }))?;
        } else if io::stdout().is_terminal() {
            writeln!(self.console, "{}", printable(&path.to_string_lossy()))?;
        } else {
            io::stdout().write_all(&[path.as_os_str().as_encoded_bytes(), b"\n"].concat())?;
        }
        Ok(())
    }

    /// For a command that writes. `None` when the host keeps no log, or has its own subscriber, which
    /// then gets the lines. Ours lasts only for the command, so the host can still start its own afterwards.
    pub fn start_logs(&self) -> Option<CommandLogs> {
        self.writes_files.set(true);
        let is_unclaimed = tracing::dispatcher::get_default(|current| current.is::<NoSubscriber>());
        if !is_unclaimed || !self.registry.has_log() {
            return None;
        }
        let (logs, scope) = self.scoped_logs();
        Some(CommandLogs { logs, _scope: scope, errors: self.console.errors })
    }

    /// Sends this thread's events to the logs until the guard drops.
    pub fn scoped_logs(&self) -> (Logs, DefaultGuard) {
        self.writes_files.set(true);
        let (layer, logs) = self.registry.log_layer();
        (logs, tracing::subscriber::set_default(tracing_subscriber::registry().with(layer)))
    }
}

/// Warns at the end of a command if its log could not be written, which is no reason to fail it.
pub(crate) struct CommandLogs {
    logs: Logs,
    _scope: DefaultGuard,
    errors: Errors,
}

impl Drop for CommandLogs {
    fn drop(&mut self) {
        self.errors.report_warnings(&self.logs.flush().err());
    }
}
