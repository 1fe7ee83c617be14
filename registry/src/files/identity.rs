//! Identifies a file regardless of its name. This lets us notice when a file is renamed or
//! replaced.
//!
//! We cannot use the existing crates for this. `same-file` must open the file, and opening fails in
//! a process that has no descriptor left. `file-id` works only on paths, and not on an open file.

use std::fs::File;
use std::io;
use std::path::Path;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FileId {
    device: u64,
    /// The inode number on Unix, and the file index on Windows.
    number: u64,
}

impl FileId {
    pub fn at(path: &Path) -> io::Result<Self> {
        Ok(Self::id_and_size_at(path)?.0)
    }

    /// The size of the file at `path`. Returns `None` if `path` no longer leads to this file.
    pub fn size_at(self, path: &Path) -> io::Result<Option<u64>> {
        let id_and_size = match super::if_found(Self::id_and_size_at(path)) {
            // Windows gives this error for a file that is being deleted.
            Err(error) if super::is_in_use(&error) => None,
            result => result?,
        };
        match id_and_size {
            Some((id, size)) if id == self => Ok(Some(size)),
            _ => Ok(None),
        }
    }
}

#[cfg(unix)]
impl FileId {
    pub fn of(file: &File) -> io::Result<Self> {
        Ok(Self::from_metadata(&file.metadata()?))
    }

    fn id_and_size_at(path: &Path) -> io::Result<(Self, u64)> {
        path.metadata().map(|metadata| (Self::from_metadata(&metadata), metadata.len()))
    }

    fn from_metadata(metadata: &std::fs::Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self { device: metadata.dev(), number: metadata.ino() }
    }
}

#[cfg(windows)]
impl FileId {
    pub fn of(file: &File) -> io::Result<Self> {
        Ok(Self::from_information(&winapi_util::file::information(file)?))
    }

    fn id_and_size_at(path: &Path) -> io::Result<(Self, u64)> {
        use std::os::windows::fs::OpenOptionsExt;
        // Ask for no access rights, so that this handle does not conflict with the handles of other
        // programs.
        let file = File::options().access_mode(0).open(path)?;
        let information = winapi_util::file::information(&file)?;
        Ok((Self::from_information(&information), information.file_size()))
    }

    fn from_information(information: &winapi_util::file::Information) -> Self {
        // The volume's serial number is left out. We compare only files in one folder, and Wine
        // reports a wrong number while a file is being renamed.
        Self { device: 0, number: information.file_index() }
    }
}
