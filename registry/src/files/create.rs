//! Creating files and folders.
//!
//! When root creates a file or folder in a user's folder, we make that user the owner. Otherwise
//! one run under `sudo` would leave files that the user cannot write.

use std::fs::{DirBuilder, File};
use std::io;
use std::path::Path;

/// Who may use a new file or folder.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// Only the owner may use it.
    Private,
    /// Like `Private`, for a file that gets a secret. A save also makes an existing file private.
    Secret,
    /// The umask decides who may use it. Choose this for a file that is meant to be shared.
    Usual,
}

#[cfg(unix)]
impl Access {
    fn folder_mode(self) -> u32 {
        match self {
            Self::Private | Self::Secret => 0o700,
            Self::Usual => 0o777,
        }
    }

    fn file_mode(self) -> u32 {
        self.folder_mode() & 0o666
    }
}

/// Creates `folder` and any missing parents, so that only their owner can use them.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    create_folder(folder, Access::Private)
}

#[cfg_attr(not(unix), expect(unused_variables))]
pub(crate) fn create_folder(folder: &Path, access: Access) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    {
        if folder.is_dir() {
            return Ok(());
        }
        if let Some(parent) = folder.parent() {
            create_folder(parent, access)?;
            if let Some(parent) = as_root::UserOwnedFolder::open(parent)? {
                return parent.create_folder(folder, access);
            }
        }
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, access.folder_mode());
    }
    let created = builder.recursive(true).create(folder);
    created.map_err(|error| super::Obstacle::in_folder(super::folder_of(folder), error))
}

/// Creates a file and opens it for reading and appending. Returns an error if anything exists at
/// `path`, even a symbolic link.
#[cfg_attr(not(unix), expect(unused_variables))]
pub(crate) fn create_file(path: &Path, access: Access) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    {
        if let Some(folder) = as_root::UserOwnedFolder::open(super::folder_of(path))? {
            return folder.create_file(path, access);
        }
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, access.file_mode());
    }
    options.read(true).append(true).create_new(true).open(path)
}

/// If other users can read the file at `path`, takes away all their access and returns true. On a
/// file with an access control list, this also masks the list's entries.
#[cfg_attr(not(unix), expect(unused_variables))]
pub(crate) fn make_private(path: &Path) -> io::Result<bool> {
    #[cfg(unix)]
    if let Some(metadata) = super::if_found(path.metadata())? {
        use std::os::unix::fs::PermissionsExt;
        let mode = metadata.permissions().mode();
        if mode & 0o044 != 0 {
            // A save to a read-only file is refused, and must not leave its mode changed.
            super::replace::require_writable(path, &metadata)?;
            std::fs::set_permissions(path, PermissionsExt::from_mode(mode & !0o077))?;
            // Some file systems, such as FAT, can accept a new mode and ignore it.
            return Ok(path.metadata()?.permissions().mode() & 0o044 == 0);
        }
    }
    Ok(false)
}

/// Creating files as root in a folder that belongs to another user.
///
/// That user can replace any name in the folder with a symbolic link at any time. That could trick
/// root into handing some other file to the user. So we open the folder only once. We then use that
/// descriptor to read the folder's owner and to look up names. We call `fchown` only on a file that
/// we have just created.
#[cfg(unix)]
mod as_root {
    use std::fs::File;
    use std::io;
    use std::os::unix::fs::{MetadataExt, fchown};
    use std::path::Path;
    use std::sync::atomic::{AtomicU32, Ordering};

    use rustix::fs::{AtFlags, Dir, Mode, OFlags, mkdirat, open, openat, unlinkat};

    use super::Access;
    use crate::files::rename::rename_new_in;

    const OPEN_FOLDER_FLAGS: OFlags =
        OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

    pub struct UserOwnedFolder {
        folder: File,
        uid: u32,
        gid: u32,
    }

    impl UserOwnedFolder {
        /// Opens the folder. Returns `None` unless this process is root and the folder belongs to
        /// another user.
        pub fn open(path: &Path) -> io::Result<Option<Self>> {
            const STICKY_BIT: u32 = 0o1000;
            if !rustix::process::geteuid().is_root() {
                return Ok(None);
            }
            let folder = File::from(open(path.join("."), OPEN_FOLDER_FLAGS, Mode::empty())?);
            let metadata = folder.metadata()?;
            let (uid, gid) = (metadata.uid(), metadata.gid());
            // A folder with the sticky bit, such as /tmp, is shared among users.
            let belongs_to_one_user = uid != 0 && metadata.mode() & STICKY_BIT == 0;
            if belongs_to_one_user { Ok(Some(Self { folder, uid, gid })) } else { Ok(None) }
        }

        pub fn create_file(&self, path: &Path, access: Access) -> io::Result<File> {
            let flags = OFlags::RDWR | OFlags::APPEND | OFlags::CREATE | OFlags::EXCL;
            let (name, mode) = (path.file_name().unwrap_or_default(), mode(access.file_mode()));
            let file = File::from(openat(&self.folder, name, flags | OFlags::CLOEXEC, mode)?);
            self.give_to_user(&file);
            Ok(file)
        }

        /// Creates the folder under a temporary name and then renames it, so that no other thread
        /// finds the folder while root still owns it.
        pub fn create_folder(&self, path: &Path, access: Access) -> io::Result<()> {
            static COUNT: AtomicU32 = AtomicU32::new(0);
            let count = COUNT.fetch_add(1, Ordering::Relaxed);
            let temporary_name = format!(".new-{}-{count}", std::process::id());
            mkdirat(&self.folder, &temporary_name, mode(access.folder_mode()))?;
            let new_folder = openat(
                &self.folder,
                &temporary_name,
                OPEN_FOLDER_FLAGS | OFlags::NOFOLLOW,
                Mode::empty(),
            )?;
            // Change the owner only if the folder is empty apart from `.` and `..`. Any other entry
            // means that somebody has swapped our new folder for another.
            if Dir::read_from(&new_folder)?.count() <= 2 {
                self.give_to_user(&File::from(new_folder));
            }
            let name = path.file_name().unwrap_or_default();
            rename_new_in(&self.folder, temporary_name.as_ref(), name).or_else(|error| {
                unlinkat(&self.folder, &temporary_name, AtFlags::REMOVEDIR)?;
                // Another process may have created the folder first, which is just as good.
                if path.is_dir() { Ok(()) } else { Err(error) }
            })
        }

        fn give_to_user(&self, file: &File) {
            // Some file systems cannot change an owner. The file is still usable, so the error is
            // ignored.
            let _ = fchown(file, Some(self.uid), Some(self.gid));
        }
    }

    fn mode(bits: u32) -> Mode {
        Mode::from_raw_mode(bits as _)
    }
}
