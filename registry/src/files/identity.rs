//! Which file a handle is, whatever its name has become.
//!
//! `same-file` must open a path to tell, which a process with no descriptor left cannot do, and
//! `file-id` cannot tell for a handle.

use std::fs::File;
use std::io;
use std::path::Path;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FileId {
    device: u64,
    number: u64,
}

impl FileId {
    /// The size of the file at `path`, if that is still this file.
    pub fn size_at(self, path: &Path) -> io::Result<Option<u64>> {
        let found = match super::if_found(Self::with_size(path)) {
            // It is being deleted.
            Err(error) if super::is_in_use(&error) => None,
            found => found?,
        };
        Ok(found.and_then(|(id, size)| (id == self).then_some(size)))
    }
}

#[cfg(unix)]
impl FileId {
    pub fn of(file: &File) -> io::Result<Self> {
        Ok(Self::from_metadata(&file.metadata()?))
    }

    fn with_size(path: &Path) -> io::Result<(Self, u64)> {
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

    fn with_size(path: &Path) -> io::Result<(Self, u64)> {
        use std::os::windows::fs::OpenOptionsExt;
        // A handle that can neither read nor write conflicts with no other program's.
        let file = File::options().access_mode(0).open(path)?;
        let information = winapi_util::file::information(&file)?;
        Ok((Self::from_information(&information), information.file_size()))
    }

    fn from_information(information: &winapi_util::file::Information) -> Self {
        // We compare only files of one folder. The volume's number would add nothing, and Wine
        // gives a wrong one while the file is being renamed.
        Self { device: 0, number: information.file_index() }
    }
}
