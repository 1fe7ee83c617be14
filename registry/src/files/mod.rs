//! The one way to write a file: lock, re-read, change, write a temporary, sync, rename.

#[cfg(target_os = "linux")]
mod acl;
pub(crate) mod advisory;
mod create;
mod identity;
mod in_use;
mod lock;
mod obstacle;
mod rename;
mod replace;
mod settle;
mod sync;
#[cfg(feature = "rollout")]
mod unlocked;

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use create::create_private_folder;
pub(crate) use create::{Access, create_file, create_folder};
pub(crate) use identity::FileId;
pub(crate) use in_use::is_in_use;
pub use lock::FolderLock;
pub(crate) use lock::LockTimeout;
pub use obstacle::Obstacle;
pub use rename::is_mount_point;
pub use replace::replace;
pub(crate) use replace::replace_if_unchanged;
pub(crate) use settle::{just_backed_up, may_be_renamed_away, read_settled};
#[cfg(feature = "rollout")]
pub(crate) use {lock::FileVersion, unlocked::Draft, unlocked::open_in_place};

/// Opens a regular file that exists, and waits a moment for one that is in use.
pub(crate) fn open_regular(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    in_use::retry_while_in_use(Duration::from_secs(1), || try_open_regular(path, options))
}

pub(crate) fn try_open_regular(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    // Opening a named pipe would otherwise wait for its other end.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(options, libc::O_NONBLOCK);
    // Opening a folder would otherwise fail with "access denied".
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::custom_flags(
        options,
        windows_sys::Win32::Storage::FileSystem::FILE_FLAG_BACKUP_SEMANTICS,
    );
    let file = options.open(path)?;
    if file.metadata()?.is_file() {
        Ok(file)
    } else {
        Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"))
    }
}

/// Reads a regular file of at most `limit` bytes, or `None` if there is no file.
pub fn read_limited(path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
    Ok(read_with_metadata(path, limit)?.map(|(bytes, _)| bytes))
}

/// The metadata is from after the read, so it shows a write that came during it.
fn read_with_metadata(path: &Path, limit: u64) -> io::Result<Option<(Vec<u8>, Metadata)>> {
    let Some(file) = if_found(open_regular(path, File::options().read(true)))? else {
        return Ok(None);
    };
    let size = file.metadata()?.len();
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.reserve(size as usize + 1);
        (&file).take(limit + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > limit {
        let message = format!("it is larger than the limit of {} MiB", limit >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(Some((bytes, file.metadata()?)))
}

/// The file that `path` leads to. Unlike `fs::canonicalize`, that file need not exist.
pub fn follow_links(path: &Path) -> io::Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(target) => path = folder_of(&path).join(target),
            Err(_) => return Ok(path),
        }
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

/// The symbolic link on the way to `path` that leads nowhere, if that is why `path` is missing.
pub(crate) fn link_to_nothing(path: &Path) -> Option<&Path> {
    let (nearest, metadata) =
        path.ancestors().find_map(|step| Some((step, step.symlink_metadata().ok()?)))?;
    (metadata.is_symlink() && !nearest.exists()).then_some(nearest)
}

/// The `*.toml` in `folder`, in name order. As in a shell, that leaves out hidden files, which
/// editors keep their locks in. A missing folder has none.
pub(crate) fn toml_files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    // Windows calls a folder missing when a file stands in the place of one of its parents.
    if cfg!(windows) && folder.ancestors().find(|path| path.exists()).is_some_and(Path::is_file) {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    let entries = if_found(fs::read_dir(folder))?.into_iter().flatten();
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        name.ends_with(b".toml") && !name.starts_with(b".")
    });
    paths.sort();
    Ok(paths)
}

/// Turns "no such file" into `None`.
pub(crate) fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) fn remove_if_found(path: &Path) -> io::Result<()> {
    if_found(fs::remove_file(path)).map(drop)
}

/// Cuts `file`, which was opened at `path` and may be open for appending, to `size`.
pub(crate) fn truncate(file: &File, path: &Path, size: u64) -> io::Result<()> {
    if !cfg!(windows) {
        return file.set_len(size);
    }
    // Windows lets a handle for appending do nothing else to the contents.
    let writable = File::options().write(true).open(path)?;
    if FileId::of(&writable)? != FileId::of(file)? {
        return Err(io::ErrorKind::NotFound.into());
    }
    writable.set_len(size)
}

/// Like `fs::canonicalize`, in the form that users know.
pub(crate) fn canonical(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).map(|path| simplified(&path).to_owned())
}

/// `C:\x` for `\\?\C:\x`, where the two mean the same.
pub(crate) fn simplified(path: &Path) -> &Path {
    #[cfg(windows)]
    let path = dunce::simplified(path);
    path
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_file_that_is_open_for_appending_can_be_cut_and_written_again() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let mut file = create_file(&path, Access::Private).unwrap();
        file.write_all(b"whole\nhal").unwrap();
        truncate(&file, &path, 6).unwrap();
        file.write_all(b"next\n").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "whole\nnext\n");
    }
}
