//! A layer is anything that takes the same keys as the user's config.toml: a file, TOML text from
//! the program, or one table of a file.
//!
//! The user's file, a profile, a project's file and a policy are all read by this code, and differ
//! only in their [`LayerKind`]. One walk over the keys finds what each of them is for.

mod choose;
mod entries;
mod kind;
mod near_miss;
mod opt_outs;
mod tables;
mod typos;
mod unused;
mod walk;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

pub(super) use self::choose::{WrittenKey, choose};
pub(crate) use self::entries::Entry;
pub(crate) use self::kind::{ASK_ADMINISTRATOR, LayerKind, MaySet, Writers};
use self::typos::TypoCheck;
use self::walk::{FoundKey, KeyKind, Route};
use super::Inputs;
use super::policy::PolicyTable;
use crate::declare::Catalog;
use crate::model::{Diagnostic, Location, Origin, Problem, Severity, Source, Undo, Value};
use crate::toml::{ConfigFile, ConfigValue, Item};

/// One config file, text or profile, with the values that it sets.
#[derive(Debug, Clone)]
pub struct Layer {
    pub(crate) kind: &'static LayerKind,
    pub(crate) contents: Contents,
    pub(crate) origin: Arc<Origin>,
    /// What it says about each flag and setting, sorted by their indexes in the catalog.
    entries: Vec<(usize, Entry)>,
    /// Whether it has a value for a secret setting, even one that it may not set.
    has_secret_setting: bool,
    /// What it has at the key of each table, with the table's index in the catalog.
    tables: Vec<(usize, Item)>,
    /// The keys that were given to a table, each with that table's index and its path there.
    table_keys: Vec<tables::KeyOfTable>,
    /// The keys that `doctor` searches for typos: undeclared keys, and those of untyped tables.
    other_keys: Vec<Route>,
    /// The unknown keys in the flags' table, each with its warning. The number of warnings is
    /// limited, so later keys have `None`.
    unknown_flags: Vec<(Route, Option<Diagnostic>)>,
    /// What a policy's file has under `[policy]`.
    pub(super) policy_table: Option<Arc<PolicyTable>>,
    /// The errors that make this layer unusable.
    pub(crate) errors: Vec<Diagnostic>,
    pub(crate) warnings: Vec<Diagnostic>,
}

/// A layer's file, and the words that describe the layer in messages.
#[derive(Debug, Clone)]
pub(crate) struct Contents {
    pub file: ConfigFile,
    /// The path of the table that holds the layer, such as a profile's. The path is empty if the
    /// layer is the whole file.
    pub table_path: Vec<String>,
    /// The layer's name in messages, such as "the project's file".
    pub name: String,
    /// Whether the host gave the layer a name, which explanations then show.
    pub is_named: bool,
    /// How to remove the layer's effect without editing the file, such as "leave the profile `work`
    /// out".
    pub other_way_to_unset: Option<String>,
    /// Whether the layer is trusted, or `None` if it needs no trust. The file of an untrusted layer
    /// is not read.
    pub is_trusted: Option<bool>,
    /// For a policy, its place among the policies.
    pub policy_rank: usize,
    /// For a policy, whom users should ask about it.
    pub contact: Option<String>,
}

impl Contents {
    pub fn new(file: ConfigFile, name: impl Into<String>) -> Self {
        Self {
            file,
            table_path: Vec::new(),
            name: name.into(),
            is_named: false,
            other_way_to_unset: None,
            is_trusted: None,
            policy_rank: 0,
            contact: None,
        }
    }

    pub fn root(&self) -> Option<ConfigValue<'_>> {
        ConfigValue::root(&self.file.document).find(self.table_path.iter().map(String::as_str))
    }

    fn origin(&self, kind: &LayerKind) -> Origin {
        let undo = if kind.source.is_lock() || kind.writers == Writers::Administrator {
            Undo::AskAdministrator { contact: self.contact.clone() }
        } else {
            Undo::Edit { other_way: self.other_way_to_unset.clone() }
        };
        Origin {
            source: kind.source,
            name: self.name.clone(),
            label: if self.is_named { Some(self.name.clone()) } else { None },
            location: self.file.document.whole_file(),
            line_ends: Some(self.file.document.line_ends.clone()),
            undo,
            policy_rank: self.policy_rank,
            is_stored: kind.is_stored,
            may_receive_stored: kind.may_receive_stored,
        }
    }
}

impl Layer {
    pub(crate) fn new(kind: &'static LayerKind, contents: Contents, inputs: &Inputs) -> Self {
        let catalog = &*inputs.catalog;
        let document = contents.file.document.clone();
        let root =
            ConfigValue::root(&document).find(contents.table_path.iter().map(String::as_str));
        let mut layer = Self {
            kind,
            origin: Arc::new(contents.origin(kind)),
            contents,
            entries: Vec::new(),
            has_secret_setting: false,
            tables: Vec::new(),
            table_keys: Vec::new(),
            other_keys: Vec::new(),
            unknown_flags: Vec::new(),
            policy_table: None,
            errors: Vec::new(),
            warnings: Vec::new(),
        };
        // Only a whole-file layer reports the file's errors. A layer that is one table of the file
        // would repeat them.
        if layer.contents.table_path.is_empty() {
            layer.errors.extend(layer.contents.file.error.as_ref().map(|cause| kind.broken(cause)));
        }
        let Some(root) = root else { return layer };
        let keys = walk::keys(root, kind, catalog);
        layer.read_entries(root, &keys, catalog);
        if kind.may_set != MaySet::ProjectOptOuts {
            layer.read_policy_table(&keys, inputs);
            layer.sort_out_other_keys(root, &keys, inputs);
            layer.read_tables(root, catalog);
        }
        layer.take_misplaced_opt_outs(root, &keys, catalog);
        layer
    }

    fn read_policy_table(&mut self, keys: &[FoundKey<'_>], inputs: &Inputs) {
        let mut table = None;
        for key in keys.iter().filter(|key| matches!(key.kind, KeyKind::InPolicyTable)) {
            let table: &mut PolicyTable = table.get_or_insert_default();
            for problem in table.read(key.name, key.value, &self.origin.clone(), &inputs.catalog) {
                self.report(problem);
            }
        }
        self.policy_table = table.map(Arc::new);
    }

    /// Reports a mistake in the layer. An error makes a whole policy unusable. Any other layer gets
    /// a warning, and only the value is ignored.
    fn report(&mut self, problem: Diagnostic) {
        if problem.severity() != Severity::Error {
            self.warnings.push(problem);
        } else if self.source().is_lock() {
            self.errors.push(self.kind.broken(&problem));
        } else {
            self.warnings.push(problem.into_ignored());
        }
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

    /// The layer's line in a list of files: the file's path or the text's name, and a remark on its
    /// state. Returns `None` for a layer that is not listed.
    pub fn listing(&self) -> Option<(&Path, &'static str)> {
        let Contents { file, table_path, is_named, is_trusted, .. } = &self.contents;
        let remark = match is_trusted {
            _ if !table_path.is_empty() => return None,
            _ if file.is_in_memory && !is_named => return None,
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

    /// The whole of the layer's file, in the last version that could be read.
    pub fn whole_file(&self) -> ConfigValue<'_> {
        ConfigValue::root(&self.contents.file.document)
    }

    /// Whether the layer sets a secret, either as a setting or as a key of a table.
    #[cfg_attr(not(unix), allow(dead_code))]
    pub(crate) fn has_declared_secret(&self) -> bool {
        self.has_secret_setting
            || self.table_secrets().iter().any(|secret| !secret.trim().is_empty())
    }

    /// What the layer says about the flag or setting at `index`.
    pub(crate) fn entry(&self, index: usize) -> Option<&Entry> {
        let position = self.entries.binary_search_by_key(&index, |(own, _)| *own).ok()?;
        Some(&self.entries[position].1)
    }

    /// The keys that the layer sets, as they are written, each with its value or its error.
    pub(crate) fn values(&self, catalog: &Catalog) -> Vec<Result<(String, Value), Diagnostic>> {
        let mut entries = Vec::from_iter(self.entries.iter().map(|(_, entry)| entry));
        entries.sort_by_key(|entry| entry.location.line());
        let values = entries.into_iter().filter_map(|entry| {
            let value = entry.value.clone().transpose()?;
            Some(value.map(|value| (entry.key.clone(), value)))
        });
        values.chain(self.table_values(catalog).into_iter().map(Ok)).collect()
    }

    /// Runs the slower checks for `doctor`, and returns the new findings. `findings` already holds
    /// this layer's warnings, and this method may replace some of them with more exact warnings.
    pub(crate) fn check(&self, inputs: &Inputs, findings: &mut Vec<Diagnostic>) -> Vec<Diagnostic> {
        let Some(root) = self.contents.root() else { return Vec::new() };
        let file = &self.contents.file;
        if self.source().is_lock()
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

        let check = TypoCheck::new(&inputs.catalog, root);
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
        // A misplaced key may also be invalid where it stands, but its place is the real mistake.
        let places: HashSet<_> =
            typos.iter().map(|typo| typo.location().map(Location::to_string)).collect();
        findings.retain(|finding| {
            let is_at_typo = places.contains(&finding.location().map(Location::to_string));
            let is_table_key =
                finding.key().is_some_and(|key| inputs.catalog.find_flag_or_setting(key).is_none());
            !(is_at_typo && is_table_key && finding.problem() == Problem::InvalidValue)
        });
        typos
    }
}
