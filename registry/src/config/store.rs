//! Where config.toml lives, and how a change reaches it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::limits::MOST_BYTES;
use super::{Document, Toggle, edit};
use crate::declare::Flag;
use crate::files::{self, Access, FolderLock};
use crate::report::{Diagnostic, Location, Problem};

const FILE_NAME: &str = "config.toml";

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

    /// `had_contents` says that an empty or missing file may be an editor's save under way.
    pub fn read(&self, had_contents: bool) -> Result<Document, Diagnostic> {
        match self {
            Self::File(path) => {
                Document::parse(path, read_file(path, had_contents)?.unwrap_or_default())
            }
            Self::Memory(text) => Document::parse(self.name(), text.lock().clone().into_bytes()),
            Self::Nowhere(_) => Ok(Document::empty(self.name())),
        }
    }

    /// Saves all of `toggles` or none. Returns the new document, and which of them changed it.
    pub fn save(&self, toggles: &[(&Flag, Toggle)]) -> Result<(Document, Vec<bool>), Diagnostic> {
        match self {
            Self::File(path) => save_file(path, toggles),
            Self::Memory(text) => {
                let (document, changed) = edit::apply(&self.read(false)?, toggles)?;
                text.lock().clone_from(&document.text);
                Ok((document, changed))
            }
            Self::Nowhere(reason) => Err(reason.clone()),
        }
    }
}

fn read_file(path: &Path, expects_contents: bool) -> Result<Option<Vec<u8>>, Diagnostic> {
    files::read_settled(path, MOST_BYTES, expects_contents).map_err(|error| {
        let fix = match error.kind() {
            ErrorKind::FileTooLarge => "remove what does not belong in it",
            ErrorKind::InvalidInput => "move it away, or put a regular file in its place",
            _ => "check the file and its folders, and their permissions",
        };
        Diagnostic::error(Problem::BrokenConfig, format!("cannot read the file: {error}"))
            .at(Location::file(path))
            .with_fix(fix)
    })
}

fn save_file(
    path: &Path,
    toggles: &[(&Flag, Toggle)],
) -> Result<(Document, Vec<bool>), Diagnostic> {
    const MOST_ATTEMPTS: usize = 10;
    let failed = |error| Diagnostic::io("save the file", path, &error);

    let target = files::follow_links(path).map_err(failed)?;
    let folder = files::folder_of(&target);
    let mut lock = None;
    for _ in 0..MOST_ATTEMPTS {
        let old = read_file(path, target.exists() || files::may_be_renamed_away(&target))?;
        let original = Document::parse(path, old.clone().unwrap_or_default())?;
        let edited = edit::apply(&original, toggles)?;
        let text = &edited.0.text;
        // A change that is refused or changes nothing needs no lock, and creates no folder.
        if *text == original.text {
            return Ok(edited);
        }
        if text.len() as u64 > MOST_BYTES {
            let message = format!(
                "the change would take the file past its limit of {} MiB",
                MOST_BYTES >> 20
            );
            return Err(Diagnostic::error(Problem::Io, message)
                .at(Location::file(path))
                .with_fix("remove what does not belong in it"));
        }
        let lock = match &lock {
            Some(lock) => lock,
            None => {
                files::create_folder(folder, Access::Private).map_err(failed)?;
                lock.insert(FolderLock::acquire(folder, &target).map_err(failed)?)
            }
        };
        if files::replace_if_unchanged(
            lock,
            &target,
            old.as_deref(),
            text.as_bytes(),
            Access::Private,
        )
        .map_err(failed)?
        {
            return Ok(edited);
        }
    }
    Err(Diagnostic::error(Problem::Io, "cannot save the file: another program keeps rewriting it")
        .at(Location::file(path))
        .with_fix("try again when that program has finished"))
}
