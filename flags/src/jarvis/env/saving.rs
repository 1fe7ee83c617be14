//! The `env` commands that change one workspace.
//!
//! A workspace is a directory for which the user has saved environment variables.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use jarvis_engines::workspace::{self, Shell, Workspace, dotenv, is_exported, is_hook_loaded};
use jarvis_registry::user_text::printable;
use jarvis_registry::{Diagnostic, Location, Problem};
use serde_json::json;

use super::hook::program_path;
use crate::commands::{Context, Outcome};
use crate::panel::{VariablesPanel, terminal};

/// Runs the commands that change the variables of `workspace`, and reports the changes.
pub(super) struct WorkspaceEditor {
    pub workspace: Workspace,
    /// Whether the user chose the workspace with `--workspace`.
    pub is_chosen_by_user: bool,
}

impl WorkspaceEditor {
    pub fn set(&self, context: &mut Context, assignments: &[OsString]) -> Outcome {
        // Errors name an argument by its position, because its text may be a secret.
        let variables = assignments.iter().zip(1..).map(|(assignment, number)| {
            let error = |cause, fix| {
                Diagnostic::error(Problem::InvalidValue, format!("argument {number} {cause}"))
                    .with_fix(fix)
            };
            let text = assignment
                .to_str()
                .ok_or_else(|| error("is not UTF-8 text", "convert it to UTF-8"))?;
            text.split_once('=').ok_or_else(|| {
                error("has no `=`", "write it as NAME=VALUE, with no spaces around the `=`")
            })
        });
        self.save(context, &variables.collect::<Result<Vec<_>, _>>()?)
    }

    pub fn import(&self, context: &mut Context, file: &Path) -> Outcome {
        let rows =
            dotenv::parse(&read_text(file)?).map_err(|error| error.at(Location::file(file)))?;
        let variables: Vec<_> = rows.iter().map(|(name, value)| (&**name, &**value)).collect();
        self.save(context, &variables)
    }

    pub fn unset(&self, context: &mut Context, names: &[String]) -> Outcome {
        let _logs = context.start_logs();
        let changed_names =
            self.workspace.unset(&names.iter().map(String::as_str).collect::<Vec<_>>())?;
        self.print_result(context, "Removed", &changed_names)
    }

    pub fn clear(&self, context: &mut Context) -> Outcome {
        let _logs = context.start_logs();
        self.print_result(context, "Removed", &self.workspace.clear()?)
    }

    pub fn edit(&self, context: &mut Context) -> Outcome {
        let terminal_claim = terminal::claim(
            context.registry.environment(),
            "use `env list`, `env set` and `env unset`",
        )?;
        let mut panel = VariablesPanel::new(&context.registry, &self.workspace)?;
        // Start the logs only when the panel saves. Browsing should not create a log file.
        let mut logs = None;
        let changed_names = terminal::run(terminal_claim, &mut panel, || {
            logs.get_or_insert_with(|| context.start_logs());
        })?;
        let changed_names = changed_names.unwrap_or_default();
        self.report_warnings(
            context,
            &changed_names.iter().map(String::as_str).collect::<Vec<_>>(),
        )?;
        self.print_result(context, "Changed", &changed_names)
    }

    fn save(&self, context: &mut Context, variables: &[(&str, &str)]) -> Outcome {
        // Do not start the logs if the save will be refused, so that a mistake creates no log file.
        let are_all_valid = variables
            .iter()
            .all(|(name, value)| is_exported(name) && workspace::validate(name, value).is_ok());
        let _logs = if are_all_valid { Some(context.start_logs()) } else { None };
        let changed_names = self.workspace.set(variables)?;
        self.report_warnings(
            context,
            &variables.iter().map(|&(name, _)| name).collect::<Vec<_>>(),
        )?;
        self.print_result(context, "Changed", &changed_names)
    }

    fn report_warnings(&self, context: &Context, names: &[&str]) -> Outcome {
        if names.is_empty() {
            return Ok(());
        }
        let variables = self.workspace.variables()?;
        let errors = context.console.errors;
        errors.report_warnings(&self.workspace.warnings(&variables, names));
        if names.contains(&"PATH") && variables.contains_key("PATH") {
            // The suggested command names this program by its full path, because the new PATH may
            // not include the program's folder.
            let quoted = |path: &Path| Shell::Bash.quote(path.as_os_str().as_encoded_bytes());
            let program = quoted(&program_path(context.registry.environment())?);
            let directory = quoted(self.workspace.directory());
            errors.report(
                &Diagnostic::warning(Problem::Conflict, "this replaces the whole PATH in the workspace")
                    .at(Location::variable("PATH"))
                    .with_fix(format!(
                        "if commands are no longer found, run {program} env --workspace {directory} unset PATH"
                    )),
            );
        }
        Ok(())
    }

    fn print_result(&self, context: &mut Context, verb: &str, changed_names: &[String]) -> Outcome {
        let directory = self.workspace.directory();
        let is_expected = self.is_chosen_by_user || self.workspace.is_expected_in(".");
        if !is_expected && !changed_names.is_empty() {
            let is_above =
                Workspace::at(&context.registry, ".")?.directory().starts_with(directory);
            let place = if is_above { "above this directory" } else { "in the main checkout" };
            let message = format!(
                "this changed the workspace {}, which is {place}, and so every folder in it",
                Location::file(directory)
            );
            let fix = "to change this directory's own variables, add `--workspace .`";
            let warning = Diagnostic::warning(Problem::Conflict, message).with_fix(fix);
            context.console.errors.report(&warning);
        }
        let directory = directory.to_string_lossy();
        if context.json {
            return Ok(context
                .console
                .json(&json!({ "workspace": directory, "changed": changed_names }))?);
        }
        let summary = match changed_names {
            [] => "Nothing was changed".to_owned(),
            names => format!("{verb} {}", names.join(", ")),
        };
        writeln!(
            context.console,
            "{}",
            printable(&format!("{summary} in the workspace {directory}"))
        )?;
        if !changed_names.is_empty() && !is_hook_loaded(context.registry.environment()) {
            context.console.paragraph(
                "  ",
                "Nothing will happen in this shell, because the hook is not loaded. \
                 See `jarvis-flags env hook --help`, or run commands with `jarvis-flags env exec`.",
            )?;
        }
        Ok(())
    }
}

/// Reads `file`, or standard input if `file` is `-`.
fn read_text(file: &Path) -> Result<String, Diagnostic> {
    const MAX_INPUT_BYTES: u64 = 4 << 20;
    let mut bytes = Vec::new();
    let read_result = match file.to_str() {
        Some("-") => io::stdin().take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes),
        _ => {
            File::open(file).and_then(|file| file.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes))
        }
    };
    read_result.map_err(|error| Diagnostic::io("read the file", file, &error))?;
    let invalid_file = |cause, fix| {
        Diagnostic::error(Problem::InvalidValue, cause).at(Location::file(file)).with_fix(fix)
    };
    if bytes.len() as u64 > MAX_INPUT_BYTES {
        return Err(invalid_file(
            "the file is past the limit of 4 MiB",
            "check that it is a .env file",
        ));
    }
    String::from_utf8(bytes).map_err(|_| {
        invalid_file("the file is not UTF-8 text", "save it as UTF-8, not UTF-16 or Latin-1")
    })
}
