//! Reads a TOML file from the disk, and saves changes to the file.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::Document;
use super::limits::MAX_BYTES;
use crate::files::{self, Access, FolderLock};
use crate::model::{Diagnostic, Location, Problem};
use crate::redact::Secret;

/// How long a first read or a save waits for a program that has the file open for writing.
const MAX_WRITER_WAIT: Duration = Duration::from_secs(5);
/// The same for a reload, which has the file's last good version to go on with.
const MAX_WRITER_WAIT_ON_RELOAD: Duration = Duration::from_millis(300);

/// The result of the last attempt to read a config file.
#[derive(Debug, Clone)]
pub(crate) struct ConfigFile {
    /// The last valid contents. A missing file counts as empty.
    pub document: Arc<Document>,
    /// Why the file's current contents cannot be used.
    pub error: Option<Diagnostic>,
    /// The file's text, if the text does not parse. The logger searches this text for secrets to
    /// mask.
    pub broken_text: Option<Secret>,
    pub exists: bool,
    /// Whether the contents came from a string in the program. The path is then only a name for
    /// messages.
    pub is_in_memory: bool,
}

impl ConfigFile {
    /// Reads the file at `path`. `previous` is the result of the previous read. If the file is now
    /// broken or is still being written, the previous contents are kept.
    pub fn read(path: &Path, previous: Option<&Self>) -> Self {
        let previous =
            previous.map(|file| &file.document).filter(|document| *document.path == *path);
        let had_contents = previous.is_some_and(|document| !document.text.is_empty());
        let max_wait = if previous.is_some() { MAX_WRITER_WAIT_ON_RELOAD } else { MAX_WRITER_WAIT };
        let bytes = read_bytes(path, had_contents, max_wait);
        let exists = !matches!(bytes, Ok(None));
        let parsed = bytes.and_then(|bytes| parse(path, bytes.unwrap_or_default(), previous));
        let mut file = Self { exists, ..Self::from_parse_result(path, parsed, previous) };
        // Parsing consumed the bytes, so read a broken file again. Copying the bytes in advance
        // would slow down every valid file.
        if file.error.is_some()
            && let Ok(Some(bytes)) = files::read_limited(path, MAX_BYTES)
        {
            file.broken_text = Some(Secret::new(String::from_utf8_lossy(&bytes)));
        }
        file
    }

    pub fn from_text(name: &Path, text: String) -> Self {
        let file =
            Self::from_parse_result(name, parse(name, text.clone().into_bytes(), None), None);
        let broken_text = if file.error.is_some() { Some(Secret::new(text)) } else { None };
        Self { broken_text, is_in_memory: true, ..file }
    }

    /// Represents a file that exists but must not be read. The contents count as empty.
    pub fn skipped(path: &Path) -> Self {
        Self::from_parse_result(path, Ok(Arc::new(Document::empty(path))), None)
    }

    pub fn broken(path: &Path, error: Diagnostic) -> Self {
        Self::from_parse_result(path, Err(error), None)
    }

    pub fn is_at(&self, path: &Path) -> bool {
        *self.document.path == *path
    }

    /// The state of this file after `document` has been saved to it.
    pub fn saved(&self, document: Arc<Document>) -> Self {
        let exists = !document.text.is_empty();
        Self { document, error: None, broken_text: None, exists, is_in_memory: self.is_in_memory }
    }

    fn from_parse_result(
        path: &Path,
        parsed: Result<Arc<Document>, Diagnostic>,
        previous: Option<&Arc<Document>>,
    ) -> Self {
        let last_good = || previous.cloned().unwrap_or_else(|| Arc::new(Document::empty(path)));
        let (document, error) = match parsed {
            Ok(document) => (document, None),
            Err(error) => (last_good(), Some(error)),
        };
        Self { document, error, broken_text: None, exists: true, is_in_memory: false }
    }
}

/// Returns an error if `path` is a broken symbolic link, or if one of its folders is a broken
/// link.
///
/// A broken link is not treated as a missing file, because the target may soon be back and may hold
/// settings that turn features off.
pub(crate) fn link_to_nothing(path: &Path) -> Option<Diagnostic> {
    let link = files::link_to_nothing(path)?;
    let message = if link == path {
        "it is a link to nothing".to_owned()
    } else {
        format!("its folder {} is a link to nothing", link.display())
    };
    let error = Diagnostic::error(Problem::BrokenConfig, message).at(Location::file(path));
    Some(error.with_fix("restore what the link leads to, or remove the link"))
}

/// Parses `bytes`, or reuses the `previous` document if its text is the same. A reload finds most
/// files unchanged.
fn parse(
    path: &Path,
    bytes: Vec<u8>,
    previous: Option<&Arc<Document>>,
) -> Result<Arc<Document>, Diagnostic> {
    match previous {
        Some(previous) if previous.text.as_bytes() == bytes => Ok(previous.clone()),
        _ => Document::parse(path, bytes).map(Arc::new),
    }
}

/// Returns `None` if the file does not exist. See [`files::read_settled`] for the waits.
fn read_bytes(
    path: &Path,
    had_contents: bool,
    max_writer_wait: Duration,
) -> Result<Option<Vec<u8>>, Diagnostic> {
    let bytes =
        files::read_settled(path, MAX_BYTES, had_contents, max_writer_wait).map_err(|error| {
            let fix = match error.kind() {
                ErrorKind::ResourceBusy => "let that program finish, or end it",
                ErrorKind::FileTooLarge => "remove what does not belong in it",
                ErrorKind::InvalidInput => "move it away, or put a regular file in its place",
                _ => "check the file and its folders, and their permissions",
            };
            Diagnostic::error(Problem::BrokenConfig, format!("cannot read the file: {error}"))
                .at(Location::file(path))
                .with_fix(fix)
        })?;
    if bytes.is_none()
        && let Some(error) = link_to_nothing(path)
    {
        return Err(error);
    }
    Ok(bytes)
}

/// The result of a successful save.
pub(crate) struct Save<T> {
    pub document: Arc<Document>,
    /// The value that the last call of `edit` returned.
    pub outcome: T,
    /// Whether the save created the file.
    pub created: bool,
    /// Whether the save took away other users' access to the file.
    pub made_private: bool,
}

/// Reads the file, applies `edit`, and saves the result. If another program changes the file
/// meanwhile, the function starts again, so `edit` may be called several times.
///
/// `previous` is the document that was last read. It avoids parsing the same text twice, and shows
/// that a missing file may only be away for a moment.
pub(crate) fn save<T>(
    path: &Path,
    access: Access,
    previous: Option<&Arc<Document>>,
    edit: impl Fn(&Arc<Document>) -> Result<(Arc<Document>, T), Diagnostic>,
) -> Result<Save<T>, Diagnostic> {
    const MAX_ATTEMPTS: usize = 10;
    let io_error = |error| Diagnostic::io("save the file", path, &error);
    let refusal = |message: &str, fix: &str| {
        Diagnostic::error(Problem::Io, message).at(Location::file(path)).with_fix(fix)
    };

    let target = files::follow_links(path).map_err(io_error)?;
    let folder = files::folder_of(&target);
    let (mut lock, mut made_private) = (None, false);
    let mut had_contents = previous.is_some_and(|document| !document.text.is_empty());
    for _ in 0..MAX_ATTEMPTS {
        let old_bytes = read_bytes(path, had_contents, MAX_WRITER_WAIT)?;
        let existed = old_bytes.is_some();
        let original = parse(path, old_bytes.unwrap_or_default(), previous)?;
        let (document, outcome) = edit(&original)?;
        had_contents |= !original.text.is_empty();
        let is_changed = document.text != original.text;
        if is_changed && files::is_null_device(path) {
            let message = "cannot save the file: it leads to /dev/null, which keeps nothing";
            return Err(refusal(message, "remove the link, and try again"));
        }
        if document.text.len() as u64 > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            let message = format!("the change would take the file past its limit of {limit} MiB");
            return Err(refusal(&message, "remove what does not belong in it"));
        }
        if access == Access::Secret {
            made_private |= files::make_private(&target)
                .map_err(|error| Diagnostic::io("save a secret in the file", path, &error))?;
        }
        // Take the lock and create the folder only when there is something to write.
        if !is_changed {
            return Ok(Save { document, outcome, created: false, made_private });
        }
        let lock = match &lock {
            Some(lock) => lock,
            None => {
                files::create_folder(folder, access).map_err(io_error)?;
                lock.insert(FolderLock::acquire(folder, &target).map_err(io_error)?)
            }
        };
        let old_bytes = if existed { Some(original.text.as_bytes()) } else { None };
        let new_bytes = document.text.as_bytes();
        if files::replace_if_unchanged(lock, &target, old_bytes, new_bytes, access)
            .map_err(io_error)?
        {
            return Ok(Save { document, outcome, created: !existed, made_private });
        }
    }
    Err(refusal(
        "cannot save the file: another program keeps rewriting it",
        "try again when that program has finished",
    ))
}
