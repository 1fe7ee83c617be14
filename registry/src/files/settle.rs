//! Reading a file that an editor may be in the middle of saving. Editors take no lock, and an empty
//! or half-written file is often valid TOML, so we wait briefly when a save seems to be under way.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::{folder_of, read_with_metadata};

/// The wait for a file that is probably incomplete: the file is missing or empty, or its size is a
/// multiple of [`MIN_BUFFER_BYTES`].
const LONG_WAIT: Duration = Duration::from_millis(300);
/// The wait for any other file that has just been written in place.
const SHORT_WAIT: Duration = Duration::from_millis(20);
/// Programs write through buffers whose size is a multiple of this number. So if a file's size is
/// also a multiple of this number, the end of the text may still be in a buffer.
const MIN_BUFFER_BYTES: usize = 512;

/// Like [`read_limited`](super::read_limited), but waits if the file seems to be in the middle of a
/// save. If `expects_contents` is true, this function also waits for a file that is empty or
/// missing.
pub(crate) fn read_settled(
    path: &Path,
    max_bytes: u64,
    expects_contents: bool,
) -> io::Result<Option<Vec<u8>>> {
    let start = Instant::now();
    loop {
        let contents_and_metadata = read_with_metadata(path, max_bytes)?;
        let max_wait = match &contents_and_metadata {
            None if expects_contents => LONG_WAIT,
            None => Duration::ZERO,
            // Wait even if the modification time is old. A truncation updates the size first and
            // the time later.
            Some((bytes, _)) if bytes.is_empty() && expects_contents => LONG_WAIT,
            Some((bytes, metadata)) => max_wait_for(bytes, metadata),
        };
        if start.elapsed() >= max_wait {
            return Ok(contents_and_metadata.map(|(bytes, _)| bytes));
        }
        thread::sleep(Duration::from_millis(2));
    }
}

/// How long the reader should wait in total, given the contents and metadata that were just read.
fn max_wait_for(bytes: &[u8], metadata: &Metadata) -> Duration {
    let is_being_written =
        |period| was_written_in_place(metadata) && changed_within(metadata, period);
    if bytes.len() as u64 != metadata.len()
        || (bytes.len().is_multiple_of(MIN_BUFFER_BYTES) && is_being_written(LONG_WAIT))
    {
        LONG_WAIT
    } else if is_being_written(SHORT_WAIT) {
        // The wait has a limit, so that many saves in a row cannot delay the reader for ever.
        3 * SHORT_WAIT
    } else {
        Duration::ZERO
    }
}

/// Whether the file at `path` may be missing only for a moment. Some editors rename a file to a
/// backup, and then write a new file. Returns true if the folder has just changed and contains any
/// file, since any file could be the backup.
pub(crate) fn may_be_renamed_away(path: &Path) -> bool {
    let folder = folder_of(path);
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    fs::metadata(folder).is_ok_and(|metadata| changed_within(&metadata, LONG_WAIT))
        && entries.any(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()))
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
