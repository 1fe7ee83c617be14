//! A TOML file on the disk: reading it, and saving a change to it.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use super::Document;
use super::limits::MAX_BYTES;
use crate::files::{self, Access, FolderLock};
use crate::redact::Secret;
use crate::report::{Diagnostic, Location, Problem, Severity};

/// A file as it was last read.
#[derive(Debug, Clone)]
pub(crate) struct ConfigFile {
    /// The last contents that could be used. A missing file is empty.
    pub document: Arc<Document>,
    /// Why the file, as it is now, cannot be used.
    pub error: Option<Diagnostic>,
    /// The text that does not parse, for the secrets in it.
    pub broken_text: Option<Secret>,
    pub exists: bool,
    /// Whether the program gave it as text, so that its path is only a name.
    pub is_text: bool,
}

impl ConfigFile {
    pub fn read(path: &Path, earlier: Option<&Self>) -> Self {
        let earlier = earlier.map(|file| &file.document).filter(|document| *document.path == *path);
        let mut bytes = read_bytes(path, earlier.is_some_and(|document| !document.text.is_empty()));
        if earlier.is_none()
            && matches!(bytes, Ok(None))
            && let Ok(target) = files::follow_links(path)
            && files::just_backed_up(files::folder_of(&target)).contains(&target)
        {
            bytes = read_bytes(path, true);
        }
        let exists = !matches!(bytes, Ok(None));
        if !exists && let Some(warning) = link_to_nothing(path) {
            return Self::parsed(path, Err(warning), earlier);
        }
        let parsed = bytes.and_then(|bytes| parse(path, bytes.unwrap_or_default(), earlier));
        let mut file = Self { exists, ..Self::parsed(path, parsed, earlier) };
        // It is read again, since keeping a copy of every file would slow down the usual case.
        if file.error.is_some()
            && let Ok(Some(bytes)) = files::read_limited(path, MAX_BYTES)
        {
            file.broken_text = Some(Secret::new(String::from_utf8_lossy(&bytes)));
        }
        file
    }

    pub fn from_text(name: &Path, text: String) -> Self {
        let file = Self::parsed(name, parse(name, text.clone().into_bytes(), None), None);
        let broken_text = file.error.is_some().then(|| Secret::new(text));
        Self { broken_text, is_text: true, ..file }
    }

    /// A file that is there, and must not be read.
    pub fn unread(path: &Path) -> Self {
        Self::parsed(path, Ok(Arc::new(Document::empty(path))), None)
    }

    pub fn broken(path: &Path, error: Diagnostic) -> Self {
        Self::parsed(path, Err(error), None)
    }

    pub fn is_at(&self, path: &Path) -> bool {
        *self.document.path == *path
    }

    /// This file, once `document` has been saved to it.
    pub fn saved(&self, document: Arc<Document>) -> Self {
        let exists = !document.text.is_empty();
        Self { document, error: None, broken_text: None, exists, is_text: self.is_text }
    }

    fn parsed(
        path: &Path,
        parsed: Result<Arc<Document>, Diagnostic>,
        earlier: Option<&Arc<Document>>,
    ) -> Self {
        let last_good = || earlier.cloned().unwrap_or_else(|| Arc::new(Document::empty(path)));
        let (document, error) = match parsed {
            Ok(document) => (document, None),
            Err(error) => (last_good(), Some(error)),
        };
        Self { document, error, broken_text: None, exists: true, is_text: false }
    }
}

/// The file may well be back soon, with the user's opt-outs in it, so this is not the same as no file.
/// It is only a warning, since a save can create the file that a new link leads to.
pub(crate) fn link_to_nothing(path: &Path) -> Option<Diagnostic> {
    let link = files::link_to_nothing(path)?;
    let message = if link == path {
        "it is a link to nothing".to_owned()
    } else {
        format!("its folder {} is a link to nothing", link.display())
    };
    let warning = Diagnostic::warning(Problem::BrokenConfig, message).at(Location::file(path));
    Some(warning.with_fix("restore what the link leads to, or remove the link"))
}

/// Most reloads find most files as they were.
fn parse(
    path: &Path,
    bytes: Vec<u8>,
    known: Option<&Arc<Document>>,
) -> Result<Arc<Document>, Diagnostic> {
    match known {
        Some(known) if known.text.as_bytes() == bytes => Ok(known.clone()),
        _ => Document::parse(path, bytes).map(Arc::new),
    }
}

fn read_bytes(path: &Path, expects_contents: bool) -> Result<Option<Vec<u8>>, Diagnostic> {
    files::read_settled(path, MAX_BYTES, expects_contents).map_err(|error| {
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

/// What a save did.
pub(crate) struct Save<T> {
    pub document: Arc<Document>,
    /// What the last call of the edit said.
    pub outcome: T,
    pub created: bool,
}

/// Saves what `edit` makes of the file. If another program changes it meanwhile, `edit` is called
/// again. `known` only avoids parsing the same text twice.
pub(crate) fn save<T>(
    path: &Path,
    access: Access,
    known: Option<&Arc<Document>>,
    edit: impl Fn(&Arc<Document>) -> Result<(Arc<Document>, T), Diagnostic>,
) -> Result<Save<T>, Diagnostic> {
    const MAX_ATTEMPTS: usize = 10;
    let failed = |error| Diagnostic::io("save the file", path, &error);
    let refused = |message: &str, fix: &str| {
        Diagnostic::error(Problem::Io, message).at(Location::file(path)).with_fix(fix)
    };

    let target = files::follow_links(path).map_err(failed)?;
    let folder = files::folder_of(&target);
    let mut lock = None;
    for _ in 0..MAX_ATTEMPTS {
        let old = read_bytes(path, target.exists() || files::may_be_renamed_away(&target))?;
        let existed = old.is_some();
        let original = parse(path, old.unwrap_or_default(), known)?;
        let (document, outcome) = edit(&original)?;
        // A change that is refused or changes nothing needs no lock, and creates no folder.
        if document.text == original.text {
            return Ok(Save { document, outcome, created: false });
        }
        if document.text.len() as u64 > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            let message = format!("the change would take the file past its limit of {limit} MiB");
            return Err(refused(&message, "remove what does not belong in it"));
        }
        let lock = match &lock {
            Some(lock) => lock,
            None => {
                // A new folder where the link leads would hide that the user's own has moved.
                if !folder.is_dir()
                    && let Some(warning) = link_to_nothing(path)
                {
                    return Err(warning.with_severity(Severity::Error));
                }
                files::create_folder(folder, access).map_err(failed)?;
                lock.insert(FolderLock::acquire(folder, &target).map_err(failed)?)
            }
        };
        let (old, new) = (existed.then_some(original.text.as_bytes()), document.text.as_bytes());
        if files::replace_if_unchanged(lock, &target, old, new, access).map_err(failed)? {
            return Ok(Save { document, outcome, created: !existed });
        }
    }
    Err(refused(
        "cannot save the file: another program keeps rewriting it",
        "try again when that program has finished",
    ))
}
