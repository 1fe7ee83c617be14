//! Writing cache files without taking the folder's lock. With a lock, one suspended process could
//! keep all other processes from updating the cache.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::in_use::retry_while_in_use;
use super::sync::sync;
use super::{Access, Obstacle, create_file, create_private_folder, folder_of};

const DRAFT_EXTENSION: &str = "draft";

/// A temporary file that is ready to replace a target file. Each writer has its own draft, and the
/// last writer to publish wins. Dropping an unpublished draft removes its file.
pub(crate) struct Draft {
    path: PathBuf,
    target: PathBuf,
}

impl Draft {
    /// Writes a draft without syncing it. A power cut may lose the contents, so use this function
    /// only for contents that can be computed again.
    pub fn write(target: &Path, contents: &[u8]) -> io::Result<Self> {
        Ok(Self::create(target, contents)?.0)
    }

    pub fn write_and_sync(target: &Path, contents: &[u8]) -> io::Result<Self> {
        let (draft, file) = Self::create(target, contents)?;
        sync(&file)?;
        Ok(draft)
    }

    fn create(target: &Path, contents: &[u8]) -> io::Result<(Self, File)> {
        let folder = folder_of(target);
        create_private_folder(folder)?;
        let path = folder.join(format!(".{}.{DRAFT_EXTENSION}", uuid::Uuid::new_v4().simple()));
        let draft = Self { path, target: target.to_owned() };
        let mut file = create_file(&draft.path, Access::Private)
            .map_err(|error| Obstacle::in_folder(folder, error))?;
        file.write_all(contents)?;
        Ok((draft, file))
    }

    /// Replaces the target with the draft, by an atomic rename.
    pub fn publish(self) -> io::Result<()> {
        retry_while_in_use(Duration::from_secs(1), || fs::rename(&self.path, &self.target))
    }

    /// Removes the drafts that killed processes have left in `folder`.
    pub fn remove_abandoned(folder: &Path) {
        const MAX_AGE: Duration = Duration::from_secs(60);
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let path = entry.path();
            let modified = entry.metadata().and_then(|metadata| metadata.modified());
            let is_old = modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > MAX_AGE));
            if is_old && path.extension().is_some_and(|extension| extension == DRAFT_EXTENSION) {
                let _ = fs::remove_file(path);
            }
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// Opens a file to rewrite it in place, and creates it if it is missing. A symbolic link is
/// refused. This process may run as root in a user's home folder, and that user could point the
/// link at a system file.
pub(crate) fn open_in_place(path: &Path) -> io::Result<File> {
    match create_file(path, Access::Private) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
        _ => {}
    }
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        libc::O_NOFOLLOW | libc::O_NONBLOCK,
    );
    options.read(true).write(true).open(path)
}
