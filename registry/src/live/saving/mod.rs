//! Saving changes to the user's config file or to a project's config file.
//!
//! A save sets every spelling of its key, and a removal takes them all, with the key's former
//! names. A toggle changes an entry under a former id in place, so that an older version of the
//! host still reads it. Several flags are saved together or not at all, and a file that would not
//! change is left alone.

mod assignment;
mod flags;
mod lost_secrets;
mod other_names;
mod project;
mod secrets;
mod table_check;
mod undeclared;
mod values;

use std::cell::Cell;
use std::sync::Arc;

use self::assignment::Assignment;
pub use self::flags::{Saved, Toggle};
use self::project::save_in_project;
use super::Registry;
use crate::declare::Host;
use crate::files::Access;
#[cfg(feature = "logs")]
use crate::logs::record;
use crate::model::{Diagnostic, Problem, Source, Value};
use crate::resolve::{KeyExplanation, Snapshot, overridden};
use crate::text::is_same_name;
use crate::toml::{self, ConfigFile, Document, Edit, EditFn, OnTable, Save};

/// The file that a change is saved to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    /// The user's own config file.
    User,
    /// The config file of the nearest project. The search stops at the root of the repository.
    Project,
    /// That project's [local file](crate::Project::local_path). A save keeps the file out of git.
    Local,
}

impl Destination {
    /// The source that reads the destination's file.
    pub fn source(self) -> Source {
        match self {
            Self::User => Source::Config,
            Self::Project => Source::Project,
            Self::Local => Source::Local,
        }
    }

    /// The words of the command `verb` for this file.
    fn command(self, verb: &str) -> String {
        match self {
            Self::User => verb.to_owned(),
            Self::Project => format!("project {verb}"),
            Self::Local => format!("project {verb} --local"),
        }
    }

    fn is_in_project(self) -> bool {
        self.source().is_in_project()
    }
}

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
    /// Warnings about a value that was saved all the same, such as a project's choice of a model that
    /// this user does not have.
    pub warnings: Vec<Diagnostic>,
    /// The dotted keys of the secrets that an `unset` removed from the file.
    pub removed_secrets: Vec<String>,
    /// Whether other users could read the file, and it was made private before the secret went in.
    pub made_private: bool,
}

/// The result of a successful save.
struct CompletedSave {
    /// One for each assignment.
    values: Vec<SavedValue>,
    /// The registry's values just after the save.
    snapshot: Arc<Snapshot>,
}

/// The edit that removes the entry of an undeclared flag.
fn unknown_flag_removal(host: &Host, id: &str) -> Edit<'static> {
    let is_spelling = |names: &[String], written: &str| {
        names.last().is_some_and(|name| is_same_name(name, written))
    };
    Edit::new(
        [host.flags_table, id].into_iter().collect(),
        None,
        OnTable::Refuse,
        Arc::new(is_spelling),
        None,
    )
}

impl Registry {
    /// Saves all of `assignments` to `file` in one write, or none of them. The same write removes the
    /// entries of the undeclared flags `unknown_ids`.
    fn save(
        &self,
        file: Destination,
        assignments: &[Assignment<'_>],
        unknown_ids: &[&str],
    ) -> Result<CompletedSave, Diagnostic> {
        let before = self.state.main.snapshot.load_full();
        // If another program changes the file meanwhile, the edit is made again. What its last attempt
        // found is what counts.
        let found = Cell::new(None);
        let edit: EditFn<'_> = &|old| {
            let (mut new, mut changed, mut removed_secrets) = (old.clone(), Vec::new(), Vec::new());
            for assignment in assignments {
                let (edited, changes) = toml::apply(&new, &assignment.edits(&new))?;
                let has_changed = changes.contains(&true);
                if has_changed {
                    assignment.check_entry_names(&before, file, &edited)?;
                    assignment.check_table(&before, file, [&new, &edited])?;
                }
                removed_secrets.push(assignment.removed_secrets(file, [&new, &edited])?);
                changed.push(has_changed);
                new = edited;
            }
            let removals =
                unknown_ids.iter().map(|id| unknown_flag_removal(before.catalog().host(), id));
            let (new, _) = toml::apply(&new, &Vec::from_iter(removals))?;
            found.set(Some((old.clone(), removed_secrets)));
            Ok((new, changed))
        };
        let keys = Vec::from_iter(assignments.iter().map(|own| own.target.key_or_variable()));
        let has_secret = assignments.iter().filter_map(Assignment::value).any(Value::holds_secret);
        let (save, snapshot) = self.write(
            file,
            &keys,
            if has_secret { Access::Secret } else { Access::Private },
            edit,
        )?;
        let (old_document, removed_secrets): (Arc<Document>, Vec<_>) =
            found.take().expect("a save that succeeds has read the file");

        let mut values = Vec::new();
        for ((assignment, &changed), removed_secrets) in
            assignments.iter().zip(&save.outcome).zip(removed_secrets)
        {
            let after_restart = snapshot.explain_target(&assignment.target).after_restart();
            values.push(SavedValue {
                key: assignment.target.key_or_variable(),
                saved: assignment.value().cloned(),
                changed,
                value: after_restart.value().cloned(),
                source: after_restart.source(),
                overridden: snapshot.no_effect_warning(file, &after_restart),
                warnings: assignment.unknown_entries(&snapshot),
                removed_secrets,
                made_private: save.made_private,
            });
        }
        #[cfg(feature = "logs")]
        {
            let old_file = &before.inputs.layer_of(file.source(), &old_document);
            for id in unknown_ids {
                record::unknown_flag_removed(id, file.source(), self.environment());
            }
            for (assignment, saved) in assignments.iter().zip(&values) {
                let save = record::Save {
                    explanation: &snapshot.explain_target(&assignment.target),
                    old_file,
                    project_file: file.is_in_project().then_some(&*old_document.path),
                    value: saved.saved.as_ref(),
                    changed: saved.changed,
                    is_overridden: saved.overridden.is_some(),
                };
                record::saved(&save, self.environment());
            }
        }
        Ok(CompletedSave { values, snapshot })
    }

    /// Applies `edit` to `file`, publishes the new values and calls the subscribers. `keys` are the
    /// dotted keys that `edit` changes, which the caller logs.
    fn write(
        &self,
        file: Destination,
        keys: &[String],
        access: Access,
        edit: EditFn<'_>,
    ) -> Result<(Save<Vec<bool>>, Arc<Snapshot>), Diagnostic> {
        let state = &self.state;
        let old_snapshot = self.snapshot();
        // Write to the disk before `reopen_after_save` takes the registry's lock. Otherwise,
        // waiting for the file's lock would delay reloads.
        let (save, main_snapshot) = if file.is_in_project() {
            let save = save_in_project(&old_snapshot.inputs, file, edit)?;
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
        Ok((save, snapshot))
    }

    /// The contents of `file`. A project's file is read from the disk, because the snapshot ignores
    /// the file of an untrusted project.
    fn contents_of(&self, file: Destination) -> Option<ConfigFile> {
        let snapshot = self.snapshot();
        match file {
            Destination::User => Some(snapshot.inputs.config.clone()),
            Destination::Project | Destination::Local => {
                Some(ConfigFile::read(snapshot.project_to_edit()?.path_of(file.source()), None))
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
    /// Explains why an entry in `file` would have no effect: something overrides it, or the project is
    /// not trusted. Returns `None` if the entry would take effect.
    fn no_effect_warning(
        &self,
        file: Destination,
        explanation: &KeyExplanation,
    ) -> Option<Diagnostic> {
        let untrusted = || match file {
            Destination::User => None,
            Destination::Project | Destination::Local => {
                self.project_to_edit()?.untrusted_warning(self.catalog().host())
            }
        };
        let inner_refusal = || {
            explanation
                .diagnostics()
                .iter()
                .find(|_| explanation.declaration().table().is_some())
                .cloned()
        };
        overridden(explanation.rows(), file.source(), &explanation.target())
            .or_else(|| explanation.displacement())
            .or_else(untrusted)
            .or_else(|| Some(inner_refusal()?.without_location()))
    }
}
