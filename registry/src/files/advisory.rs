//! Advisory file locks. An advisory lock blocks only other attempts to lock the file. It does not
//! stop anybody from reading or writing the file.

pub(crate) use system::{try_lock, try_lock_shared, unlock};

#[cfg(not(windows))]
mod system {
    use std::fs::{File, TryLockError};
    use std::io;

    pub fn try_lock(file: &File) -> Result<(), TryLockError> {
        file.try_lock()
    }

    pub fn try_lock_shared(file: &File) -> Result<(), TryLockError> {
        file.try_lock_shared()
    }

    pub fn unlock(file: &File) -> io::Result<()> {
        file.unlock()
    }
}

/// Windows stops other programs from reading or writing a locked byte, and `File::lock` locks every
/// byte. So we lock only one byte, far beyond the end of any real file. A program that calls
/// `File::lock` still conflicts with our lock, as it should.
#[cfg(windows)]
#[allow(unsafe_code)]
mod system {
    use std::fs::{File, TryLockError};
    use std::io;
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Foundation::ERROR_LOCK_VIOLATION;
    use windows_sys::Win32::Storage::FileSystem::{
        LOCKFILE_EXCLUSIVE_LOCK, LOCKFILE_FAIL_IMMEDIATELY, LockFileEx, UnlockFile,
    };
    use windows_sys::Win32::System::IO::OVERLAPPED;

    /// The upper 32 bits of the locked byte's position, which is 2^62.
    const POSITION_HIGH: u32 = 1 << 30;

    pub fn try_lock(file: &File) -> Result<(), TryLockError> {
        try_lock_with(file, LOCKFILE_FAIL_IMMEDIATELY | LOCKFILE_EXCLUSIVE_LOCK)
    }

    pub fn try_lock_shared(file: &File) -> Result<(), TryLockError> {
        try_lock_with(file, LOCKFILE_FAIL_IMMEDIATELY)
    }

    fn try_lock_with(file: &File, flags: u32) -> Result<(), TryLockError> {
        let mut position = OVERLAPPED::default();
        position.Anonymous.Anonymous.OffsetHigh = POSITION_HIGH;
        // SAFETY: the handle is open. We open files for synchronous I/O, so Windows does not use
        // `position` after the call returns.
        if unsafe { LockFileEx(file.as_raw_handle(), flags, 0, 1, 0, &mut position) } != 0 {
            return Ok(());
        }
        let error = io::Error::last_os_error();
        if error.raw_os_error() == Some(ERROR_LOCK_VIOLATION.cast_signed()) {
            Err(TryLockError::WouldBlock)
        } else {
            Err(TryLockError::Error(error))
        }
    }

    pub fn unlock(file: &File) -> io::Result<()> {
        // SAFETY: the handle is open, and the other arguments are numbers.
        match unsafe { UnlockFile(file.as_raw_handle(), 0, POSITION_HIGH, 1, 0) } {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File, TryLockError};

    use super::*;

    #[test]
    fn a_lock_blocks_every_other_lock_but_does_not_block_reading() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "text").unwrap();
        let [holder, other] = [(); 2].map(|()| File::open(&file).unwrap());
        try_lock(&holder).unwrap();
        for attempt in [try_lock(&other), try_lock_shared(&other), other.try_lock()] {
            assert!(matches!(attempt, Err(TryLockError::WouldBlock)), "{attempt:?}");
        }
        assert_eq!(fs::read_to_string(&file).unwrap(), "text");
        unlock(&holder).unwrap();
        try_lock_shared(&other).unwrap();
        try_lock_shared(&holder).unwrap();
    }
}
