//! Saving a setting, or a flag, by the name that a user gives it.

use std::slice;

use super::project::{not_for_projects, only_opts_out};
use crate::config::{self, Edit, Toggle};
use crate::declare::{Flag, Subject, Value};
use crate::live::logging::Shown;
use crate::live::{Destination, Registry, Saved, record};
use crate::report::Diagnostic;
use crate::source::Source;

/// What [`Registry::set`] or a similar call did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SavedValue {
    /// The dotted key in the file.
    pub key: String,
    /// What the file says now, in its own sense. `None` if the key is not there.
    pub saved: Option<Value>,
    /// False if the file already said so.
    pub changed: bool,
    /// The value that applies now, or for a restart flag after a restart, in the file's sense.
    pub value: Option<Value>,
    /// The source of that value.
    pub source: Source,
    /// If the file that was saved to does not decide the value: why, and how to undo that.
    pub overridden: Option<Diagnostic>,
}

impl Registry {
    /// Checks `value` and saves it to config.toml, with every guarantee of a [toggle](Self::toggle_all).
    /// `name` is a config key, a variable or a flag's id. A config key has the file's own sense.
    ///
    /// For a table's key, `value` is text where the type asks for text, else TOML, else text. An inline
    /// table replaces the whole entry. A change that brings in an error, or a key that nothing reads, is refused.
    ///
    /// # Errors
    /// For an unknown name, a setting with no key or a value that is not valid, and as for a toggle.
    /// Nothing is saved then.
    pub fn set(&self, name: &str, value: &str) -> Result<SavedValue, Diagnostic> {
        self.save_value(Destination::User, name, Some(value))
    }

    /// Removes a key from config.toml. See [`set`](Self::set).
    pub fn unset(&self, name: &str) -> Result<SavedValue, Diagnostic> {
        self.save_value(Destination::User, name, None)
    }

    /// Like [`set`](Self::set), in the [project's file](Self::toggle_in_project).
    pub fn set_in_project(&self, name: &str, value: &str) -> Result<SavedValue, Diagnostic> {
        self.save_value(Destination::Project, name, Some(value))
    }

    /// Like [`unset`](Self::unset), in the [project's file](Self::toggle_in_project).
    pub fn unset_in_project(&self, name: &str) -> Result<SavedValue, Diagnostic> {
        self.save_value(Destination::Project, name, None)
    }

    fn save_value(
        &self,
        file: Destination,
        name: &str,
        text: Option<&str>,
    ) -> Result<SavedValue, Diagnostic> {
        if let Some(key) = self.table_key_to_save(file, name, text.is_none())? {
            return self.save_table_key(file, key, text);
        }
        let found = self.catalog().find(name)?;
        let key = found.key(self.catalog().host())?;
        if file == Destination::Project && text.is_some() && !found.subject.is_for_projects() {
            return Err(not_for_projects(&key));
        }
        let value = text.map(|text| found.read(text)).transpose()?;
        if file == Destination::Project
            && value.as_ref().is_some_and(|value| found.subject.is_refused_in_project(value))
        {
            return Err(only_opts_out(&key));
        }
        let info = match found.subject {
            Subject::Flag(flag) => return self.save_flag(file, flag, key, value),
            Subject::Setting(info) => info,
        };

        let edits = Edit::setting(info, value.as_ref().zip(text), self.catalog());
        let written =
            self.save(file, slice::from_ref(&key), &|document| config::apply(document, &edits))?;
        let snapshot = &written.snapshot;
        let state = &snapshot.settings[found.index.position()];
        let inverted_for_opt_out = |value| info.rule.inverted_for_opt_out(value);
        let saved = SavedValue {
            key,
            saved: value.map(inverted_for_opt_out),
            changed: written.changed.contains(&true),
            value: state.value().cloned().map(inverted_for_opt_out),
            source: state.source(),
            overridden: snapshot.obstacle_to(file, state.layers()),
        };
        let (old, new) = (written.old_value(found.index), Shown::of(saved.saved.as_ref()));
        record::saved_value(&saved, &old, &new, file, self.environment());
        Ok(saved)
    }

    fn save_flag(
        &self,
        file: Destination,
        flag: &Flag,
        key: String,
        saved: Option<Value>,
    ) -> Result<SavedValue, Diagnostic> {
        let toggle = match saved {
            Some(Value::Bool(true)) => Toggle::Enable,
            Some(_) => Toggle::Disable,
            None => Toggle::Reset,
        };
        let Saved { changed, explanation, overridden, .. } =
            self.toggle_in(file, &[(flag, toggle)], &[])?.swap_remove(0);
        let state = explanation.after_restart();
        let value = Some(Value::Bool(state.enabled()));
        Ok(SavedValue { key, saved, changed, value, source: state.source(), overridden })
    }
}
