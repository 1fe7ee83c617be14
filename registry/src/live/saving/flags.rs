//! Saving a toggle, which turns a flag on or off or resets it.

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
    /// The flag's state after the save. A stronger source than the file may decide that state.
    pub explanation: Explanation,
    /// A warning if the saved file does not decide the flag. It gives the reason and the fix.
    pub overridden: Option<Diagnostic>,
    /// The flags that require this flag, and that turned on or off because of the toggle.
    pub followers: Vec<&'static Flag>,
}

impl Registry {
    /// Saves one toggle. See [`toggle_all`](Self::toggle_all).
    pub fn toggle(&self, flag: &Flag, toggle: Toggle) -> Result<Saved, Diagnostic> {
        self.toggle_all(&[(flag, toggle)]).map(|mut saved| saved.swap_remove(0))
    }

    /// Saves the toggles to config.toml in one write, and updates the registry's values. Changes
    /// that other processes have saved to the file are kept, and the registry picks them up too.
    ///
    /// # Errors
    /// If the file is broken, read-only or cannot be written. Nothing is saved then.
    pub fn toggle_all(&self, toggles: &[(&Flag, Toggle)]) -> Result<Vec<Saved>, Diagnostic> {
        self.toggle_in(Destination::User, toggles, &[])
    }

    /// Like [`toggle_all`](Self::toggle_all), but saves to the project's config file.
    ///
    /// If there is no such file, this creates one and trusts it. The file is created at the root of
    /// the repository, or in the current directory if there is no repository. Saving to an existing
    /// file does not make that file trusted.
    ///
    /// # Errors
    /// The same as [`toggle_all`](Self::toggle_all). It also fails if a project may not set one of
    /// the flags, or if a symbolic link points outside the project.
    pub fn toggle_in_project(&self, toggles: &[(&Flag, Toggle)]) -> Result<Vec<Saved>, Diagnostic> {
        self.toggle_in(Destination::Project, toggles, &[])
    }

    /// Whether the table of flags in `file` has the key `id`.
    #[doc(hidden)]
    pub fn has_flag_entry(&self, file: Destination, id: &str) -> bool {
        let edit = Edit::remove_unknown(self.catalog().host(), id);
        self.contents_of(file).is_some_and(|contents| edit.has_entry_in(&contents.document))
    }

    /// Saves `toggles` to `file`. The same write removes the entries for `unknown_ids`, which are
    /// keys in the table of flags that match no declared flag.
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

        let before = self.snapshot();
        let save = self.save(file, &keys, &|document| config::apply(document, &edits))?;
        let after = &save.snapshot;

        for id in unknown_ids {
            record::unknown_flag_removed(id, file, self.environment());
        }
        let mut results = Vec::new();
        for ((&(_, toggle), index), &changed) in toggles.iter().zip(indices).zip(&save.changed) {
            let explanation = after.flags[index].clone();
            let saved = Saved {
                toggle,
                changed,
                overridden: after
                    .why_file_does_not_decide(file, explanation.layers_after_restart()),
                followers: followers(index, &before, after),
                explanation,
            };
            let old = save.old_value(Index::Flag(index));
            record::flag_toggled(&saved, &old, file, self.environment());
            results.push(saved);
        }
        Ok(results)
    }
}

/// The flags that changed together with the flag at index `toggled`, because they require it
/// directly or through other flags. A change that waits for a restart counts too.
fn followers(toggled: usize, before: &Snapshot, after: &Snapshot) -> Vec<&'static Flag> {
    let catalog = after.catalog();
    let is_on = |snapshot: &Snapshot, index: usize| snapshot.flags[index].after_restart().enabled();
    let has_changed = |index: usize| is_on(before, index) != is_on(after, index);
    if !has_changed(toggled) {
        return Vec::new();
    }
    // `catalog.order` lists each flag after the flags that it requires, so one pass is enough.
    let mut chain = vec![Index::Flag(toggled)];
    for &other in &catalog.order {
        if let Index::Flag(position) = other
            && catalog.dependencies(other).any(|needed| chain.contains(&needed))
            && has_changed(position)
            && is_on(after, position) == is_on(after, toggled)
        {
            chain.push(other);
        }
    }
    chain[1..].iter().map(|other| catalog.flags()[other.position()]).collect()
}
