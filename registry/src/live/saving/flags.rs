//! Saving toggles.

use super::Destination;
use super::project::not_for_projects;
use crate::catalog::Index;
use crate::config::{self, Edit, Toggle};
use crate::declare::Flag;
use crate::live::{Registry, record};
use crate::report::Diagnostic;
use crate::resolve::{Explanation, Snapshot};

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
        self.toggle_in(Destination::User, toggles, &[])
    }

    /// Like [`toggle_all`](Self::toggle_all), in the project's file. With no such file it creates
    /// one at the repository's root, else in the directory, and trusts it. A file that was there
    /// already does not become trusted.
    ///
    /// # Errors
    /// Also if a project may not set one of the flags, or a link leads out of the project.
    pub fn toggle_in_project(&self, toggles: &[(&Flag, Toggle)]) -> Result<Vec<Saved>, Diagnostic> {
        self.toggle_in(Destination::Project, toggles, &[])
    }

    /// Whether the flags' table in `file`, the user's or the project's, has the key `id`.
    #[doc(hidden)]
    pub fn has_flag_entry(&self, file: Destination, id: &str) -> bool {
        let edit = Edit::remove_unknown(self.catalog().host(), id);
        self.contents_of(file).is_some_and(|contents| edit.has_entry_in(&contents.document))
    }

    /// Saves `toggles` to the user's file or the project's, and in the same write removes the keys
    /// `unknown`, which are no flag's id.
    #[doc(hidden)]
    pub fn toggle_in(
        &self,
        file: Destination,
        toggles: &[(&Flag, Toggle)],
        unknown: &[&str],
    ) -> Result<Vec<Saved>, Diagnostic> {
        let is_refused =
            |(flag, toggle): &&(&Flag, Toggle)| *toggle != Toggle::Reset && !flag.is_for_projects();
        if file == Destination::Project
            && let Some((flag, _)) = toggles.iter().find(is_refused)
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
        let keys = Vec::from_iter(toggles.iter().map(|(flag, _)| record::flag_key(host, flag)));
        let written = self.save(file, &keys, &|document| config::apply(document, &edits))?;
        let snapshot = &written.snapshot;
        unknown.iter().for_each(|id| record::unknown_removed(id, file, self.environment()));
        let outcomes = toggles.iter().zip(indices).zip(&written.changed);
        let saved = outcomes.map(|((&(_, toggle), index), &changed)| {
            let explanation = snapshot.flags[index].clone();
            let saved = Saved {
                toggle,
                changed,
                overridden: snapshot.obstacle_to(file, explanation.layers_after_restart()),
                followers: followers(index, &before, snapshot),
                explanation,
            };
            let old = written.old_value(Index::Flag(index));
            record::toggle(&saved, &old, file, self.environment());
            saved
        });
        Ok(saved.collect())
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
