//! Reading a file that another program may be in the middle of saving. Editors take no lock, and an
//! empty or half-written file is often valid TOML, so the reader waits for the save to end.
//!
//! Where the system can tell that the file has a writer, nothing is guessed. Elsewhere, and for a
//! file that is missing, the file's size and age decide how long to wait.
//!
//! | The file has just been | The wait |
//! |---|---|
//! | written in place, and belongs to another user (Unix) | up to 2 s |
//! | emptied, cut at a multiple of 512 bytes, or renamed to a backup | up to 300 ms |
//! | written in place in any other way | 20 ms |
//!
//! A writer that stalls for longer is taken to have finished.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::writers::{self, Writer};
use super::{folder_of, follow_links, if_found, is_null_device, open_regular, read_all};

/// The wait for a file that is probably incomplete: the file is missing or empty, or its size is a
/// multiple of [`MIN_BUFFER_BYTES`].
const LONG_WAIT: Duration = Duration::from_millis(300);
/// The wait for any other file that has just been written in place.
const SHORT_WAIT: Duration = Duration::from_millis(20);
/// The wait for another user's file that has just been written in place. Such a file is usually a
/// policy, which seldom changes, and whose download may stall at any byte.
const OTHER_USERS_WAIT: Duration = Duration::from_secs(2);
/// Programs write through buffers whose size is a multiple of this number. So if a file's size is
/// also a multiple of this number, the end of the text may still be in a buffer.
const MIN_BUFFER_BYTES: usize = 512;

/// What one reading of a file found.
pub(super) struct Look {
    pub bytes: Vec<u8>,
    pub writer: Writer,
    /// This is read after the contents, so it shows whether the file was written meanwhile.
    metadata: Metadata,
}

impl Look {
    /// Returns `None` if there is no file.
    pub fn at(path: &Path, max_bytes: u64) -> io::Result<Option<Self>> {
        let Some(file) = if_found(open_regular(path, fs::File::options().read(true)))? else {
            return Ok(None);
        };
        let (bytes, writer) = writers::while_reading(&file, || read_all(&file, max_bytes));
        Ok(Some(Self { bytes: bytes?, writer, metadata: file.metadata()? }))
    }

    /// How long to wait in total for a file that has no known writer.
    fn wait(&self, had_contents: bool) -> Duration {
        let Self { bytes, writer, metadata } = self;
        let is_newer_than =
            |period| was_written_in_place(metadata) && changed_within(metadata, period);
        if *writer == Writer::Absent {
            // A new file appears a moment before its creator counts as a writer.
            let is_just_created = bytes.is_empty() && is_newer_than(SHORT_WAIT);
            if is_just_created { 3 * SHORT_WAIT } else { Duration::ZERO }
        } else if belongs_to_another_user(metadata) && is_newer_than(OTHER_USERS_WAIT) {
            OTHER_USERS_WAIT
        } else if bytes.len() as u64 != metadata.len()
            // The age does not count here, since a truncation updates the size before the time.
            || (bytes.is_empty() && had_contents)
            || (bytes.len().is_multiple_of(MIN_BUFFER_BYTES) && is_newer_than(LONG_WAIT))
        {
            LONG_WAIT
        } else if is_newer_than(SHORT_WAIT) {
            // The wait has a limit, so that many saves in a row cannot delay the reader for ever.
            3 * SHORT_WAIT
        } else {
            Duration::ZERO
        }
    }
}

/// Like [`read_limited`](super::read_limited), but waits for a save that is under way. The null
/// device counts as an empty file. `had_contents` says whether the caller has seen text in the file.
///
/// Fails with `ResourceBusy` if the file still has a writer after `max_wait_for_writer`.
pub(crate) fn read_settled(
    path: &Path,
    max_bytes: u64,
    had_contents: bool,
    max_wait_for_writer: Duration,
) -> io::Result<Option<Vec<u8>>> {
    let start = Instant::now();
    let (mut quiet_since, mut may_return) = (start, had_contents);
    loop {
        match Look::at(path, max_bytes) {
            Err(_) if is_null_device(path) => return Ok(Some(Vec::new())),
            Err(error) => return Err(error),
            Ok(Some(look)) if look.writer == Writer::Present => {
                if start.elapsed() >= max_wait_for_writer {
                    let message = "another program still has it open for writing";
                    return Err(io::Error::new(io::ErrorKind::ResourceBusy, message));
                }
                quiet_since = Instant::now();
            }
            Ok(Some(look)) if quiet_since.elapsed() >= look.wait(had_contents) => {
                return Ok(Some(look.bytes));
            }
            Ok(Some(_)) => {}
            // Some editors rename the file to a backup, and then write a new one.
            Ok(None) => {
                may_return = may_return || has_fresh_backup(path);
                if !may_return || quiet_since.elapsed() >= LONG_WAIT {
                    return Ok(None);
                }
            }
        }
        thread::sleep(Duration::from_millis(2));
    }
}

fn has_fresh_backup(path: &Path) -> bool {
    follow_links(path).is_ok_and(|target| just_backed_up(folder_of(&target)).contains(&target))
}

/// The original paths of the TOML files in `folder` that an editor may have just renamed to
/// backups. For example, `a.toml` is returned if there is an `a.toml~` and the folder has just
/// changed. Files that exist are returned too, because a file may have reappeared after the caller
/// listed the folder.
pub(crate) fn just_backed_up(folder: &Path) -> Vec<PathBuf> {
    if !fs::metadata(folder).is_ok_and(|metadata| changed_within(&metadata, LONG_WAIT)) {
        return Vec::new();
    }
    let mut originals = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if let Some(name) = entry.file_name().to_str()
            && let Some((stem, suffix)) = name.split_once(".toml")
            && !stem.starts_with('.')
            && suffix != ".lock"
        {
            originals.push(folder.join(format!("{stem}.toml")));
        }
    }
    originals
}

fn changed_within(metadata: &Metadata, period: Duration) -> bool {
    metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age < period))
}

/// Whether the file was last changed by a write rather than a rename. A write sets both `mtime` and
/// `ctime`. The rename that completes an atomic save sets only `ctime`.
#[cfg(unix)]
fn was_written_in_place(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    metadata.len() == 0
        || (metadata.mtime(), metadata.mtime_nsec()) == (metadata.ctime(), metadata.ctime_nsec())
}

/// Other systems cannot tell a write from a rename. Assume a write, so that the reader waits.
#[cfg(not(unix))]
fn was_written_in_place(_metadata: &Metadata) -> bool {
    true
}

#[cfg(unix)]
fn belongs_to_another_user(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::uid(metadata) != rustix::process::geteuid().as_raw()
}

#[cfg(not(unix))]
fn belongs_to_another_user(_metadata: &Metadata) -> bool {
    false
}
