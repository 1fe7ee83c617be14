//! Swapping a file's contents so that a crash leaves the old ones or the new.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{FolderLock, folder_of, if_found, open_regular, remove_if_found};

/// Replaces the contents of `path`, whose folder `lock` holds.
pub fn replace(lock: &FolderLock, path: &Path, contents: &[u8]) -> io::Result<()> {
    Replacement::prepare(lock, path, contents)?.commit()
}

/// New contents, on the disk and ready to take a file's place.
pub(crate) struct Replacement<'a> {
    path: &'a Path,
    temporary: PathBuf,
}

impl<'a> Replacement<'a> {
    pub fn prepare(_lock: &'a FolderLock, path: &'a Path, contents: &[u8]) -> io::Result<Self> {
        let original = if_found(fs::metadata(path))?;
        if let Some(original) = &original {
            // A rename would get past both, and root gets past the second.
            if original.permissions().readonly() {
                return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
            }
            open_regular(path, File::options().write(true))?;
        }

        // One name under the lock: a copy that a killed writer left goes at the next write.
        let mut name = OsString::from(".");
        name.push(path.file_name().unwrap_or_default());
        name.push(".saving");
        let replacement = Self { path, temporary: path.with_file_name(name) };
        remove_if_found(&replacement.temporary)?;
        let mut file =
            open_regular(&replacement.temporary, File::options().write(true).create_new(true))?;
        file.write_all(contents)?;
        if let Some(original) = &original {
            keep_owner(&file, original)?;
            file.set_permissions(original.permissions())?;
        }
        file.sync_all()?;
        Ok(replacement)
    }

    pub fn commit(self) -> io::Result<()> {
        fs::rename(&self.temporary, self.path)?;
        // Windows cannot open a folder, and some file systems cannot sync one. The file is
        // replaced by now, so an error here would wrongly report that nothing was saved.
        let _ = File::open(folder_of(self.path)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl Drop for Replacement<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.temporary);
    }
}

#[cfg(unix)]
fn keep_owner(file: &File, original: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let new = file.metadata()?;
    if (new.uid(), new.gid()) == (original.uid(), original.gid()) {
        return Ok(());
    }
    fchown(file, Some(original.uid()), Some(original.gid()))
        .map_err(|error| io::Error::new(error.kind(), "its owner and group could not be kept"))
}

/// On Windows a new file takes its folder's access rules.
#[cfg(not(unix))]
fn keep_owner(_file: &File, _original: &Metadata) -> io::Result<()> {
    Ok(())
}

/// The file that `path` leads to. Unlike `fs::canonicalize`, that file need not exist.
pub(crate) fn follow_links(path: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        match fs::read_link(&path) {
            Ok(target) => path = folder_of(&path).join(target),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
}
