//! Files that Windows refuses for a while, because another program has them open: an editor, a
//! virus scanner, or another of our processes.

use std::time::{Duration, Instant};
use std::{io, thread};

/// Windows also says "access denied" of a file that is open and is being deleted or replaced.
pub(crate) fn is_in_use(error: &io::Error) -> bool {
    const SHARING_VIOLATION: i32 = 32;
    cfg!(windows)
        && (error.kind() == io::ErrorKind::PermissionDenied
            || error.raw_os_error() == Some(SHARING_VIOLATION))
}

pub(super) fn retry_while_in_use<T>(
    limit: Duration,
    mut attempt: impl FnMut() -> io::Result<T>,
) -> io::Result<T> {
    let mut first_failure = None;
    loop {
        match attempt() {
            Err(error)
                if is_in_use(&error)
                    && first_failure.get_or_insert_with(Instant::now).elapsed() < limit =>
            {
                thread::sleep(Duration::from_millis(2));
            }
            outcome => return outcome,
        }
    }
}
