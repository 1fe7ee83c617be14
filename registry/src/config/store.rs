//! Where the user's config file lives.

use std::path::{Path, PathBuf};

use std::sync::Arc;

use super::Document;
use super::file::{self, ConfigFile};
use crate::files::Access;
use crate::report::Diagnostic;

/// Gives the edited document, and for each of its edits whether it changed anything.
pub(crate) type EditFn<'a> =
    &'a dyn Fn(&Arc<Document>) -> Result<(Arc<Document>, Vec<bool>), Diagnostic>;

pub(crate) enum Store {
    File(PathBuf),
    /// The host gave the text, and changes go to a copy in memory.
    Memory,
    /// The home could not be found, for this reason.
    Nowhere(Diagnostic),
}

impl Store {
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Memory | Self::Nowhere(_) => None,
        }
    }

    pub fn read_again(&self, earlier: &ConfigFile) -> ConfigFile {
        self.file().map_or_else(|| earlier.clone(), |path| ConfigFile::read(path, Some(earlier)))
    }

    /// Saves what `apply` makes of the file. Returns the new file, and which edits changed it.
    pub fn save(
        &self,
        earlier: &ConfigFile,
        apply: EditFn<'_>,
    ) -> Result<(ConfigFile, Vec<bool>), Diagnostic> {
        let (document, changed) = match (self, &earlier.error) {
            (Self::File(path), _) => {
                let save = file::save(path, Access::Private, Some(&earlier.document), apply)?;
                (save.document, save.outcome)
            }
            (Self::Memory, None) => apply(&earlier.document)?,
            (Self::Memory, Some(error)) | (Self::Nowhere(error), _) => return Err(error.clone()),
        };
        Ok((earlier.saved(document), changed))
    }
}
