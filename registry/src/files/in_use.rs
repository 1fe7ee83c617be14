//! On Windows, an operation on a file can fail for a while because another program has the file
//! open. The other program may be an editor, a virus scanner, or another of our processes. On
//! Linux, opening a file for writing fails in the same way while a reader holds a lease on it.

use std::time::{Duration, Instant};
use std::{io, thread};

/// Whether `error` may mean that another program has the file open. "Access denied" counts too,
/// because Windows reports "access denied" for an open file that is being deleted or replaced.
pub(crate) fn is_in_use(error: &io::Error) -> bool {
    const SHARING_VIOLATION: i32 = 32;
    if cfg!(windows) {
        error.kind() == io::ErrorKind::PermissionDenied
            || error.raw_os_error() == Some(SHARING_VIOLATION)
    } else {
        error.kind() == io::ErrorKind::WouldBlock
    }
}

/// Calls `attempt`, and retries while the file is in use. Gives up after `max_wait`.
pub(super) fn retry_while_in_use<T>(
    max_wait: Duration,
    mut attempt: impl FnMut() -> io::Result<T>,
) -> io::Result<T> {
    let mut first_failure = None;
    loop {
        match attempt() {
            Err(error)
                if is_in_use(&error)
                    && first_failure.get_or_insert_with(Instant::now).elapsed() < max_wait =>
            {
                thread::sleep(Duration::from_millis(2));
            }
            outcome => return outcome,
        }
    }
}
