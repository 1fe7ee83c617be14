//! Swapping a file's contents so that a crash leaves the old ones or the new.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::in_use::retry_while_in_use;
use super::rename::{exchange, is_mount_point, rename_new};
use super::sync::sync;
use super::{
    Access, FolderLock, Obstacle, create_file, folder_of, if_found, open_regular, read_limited,
    remove_if_found, truncate,
};

/// How long a save waits for other programs to close the file, where it cannot be replaced before.
const IN_USE_LIMIT: Duration = Duration::from_secs(5);

/// Replaces the contents of `path`, which only holders of `lock` write.
pub fn replace(lock: &FolderLock, path: &Path, contents: &[u8]) -> io::Result<()> {
    let temporary = Temporary::write(lock, path, contents, Access::Private)?;
    retry_while_in_use(IN_USE_LIMIT, || fs::rename(&temporary.0, path))?;
    sync_folder(path);
    Ok(())
}

/// Replaces a file that editors write too, without the lock. False, with nothing changed, if it no
/// longer holds `old`, where `None` is no file.
pub(crate) fn replace_if_unchanged(
    lock: &FolderLock,
    path: &Path,
    old: Option<&[u8]>,
    new: &[u8],
    access: Access,
) -> io::Result<bool> {
    let outcome = match old {
        None => create(&Temporary::write(lock, path, new, access)?, path),
        // A slow writer may have emptied it and still hold it open. After a rename, all that it
        // writes would go to a file with no name.
        Some(old @ []) => overwrite(path, old, new),
        Some(old) => Temporary::write(lock, path, new, access)
            .and_then(|temporary| swap(&temporary, path, old, new))
            .or_else(|error| {
                let is_mounted = error.kind() == ErrorKind::ResourceBusy || is_mount_point(path);
                if is_mounted { overwrite(path, old, new) } else { Err(error) }
            }),
    };
    // An editor has renamed it away.
    Ok(if_found(outcome)?.unwrap_or(false))
}

fn create(temporary: &Temporary, path: &Path) -> io::Result<bool> {
    match rename_new(&temporary.0, path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(false),
        other => other?,
    }
    sync_folder(path);
    Ok(true)
}

fn swap(temporary: &Temporary, path: &Path, old: &[u8], new: &[u8]) -> io::Result<bool> {
    if !holds(path, old) {
        return Ok(false);
    }
    if !exchange(&temporary.0, path)? {
        return swap_by_rename(temporary, path, old, new);
    }
    // An editor that opened the file just before the exchange writes to the one that went out.
    if holds(&temporary.0, old) {
        sync_folder(path);
        if holds(&temporary.0, old) {
            return Ok(true);
        }
    }
    // Unless it has saved once more since.
    if holds(path, new) {
        exchange(&temporary.0, path)?;
    }
    Ok(false)
}

/// For systems that cannot exchange two files. A second name keeps the file that goes out, so that
/// what an editor writes to it at the last moment can be put back.
fn swap_by_rename(temporary: &Temporary, path: &Path, old: &[u8], new: &[u8]) -> io::Result<bool> {
    let outgoing = Temporary::beside(path, "replaced");
    let is_kept =
        remove_if_found(&outgoing.0).and_then(|()| fs::hard_link(path, &outgoing.0)).is_ok();
    if !retry_while_in_use(IN_USE_LIMIT, || rename_if_holds(&temporary.0, path, old))? {
        return Ok(false);
    }
    sync_folder(path);
    if !is_kept || holds(&outgoing.0, old) {
        return Ok(true);
    }
    // Unless the editor has saved once more since.
    retry_while_in_use(IN_USE_LIMIT, || rename_if_holds(&outgoing.0, path, new))?;
    Ok(false)
}

fn rename_if_holds(from: &Path, to: &Path, contents: &[u8]) -> io::Result<bool> {
    if holds(to, contents) { fs::rename(from, to).map(|()| true) } else { Ok(false) }
}

/// Not atomic. It never empties the file first, and puts `old` back if the disk is full.
fn overwrite(path: &Path, old: &[u8], new: &[u8]) -> io::Result<bool> {
    require_writable(path, &fs::metadata(path)?)?;
    // Appending to an empty file cannot cover what a slow writer adds at this very moment.
    let appends = old.is_empty();
    let mut file = open_regular(path, File::options().read(true).write(true).append(appends))?;
    // Containers that share this one file have each their own folder, and so their own lock.
    let _lock = FolderLock::on(file.try_clone()?, path)?;
    let mut found = Vec::new();
    (&file).take(old.len() as u64 + 1).read_to_end(&mut found)?;
    if found != old {
        return Ok(false);
    }
    let mut put = |contents: &[u8]| {
        file.rewind()?;
        file.write_all(contents)?;
        if !appends || contents.is_empty() {
            truncate(&file, path, contents.len() as u64)?;
        }
        sync(&file)
    };
    put(new).inspect_err(|_| _ = put(old))?;
    Ok(true)
}

fn holds(path: &Path, contents: &[u8]) -> bool {
    read_limited(path, contents.len() as u64).is_ok_and(|found| found.as_deref() == Some(contents))
}

/// Windows cannot open a folder, and some file systems cannot sync one. The file is replaced by
/// now, so an error here would wrongly report that nothing was saved.
fn sync_folder(path: &Path) {
    let _ = File::open(folder_of(path)).and_then(|folder| sync(&folder));
}

/// A rename ignores the file's permissions, and root can open a file that is read-only.
fn require_writable(path: &Path, metadata: &Metadata) -> io::Result<()> {
    if metadata.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    open_regular(path, File::options().write(true)).map(drop)
}

/// Contents on the disk that are ready to take a file's place. Dropping this removes them.
struct Temporary(PathBuf);

impl Temporary {
    /// The name is always the same, so a copy that a killed writer left goes at the next write.
    fn beside(path: &Path, extension: &str) -> Self {
        let mut name = OsString::from(".");
        name.push(path.file_name().unwrap_or_default());
        Self(path.with_file_name(name).with_added_extension(extension))
    }

    /// On Windows a deleted file can keep its name for as long as another program has it open.
    fn create(&self, access: Access) -> io::Result<File> {
        retry_while_in_use(IN_USE_LIMIT, || {
            remove_if_found(&self.0)?;
            create_file(&self.0, access).map_err(|error| match error.kind() {
                ErrorKind::AlreadyExists if cfg!(windows) => ErrorKind::PermissionDenied.into(),
                _ => error,
            })
        })
    }

    fn write(_lock: &FolderLock, path: &Path, contents: &[u8], access: Access) -> io::Result<Self> {
        let original = if_found(fs::metadata(path))?;
        original.iter().try_for_each(|original| require_writable(path, original))?;

        let temporary = Self::beside(path, "saving");
        let access = if original.is_some() { Access::Private } else { access };
        let mut file = temporary
            .create(access)
            .map_err(|error| Obstacle::in_folder(folder_of(path), error))?;
        file.write_all(contents)?;
        if let Some(original) = &original {
            keep_owner(&file, original)?;
            // Before the mode, which would bring a list from the folder into force.
            #[cfg(target_os = "linux")]
            super::acl::keep_acl(&file, path)?;
            file.set_permissions(original.permissions())?;
        }
        // Finer than the kernel's own times, so that `settle` can tell this save from a write in place.
        let _only_costs_a_wait = file.set_modified(SystemTime::now());
        sync(&file)?;
        Ok(temporary)
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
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
