//! The trait that every source of values implements, and the facts that describe a source.

use std::path::PathBuf;

use super::{ConfigLayer, Inputs, Layer, Query, TableQuery, Writers};
use crate::declare::Value;
use crate::report::Diagnostic;
use crate::tables::Part;

/// One source of values for flags and settings, such as the environment or the user's file.
///
/// Two similar words are used here. A [`ConfigLayer`] is one config file or text. A [`Layer`] is a
/// row in an explanation. It shows what one source says about one flag or setting.
pub(crate) trait SourceReader: Send + Sync {
    fn info() -> &'static SourceInfo
    where
        Self: Sized;

    /// Reads the source's files, so that `read` does no I/O. This function runs at start-up and at
    /// each reload. At a reload, `previous` is the result of the previous call.
    fn open(inputs: &Inputs, previous: Option<&Self>) -> Self
    where
        Self: Sized;

    /// Adds this source's rows for one flag or setting. A source that is not in use adds no rows.
    fn read(&self, query: &mut Query<'_>) {
        self.layers().iter().for_each(|layer| layer.add_row(query));
    }

    /// The values that the source gives a table, highest precedence first. Values from the source's
    /// config layers are left out, since the resolver collects them from [`layers`](Self::layers).
    fn table_parts(&self, _query: &TableQuery<'_>) -> Vec<Part> {
        Vec::new()
    }

    /// The source's config files and texts that are in force, highest precedence first.
    fn layers(&self) -> &[ConfigLayer] {
        &[]
    }

    /// The config layers that the latest load rejected as not valid. While this list is not empty,
    /// [`layers`](Self::layers) returns the last valid layers.
    fn rejected_layers(&self) -> &[ConfigLayer] {
        &[]
    }

    /// The folders that hold the source's files. Each folder is paired with the users who should
    /// have write access.
    fn folders(&self, _inputs: &Inputs) -> Vec<(PathBuf, Writers)> {
        Vec::new()
    }

    /// A warning for each file that is in the source's folders but is not read. Listing the folders
    /// takes time, so only `doctor` calls this method.
    fn stray_files(&self, _inputs: &Inputs) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// Lets the source warn about a row that it added, after the winning row is known. For example,
    /// the source can warn that the row's value has no effect.
    fn review(&self, _own_row: &Layer<Value>, _query: &Query<'_>) -> Option<Diagnostic> {
        None
    }

    /// The errors that make the source unusable. Errors in its config layers are not included.
    fn errors(&self) -> &[Diagnostic] {
        &[]
    }

    /// The source's warnings. Warnings about its config layers are not included.
    fn warnings(&self) -> &[Diagnostic] {
        &[]
    }

    /// More paths whose change or creation should cause a reload. The files of the config layers
    /// are watched already. The file name `*` stands for every file in its folder.
    #[cfg_attr(not(feature = "watch"), expect(dead_code))]
    fn watched_paths(&self, _inputs: &Inputs) -> Vec<PathBuf> {
        Vec::new()
    }
}

impl dyn SourceReader + '_ {
    /// The source's config layers as they were last read, even if they were rejected as not valid.
    pub fn present_layers(&self) -> &[ConfigLayer] {
        match self.rejected_layers() {
            [] => self.layers(),
            rejected => rejected,
        }
    }

    /// The errors of the source and of its config layers.
    pub fn all_errors(&self) -> impl Iterator<Item = &Diagnostic> {
        let layer_diagnostics = self.present_layers().iter().rev().flat_map(|layer| &layer.errors);
        self.errors().iter().chain(layer_diagnostics)
    }

    pub fn all_warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        let layer_diagnostics = self.layers().iter().rev().flat_map(|layer| &layer.warnings);
        self.warnings().iter().chain(layer_diagnostics)
    }
}

/// The fixed facts about a source.
pub(crate) struct SourceInfo {
    pub name: &'static str,
    /// The source's name in a sentence, such as "a variable" in "this flag is decided by a
    /// variable".
    pub phrase: &'static str,
    pub kind: Kind,
    /// How users set a value in this source: with an environment variable or with a config key.
    /// `doctor` uses this field to word its report on an ineffective value. `None` turns that
    /// report off.
    pub entry: Option<EntryKind>,
    pub credential_rules: CredentialRules,
    /// Whether the source can turn a flag off at once, even if the flag normally changes only at a
    /// restart.
    pub is_immediate: bool,
    /// Whether the start-up log lists every value that the source decides. That includes disabled
    /// flags and all settings.
    pub is_logged: bool,
}

impl SourceInfo {
    pub const fn new(name: &'static str, phrase: &'static str, kind: Kind) -> Self {
        // Conditions and defaults supply only the program's own endpoints, which may receive stored
        // secrets.
        let may_receive_stored = matches!(kind, Kind::Condition | Kind::Default);
        let credential_rules = CredentialRules { is_stored: false, may_receive_stored };
        Self {
            name,
            phrase,
            kind,
            entry: None,
            credential_rules,
            is_immediate: false,
            is_logged: false,
        }
    }
}

/// The role of a source in resolution.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// A requirement, such as the right engine. If the requirement is not met, the feature is
    /// unavailable and sources of lower precedence are ignored.
    Condition,
    /// An administrator's policy. Sources of lower precedence are ignored. For a setting, the
    /// policy also overrides the conditions. The program does not start if the policy cannot be
    /// read.
    Lock,
    /// A value that somebody chose, such as an environment variable or a key in a config file.
    Explicit,
    /// A value that applies when nobody has made a choice.
    Default,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EntryKind {
    Variable,
    Key,
}

/// A stored secret may be sent only to a trusted endpoint. These fields say whether a source's
/// secrets are stored, and whether the source's endpoints are trusted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct CredentialRules {
    /// Whether a secret from this source counts as stored. A stored secret was saved for one
    /// endpoint, so it must not be sent to an arbitrary endpoint.
    pub is_stored: bool,
    /// Whether an endpoint from this source is trusted to receive stored secrets.
    pub may_receive_stored: bool,
}

impl CredentialRules {
    pub const TRUSTED_FILE: Self = Self { is_stored: true, may_receive_stored: true };
}
