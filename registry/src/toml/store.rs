//! Where the user's config is kept: in a file, in memory, or nowhere.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Document;
use super::file::{self, ConfigFile, Save};
use crate::files::Access;
use crate::model::Diagnostic;

/// A function that edits a document. It returns the new document and one boolean per edit. The
/// boolean is true if the edit changed anything.
pub(crate) type EditFn<'a> =
    &'a dyn Fn(&Arc<Document>) -> Result<(Arc<Document>, Vec<bool>), Diagnostic>;

pub(crate) enum Store {
    File(PathBuf),
    /// There is no file. Saves change only a copy in memory.
    Memory,
    /// The program's home folder could not be found, so every save fails with this error.
    Nowhere(Diagnostic),
}

impl Store {
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Memory | Self::Nowhere(_) => None,
        }
    }

    pub fn read_again(&self, previous: &ConfigFile) -> ConfigFile {
        self.file().map_or_else(|| previous.clone(), |path| ConfigFile::read(path, Some(previous)))
    }

    /// Edits the config with `apply`, and saves the result.
    pub fn save(
        &self,
        previous: &ConfigFile,
        access: Access,
        apply: EditFn<'_>,
    ) -> Result<Save<Vec<bool>>, Diagnostic> {
        match (self, &previous.error) {
            (Self::File(path), _) => file::save(path, access, Some(&previous.document), apply),
            (Self::Memory, None) => {
                let (document, outcome) = apply(&previous.document)?;
                Ok(Save { document, outcome, created: false, made_private: false })
            }
            (Self::Memory, Some(error)) | (Self::Nowhere(error), _) => Err(error.clone()),
        }
    }
}
