//! New files and folders. What root creates in a user's folder belongs to that user, who would
//! otherwise be locked out by one `sudo`.

use std::fs::{DirBuilder, File};
use std::io;
use std::path::Path;

/// Who may use a new file or folder.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Access {
    Private,
    /// Whatever the umask allows, for a file that is meant to be shared.
    Usual,
}

#[cfg(unix)]
impl Access {
    fn folder_mode(self) -> u32 {
        match self {
            Self::Private => 0o700,
            Self::Usual => 0o777,
        }
    }

    fn file_mode(self) -> u32 {
        self.folder_mode() & 0o666
    }
}

/// Creates `folder` and its parents, for their owner alone.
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
            if let Some(parent) = as_root::UsersFolder::open(parent)? {
                return parent.create_folder(folder, access);
            }
        }
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, access.folder_mode());
    }
    let created = builder.recursive(true).create(folder);
    created.map_err(|error| super::Obstacle::in_folder(super::folder_of(folder), error))
}

/// Creates a file that must not exist yet, open for reading and appending. It follows no link.
#[cfg_attr(not(unix), expect(unused_variables))]
pub(crate) fn create_file(path: &Path, access: Access) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    {
        if let Some(folder) = as_root::UsersFolder::open(super::folder_of(path))? {
            return folder.create_file(path, access);
        }
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, access.file_mode());
    }
    options.read(true).append(true).create_new(true).open(path)
}

/// The user can swap any name for a link at any time. So the owner is read from the folder's
/// descriptor, names are relative to it, and only a descriptor that was just created is given away.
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

    const FOLDER: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

    pub struct UsersFolder {
        folder: File,
        uid: u32,
        gid: u32,
    }

    impl UsersFolder {
        /// `None` unless this process is root and the folder is one other user's.
        pub fn open(path: &Path) -> io::Result<Option<Self>> {
            const SHARED_LIKE_TMP: u32 = 0o1000;
            if !rustix::process::geteuid().is_root() {
                return Ok(None);
            }
            let folder = File::from(open(path.join("."), FOLDER, Mode::empty())?);
            let metadata = folder.metadata()?;
            let (uid, gid) = (metadata.uid(), metadata.gid());
            let is_users = uid != 0 && metadata.mode() & SHARED_LIKE_TMP == 0;
            Ok(is_users.then_some(Self { folder, uid, gid }))
        }

        pub fn create_file(&self, path: &Path, access: Access) -> io::Result<File> {
            let flags = OFlags::RDWR | OFlags::APPEND | OFlags::CREATE | OFlags::EXCL;
            let (name, mode) = (path.file_name().unwrap_or_default(), mode(access.file_mode()));
            let file = File::from(openat(&self.folder, name, flags | OFlags::CLOEXEC, mode)?);
            self.set_owner(&file);
            Ok(file)
        }

        /// It gets its name last, so that no other thread finds it while it is still root's.
        pub fn create_folder(&self, path: &Path, access: Access) -> io::Result<()> {
            static COUNT: AtomicU32 = AtomicU32::new(0);
            let count = COUNT.fetch_add(1, Ordering::Relaxed);
            let temporary = format!(".new-{}-{count}", std::process::id());
            mkdirat(&self.folder, &temporary, mode(access.folder_mode()))?;
            let new = openat(&self.folder, &temporary, FOLDER | OFlags::NOFOLLOW, Mode::empty())?;
            // One that holds more than `.` and `..` is not the one that was just made.
            if Dir::read_from(&new)?.count() <= 2 {
                self.set_owner(&File::from(new));
            }
            let name = path.file_name().unwrap_or_default();
            rename_new_in(&self.folder, temporary.as_ref(), name).or_else(|error| {
                unlinkat(&self.folder, &temporary, AtFlags::REMOVEDIR)?;
                if path.is_dir() { Ok(()) } else { Err(error) }
            })
        }

        fn set_owner(&self, file: &File) {
            // Some file systems have no owners to change, and the file is of use without it.
            let _ = fchown(file, Some(self.uid), Some(self.gid));
        }
    }

    fn mode(bits: u32) -> Mode {
        Mode::from_raw_mode(bits as _)
    }
}
