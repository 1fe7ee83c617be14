//! Saving changes to the user's config file or to a project's config file.

mod flags;
mod project;
mod secrets;
mod settings;
mod tables;

use std::cell::Cell;
use std::sync::Arc;

pub use self::flags::Saved;
use self::project::save_in_project;
pub use self::settings::SavedValue;
use super::Registry;
use super::logging::LoggedValue;
use crate::catalog::Index;
use crate::config::{ConfigFile, EditFn};
use crate::declare::Value;
use crate::files::Access;
use crate::report::{Diagnostic, Problem};
use crate::resolve::Snapshot;
use crate::source::{ConfigLayer, Layer, Source, overridden};

/// The file that a change is saved to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    /// The user's own config file.
    User,
    /// The config file of the nearest project. The search stops at the root of the repository.
    Project,
}

impl Destination {
    /// The source that reads the destination's file.
    pub fn source(self) -> Source {
        match self {
            Self::User => Source::Config,
            Self::Project => Source::Project,
        }
    }
}

/// The result of a successful save.
struct CompletedSave {
    /// For each edit, whether it changed the file.
    changed: Vec<bool>,
    /// The contents of the file just before the save. Another process may have changed the file
    /// since the registry loaded it.
    old_layer: ConfigLayer,
    /// The registry's values just after the save.
    snapshot: Arc<Snapshot>,
    /// Whether the save took away other users' access to the file.
    made_private: bool,
}

impl CompletedSave {
    /// The value that the file had for a flag or a setting before the save. An opt-out's setting
    /// and config key have opposite values, and this returns the config key's value.
    fn old_value(&self, index: Index) -> LoggedValue {
        let rule = self.snapshot.catalog().subject(index).rule();
        match self.old_layer.entry(index) {
            Some((Some(value), _)) => LoggedValue::Value(rule.inverted_for_opt_out(value.clone())),
            None if self.old_layer.has_entry(index) => LoggedValue::Invalid,
            _ => LoggedValue::Unset,
        }
    }
}

impl Registry {
    /// Applies `edit` to `file`, publishes the new values and calls the subscribers.
    ///
    /// `keys` are the dotted keys that `edit` changes. The caller must log those changes. If
    /// `new_value` holds a secret, the file is made private first.
    fn save(
        &self,
        file: Destination,
        keys: &[String],
        new_value: Option<&Value>,
        edit: EditFn<'_>,
    ) -> Result<CompletedSave, Diagnostic> {
        // Remember the document as it was before the edit. If another program changes the file
        // meanwhile, the save calls `edit` again. Only the document from the last call is kept.
        let old_document = Cell::new(None);
        let edit: EditFn<'_> = &|document| {
            old_document.set(Some(document.clone()));
            edit(document)
        };
        let state = &self.state;
        let old_snapshot = self.snapshot();
        let has_secret = new_value.is_some_and(Value::holds_secret);
        let access = if has_secret { Access::Secret } else { Access::Private };
        // Write to the disk before `reopen_after_save` takes the registry's lock. Otherwise,
        // waiting for the file's lock would delay reloads.
        let (save, main_snapshot) = if file == Destination::Project {
            let save = save_in_project(&old_snapshot.inputs, edit)?;
            state.reopen_after_save(keys, |_| Ok(save))?
        } else if state.store.file().is_some() {
            let save = state
                .store
                .save(&old_snapshot.inputs.config, access, edit)
                .map_err(|error| self.with_read_only_advice(error))?;
            state.reopen_after_save(keys, |inputs| {
                inputs.config = inputs.config.saved(save.document.clone());
                Ok(save)
            })?
        } else {
            state.reopen_after_save(keys, |inputs| {
                let save = state.store.save(&inputs.config, access, edit)?;
                inputs.config = inputs.config.saved(save.document.clone());
                Ok(save)
            })?
        };
        let snapshot = if self.is_session() { self.snapshot() } else { main_snapshot };
        state.deliver();
        let old_document = old_document.take().expect("a save that succeeds has read the file");
        let old_layer = old_snapshot.inputs.layer_of(file.source(), &old_document);
        Ok(CompletedSave {
            changed: save.outcome,
            old_layer,
            snapshot,
            made_private: save.made_private,
        })
    }

    /// The contents of `file`. A project's file is read from the disk, because the snapshot ignores
    /// the file of an untrusted project.
    fn contents_of(&self, file: Destination) -> Option<ConfigFile> {
        let snapshot = self.snapshot();
        match file {
            Destination::User => Some(snapshot.inputs.config.clone()),
            Destination::Project => {
                Some(ConfigFile::read(snapshot.project_to_edit()?.path(), None))
            }
        }
    }

    /// If the config file is read-only, replaces the fix in `error` with better advice. Tools such
    /// as Nix keep the file read-only on purpose, so the user should not make it writable.
    fn with_read_only_advice(&self, error: Diagnostic) -> Diagnostic {
        let metadata = self.config_path().and_then(|path| path.metadata().ok());
        let is_read_only = metadata.is_some_and(|metadata| metadata.permissions().readonly());
        match self.snapshot().advice_for_read_only_config() {
            Some(advice) if is_read_only && error.problem() == Problem::Io => {
                error.with_fix(advice)
            }
            _ => error,
        }
    }
}

impl Snapshot {
    /// Explains why an entry in `file` would have no effect. Either a source of higher precedence
    /// overrides the entry, or the project is not trusted. Returns `None` if the entry would take
    /// effect.
    ///
    /// `layers` lists what each source says about the flag or setting.
    fn no_effect_warning<T>(&self, file: Destination, layers: &[Layer<T>]) -> Option<Diagnostic> {
        if let Some(warning) = overridden(layers, file.source()) {
            return Some(warning);
        }
        match file {
            Destination::User => None,
            Destination::Project => {
                self.project_to_edit()?.untrusted_warning(self.catalog().host())
            }
        }
    }
}
