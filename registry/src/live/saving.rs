//! Saving to the user's file and to the project's.

use std::sync::Arc;

use super::{Registry, record};
use crate::catalog::Index;
use crate::config::{self, ConfigFile, Edit, Toggle};
use crate::declare::Flag;
use crate::files::Access;
use crate::report::{Diagnostic, Problem};
use crate::resolve::{Explanation, Snapshot};
use crate::source::{Inputs, Layer, Project, Source, overridden, set_trust};

/// What one toggle did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Saved {
    /// What was asked for.
    pub toggle: Toggle,
    /// False if the file already said so.
    pub changed: bool,
    /// The flag's state afterwards, which something stronger than the file may decide.
    pub explanation: Explanation,
    /// If the file that was saved to does not decide the flag: why, and how to undo that.
    pub overridden: Option<Diagnostic>,
    /// The flags that require this one, and went on or off with it.
    pub followers: Vec<&'static Flag>,
}

impl Registry {
    /// Saves one toggle. See [`toggle_all`](Self::toggle_all).
    pub fn toggle(&self, flag: &Flag, toggle: Toggle) -> Result<Saved, Diagnostic> {
        self.toggle_all(&[(flag, toggle)]).map(|mut saved| saved.swap_remove(0))
    }

    /// Saves the toggles to config.toml in one write, and publishes the result. What other
    /// processes have saved is kept, and is published too.
    ///
    /// # Errors
    /// If the file is broken, read-only or cannot be written. Nothing is saved then.
    pub fn toggle_all(&self, toggles: &[(&Flag, Toggle)]) -> Result<Vec<Saved>, Diagnostic> {
        self.toggle_in(Source::Config, toggles, &[])
    }

    /// Like [`toggle_all`](Self::toggle_all), in the project's file. With no such file it creates
    /// one at the repository's root, else in the directory, and trusts it. A file that was there
    /// already does not become trusted.
    ///
    /// # Errors
    /// Also if a project may not set one of the flags, or a link leads out of the project.
    pub fn toggle_in_project(&self, toggles: &[(&Flag, Toggle)]) -> Result<Vec<Saved>, Diagnostic> {
        self.toggle_in(Source::Project, toggles, &[])
    }

    /// Whether the flags' table in `file`, the user's or the project's, has the key `id`.
    #[doc(hidden)]
    pub fn has_flag_entry(&self, file: Source, id: &str) -> bool {
        let snapshot = self.snapshot();
        let contents = match (file, snapshot.project()) {
            (Source::Project, Some(project)) => ConfigFile::read(project.path(), None),
            (Source::Project, None) => return false,
            _ => snapshot.inputs.config.clone(),
        };
        Edit::remove_unknown(self.catalog().host(), id).has_entry_in(&contents.document)
    }

    /// Saves `toggles` to the user's file or the project's, and in the same write removes the keys
    /// `unknown`, which are no flag's id.
    #[doc(hidden)]
    pub fn toggle_in(
        &self,
        file: Source,
        toggles: &[(&Flag, Toggle)],
        unknown: &[&str],
    ) -> Result<Vec<Saved>, Diagnostic> {
        let is_refused =
            |(flag, toggle): &&(&Flag, Toggle)| *toggle != Toggle::Reset && !flag.is_for_projects();
        if let Some((flag, _)) = toggles.iter().find(is_refused).filter(|_| file == Source::Project)
        {
            return Err(not_for_projects(flag.id()));
        }
        let indices = toggles.iter().map(|(flag, _)| self.catalog().require(flag));
        let indices = indices.collect::<Result<Vec<_>, _>>()?;
        let host = self.catalog().host();
        let edits = toggles.iter().map(|&(flag, toggle)| Edit::toggle(host, flag, toggle));
        let removals = unknown.iter().map(|id| Edit::remove_unknown(host, id));
        let edits: Vec<_> = edits.chain(removals).collect();
        let before = self.snapshot();
        let (changed, snapshot) = self.save(file, &edits)?;
        unknown.iter().for_each(|id| record::unknown_removed(id, file, self.environment()));
        let outcomes = toggles.iter().zip(indices).zip(changed);
        let saved = outcomes.map(|((&(_, toggle), index), changed)| {
            let explanation = snapshot.flags[index].clone();
            Saved {
                toggle,
                changed,
                overridden: snapshot.obstacle_to(file, explanation.layers_after_restart()),
                followers: followers(index, &before, &snapshot),
                explanation,
            }
        });
        Ok(saved.inspect(|saved| record::toggle(saved, file, self.environment())).collect())
    }

    /// Returns which of `edits` changed the file, and this registry's values just after.
    pub(super) fn save(
        &self,
        file: Source,
        edits: &[Edit],
    ) -> Result<(Vec<bool>, Arc<Snapshot>), Diagnostic> {
        let shared = &self.shared;
        // A file is saved first, so that a wait for its lock holds up no reload.
        let before = self.snapshot();
        let (changed, main) = if file == Source::Project {
            let changed = save_in_project(&before.inputs, edits)?;
            shared.reopen(|_| Ok(changed))?
        } else if shared.store.file().is_some() {
            let (config, changed) = shared.store.save(&before.inputs.config, edits)?;
            shared.reopen(|inputs| {
                inputs.config = config;
                Ok(changed)
            })?
        } else {
            shared.reopen(|inputs| {
                let changed;
                (inputs.config, changed) = shared.store.save(&inputs.config, edits)?;
                Ok(changed)
            })?
        };
        let snapshot = if self.is_session() { self.snapshot() } else { main };
        shared.deliver();
        Ok((changed, snapshot))
    }

    /// Lets the project's file set values, in every process of this user, or stops that. Returns
    /// whether that changed anything.
    ///
    /// # Errors
    /// If there is no project to trust, or the list in the home cannot be read or saved.
    pub fn set_project_trust(&self, trusted: bool) -> Result<bool, Diagnostic> {
        let (snapshot, home) = (self.snapshot(), self.home()?);
        let inputs = &snapshot.inputs;
        let project =
            if trusted { Project::find(inputs) } else { Project::find_to_untrust(inputs, home) };
        let project = project.ok_or_else(|| no_project(inputs))?;
        let changed = set_trust(home, project.root(), trusted)?;
        self.shared.reopen(|_| Ok(()))?;
        record::trust(project.root(), trusted, changed, self.environment());
        self.shared.deliver();
        Ok(changed)
    }
}

impl Snapshot {
    /// What keeps an entry in `file` from deciding a value with these layers.
    pub(super) fn obstacle_to<T>(&self, file: Source, layers: &[Layer<T>]) -> Option<Diagnostic> {
        let project = self.project().filter(|_| file == Source::Project);
        overridden(layers, file).or_else(|| project?.distrust(self.catalog().host()))
    }
}

/// The flags that changed, or will at a restart, through a chain of `requires` to the flag `index`.
fn followers(index: usize, before: &Snapshot, after: &Snapshot) -> Vec<&'static Flag> {
    let catalog = after.catalog();
    let value = |snapshot: &Snapshot, index: usize| snapshot.flags[index].after_restart().enabled();
    let mut chain = vec![Index::Flag(index)];
    for &other in &catalog.order {
        if let Index::Flag(position) = other
            && catalog.dependencies(other).any(|needed| chain.contains(&needed))
            && value(before, position) != value(after, position)
            && value(after, position) == value(after, index)
            && value(before, index) != value(after, index)
        {
            chain.push(other);
        }
    }
    chain[1..].iter().map(|other| catalog.flags()[other.position()]).collect()
}

fn save_in_project(inputs: &Inputs, edits: &[Edit]) -> Result<Vec<bool>, Diagnostic> {
    let existing = Project::find(inputs);
    let project =
        existing.clone().or_else(|| Project::new(inputs)).ok_or_else(|| no_project(inputs))?;
    project.ensure_inside()?;
    let home = inputs.options.home.as_deref().map_err(Diagnostic::clone)?;
    // Or a new file would be left behind that could not be trusted.
    project.is_listed_in(home)?;
    let save = config::save(project.path(), Access::Usual, None, |document| {
        config::apply(document, edits)
    })?;
    if existing.is_none() && save.created {
        record::trust(
            project.root(),
            true,
            set_trust(home, project.root(), true)?,
            &inputs.options.environment,
        );
    }
    Ok(save.outcome)
}

fn no_project(inputs: &Inputs) -> Diagnostic {
    let host = inputs.host();
    let (message, fix) = match (host.project, Project::new(inputs)) {
        (None, _) => (
            format!("{} has no project files", host.name()),
            format!("use your own {}", host.config_file),
        ),
        (Some(_), None) => (
            "this directory cannot be a project".to_owned(),
            "change to the project's directory".to_owned(),
        ),
        (Some(folder), Some(_)) => (
            format!("there is no {folder}/{} in this directory or above it", host.config_file),
            format!(
                "change to the project's directory, or create one with `{}`",
                host.command_line("project enable ID")
            ),
        ),
    };
    Diagnostic::error(Problem::Missing, message).with_fix(fix)
}

pub(super) fn not_for_projects(name: &str) -> Diagnostic {
    Diagnostic::error(Problem::InvalidValue, format!("a project may not set `{name}`"))
        .with_fix("save it in your own config file instead")
}
