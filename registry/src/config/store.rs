//! Where config.toml lives, and how a change reaches it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::{Document, Toggle, edit};
use crate::files::{self, FolderLock, Replacement};
use crate::{Diagnostic, Flag, Location, Problem};

const FILE_NAME: &str = "config.toml";
const SIZE_LIMIT: u64 = 8 << 20;

pub(crate) enum Store {
    File(PathBuf),
    /// For tests.
    Memory(Mutex<String>),
    /// The home could not be found, for this reason.
    Nowhere(Diagnostic),
}

impl Store {
    pub fn in_home(home: &Path) -> Self {
        Self::File(home.join(FILE_NAME))
    }

    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Memory(_) | Self::Nowhere(_) => None,
        }
    }

    /// What diagnostics call the file.
    pub fn name(&self) -> &Path {
        self.file().unwrap_or(Path::new(FILE_NAME))
    }

    pub fn read(&self) -> Result<Document, Diagnostic> {
        match self {
            Self::File(path) => read_file(path),
            Self::Memory(text) => Document::parse(self.name(), text.lock().clone().into_bytes()),
            Self::Nowhere(_) => Ok(Document::empty(self.name())),
        }
    }

    /// Saves all of `toggles` or none. Returns the new document, and which of them changed it.
    pub fn save(&self, toggles: &[(&Flag, Toggle)]) -> Result<(Document, Vec<bool>), Diagnostic> {
        match self {
            Self::File(path) => save_file(path, toggles),
            Self::Memory(text) => {
                let (document, changed) = edit::apply(&self.read()?, toggles)?;
                text.lock().clone_from(&document.text);
                Ok((document, changed))
            }
            Self::Nowhere(reason) => Err(reason.clone()),
        }
    }
}

fn read_file(path: &Path) -> Result<Document, Diagnostic> {
    let bytes = files::read_limited(path, SIZE_LIMIT).map_err(|error| {
        let fix = match error.kind() {
            ErrorKind::FileTooLarge => "remove what does not belong in it",
            ErrorKind::InvalidInput => "move it away, or put a regular file in its place",
            _ => "check the file and its folders, and their permissions",
        };
        Diagnostic::error(Problem::BrokenConfig, format!("cannot read the file: {error}"))
            .at(Location::file(path))
            .with_fix(fix)
    })?;
    Document::parse(path, bytes.unwrap_or_default())
}

fn save_file(
    path: &Path,
    toggles: &[(&Flag, Toggle)],
) -> Result<(Document, Vec<bool>), Diagnostic> {
    const MOST_ATTEMPTS: usize = 10;
    let failed = |error| Diagnostic::io("save the file", path, &error);

    // A change that is refused or changes nothing needs no lock, and creates no folder.
    let mut original = read_file(path)?;
    let mut edited = edit::apply(&original, toggles)?;
    if edited.0.text == original.text {
        return Ok(edited);
    }

    let target = files::follow_links(path).map_err(failed)?;
    let folder = files::folder_of(&target);
    files::create_private_folder(folder).map_err(failed)?;
    let lock = FolderLock::acquire(folder).map_err(failed)?;
    for _ in 0..MOST_ATTEMPTS {
        let current = read_file(path)?;
        if current.text != original.text {
            edited = edit::apply(&current, toggles)?;
            original = current;
        }
        let text = &edited.0.text;
        if *text == original.text {
            return Ok(edited);
        }
        if text.len() as u64 > SIZE_LIMIT {
            let message = format!(
                "the change would take the file past its limit of {} MiB",
                SIZE_LIMIT >> 20
            );
            return Err(Diagnostic::error(Problem::Io, message)
                .at(Location::file(path))
                .with_fix("remove what does not belong in it"));
        }
        let replacement = Replacement::prepare(&lock, &target, text.as_bytes()).map_err(failed)?;
        // An editor takes no lock, and may have saved while the temporary was being synced.
        let on_disk = files::read_limited(path, SIZE_LIMIT).map_err(failed)?;
        if on_disk.unwrap_or_default() == original.text.as_bytes() {
            replacement.commit().map_err(failed)?;
            return Ok(edited);
        }
    }
    Err(Diagnostic::error(Problem::Io, "cannot save the file: another program keeps rewriting it")
        .at(Location::file(path))
        .with_fix("try again when that program has finished"))
}
