//! Saving a toggle. A toggle turns a flag on, turns it off, or resets it.

use super::Destination;
use super::project::not_for_projects_error;
use crate::catalog::Index;
use crate::config::{self, Edit, Toggle};
use crate::declare::Flag;
use crate::live::{Registry, record};
use crate::report::Diagnostic;
use crate::resolve::{Explanation, Snapshot};

/// The result of saving one toggle.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Saved {
    /// The toggle that was requested.
    pub toggle: Toggle,
    /// Whether the file changed. This is false if the file already had the requested value.
    pub changed: bool,
    /// The flag's state after the save. Another source may override the file, so the state can
    /// differ from the toggle.
    pub explanation: Explanation,
    /// A warning if the saved toggle does not take effect. The warning gives the reason and the
    /// fix.
    pub overridden: Option<Diagnostic>,
    /// The flags that require this flag, and that turned on or off because of the toggle.
    pub followers: Vec<&'static Flag>,
}

impl Registry {
    /// Saves one toggle. See [`toggle_all`](Self::toggle_all).
    pub fn toggle(&self, flag: &Flag, toggle: Toggle) -> Result<Saved, Diagnostic> {
        self.toggle_all(&[(flag, toggle)]).map(|mut saved| saved.swap_remove(0))
    }

    /// Saves the toggles to config.toml in one write, and updates the registry's values. If other
    /// processes have saved changes to the file, those changes are kept and loaded too.
    ///
    /// # Errors
    /// If the file is broken, read-only or cannot be written. Nothing is saved then.
    pub fn toggle_all(&self, toggles: &[(&Flag, Toggle)]) -> Result<Vec<Saved>, Diagnostic> {
        self.toggle_in(Destination::User, toggles, &[])
    }

    /// Like [`toggle_all`](Self::toggle_all), but saves to the project's config file.
    ///
    /// If the project has no config file, this method creates the file and trusts the project. The
    /// file is created at the root of the repository, or in the current directory if there is no
    /// repository. Saving to an existing file does not make that file trusted.
    ///
    /// # Errors
    /// The same as [`toggle_all`](Self::toggle_all). The call also fails if a project may not set
    /// one of the flags, or if a symbolic link points outside the project.
    pub fn toggle_in_project(&self, toggles: &[(&Flag, Toggle)]) -> Result<Vec<Saved>, Diagnostic> {
        self.toggle_in(Destination::Project, toggles, &[])
    }

    /// Whether the table of flags in `file` has the key `id`.
    #[doc(hidden)]
    pub fn has_flag_entry(&self, file: Destination, id: &str) -> bool {
        let edit = Edit::remove_unknown(self.catalog().host(), id);
        self.contents_of(file).is_some_and(|contents| edit.has_entry_in(&contents.document))
    }

    /// Saves `toggles` to `file`. The same write removes the entries for `unknown_ids` from the
    /// table of flags. Those ids belong to no declared flag.
    #[doc(hidden)]
    pub fn toggle_in(
        &self,
        file: Destination,
        toggles: &[(&Flag, Toggle)],
        unknown_ids: &[&str],
    ) -> Result<Vec<Saved>, Diagnostic> {
        if file == Destination::Project {
            for &(flag, toggle) in toggles {
                if toggle != Toggle::Reset && !flag.is_for_projects() {
                    return Err(not_for_projects_error(flag.id()));
                }
            }
        }
        let host = self.catalog().host();
        let (mut indices, mut keys, mut edits) = (Vec::new(), Vec::new(), Vec::new());
        for &(flag, toggle) in toggles {
            indices.push(self.catalog().require(flag)?);
            keys.push(record::flag_key(host, flag));
            edits.push(Edit::toggle(host, flag, toggle));
        }
        edits.extend(unknown_ids.iter().map(|id| Edit::remove_unknown(host, id)));

        let old_snapshot = self.snapshot();
        let save = self.save(file, &keys, None, &|document| config::apply(document, &edits))?;
        let new_snapshot = &save.snapshot;

        for id in unknown_ids {
            record::unknown_flag_removed(id, file, self.environment());
        }
        let mut results = Vec::new();
        for ((&(_, toggle), index), &changed) in toggles.iter().zip(indices).zip(&save.changed) {
            let explanation = new_snapshot.flags[index].clone();
            let saved = Saved {
                toggle,
                changed,
                overridden: new_snapshot
                    .no_effect_warning(file, explanation.layers_after_restart()),
                followers: followers(index, &old_snapshot, new_snapshot),
                explanation,
            };
            let old_value = save.old_value(Index::Flag(index));
            record::flag_toggled(&saved, &old_value, file, self.environment());
            results.push(saved);
        }
        Ok(results)
    }
}

/// The flags that turned on or off with the toggled flag because they require it, directly or
/// indirectly. A change that waits for a restart counts too.
fn followers(
    toggled_index: usize,
    old_snapshot: &Snapshot,
    new_snapshot: &Snapshot,
) -> Vec<&'static Flag> {
    let catalog = new_snapshot.catalog();
    let is_on = |snapshot: &Snapshot, index: usize| snapshot.flags[index].after_restart().enabled();
    let has_changed = |index: usize| is_on(old_snapshot, index) != is_on(new_snapshot, index);
    if !has_changed(toggled_index) {
        return Vec::new();
    }
    // `catalog.order` lists each flag after the flags that it requires, so one pass is enough.
    let mut changed_flags = vec![Index::Flag(toggled_index)];
    for &flag_index in &catalog.order {
        if let Index::Flag(position) = flag_index
            && catalog.dependencies(flag_index).any(|needed| changed_flags.contains(&needed))
            && has_changed(position)
            && is_on(new_snapshot, position) == is_on(new_snapshot, toggled_index)
        {
            changed_flags.push(flag_index);
        }
    }
    changed_flags[1..].iter().map(|flag_index| catalog.flags()[flag_index.position()]).collect()
}
