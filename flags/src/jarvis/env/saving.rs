//! The `env` commands that change one workspace.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use jarvis_engines::workspace::{self, Shell, Workspace, dotenv, is_exported, is_hook_loaded};
use jarvis_registry::user_text::printable;
use jarvis_registry::{Diagnostic, Location, Problem};
use serde_json::json;

use super::hook::own_path;
use crate::commands::{Context, Outcome};
use crate::panel::{VariablesPanel, terminal};

pub(super) struct Saving {
    pub workspace: Workspace,
    /// Whether the user gave `--workspace`.
    pub is_named: bool,
}

impl Saving {
    pub fn set(&self, context: &mut Context, assignments: &[OsString]) -> Outcome {
        // An argument is named by its number, since a malformed one may be a bare secret.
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
        let changed =
            self.workspace.unset(&names.iter().map(String::as_str).collect::<Vec<_>>())?;
        self.reply(context, "Removed", &changed)
    }

    pub fn clear(&self, context: &mut Context) -> Outcome {
        let _logs = context.start_logs();
        self.reply(context, "Removed", &self.workspace.clear()?)
    }

    pub fn edit(&self, context: &mut Context) -> Outcome {
        let claim = terminal::claim(
            context.registry.environment(),
            "use `env list`, `env set` and `env unset`",
        )?;
        let (mut panel, mut logs) =
            (VariablesPanel::new(&context.registry, &self.workspace)?, None);
        let changed = terminal::run(claim, &mut panel, || {
            logs.get_or_insert_with(|| context.start_logs());
        })?;
        let changed = changed.unwrap_or_default();
        self.warn(context, &changed.iter().map(String::as_str).collect::<Vec<_>>())?;
        self.reply(context, "Changed", &changed)
    }

    fn save(&self, context: &mut Context, variables: &[(&str, &str)]) -> Outcome {
        // The log is started only for what can be saved.
        let is_acceptable = variables
            .iter()
            .all(|(name, value)| is_exported(name) && workspace::validate(name, value).is_ok());
        let _logs = is_acceptable.then(|| context.start_logs());
        let changed = self.workspace.set(variables)?;
        self.warn(context, &variables.iter().map(|&(name, _)| name).collect::<Vec<_>>())?;
        self.reply(context, "Changed", &changed)
    }

    fn warn(&self, context: &Context, names: &[&str]) -> Outcome {
        if names.is_empty() {
            return Ok(());
        }
        let (variables, errors) = (self.workspace.variables()?, context.console.errors);
        errors.report_warnings(&self.workspace.warnings(&variables, names));
        if names.contains(&"PATH") && variables.contains_key("PATH") {
            // By its whole path, since the new PATH may not lead to it.
            let quoted = |path: &Path| Shell::Bash.quote(path.as_os_str().as_encoded_bytes());
            let program = quoted(&own_path(context.registry.environment())?);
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

    fn reply(&self, context: &mut Context, verb: &str, changed: &[String]) -> Outcome {
        let directory = self.workspace.directory();
        let is_above =
            !self.is_named && Workspace::at(&context.registry, ".")?.directory() != directory;
        if is_above && !changed.is_empty() {
            let message = format!(
                "this changed the workspace {}, which is above this directory, and so every folder in it",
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
                .json(&json!({ "workspace": directory, "changed": changed }))?);
        }
        let what = match changed {
            [] => "Nothing was changed".to_owned(),
            names => format!("{verb} {}", names.join(", ")),
        };
        writeln!(
            context.console,
            "{}",
            printable(&format!("{what} in the workspace {directory}"))
        )?;
        if !changed.is_empty() && !is_hook_loaded(context.registry.environment()) {
            context.console.paragraph(
                "  ",
                "Nothing will happen in this shell, because the hook is not loaded. \
                 See `jarvis-flags env hook --help`, or run commands with `jarvis-flags env exec`.",
            )?;
        }
        Ok(())
    }
}

fn read_text(file: &Path) -> Result<String, Diagnostic> {
    const MAX_INPUT_BYTES: u64 = 4 << 20;
    let mut bytes = Vec::new();
    let read = match file.to_str() {
        Some("-") => io::stdin().take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes),
        _ => {
            File::open(file).and_then(|file| file.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes))
        }
    };
    read.map_err(|error| Diagnostic::io("read the file", file, &error))?;
    let refusal = |cause, fix| {
        Diagnostic::error(Problem::InvalidValue, cause).at(Location::file(file)).with_fix(fix)
    };
    if bytes.len() as u64 > MAX_INPUT_BYTES {
        return Err(refusal("the file is past the limit of 4 MiB", "check that it is a .env file"));
    }
    String::from_utf8(bytes).map_err(|_| {
        refusal("the file is not UTF-8 text", "save it as UTF-8, not UTF-16 or Latin-1")
    })
}
