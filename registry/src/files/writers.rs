//! Finding out whether another program has a file open for writing.
//!
//! Linux refuses a read lease on such a file, and makes new writers wait while a lease is held. So
//! what is read under a lease is never half-written. Only the file's owner and root may take a
//! lease. For other files, such as a policy, a watcher reports the writers that it sees.
//!
//! Neither works on a network file system.

use std::fs::File;

use parking_lot::Mutex;

use super::FileId;

/// Whether any program has a file open for writing.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Writer {
    Absent,
    Present,
    Unknown,
}

/// Calls `read`, and tells whether `file` had a writer meanwhile. `file` must be open only for
/// reading. `read` must be quick, since it may keep other programs waiting.
pub(super) fn while_reading<T>(file: &File, read: impl FnOnce() -> T) -> (T, Writer) {
    #[cfg(target_os = "linux")]
    match lease::take(file) {
        Ok(_lease) => return (read(), Writer::Absent),
        Err(error) if lease::is_refused_for_writer(file, &error) => {
            return (read(), Writer::Present);
        }
        Err(_) => {}
    }
    let outcome = read();
    let is_seen = FileId::of(file).is_ok_and(|id| SEEN_WRITERS.lock().contains(&id));
    (outcome, if is_seen { Writer::Present } else { Writer::Unknown })
}

/// The file of each [`SeenWriter`]. This is a fact about the machine, so all registries share it.
static SEEN_WRITERS: Mutex<Vec<FileId>> = Mutex::new(Vec::new());

/// Marks a file as having a writer, until this value is dropped.
#[cfg(all(feature = "watch", target_os = "linux"))]
pub(crate) struct SeenWriter(FileId);

#[cfg(all(feature = "watch", target_os = "linux"))]
impl SeenWriter {
    pub fn of(path: &std::path::Path) -> std::io::Result<Self> {
        let id = FileId::at(path)?;
        SEEN_WRITERS.lock().push(id);
        Ok(Self(id))
    }
}

#[cfg(all(feature = "watch", target_os = "linux"))]
impl Drop for SeenWriter {
    fn drop(&mut self) {
        let mut files = SEEN_WRITERS.lock();
        if let Some(position) = files.iter().position(|&id| id == self.0) {
            files.swap_remove(position);
        }
    }
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
mod lease {
    use std::ffi::c_int;
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;

    /// The crate `libc` lacks this constant on most targets.
    const F_SETSIG: c_int = 10;

    pub struct Lease<'a>(&'a File);

    pub fn take(file: &File) -> io::Result<Lease<'_>> {
        // When a writer arrives, the lease's holder gets a signal. The usual one, SIGIO, would end
        // the process. SIGURG is ignored by default, so the host's handlers can stay as they are.
        fcntl(file, F_SETSIG, libc::SIGURG)?;
        fcntl(file, libc::F_SETLEASE, libc::F_RDLCK)?;
        Ok(Lease(file))
    }

    impl Drop for Lease<'_> {
        fn drop(&mut self) {
            // Closing the file is not enough, since a forked child may share the descriptor.
            let _ = fcntl(self.0, libc::F_SETLEASE, libc::F_UNLCK);
        }
    }

    /// Whether `error` from [`take`] means that the file has a writer. NFS and SMB give the same
    /// error whenever the server has not delegated the file to this machine.
    pub fn is_refused_for_writer(file: &File, error: &io::Error) -> bool {
        const NFS: u32 = 0x6969;
        const CIFS: u32 = 0xFF53_4D42;
        const SMB2: u32 = 0xFE53_4D42;
        error.kind() == io::ErrorKind::WouldBlock
            && rustix::fs::fstatfs(file)
                .is_ok_and(|system| ![NFS, CIFS, SMB2].contains(&(system.f_type as u32)))
    }

    fn fcntl(file: &File, command: c_int, argument: c_int) -> io::Result<()> {
        // SAFETY: the descriptor is open, and each command that we use takes one number.
        match unsafe { libc::fcntl(file.as_raw_fd(), command, argument) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io;
    use std::os::unix::fs::OpenOptionsExt;

    use super::*;

    #[test]
    fn a_writer_that_arrives_during_a_read_is_held_off_and_its_signal_ends_nothing() {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let open_to_write =
            || File::options().write(true).custom_flags(libc::O_NONBLOCK).open(&path);
        let file = File::open(&path).unwrap();
        let (attempt, writer) = while_reading(&file, open_to_write);
        assert_eq!(attempt.unwrap_err().kind(), io::ErrorKind::WouldBlock);
        assert_eq!(writer, Writer::Absent);
        let _open_file = open_to_write().unwrap();
        assert_eq!(while_reading(&file, || ()).1, Writer::Present);
    }
}
