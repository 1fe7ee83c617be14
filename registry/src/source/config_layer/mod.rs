//! Config layers: anything that takes the same keys as the user's config.toml. A layer is a file,
//! TOML text from the program, or one table of a file.
//!
//! The user's file, a profile, a project's file and a policy are all read by this code, and differ
//! only in their [`LayerKind`]. Each source lists its layers, and code that reports on files loops
//! over [`Snapshot::layers`].
//!
//! [`Snapshot::layers`]: crate::Snapshot::layers

mod entries;
mod folder;
mod kind;
mod near_miss;
mod opt_outs;
mod row;
mod stray;
mod tables;
mod typos;
mod unused;
mod walk;

use std::path::Path;
use std::sync::Arc;

use self::entries::Entries;
pub(super) use self::folder::read_folder;
pub use self::kind::Writers;
pub(crate) use self::kind::{ASK_ADMINISTRATOR, LayerKind, MaySet};
pub(super) use self::stray::{files_not_toml, stray_files};
use self::tables::OwnedKey;
use self::typos::TypoCheck;
use self::walk::{Key, KeyKind, Route};
use super::limits::PolicyTable;
use super::{Inputs, Source};
use crate::catalog::{Catalog, Index};
use crate::config::{ConfigFile, ConfigValue};
use crate::declare::Value;
use crate::report::{Diagnostic, Location, Problem, Severity};

/// One config file, text or profile table, with the values that it sets.
#[derive(Debug, Clone)]
pub struct ConfigLayer {
    pub(crate) kind: &'static LayerKind,
    pub(crate) contents: Contents,
    entries: Entries,
    /// The config keys that belong to a table that is declared with `table!`.
    owned_keys: Vec<OwnedKey>,
    /// The config keys that `doctor` searches for typos: undeclared keys, and the keys of untyped
    /// tables.
    other_keys: Vec<Route>,
    /// The unknown keys in the flags' table, each with its warning. The number of warnings is
    /// limited, so later keys have `None`.
    unknown_flags: Vec<(Route, Option<Diagnostic>)>,
    /// What a policy's file has under `[policy]`.
    pub(super) policy_table: Option<Arc<PolicyTable>>,
    /// Whom users should ask about the policy. The contact may come from another file of the same
    /// policy.
    pub(super) contact: Option<String>,
    /// The errors that make this layer unusable.
    pub(crate) errors: Vec<Diagnostic>,
    pub(crate) warnings: Vec<Diagnostic>,
}

/// A config layer's file, and the words that describe the layer in messages.
#[derive(Debug, Clone)]
pub(crate) struct Contents {
    pub file: ConfigFile,
    /// The path of the table that holds the layer, such as a profile's. The path is empty if the
    /// layer is the whole file.
    pub table_path: Vec<String>,
    /// The layer's name in messages, such as "the project's file".
    pub name: String,
    /// Whether explanations show `name`. The name is needed when the file's path does not identify
    /// the layer, as for a profile or a named policy.
    pub shows_name: bool,
    /// Advice on how to remove the layer's effect without editing the file, such as "leave the
    /// profile `work` out". Messages add this advice after "change LOCATION or".
    pub other_way_to_unset: Option<String>,
    /// Whether the layer is trusted, or `None` if it needs no trust. The file of an untrusted layer
    /// is not read.
    pub is_trusted: Option<bool>,
}

impl Contents {
    pub fn new(file: ConfigFile, name: impl Into<String>) -> Self {
        Self {
            file,
            table_path: Vec::new(),
            name: name.into(),
            shows_name: false,
            other_way_to_unset: None,
            is_trusted: None,
        }
    }

    pub fn root(&self) -> Option<ConfigValue<'_>> {
        ConfigValue::root(&self.file.document).find(self.table_path.iter().map(String::as_str))
    }
}

impl ConfigLayer {
    pub(crate) fn new(kind: &'static LayerKind, contents: Contents, inputs: &Inputs) -> Self {
        let catalog = &*inputs.catalog;
        let mut layer = Self {
            kind,
            contents: contents.clone(),
            entries: Entries::default(),
            owned_keys: Vec::new(),
            other_keys: Vec::new(),
            unknown_flags: Vec::new(),
            policy_table: None,
            contact: None,
            errors: Vec::new(),
            warnings: Vec::new(),
        };
        // Only a whole-file layer reports the file's errors. A layer that is one table of the file
        // would repeat them.
        if contents.table_path.is_empty() {
            layer.errors.extend(contents.file.error.as_ref().map(|cause| kind.broken(cause)));
        }
        if let Some(root) = contents.root() {
            let keys = walk::keys(root, kind, catalog);
            layer.read_entries(&keys, catalog);
            layer.read_policy_table(&keys, inputs);
            layer.check_unused_keys(root, &keys, inputs);
            layer.take_misplaced_opt_outs(root, &keys, inputs);
        }
        if kind.may_set == MaySet::ProjectOptOuts {
            layer.keep_only_opt_outs(catalog);
        }
        layer
    }

    fn read_policy_table(&mut self, keys: &[Key<'_>], inputs: &Inputs) {
        let mut policy_keys =
            keys.iter().filter(|key| matches!(key.kind, KeyKind::InPolicyTable)).peekable();
        if policy_keys.peek().is_none() {
            return;
        }
        let mut table = PolicyTable::default();
        for key in policy_keys {
            for problem in table.read(key.name, key.value, inputs) {
                match problem.severity() {
                    Severity::Error => self.reject(problem),
                    _ => self.warnings.push(problem),
                }
            }
        }
        self.policy_table = Some(Arc::new(table));
    }

    /// The source that this layer belongs to.
    pub fn source(&self) -> Source {
        self.kind.source
    }

    /// The path of the layer's file, which need not exist. Returns `None` if the layer is TOML text
    /// from the program, or a table inside another layer's file.
    pub fn path(&self) -> Option<&Path> {
        let is_own_file = self.contents.table_path.is_empty() && !self.contents.file.is_in_memory;
        if is_own_file { Some(&self.contents.file.document.path) } else { None }
    }

    /// The layer's line in `status`: the file's path or the text's name, and a remark on its state.
    /// Returns `None` for a layer that is not listed.
    pub fn listing(&self) -> Option<(&Path, &'static str)> {
        let Contents { file, table_path, shows_name, is_trusted, .. } = &self.contents;
        let remark = match is_trusted {
            _ if !table_path.is_empty() => return None,
            _ if file.is_in_memory && !shows_name => return None,
            _ if file.error.is_some() => "cannot be read",
            _ if file.is_in_memory => "given by the program",
            _ if self.kind.may_set == MaySet::ProjectOptOuts => "only its opt-outs count",
            Some(true) => "trusted",
            Some(false) => "not trusted, so ignored",
            None if file.exists => "",
            None => "not there yet",
        };
        Some((&file.document.path, remark))
    }

    /// The users who should be able to write the layer's file.
    pub fn writers(&self) -> Writers {
        self.kind.writers
    }

    /// The whole of the layer's file, in the last version that could be read.
    pub fn whole_file(&self) -> ConfigValue<'_> {
        ConfigValue::root(&self.contents.file.document)
    }

    /// Whether the layer sets a secret, either as a setting or as a key of a table.
    pub fn has_declared_secret(&self) -> bool {
        self.entries.iter().any(|(_, entry)| matches!(entry.value, Ok(Some(Value::Secret(_)))))
            || self.table_secrets().iter().any(|secret| !secret.trim().is_empty())
    }

    /// The layer's value for the flag or setting at `index`, with its location. Returns `None` if
    /// there is no valid entry. The inner value is `None` for a blank setting.
    pub(crate) fn entry(&self, index: Index) -> Option<(Option<&Value>, &Location)> {
        let entry = self.entries.get(index)?;
        Some((entry.value.as_ref().ok()?.as_ref(), &entry.location))
    }

    /// Whether the layer has an entry for `index`, valid or not.
    pub(crate) fn has_entry(&self, index: Index) -> bool {
        self.entries.get(index).is_some()
    }

    /// The layer's config keys and their values, in file order. Omits the keys that the layer may
    /// not set. Keys and values are as the file states them. A setting with an invalid value gives
    /// an error.
    pub(crate) fn values(&self, catalog: &Catalog) -> Vec<Result<(String, Value), Diagnostic>> {
        let mut entries = Vec::from_iter(self.entries.iter());
        entries.retain(|&(index, _)| self.kind.may_set.allows(catalog.subject(index)));
        entries.sort_by_key(|(_, entry)| entry.location.line());
        let mut values = Vec::new();
        for (index, entry) in entries {
            let named = catalog.named(index, true);
            match (&entry.value, index) {
                (Ok(Some(value)), _) => {
                    let value = named.subject.rule().inverted_for_opt_out(value.clone());
                    let name = match &entry.route {
                        Some(route) => self.written_name(route),
                        None => named.name(),
                    };
                    values.push(Ok((name, value)));
                }
                (Err(_), Index::Setting(_)) => {
                    values.push(Err(named.invalid().at(entry.location.clone())));
                }
                _ => {}
            }
        }
        values.extend(self.table_values().into_iter().map(Ok));
        values
    }

    /// The dotted key at `route`.
    fn written_name(&self, route: &Route) -> String {
        let steps = self.contents.root().into_iter().flat_map(|root| route.steps(root));
        Vec::from_iter(steps.map(|(name, _)| name)).join(".")
    }

    /// Reports an invalid entry. An invalid entry makes a whole policy unusable. Any other layer
    /// gets a warning, and only the entry is ignored.
    fn reject(&mut self, problem: Diagnostic) {
        if self.kind.source.is_lock() {
            self.errors.push(self.kind.broken(&problem));
        } else {
            self.warnings.push(problem.with_severity(Severity::Warning));
        }
    }

    /// Runs the slower checks for `doctor`, and returns the new findings. `findings` already holds
    /// this layer's warnings, and this method may replace some of them with more exact warnings.
    pub(crate) fn check(&self, inputs: &Inputs, findings: &mut Vec<Diagnostic>) -> Vec<Diagnostic> {
        let Some(root) = self.contents.root() else { return Vec::new() };
        let file = &self.contents.file;
        if self.kind.source.is_lock()
            && file.exists
            && !file.is_in_memory
            && file.error.is_none()
            && file.document.text.is_empty()
        {
            // An empty policy file is most likely the result of a failed download.
            let message = "this policy file is empty, so it locks nothing";
            let warning = Diagnostic::warning(Problem::Missing, message).at(root.location());
            return vec![
                warning.with_fix(format!("{ASK_ADMINISTRATOR}write it again, or remove it")),
            ];
        }
        if self.other_keys.is_empty() && self.unknown_flags.is_empty() {
            return Vec::new();
        }

        let check = TypoCheck::new(inputs, root);
        // A setting in the flags' table was reported as an unknown flag. Replace that warning with
        // a warning that says where the setting belongs.
        for (route, warning) in &self.unknown_flags {
            let mut exact_warnings = check.setting_among_flags(route);
            if !exact_warnings.is_empty() {
                findings.retain(|finding| Some(finding) != warning.as_ref());
                findings.append(&mut exact_warnings);
            }
        }
        let mut typos = Vec::from_iter(self.other_keys.iter().flat_map(|key| check.key(key)));
        typos.sort_by_key(|finding| finding.location().and_then(Location::line));
        typos
    }
}
