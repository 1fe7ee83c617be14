//! The `project` commands, for the config file that a team commits to its repository.
//!
//! A project's file takes effect only after the user has trusted the project.

mod list;

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use jarvis_registry::Destination;
use jarvis_registry::user_text::printable;
use jarvis_registry::{Diagnostic, Location, Project, Source, Toggle, Value};
use serde::Serialize;
use serde_json::{Map, json};

use super::toggle;
use super::values::{self, Assignment, Key};
use super::{Context, Failure, Ids, Outcome, examples};

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Show the project's file, whether it is trusted, and what it sets
    #[command(after_help = examples!("project show"))]
    Show,
    /// Let this project's file set flags and settings, even if the file changes later
    #[command(after_help = examples!("project trust"))]
    Trust,
    /// Stop a project's file from setting anything
    #[command(after_help = examples!("project untrust", "project untrust ../old-clone"))]
    Untrust {
        /// The project's folder, which need not exist any more. The default is the current project
        #[arg(id = "flags.path", value_name = "PATH", value_hint = clap::ValueHint::DirPath)]
        path: Option<PathBuf>,
    },
    /// List the trusted projects, and mark those that are gone
    #[command(after_help = examples!("project list"))]
    List,
    /// Turn flags on in the project's file, which is created if there is none
    #[command(after_help = examples!("project enable my-flag", "project enable --local my-flag"))]
    Enable(Edit<Ids>),
    /// Turn flags off in the project's file, which is created if there is none
    #[command(after_help = examples!("project disable my-flag"))]
    Disable(Edit<Ids>),
    /// Remove flags from the project's file
    #[command(after_help = examples!("project reset my-flag"))]
    Reset(Edit<Ids>),
    /// Check a value and save it in the project's file, which is created if there is none
    #[command(after_help = examples!("project set my.setting 90000"))]
    Set(Edit<Assignment>),
    /// Remove a setting or a flag from the project's file
    #[command(after_help = examples!("project unset my.setting"))]
    Unset(Edit<Key>),
}

#[derive(Debug, Args)]
#[group(skip)]
pub(crate) struct Edit<Change: Args> {
    #[command(flatten)]
    change: Change,
    /// Use your own file for this project, which stays out of git
    #[arg(long)]
    local: bool,
}

impl<Change: Args> Edit<Change> {
    fn file(&self) -> Destination {
        if self.local { Destination::Local } else { Destination::Project }
    }
}

impl Command {
    pub fn run(self, context: &mut Context) -> Outcome {
        match self {
            Self::Set(edit) => {
                let file = edit.file();
                edit.change.save(context, file)
            }
            Self::Unset(edit) => values::save(context, &edit.change.key, None, edit.file()),
            Self::Show => show(context, None),
            Self::Trust => set_trust(context, true),
            Self::Untrust { path: None } => set_trust(context, false),
            Self::Untrust { path: Some(path) } => untrust_folder(context, &path),
            Self::List => list::run(context),
            Self::Enable(edit) => {
                toggle::run(context, &edit.change.ids, Toggle::Enable, edit.file())
            }
            Self::Disable(edit) => {
                toggle::run(context, &edit.change.ids, Toggle::Disable, edit.file())
            }
            Self::Reset(edit) => toggle::run(context, &edit.change.ids, Toggle::Reset, edit.file()),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ProjectJson {
    root: Option<String>,
    path: Option<String>,
    trusted: bool,
    /// The folder in the main checkout from which a git worktree inherits its trust.
    #[serde(skip_serializing_if = "Option::is_none")]
    trusted_through: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<Map<String, serde_json::Value>>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    local_values: Map<String, serde_json::Value>,
    /// Only the project file nearest to the current directory applies. This holds a note for each
    /// ignored key in the project files further up.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hidden: Vec<Diagnostic>,
    /// Whether `trust` or `untrust` changed anything. It is `None` for `project show`.
    #[serde(skip_serializing_if = "Option::is_none")]
    changed: Option<bool>,
}

impl ProjectJson {
    fn new(project: Option<&Project>, changed: Option<bool>) -> Self {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        Self {
            root: project.map(Project::root).map(text),
            path: project.map(Project::path).map(text),
            trusted: project.is_some_and(Project::is_trusted),
            trusted_through: project.and_then(Project::trusted_through).map(text),
            values: None,
            local_values: Map::new(),
            hidden: Vec::new(),
            changed,
        }
    }
}

fn set_trust(context: &mut Context, trusted: bool) -> Outcome {
    let _logs = context.start_logs();
    let changed = context.registry.set_project_trust(trusted)?;
    show(context, Some(changed))?;
    // A git worktree stays trusted as long as its main checkout is trusted. Exit with 1, so that a
    // script does not assume that `untrust` worked.
    let snapshot = context.registry.snapshot();
    if snapshot.project().and_then(Project::trusted_through).is_some() {
        return Err(Failure::NegativeAnswer);
    }
    Ok(())
}

/// Runs `project untrust PATH`. Exits with 1 if the folder was not in the list of trusted projects,
/// so that a mistyped path is noticed. Also exits with 1 if the folder still inherits trust from a
/// main git checkout.
fn untrust_folder(context: &mut Context, folder: &Path) -> Outcome {
    let (registry, _logs) = (context.registry.clone(), context.start_logs());
    let project = registry.project_in(folder)?;
    let changed = registry.untrust_project(&project)?;
    let project_after = registry.project_in(project.root())?;
    // The folder may have been replaced by a symbolic link to a different project. Ignore the trust
    // of that other project.
    let main_checkout_folder =
        if project_after.root() == project.root() { project_after.trusted_through() } else { None };
    let root = Location::file(project.root());
    if context.json {
        let mut reply = ProjectJson::new(Some(&project), Some(changed));
        reply.trusted = main_checkout_folder.is_some();
        reply.trusted_through =
            main_checkout_folder.map(|folder| folder.to_string_lossy().into_owned());
        context.console.json(&reply)?;
    } else if let Some(main_checkout_folder) = main_checkout_folder {
        writeln!(context.console, "{root} is still trusted.")?;
        write_inherited_trust(context, main_checkout_folder)?;
    } else if changed {
        writeln!(context.console, "{root} is no longer trusted.")?;
    } else {
        let list_command = context.host().command_line("project list");
        writeln!(
            context.console,
            "{root} is not among the trusted projects: see `{list_command}`."
        )?;
    }
    if changed && main_checkout_folder.is_none() { Ok(()) } else { Err(Failure::NegativeAnswer) }
}

fn write_inherited_trust(context: &mut Context, folder: &Path) -> Outcome {
    let (folder, untrust_command) =
        (Location::file(folder), context.host().command_line("project untrust"));
    let text = format!(
        "It is in a git worktree, and its trust comes from the main checkout's {folder}.\n\
         To take that back from every worktree, run `{untrust_command}` there."
    );
    Ok(context.console.paragraph("", &text)?)
}

/// Prints the path of the project's file, whether the project is trusted, and the values in the
/// file. After `trust` or `untrust`, `changed` says whether that command changed anything. For
/// `project show`, `changed` is `None`.
///
/// A mistake in the file is printed as a warning and does not stop the command, so that the user
/// can still review the file.
fn show(context: &mut Context, changed: Option<bool>) -> Outcome {
    let snapshot = context.registry.snapshot();
    let project = snapshot.project();
    let trusted = project.is_some_and(Project::is_trusted);
    let [values, local_values] = [Source::Project, Source::Local].map(|source| {
        let Some(contents) = snapshot.project_contents(source) else { return Vec::new() };
        if changed.is_none() || trusted {
            context.console.errors.report_warnings(&contents.diagnostics);
        }
        contents.values
    });
    let hidden = if trusted { snapshot.hidden_project_keys(None) } else { Vec::new() };
    if context.json {
        let to_map = |values: &[(String, Value)]| {
            values.iter().map(|(key, value)| (key.clone(), json!(value))).collect()
        };
        let (values, local_values) = (Some(to_map(&values)), to_map(&local_values));
        let reply =
            ProjectJson { values, local_values, hidden, ..ProjectJson::new(project, changed) };
        return Ok(context.console.json(&reply)?);
    }

    let host = context.host();
    let console = &mut context.console;
    let Some(project) = project else {
        return Ok(writeln!(console, "There is no project file in this directory or above it.")?);
    };
    let state = match (trusted, changed) {
        (true, Some(_)) if project.trusted_through().is_some() => "is still trusted",
        (true, Some(true)) => "is now trusted",
        (true, _) => "is trusted",
        (false, Some(true)) => "is no longer trusted",
        (false, _) => "is not trusted",
    };
    writeln!(console, "{} {state}.", Location::file(project.main_path()))?;
    let verb = if trusted { "sets" } else { "would set" };
    let mut files = vec![("It".to_owned(), values)];
    if project.main_path() == project.local_path() {
        files[0].1 = local_values;
    } else if !local_values.is_empty() {
        files.push((Location::file(project.local_path()).to_string(), local_values));
    }
    for (file, values) in files {
        writeln!(console, "{file} {verb}{}", if values.is_empty() { " nothing." } else { ":" })?;
        for (key, value) in values {
            writeln!(console, "  {} = {value}", printable(&key))?;
        }
    }
    if !trusted && changed.is_none() {
        writeln!(console, "To let it, run `{}`.", host.command_line("project trust"))?;
    }
    if let Some(folder) = project.trusted_through() {
        write_inherited_trust(context, folder)?;
    }
    context.print_notes(&hidden)
}
