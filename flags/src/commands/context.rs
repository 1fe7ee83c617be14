//! What every command starts from, and how it ends.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;
use jarvis_registry::__private::{printable, quoted};
use jarvis_registry::logs::Logs;
use jarvis_registry::{
    Builder, Diagnostic, Environment, Flag, Problem, Registry, Severity, Snapshot,
};

use crate::console::{Console, Errors};
use crate::wording::engine_names;

const ERROR: u8 = 2;

#[derive(Debug, Args)]
pub(crate) struct Options {
    /// Resolve for this engine, whatever the environment selects
    #[arg(long, global = true, value_name = "ENGINE")]
    engine: Option<String>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

pub(crate) struct Context {
    pub registry: Registry,
    pub console: Console,
    pub json: bool,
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
        let registry = match self.build(builder) {
            Ok(registry) => registry,
            Err(error) => {
                Console::new(&Environment::capture()).errors.report(&error);
                return ExitCode::from(ERROR);
            }
        };
        let console = Console::new(registry.environment());
        let mut context = Context { registry, console, json: self.json };
        let outcome = command(&mut context);
        let flushed = context.console.flush();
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
        context.console.errors.report(&error);
        ExitCode::from(ERROR)
    }

    fn build(&self, builder: Builder) -> Result<Registry, Diagnostic> {
        let Some(name) = &self.engine else {
            return builder.build();
        };
        let engines = builder.host().engines();
        match engines.iter().find(|engine| engine.name().eq_ignore_ascii_case(name)) {
            Some(engine) => builder.engine(engine).build(),
            None => Err(Diagnostic::error(
                Problem::UnknownName,
                format!("no engine is called {}", quoted(name)),
            )
            .with_fix(format!("the engines are {}", engine_names(engines).join(", ")))),
        }
    }
}

impl Context {
    /// The values, for a command whose answer would be wrong without config.toml.
    pub fn snapshot(&self) -> Result<Arc<Snapshot>, Diagnostic> {
        let snapshot = self.registry.snapshot();
        snapshot.config_error().cloned().map_or(Ok(snapshot), Err)
    }

    /// A value that is fatal to the host is only a warning to a command that goes on.
    pub fn report_warnings(&self) {
        let diagnostics = self.registry.diagnostics().into_iter();
        let warnings: Vec<_> = diagnostics
            .map(|found| found.clone().with_severity(found.severity().min(Severity::Warning)))
            .collect();
        self.console.errors.report_warnings(&warnings);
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

    /// For a command that writes. `None` when the host has started its own logs, which then get the lines.
    pub fn start_logs(&self) -> Option<CommandLogs> {
        let logs = self.registry.start_logs().ok()?;
        Some(CommandLogs { logs, errors: self.console.errors })
    }
}

/// Warns at the end of a command if its log could not be written, which is no reason to fail it.
pub(crate) struct CommandLogs {
    logs: Logs,
    errors: Errors,
}

impl Drop for CommandLogs {
    fn drop(&mut self) {
        if let Err(error) = self.logs.flush() {
            self.errors.report(&error.with_severity(Severity::Warning));
        }
    }
}
