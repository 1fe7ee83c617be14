//! Saving to the user's file and to the project's.

mod flags;
mod project;
mod settings;
mod tables;

use std::cell::Cell;
use std::sync::Arc;

pub use self::flags::Saved;
use self::project::save_in_project;
pub use self::settings::SavedValue;
use super::Registry;
use super::logging::Shown;
use crate::catalog::Index;
use crate::config::{ConfigFile, EditFn};
use crate::report::{Diagnostic, Problem};
use crate::resolve::Snapshot;
use crate::source::{ConfigLayer, Layer, Source, overridden};

/// The file that a change is saved to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    /// The user's own file.
    User,
    /// The nearest project's file, up to the repository's root.
    Project,
}

impl Destination {
    /// The source that reads that file.
    pub fn source(self) -> Source {
        match self {
            Self::User => Source::Config,
            Self::Project => Source::Project,
        }
    }
}

/// What a save did.
struct Written {
    /// Which of the edits changed the file.
    changed: Vec<bool>,
    /// The file as the save found it, which may be newer than the registry's copy.
    old: ConfigLayer,
    /// This registry's values just after.
    snapshot: Arc<Snapshot>,
}

impl Written {
    /// What the file said of a flag or a setting before, in the file's sense.
    fn old_value(&self, index: Index) -> Shown {
        let rule = self.snapshot.catalog().subject(index).rule();
        match self.old.entry(index) {
            Some((Some(value), _)) => Shown::Value(rule.inverted_for_opt_out(value.clone())),
            None if self.old.has_entry(index) => Shown::Invalid,
            _ => Shown::Unset,
        }
    }
}

impl Registry {
    /// `keys` are the dotted keys that `edit` is about. The caller logs their changes.
    fn save(
        &self,
        file: Destination,
        keys: &[String],
        edit: EditFn<'_>,
    ) -> Result<Written, Diagnostic> {
        // A save that meets another program's change starts again, so the last document counts.
        let found = Cell::new(None);
        let edit: EditFn<'_> = &|document| {
            found.set(Some(document.clone()));
            edit(document)
        };
        let state = &self.state;
        // A file is saved first, so that a wait for its lock holds up no reload.
        let before = self.snapshot();
        let (changed, main) = if file == Destination::Project {
            let changed = save_in_project(&before.inputs, edit)?;
            state.reopen_after_save(keys, |_| Ok(changed))?
        } else if state.store.file().is_some() {
            let (config, changed) = state
                .store
                .save(&before.inputs.config, edit)
                .map_err(|error| self.with_read_only_advice(error))?;
            state.reopen_after_save(keys, |inputs| {
                inputs.config = config;
                Ok(changed)
            })?
        } else {
            state.reopen_after_save(keys, |inputs| {
                let changed;
                (inputs.config, changed) = state.store.save(&inputs.config, edit)?;
                Ok(changed)
            })?
        };
        let snapshot = if self.is_session() { self.snapshot() } else { main };
        state.deliver();
        let found = found.take().expect("a save that succeeds has read the file");
        Ok(Written { changed, old: before.inputs.layer_of(file.source(), &found), snapshot })
    }

    /// A project's file is read here, since it need not be trusted.
    fn contents_of(&self, file: Destination) -> Option<ConfigFile> {
        let snapshot = self.snapshot();
        match file {
            Destination::User => Some(snapshot.inputs.config.clone()),
            Destination::Project => {
                Some(ConfigFile::read(snapshot.project_to_edit()?.path(), None))
            }
        }
    }

    /// A file that Nix or a dotfiles manager keeps read-only is not meant to be made writable.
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
    /// What keeps an entry in `file` from deciding a value with these layers.
    fn obstacle_to<T>(&self, file: Destination, layers: &[Layer<T>]) -> Option<Diagnostic> {
        match overridden(layers, file.source()) {
            None if file == Destination::Project => {
                self.project_to_edit()?.untrusted_warning(self.catalog().host())
            }
            stronger => stronger,
        }
    }
}
