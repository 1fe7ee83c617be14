//! Saving a setting or a flag that the user has named in a command.

use std::slice;

use super::project::{not_for_projects_error, opt_out_only_error};
use super::secrets::blank_secret_error;
use crate::config::{self, Edit, Toggle};
use crate::declare::{Flag, Subject, Value};
use crate::live::logging::LoggedValue;
use crate::live::{Destination, Registry, Saved, record};
use crate::report::Diagnostic;
use crate::source::Source;

/// The result of [`Registry::set`], [`Registry::unset`] and the same calls for a project.
///
/// The config key and the environment variable of an [opt-out](crate::Accepts::OPT_OUT) have
/// opposite meanings. This struct gives each value as the config key would hold it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SavedValue {
    /// The dotted key in the file.
    pub key: String,
    /// The value that is now in the file, or `None` if the file does not have the key.
    pub saved: Option<Value>,
    /// Whether the file changed. This is false if the file already had the requested value.
    pub changed: bool,
    /// The value that is now in effect. For a flag that needs a restart, this is the value after
    /// the restart.
    pub value: Option<Value>,
    /// The source of `value`.
    pub source: Source,
    /// A warning if the saved change does not take effect. The warning gives the reason and the
    /// fix.
    pub overridden: Option<Diagnostic>,
    /// The dotted keys of the secrets that an `unset` removed from the file.
    pub removed_secrets: Vec<String>,
    /// Whether other users could read the file, and it was made private before the secret went in.
    pub made_private: bool,
}

impl Registry {
    /// Checks `value` and saves it to config.toml, with the same guarantees as
    /// [`toggle_all`](Self::toggle_all).
    ///
    /// `name` is a config key, an environment variable or a flag's id. The key and the variable of
    /// an [opt-out](crate::Accepts::OPT_OUT) have opposite meanings, so the meaning of `value`
    /// depends on which of the two names you pass.
    ///
    /// For a key in a [table](crate::table!), `value` is saved as a string if the table's type
    /// expects a string. Otherwise `value` is parsed as TOML, and is saved as a string only if
    /// parsing fails. An inline table replaces the whole entry. The change is refused if it would
    /// make the table invalid, or add a key that the table's type does not read.
    ///
    /// # Errors
    /// If the name is unknown, if the setting has no config key, if the value is not valid, if the
    /// change would delete a secret, or if the file cannot be saved. Nothing is saved then.
    pub fn set(&self, name: &str, value: &str) -> Result<SavedValue, Diagnostic> {
        self.save_value(Destination::User, name, Some(value))
    }

    /// Removes a key from config.toml. See [`set`](Self::set). A secret goes only with its own key
    /// or its own entry, such as one provider, and not with a table of entries.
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

    /// Saves `text` as the value of `name`, or removes the key if `text` is `None`.
    fn save_value(
        &self,
        file: Destination,
        name: &str,
        text: Option<&str>,
    ) -> Result<SavedValue, Diagnostic> {
        if let Some(key) = self.table_key_to_save(file, name, text.is_none())? {
            return self.save_table_key(file, key, text);
        }
        let declaration = self.catalog().find(name)?;
        let key = declaration.key(self.catalog().host())?;
        if file == Destination::Project && text.is_some() && !declaration.subject.is_for_projects()
        {
            return Err(not_for_projects_error(&key));
        }
        let is_secret = matches!(declaration.subject, Subject::Setting(info) if info.is_secret());
        if is_secret && text.is_some_and(|text| text.trim().is_empty()) {
            return Err(blank_secret_error(&key, self.catalog().host()));
        }
        let value = text.map(|text| declaration.read(text)).transpose()?;
        if file == Destination::Project
            && value.as_ref().is_some_and(|value| declaration.subject.is_refused_in_project(value))
        {
            return Err(opt_out_only_error(&key));
        }
        let info = match declaration.subject {
            Subject::Flag(flag) => return self.save_flag(file, flag, key, value),
            Subject::Setting(info) => info,
        };

        let edits = Edit::setting(info, value.as_ref().zip(text), self.catalog());
        let save = self.save(file, slice::from_ref(&key), value.as_ref(), &|document| {
            config::apply(document, &edits)
        })?;
        let snapshot = &save.snapshot;
        let explanation = &snapshot.settings[declaration.index.position()];
        let inverted_for_opt_out = |value| info.rule.inverted_for_opt_out(value);
        let changed = save.changed.contains(&true);
        let is_secret_removed = is_secret && text.is_none() && changed;
        let saved = SavedValue {
            removed_secrets: if is_secret_removed { vec![key.clone()] } else { Vec::new() },
            made_private: save.made_private,
            key,
            saved: value.map(inverted_for_opt_out),
            changed,
            value: explanation.value().cloned().map(inverted_for_opt_out),
            source: explanation.source(),
            overridden: snapshot.no_effect_warning(file, explanation.layers()),
        };
        let old = save.old_value(declaration.index);
        let new = LoggedValue::of(saved.saved.as_ref());
        record::setting_saved(&saved, &old, &new, file, self.environment());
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
        let explanation = explanation.after_restart();
        let value = Some(Value::Bool(explanation.enabled()));
        Ok(SavedValue {
            key,
            saved,
            changed,
            value,
            source: explanation.source(),
            overridden,
            removed_secrets: Vec::new(),
            made_private: false,
        })
    }
}
