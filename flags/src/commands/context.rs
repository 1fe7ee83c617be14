//! The parts that all commands share: the global options, the loaded registry and the exit codes.
//!
//! The host is the program that offers these commands. Its home is the folder that holds the config
//! file and the logs.

use std::cell::Cell;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use jarvis_registry::logs::Logs;
use jarvis_registry::user_text::{printable, quoted};
use jarvis_registry::{
    Builder, Diagnostic, Environment, Flag, Host, KeyExplanation, Problem, Registry, Snapshot,
};
use tracing::subscriber::{DefaultGuard, NoSubscriber};
use tracing_subscriber::layer::SubscriberExt;

use crate::console::{Console, Errors, render};
use crate::wording::engine_names;

const ERROR_EXIT_CODE: u8 = 2;

// The options that every command takes. (A doc comment here would become the help.)
//
// clap treats two global options with the same id as one. So our ids start with `flags.`, to differ
// from the ids of the host's options. `json` has a plain id on purpose, so that it is the same
// option as the host's `--json`.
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

/// What a command works with.
pub(crate) struct Context {
    pub registry: Registry,
    pub console: Console,
    pub json: bool,
    /// Whether the command has started to write files, such as a log or the config file.
    writes_files: Cell<bool>,
    has_reported_warnings: Cell<bool>,
}

pub(crate) type Outcome = Result<(), Failure>;

/// Why a command does not exit with 0.
pub(crate) enum Failure {
    /// The command worked, but its answer is negative: for example, a flag is off, a search has no
    /// match, or a check found problems. The exit code is 1.
    NegativeAnswer,
    /// An error that still has to be printed.
    Error(Diagnostic),
    /// An error that has already been printed.
    Reported,
    /// The output could not be written.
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
    /// Loads the registry, runs `command` and returns the exit code. The registry loads even if a
    /// config file is broken. Each command decides whether it needs that file.
    pub fn run(&self, builder: Builder, command: impl FnOnce(&mut Context) -> Outcome) -> ExitCode {
        let registry = match self.with_engine(builder).and_then(Builder::build_despite_files) {
            Ok(registry) => registry,
            Err(error) => {
                Console::new(&Environment::capture(), self.json).errors.report(&error);
                return ExitCode::from(ERROR_EXIT_CODE);
            }
        };
        let console = Console::new(registry.environment(), self.json);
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

    /// Like [`run`](Self::run), for a command that must not read this machine's config files.
    pub fn run_without_registry(
        &self,
        builder: Builder,
        command: impl FnOnce(Builder, &mut Console) -> Outcome,
    ) -> ExitCode {
        let mut console = Console::new(&Environment::capture(), self.json);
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
        Err(Failure::NegativeAnswer) => return ExitCode::FAILURE,
        Err(Failure::Reported) => return ExitCode::from(ERROR_EXIT_CODE),
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            return ExitCode::SUCCESS;
        }
        Err(Failure::Output(error)) => {
            Diagnostic::error(Problem::Io, format!("cannot write the output: {error}"))
        }
        Err(Failure::Error(error)) => error,
    };
    console.errors.report(&error);
    ExitCode::from(ERROR_EXIT_CODE)
}

impl Context {
    /// Returns the current values of all flags and settings. Fails if a config file that the values
    /// depend on cannot be read.
    pub fn snapshot(&self) -> Result<Arc<Snapshot>, Diagnostic> {
        let snapshot = self.registry.snapshot();
        snapshot.ensure_readable()?;
        Ok(snapshot)
    }

    pub fn host(&self) -> &'static Host {
        self.registry.catalog().host()
    }

    /// Fails if there is no config file to save to. Without a file, the registry would change the
    /// config only in memory, and the change would be lost when the command ends.
    pub fn require_config_file(&self) -> Result<(), Diagnostic> {
        if self.registry.config_path().is_some() {
            return Ok(());
        }
        // If the cause is a missing home, report that instead.
        self.registry.home()?;
        Err(Diagnostic::error(
            Problem::Missing,
            "there is no file to save to: the program supplies its own configuration",
        )
        .with_fix("make the change where the program gets it from"))
    }

    /// Prints all of the registry's diagnostics as warnings. Even an error that is fatal to the
    /// host becomes a warning, because this command can still run.
    pub fn report_warnings(&self) {
        self.report_warnings_except(None);
    }

    pub fn report_warnings_except(&self, problem: Option<Problem>) {
        self.has_reported_warnings.set(true);
        let snapshot = self.registry.snapshot();
        let warnings = snapshot.diagnostics().iter();
        self.console
            .errors
            .report_warnings(warnings.filter(|warning| Some(warning.problem()) != problem));
    }

    /// Like [`report_warnings`](Self::report_warnings), and ends by saying so if the host would not
    /// start. It is for the commands that give an overview.
    pub fn report_warnings_and_start_failure(&self) {
        self.has_reported_warnings.set(true);
        let snapshot = self.registry.snapshot();
        let failure = snapshot.ensure_valid().err();
        let others = snapshot.diagnostics().iter().filter(|other| Some(*other) != failure.as_ref());
        self.console.errors.report_warnings(others);
        if let Some(error) = failure {
            let effect = format!("{} would not start", self.host().name());
            self.console.errors.report_warnings([&error.with_effect(&effect)]);
        }
    }

    /// Warns of a mistake in the environment variables that name the home and the log folder, such
    /// as a `${HOME}` that no shell expanded. A command that writes in these folders must print
    /// this warning, even if it prints no other warning.
    fn report_folder_warnings(&self) {
        if self.writes_files.get() && !self.has_reported_warnings.get() {
            let warnings = self.host().folder_warnings(self.registry.environment());
            self.console.errors.report_warnings(&warnings);
        }
    }

    /// Finds a flag, and warns if `id` is a deprecated name of the flag.
    pub fn find_flag(&self, id: &str) -> Result<&'static Flag, Diagnostic> {
        self.with_warnings_on_name(id, self.registry.catalog().find_flag(id))
    }

    /// Explains the flag, setting or table key that the user means by `name`.
    pub fn explain(&self, snapshot: &Snapshot, name: &str) -> Result<KeyExplanation, Diagnostic> {
        self.with_warnings_on_name(name, snapshot.explain_name(name))
    }

    /// Warns if `name` is deprecated, or if it is unknown because a plugin's manifest was rejected.
    fn with_warnings_on_name<T>(
        &self,
        name: &str,
        found: Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let (catalog, errors) = (self.registry.catalog(), &self.console.errors);
        match found {
            Ok(_) => errors.report_warnings(&catalog.deprecation(name)),
            Err(_) => errors.report_warnings(catalog.warnings_about_plugin(name)),
        }
        found
    }

    /// Prints notes below a command's result. With `--json` the notes go to stderr instead.
    pub fn print_notes(&mut self, notes: &[Diagnostic]) -> Outcome {
        if self.json {
            for note in notes {
                self.console.errors.report(note);
            }
        } else if !notes.is_empty() {
            write!(self.console, "\n{}", String::from_iter(notes.iter().map(render)))?;
        }
        Ok(())
    }

    /// Prints a path. A script gets the exact bytes. On a terminal, control characters are escaped.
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

    /// Starts logging, for a command that changes something. Logging stops when the returned value
    /// is dropped, so the host can still install its own `tracing` subscriber afterwards.
    ///
    /// Returns `None` if the host keeps no log. Also returns `None` if the host already has a
    /// subscriber, because that subscriber then receives the events.
    pub fn start_logs(&self) -> Option<CommandLogs> {
        self.writes_files.set(true);
        let has_subscriber =
            tracing::dispatcher::get_default(|current| !current.is::<NoSubscriber>());
        if has_subscriber || !self.registry.has_log() {
            return None;
        }
        let (logs, subscriber_guard) = self.scoped_logs();
        Some(CommandLogs { logs, _subscriber_guard: subscriber_guard, errors: self.console.errors })
    }

    /// Sends this thread's events to the logs until the guard drops.
    pub fn scoped_logs(&self) -> (Logs, DefaultGuard) {
        self.writes_files.set(true);
        let (layer, logs) = self.registry.log_layer();
        (logs, tracing::subscriber::set_default(tracing_subscriber::registry().with(layer)))
    }
}

/// The logs of one command. Dropping this value flushes the logs. A failed flush only prints a
/// warning, because the command itself has done its job.
pub(crate) struct CommandLogs {
    logs: Logs,
    _subscriber_guard: DefaultGuard,
    errors: Errors,
}

impl Drop for CommandLogs {
    fn drop(&mut self) {
        self.errors.report_warnings(&self.logs.flush().err());
    }
}
