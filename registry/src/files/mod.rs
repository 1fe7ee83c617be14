//! Reading, creating and safely writing files.
//!
//! | What is written | How | Why |
//! |---|---|---|
//! | a file that only we write, such as the trust list | `replace`: lock the folder, read again, change, write a temporary file, sync, rename | a crash leaves the old file or the new one |
//! | a config file | `replace_if_unchanged`: the same, but compare and swap, and start again if it has changed | editors take no lock |
//! | a config file that is mounted alone, or empty with a writer that we cannot see | in place | a rename would fail, or lose that writer's text |
//! | the roll-out cache | a `Draft` for each writer, with no lock | a stopped process must not keep a kill from the others |
//! | the record of fetches | in place, under a lock on the file itself, and not synced | losing it costs one early fetch |
//! | a log | append, under a lock on the file itself | many processes share it |
//! | a project's `.gitignore` | append one line | the file is the user's |
//!
//! A save's temporary file is `.<name>.saving`, and the next save removes one that a killed process
//! left. A save waits 10 seconds for the lock while nobody else saves the file, and 60 seconds in
//! all. Locks work only between the processes of one machine.
//!
//! On Windows a `.lock` file stands beside the file, and two files cannot be swapped in one step.
//! So if an editor saves by renaming the file away, and its whole save falls within our last step,
//! the file keeps its earlier text.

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
mod system_folder;
#[cfg(feature = "rollout")]
mod unlocked;
mod writers;

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use create::create_private_folder;
pub(crate) use create::{Access, create_file, create_folder, make_private};
pub(crate) use identity::FileId;
pub(crate) use in_use::is_in_use;
pub use lock::FolderLock;
pub(crate) use lock::LockTimeout;
pub use obstacle::Obstacle;
pub use rename::is_mount_point;
pub use replace::replace;
pub(crate) use replace::replace_if_unchanged;
pub(crate) use settle::{just_backed_up, read_settled};
pub(crate) use system_folder::system_folder;
#[cfg(all(feature = "watch", target_os = "linux"))]
pub(crate) use writers::SeenWriter;
#[cfg(feature = "rollout")]
pub(crate) use {lock::FileVersion, unlocked::Draft, unlocked::open_in_place};

/// Opens an existing regular file. This function waits a moment if another program is
/// using the file.
pub(crate) fn open_regular(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    in_use::retry_while_in_use(Duration::from_secs(1), || try_open_regular(path, options))
}

/// Like [`open_regular`], but never waits.
pub(crate) fn try_open_regular(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    // Opening a named pipe would otherwise wait for its other end.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(options, libc::O_NONBLOCK);
    // Without this flag, opening a folder fails with "access denied" before the check below can
    // give a clearer error.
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

/// Reads a regular file, and fails if it has more than `max_bytes`. Returns `None` if there is no
/// file.
pub fn read_limited(path: &Path, max_bytes: u64) -> io::Result<Option<Vec<u8>>> {
    let file = if_found(open_regular(path, File::options().read(true)))?;
    file.map(|file| read_all(&file, max_bytes)).transpose()
}

fn read_all(file: &File, max_bytes: u64) -> io::Result<Vec<u8>> {
    let size = file.metadata()?.len();
    let mut bytes = Vec::new();
    if size <= max_bytes {
        bytes.reserve(size as usize + 1);
        file.take(max_bytes + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > max_bytes {
        let message = format!("it is larger than the limit of {} MiB", max_bytes >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(bytes)
}

/// Whether `path` leads to /dev/null. A link to that device is a common way to blank a file.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn is_null_device(path: &Path) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{FileTypeExt, MetadataExt};
        path.metadata().is_ok_and(|device| {
            device.file_type().is_char_device()
                && fs::metadata("/dev/null").is_ok_and(|null| null.rdev() == device.rdev())
        })
    }
    #[cfg(not(unix))]
    false
}

/// Follows symbolic links from `path` to the file that they lead to. Unlike `fs::canonicalize`,
/// this works even if that file does not exist.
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

/// If `path` is missing because it or one of its parents is a broken symbolic link, returns that
/// link.
pub(crate) fn link_to_nothing(path: &Path) -> Option<&Path> {
    let (nearest_ancestor, metadata) = path
        .ancestors()
        .find_map(|ancestor| Some((ancestor, ancestor.symlink_metadata().ok()?)))?;
    if metadata.is_symlink() && !nearest_ancestor.exists() { Some(nearest_ancestor) } else { None }
}

/// The `*.toml` files in `folder`, sorted by name. Hidden files are left out, because editors use
/// hidden names for their lock files. A missing folder counts as empty.
pub(crate) fn toml_files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    // If one of the folder's parents is a file, Windows reports "not found". Give the error that
    // Unix gives.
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
        result => result.map(Some),
    }
}

pub(crate) fn remove_if_found(path: &Path) -> io::Result<()> {
    if_found(fs::remove_file(path)).map(drop)
}

/// Truncates `file` to `size` bytes, even if it is open only for appending. `path` must lead to the
/// same file.
pub(crate) fn truncate(file: &File, path: &Path, size: u64) -> io::Result<()> {
    if !cfg!(windows) {
        return file.set_len(size);
    }
    // Windows cannot truncate through a handle for appending, so open the same file again for
    // writing.
    let writable_file = File::options().write(true).open(path)?;
    if FileId::of(&writable_file)? != FileId::of(file)? {
        return Err(io::ErrorKind::NotFound.into());
    }
    writable_file.set_len(size)
}

/// Like `fs::canonicalize`, but without the `\\?\` prefix that `fs::canonicalize` adds on Windows.
pub(crate) fn canonical(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).map(|path| simplified(&path).to_owned())
}

/// On Windows, turns `\\?\C:\x` into `C:\x` if the two mean the same. On other systems, returns
/// `path` unchanged.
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
