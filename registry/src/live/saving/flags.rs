//! Saving a toggle. A toggle turns a flag on, turns it off, or resets it.

use super::assignment::Assignment;
use super::{Destination, unknown_flag_removal};
use crate::declare::Flag;
use crate::live::Registry;
use crate::model::{Diagnostic, Value};
use crate::resolve::{Explanation, Snapshot};
use crate::toml::Node;

/// A change to one flag's entry in a config file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Toggle {
    /// Write `true`.
    Enable,
    /// Write `false`.
    Disable,
    /// Remove the entry, so that the default applies.
    Reset,
}

impl Toggle {
    /// The value that the file has after the toggle, or `None` if the entry is removed.
    pub fn config_value(self) -> Option<bool> {
        match self {
            Self::Enable => Some(true),
            Self::Disable => Some(false),
            Self::Reset => None,
        }
    }
}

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
    /// The flags that turned on or off because of the toggle. They require this flag, or it implies
    /// them.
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
    pub fn has_flag_entry(&self, file: Destination, id: &str) -> bool {
        let edit = unknown_flag_removal(self.catalog().host(), id);
        self.contents_of(file)
            .is_some_and(|contents| !edit.entries_in(&contents.document).is_empty())
    }

    /// Saves `toggles` to `file`. The same write removes the entries for `unknown_ids` from the
    /// table of flags. Those ids belong to no declared flag.
    pub fn toggle_in(
        &self,
        file: Destination,
        toggles: &[(&Flag, Toggle)],
        unknown_ids: &[&str],
    ) -> Result<Vec<Saved>, Diagnostic> {
        let mut assignments = Vec::new();
        for &(flag, toggle) in toggles {
            let target = self.catalog().target(self.catalog().require(flag)?);
            let assignment = Assignment {
                target,
                new: toggle.config_value().map(|on| (Value::Bool(on), Node::Bool(on))),
            };
            if file.is_in_project() {
                assignment.ensure_project_may_set()?;
            }
            assignments.push(assignment);
        }
        let before = self.snapshot();
        let save = self.save(file, &assignments, unknown_ids)?;
        let results = toggles.iter().zip(&assignments).zip(save.values).map(
            |((&(_, toggle), assignment), saved)| Saved {
                toggle,
                changed: saved.changed,
                explanation: save.snapshot.flags[assignment.target.index].clone(),
                overridden: saved.overridden,
                followers: followers(assignment.target.index, &before, &save.snapshot),
            },
        );
        Ok(results.collect())
    }
}

/// The flags that turned on or off with the toggled flag because they require it or it implies
/// them, directly or indirectly. A change that waits for a restart counts too.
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
    // `catalog.order` lists each flag after the flags that it requires. So one pass backwards finds
    // the implied flags, and one pass forwards those that require any of them.
    let mut changed_flags = vec![toggled_index];
    let order = catalog.order.iter().filter(|&&index| index < catalog.flags().len());
    for &index in order.clone().rev().chain(order) {
        let mut leaders = catalog.dependencies(index).chain(catalog.impliers(index));
        if leaders.any(|leader| changed_flags.contains(&leader))
            && !changed_flags.contains(&index)
            && has_changed(index)
            && is_on(new_snapshot, index) == is_on(new_snapshot, toggled_index)
        {
            changed_flags.push(index);
        }
    }
    changed_flags[1..].iter().map(|&index| catalog.flags()[index]).collect()
}
