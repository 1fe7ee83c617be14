//! Replacing a file's contents so that a crash leaves either the old contents or the new contents.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::in_use::retry_while_in_use;
use super::rename::{exchange, is_mount_point, rename_new};
use super::settle::Look;
use super::sync::sync;
use super::writers::Writer;
use super::{
    Access, FolderLock, Obstacle, create_file, folder_of, if_found, open_regular, read_limited,
    remove_if_found, truncate,
};

/// How long a save waits for other programs to close the file. Only Windows needs this wait.
const MAX_IN_USE_WAIT: Duration = Duration::from_secs(5);

/// Replaces the contents of `path`. Use this function only if every writer of the file takes
/// `lock`.
pub fn replace(lock: &FolderLock, path: &Path, contents: &[u8]) -> io::Result<()> {
    let temporary = TemporaryFile::write(lock, path, contents, Access::Private)?;
    retry_while_in_use(MAX_IN_USE_WAIT, || fs::rename(&temporary.0, path))?;
    sync_folder(path);
    Ok(())
}

/// Replaces a file that the user may also be saving in an editor. Editors take no lock.
///
/// `old` is what the caller last read, or `None` if there was no file. If the file has changed
/// since then or has a writer, this function returns false and leaves the file to the editor.
pub(crate) fn replace_if_unchanged(
    lock: &FolderLock,
    path: &Path,
    old: Option<&[u8]>,
    new: &[u8],
    access: Access,
) -> io::Result<bool> {
    let outcome = match old {
        None => create_if_missing(&TemporaryFile::write(lock, path, new, access)?, path),
        // The file may be empty because an editor has truncated it and is about to write. After a
        // rename, that editor would write to the deleted file, and its text would be lost.
        Some(old @ []) if may_have_unseen_writer(path) => overwrite_in_place(path, old, new),
        Some(old) => TemporaryFile::write(lock, path, new, access)
            .and_then(|temporary| swap_if_unchanged(&temporary, path, old, new))
            .or_else(|error| {
                // A file that is itself a mount point, as in a container, cannot be renamed over.
                let is_mounted = error.kind() == ErrorKind::ResourceBusy || is_mount_point(path);
                if is_mounted { overwrite_in_place(path, old, new) } else { Err(error) }
            }),
    };
    // "Not found" means that an editor has just moved the file away, which counts as a change.
    Ok(if_found(outcome)?.unwrap_or(false))
}

/// Moves `temporary` to `path`. Returns false if a file has appeared there meanwhile.
fn create_if_missing(temporary: &TemporaryFile, path: &Path) -> io::Result<bool> {
    match rename_new(&temporary.0, path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(false),
        result => result?,
    }
    sync_folder(path);
    Ok(true)
}

/// Replaces the file at `path` with `temporary`. The temporary file must contain `new`. Returns
/// false if the file at `path` does not contain `old`.
fn swap_if_unchanged(
    temporary: &TemporaryFile,
    path: &Path,
    old: &[u8],
    new: &[u8],
) -> io::Result<bool> {
    if !is_untouched(path, old) {
        return Ok(false);
    }
    if !exchange(&temporary.0, path)? {
        return swap_by_rename(temporary, path, old, new);
    }
    // The old file now has the temporary name. An editor that opened it just before the exchange
    // may still write to the old file. So check the old file again, both before and after the slow
    // sync.
    if is_untouched(&temporary.0, old) {
        sync_folder(path);
        if is_untouched(&temporary.0, old) {
            return Ok(true);
        }
    }
    // An editor did write to the old file. Put that file back, unless the editor has saved again
    // since.
    if has_contents(path, new) {
        exchange(&temporary.0, path)?;
    }
    Ok(false)
}

/// Like [`swap_if_unchanged`], for systems that cannot exchange two files. A hard link keeps the
/// old file, so that we can put the old file back if an editor writes to it just before the rename.
fn swap_by_rename(
    temporary: &TemporaryFile,
    path: &Path,
    old: &[u8],
    new: &[u8],
) -> io::Result<bool> {
    let backup = TemporaryFile::beside(path, "replaced");
    let has_backup =
        remove_if_found(&backup.0).and_then(|()| fs::hard_link(path, &backup.0)).is_ok();
    if !retry_while_in_use(MAX_IN_USE_WAIT, || rename_if_target_matches(&temporary.0, path, old))? {
        return Ok(false);
    }
    sync_folder(path);
    if !has_backup || is_untouched(&backup.0, old) {
        return Ok(true);
    }
    // An editor did write to the old file. Put that file back, unless the editor has saved again
    // since.
    retry_while_in_use(MAX_IN_USE_WAIT, || rename_if_target_matches(&backup.0, path, new))?;
    Ok(false)
}

fn rename_if_target_matches(from: &Path, to: &Path, contents: &[u8]) -> io::Result<bool> {
    if has_contents(to, contents) { fs::rename(from, to).map(|()| true) } else { Ok(false) }
}

/// Writes `new` into the existing file, if the file still contains `old`. The write is not atomic.
/// To limit the risk, this function never empties the file first, and writes `old` back if the
/// write fails.
fn overwrite_in_place(path: &Path, old: &[u8], new: &[u8]) -> io::Result<bool> {
    if !is_untouched(path, old) {
        return Ok(false);
    }
    require_writable(path, &fs::metadata(path)?)?;
    // If the file is empty, append. An editor may be writing at the same moment, and appending
    // cannot overwrite its text.
    let appends = old.is_empty();
    let mut file = open_regular(path, File::options().read(true).write(true).append(appends))?;
    // Two containers may share this file but not its folder. The folder's lock would not keep them
    // apart, so lock the file itself.
    let _lock = FolderLock::on_file(file.try_clone()?, path)?;
    let mut current_contents = Vec::new();
    (&file).take(old.len() as u64 + 1).read_to_end(&mut current_contents)?;
    if current_contents != old {
        return Ok(false);
    }
    let mut write_contents = |contents: &[u8]| {
        file.rewind()?;
        file.write_all(contents)?;
        // If the previous contents were longer, cut off the remainder. When appending, the cut is
        // needed only to undo a failed write.
        if !appends || contents.is_empty() {
            truncate(&file, path, contents.len() as u64)?;
        }
        sync(&file)
    };
    if let Err(error) = write_contents(new) {
        // If this fails too, the first error is still the one to report.
        let _ = write_contents(old);
        return Err(error);
    }
    Ok(true)
}

/// Whether the file still has `contents`, and no program is known to be about to change that.
fn is_untouched(path: &Path, contents: &[u8]) -> bool {
    let look = Look::at(path, contents.len() as u64).ok().flatten();
    look.is_some_and(|look| look.bytes == contents && look.writer != Writer::Present)
}

fn may_have_unseen_writer(empty_file: &Path) -> bool {
    Look::at(empty_file, 0).ok().flatten().is_some_and(|look| look.writer == Writer::Unknown)
}

fn has_contents(path: &Path, contents: &[u8]) -> bool {
    read_limited(path, contents.len() as u64).is_ok_and(|bytes| bytes.as_deref() == Some(contents))
}

/// Syncs the folder of `path`, so that a rename in the folder survives a power cut.
///
/// Errors are ignored. Windows cannot open a folder, and some file systems cannot sync a folder.
/// The file has been replaced by now, so an error would wrongly report that nothing was saved.
fn sync_folder(path: &Path) {
    let _ = File::open(folder_of(path)).and_then(|folder| sync(&folder));
}

/// Fails if the file is read-only. We must check this ourselves, because a rename ignores the
/// file's permissions, and root can open even a read-only file for writing.
pub(super) fn require_writable(path: &Path, metadata: &Metadata) -> io::Result<()> {
    if metadata.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    open_regular(path, File::options().write(true)).map(drop)
}

/// A hidden file beside the file that is being saved. Dropping this value removes the hidden file.
struct TemporaryFile(PathBuf);

impl TemporaryFile {
    /// Chooses the path, and creates nothing. Every save uses the same name. If a killed process
    /// leaves the file behind, the next save removes it.
    fn beside(path: &Path, extension: &str) -> Self {
        let mut name = OsString::from(".");
        name.push(path.file_name().unwrap_or_default());
        Self(path.with_file_name(name).with_added_extension(extension))
    }

    /// Creates the file, after removing any old file at the same path. On Windows a deleted file
    /// can keep its name while another program has it open, so the error "already exists" is
    /// treated as "in use", and the creation is retried.
    fn create(&self, access: Access) -> io::Result<File> {
        retry_while_in_use(MAX_IN_USE_WAIT, || {
            remove_if_found(&self.0)?;
            create_file(&self.0, access).map_err(|error| match error.kind() {
                ErrorKind::AlreadyExists if cfg!(windows) => ErrorKind::PermissionDenied.into(),
                _ => error,
            })
        })
    }

    /// Writes `contents` to a temporary file beside `path`, and syncs it. If `path` exists, the
    /// temporary file gets the owner and permissions of `path`. Otherwise `access` decides the
    /// permissions.
    fn write(_lock: &FolderLock, path: &Path, contents: &[u8], access: Access) -> io::Result<Self> {
        let original = if_found(fs::metadata(path))?;
        if let Some(original) = &original {
            require_writable(path, original)?;
        }

        let temporary = Self::beside(path, "saving");
        let access = if original.is_some() { Access::Private } else { access };
        let mut file = temporary
            .create(access)
            .map_err(|error| Obstacle::in_folder(folder_of(path), error))?;
        file.write_all(contents)?;
        if let Some(original) = &original {
            keep_owner(&file, original)?;
            // Set the access control list before the mode. The new file may have inherited the
            // folder's list. Setting the mode first would briefly give access to the users on that
            // list.
            #[cfg(target_os = "linux")]
            super::acl::keep_acl(&file, path)?;
            file.set_permissions(original.permissions())?;
        }
        // If a file's modification time equals its change time, a reader without a lease assumes
        // that an editor may still be writing the file, and waits. Setting the modification time
        // here makes the two times differ. If the call fails, readers only wait a little longer.
        let _ = file.set_modified(SystemTime::now());
        sync(&file)?;
        Ok(temporary)
    }
}

impl Drop for TemporaryFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

#[cfg(unix)]
fn keep_owner(file: &File, original: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};
    let current = file.metadata()?;
    if (current.uid(), current.gid()) == (original.uid(), original.gid()) {
        return Ok(());
    }
    fchown(file, Some(original.uid()), Some(original.gid()))
        .map_err(|error| io::Error::new(error.kind(), "its owner and group could not be kept"))
}

/// There is nothing to do on Windows, where a new file inherits its folder's access rules.
#[cfg(not(unix))]
fn keep_owner(_file: &File, _original: &Metadata) -> io::Result<()> {
    Ok(())
}
