//! What a source does, and what it says about itself.

use std::path::PathBuf;

use super::{ConfigLayer, Inputs, Layer, Query, TableQuery, Writers};
use crate::declare::Value;
use crate::report::Diagnostic;
use crate::tables::Part;

pub(crate) trait SourceReader: Send + Sync {
    fn info() -> &'static SourceInfo
    where
        Self: Sized;

    /// Reads the files, so that `read` needs none. It runs at start-up and at each reload.
    fn open(inputs: &Inputs, earlier: Option<&Self>) -> Self
    where
        Self: Sized;

    /// Adds this source's rows for one flag or setting. A source that is not in use adds none.
    fn read(&self, query: &mut Query<'_>) {
        self.layers().iter().for_each(|layer| layer.add_row(query));
    }

    /// What it gives a table apart from its layers, the strongest first.
    fn table_parts(&self, _query: &TableQuery<'_>) -> Vec<Part> {
        Vec::new()
    }

    /// Its files and texts that have the config's shape, the strongest first.
    fn layers(&self) -> &[ConfigLayer] {
        &[]
    }

    /// Set while it keeps earlier [`layers`](Self::layers) in force, because these cannot be used.
    fn rejected_layers(&self) -> &[ConfigLayer] {
        &[]
    }

    /// The folders in which a new file would be a layer.
    fn folders(&self, _inputs: &Inputs) -> Vec<(PathBuf, Writers)> {
        Vec::new()
    }

    /// For `doctor`: a warning for each file in its folders that is not read. This looks at the disk.
    fn stray_files(&self, _inputs: &Inputs) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// A warning about its own row, once the winner among `query`'s rows is known.
    fn review(&self, _own: &Layer<Value>, _query: &Query<'_>) -> Option<Diagnostic> {
        None
    }

    /// Why it cannot be used, apart from what its layers say.
    fn errors(&self) -> &[Diagnostic] {
        &[]
    }

    /// What else is wrong, apart from what its layers say.
    fn warnings(&self) -> &[Diagnostic] {
        &[]
    }

    /// Beside its layers' files, those whose change or appearance calls for a reload. The name `*`
    /// is any in its folder.
    #[cfg_attr(not(feature = "watch"), expect(dead_code))]
    fn watched_paths(&self, _inputs: &Inputs) -> Vec<PathBuf> {
        Vec::new()
    }
}

impl dyn SourceReader + '_ {
    /// Its layers as they are on the disk now, whether or not they are in force.
    pub fn present_layers(&self) -> &[ConfigLayer] {
        match self.rejected_layers() {
            [] => self.layers(),
            rejected => rejected,
        }
    }

    pub fn all_errors(&self) -> impl Iterator<Item = &Diagnostic> {
        let of_layers = self.present_layers().iter().rev().flat_map(|layer| &layer.errors);
        self.errors().iter().chain(of_layers)
    }

    pub fn all_warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        let of_layers = self.layers().iter().rev().flat_map(|layer| &layer.warnings);
        self.warnings().iter().chain(of_layers)
    }
}

pub(crate) struct SourceInfo {
    pub name: &'static str,
    /// Completes "this flag is decided by ...".
    pub phrase: &'static str,
    pub kind: Kind,
    /// What `doctor` calls an entry that has no effect. With `None` it says nothing of one.
    pub entry: Option<EntryKind>,
    pub credentials: Credentials,
    /// Whether it turns a restart flag off without a restart.
    pub is_immediate: bool,
    /// Whether the start-up log lists all that it decides, settings and flags that are off too.
    pub is_logged: bool,
}

impl SourceInfo {
    pub const fn new(name: &'static str, phrase: &'static str, kind: Kind) -> Self {
        // An unmet condition gives the default, and the program's own endpoint is safe.
        let may_receive_stored = matches!(kind, Kind::Condition | Kind::Default);
        let credentials = Credentials { is_stored: false, may_receive_stored };
        Self { name, phrase, kind, entry: None, credentials, is_immediate: false, is_logged: false }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// Without it the feature does not exist, so what lies below is not read.
    Condition,
    /// An administrator's choice. What lies below is not read, for a setting it beats the
    /// conditions too, and the host does not start while it cannot be read.
    Lock,
    Choice,
    Default,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EntryKind {
    Variable,
    Key,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Credentials {
    /// A secret from here was saved for some endpoint, and must not reach just any other.
    pub is_stored: bool,
    /// An endpoint from here may be sent stored secrets.
    pub may_receive_stored: bool,
}

impl Credentials {
    pub const TRUSTED_FILE: Self = Self { is_stored: true, may_receive_stored: true };
}
