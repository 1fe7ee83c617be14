//! Saving a value that the user has named in a command.

use super::assignment::Assignment;
use super::{Destination, SavedValue};
use crate::declare::Target;
use crate::live::Registry;
use crate::model::Diagnostic;
use crate::toml::parse_key;

impl Registry {
    /// Checks `value` and saves it to config.toml, with the same guarantees as
    /// [`toggle_all`](Self::toggle_all).
    ///
    /// `name` is a config key, an environment variable or a flag's id. The key and the variable of
    /// an [opt-out](crate::Accepts::OPT_OUT) have opposite meanings, so the meaning of `value`
    /// depends on which of the two names you pass.
    ///
    /// For a key in a typed [table](crate::table!), `value` is saved as a string if the type expects
    /// a string. Otherwise `value` is parsed as TOML, and is saved as a string only if parsing
    /// fails. An inline table replaces the whole entry. The change is refused if it would make the
    /// table invalid, or add a key that the table does not read.
    ///
    /// # Errors
    /// If the name is unknown, if the setting has no config key, if the value is not valid, if the
    /// change would delete a secret, or if the file cannot be saved. Nothing is saved then.
    pub fn set(&self, name: &str, value: &str) -> Result<SavedValue, Diagnostic> {
        self.save_value(Destination::User, name, Some(value))
    }

    /// Removes a key from config.toml. See [`set`](Self::set). A secret goes only with its own key
    /// or its own entry, such as one provider, and not with a table of entries. The key need not be
    /// declared, if the file has it.
    pub fn unset(&self, name: &str) -> Result<SavedValue, Diagnostic> {
        self.save_value(Destination::User, name, None)
    }

    /// Like [`set`](Self::set), but in the [project's config file](Self::toggle_in_project).
    pub fn set_in_project(&self, name: &str, value: &str) -> Result<SavedValue, Diagnostic> {
        self.save_value(Destination::Project, name, Some(value))
    }

    /// Like [`unset`](Self::unset), but in the [project's config file](Self::toggle_in_project).
    pub fn unset_in_project(&self, name: &str) -> Result<SavedValue, Diagnostic> {
        self.save_value(Destination::Project, name, None)
    }

    /// [Sets](Self::set) `name` to `text` in `file`, or [removes](Self::unset) it if `text` is `None`.
    pub fn save_value(
        &self,
        file: Destination,
        name: &str,
        text: Option<&str>,
    ) -> Result<SavedValue, Diagnostic> {
        if text.is_none()
            && let Some(removed) = self.remove_unread_key(file, name)?
        {
            return Ok(removed);
        }
        let target = match self.catalog().find(name) {
            Err(error) if text.is_none() => self.unread_key_in(file, name).ok_or(error)?,
            found => found?,
        };
        let assignments = self.under_names_in(file, Assignment::read(target, text, file)?);
        let mut values = self.save(file, &assignments, &[])?.values.into_iter();
        let mut saved = values.next().expect("there is a value for each assignment");
        for other_name in values {
            saved.changed |= other_name.changed;
            saved.removed_secrets.extend(other_name.removed_secrets);
        }
        Ok(saved)
    }

    /// The key `name` of a table, if `file` has it. A user cannot set a key that nothing reads, but can
    /// remove one.
    fn unread_key_in(&self, file: Destination, name: &str) -> Option<Target<'_>> {
        let target = self.catalog().find_in_table(&parse_key(name)?)?;
        if self.has_key(file, &target) { Some(target) } else { None }
    }

    pub(super) fn has_key(&self, file: Destination, target: &Target<'_>) -> bool {
        let removal = Assignment { target: target.clone(), new: None };
        self.contents_of(file).is_some_and(|contents| {
            !removal.edits(&contents.document)[0].entries_in(&contents.document).is_empty()
        })
    }
}
