//! Reading a file that an editor may be in the middle of saving. Editors take no lock, and an
//! empty or half-written file is often valid TOML.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::{folder_of, read_with_metadata};

/// For a file that is gone, empty, or ends where a writer's buffer would.
const LONG_WAIT: Duration = Duration::from_millis(300);
/// For any other that was just written in place.
const SHORT_WAIT: Duration = Duration::from_millis(20);
const MIN_BUFFER_BYTES: usize = 512;

/// Like [`read_limited`](super::read_limited), but gives a save that is under way time to end.
/// A file that nobody is saving is read at once, unless it is empty or missing and the caller
/// `expects_contents`.
pub(crate) fn read_settled(
    path: &Path,
    limit: u64,
    expects_contents: bool,
) -> io::Result<Option<Vec<u8>>> {
    let start = Instant::now();
    loop {
        let found = read_with_metadata(path, limit)?;
        let longest_wait = match &found {
            None if expects_contents => LONG_WAIT,
            None => Duration::ZERO,
            // Truncation sets the size before the time, so the time is no proof here.
            Some((bytes, _)) if bytes.is_empty() && expects_contents => LONG_WAIT,
            Some((bytes, metadata)) => longest_wait(bytes, metadata),
        };
        if start.elapsed() >= longest_wait {
            return Ok(found.map(|(bytes, _)| bytes));
        }
        thread::sleep(Duration::from_millis(2));
    }
}

fn longest_wait(bytes: &[u8], metadata: &Metadata) -> Duration {
    let is_being_written = |quiet| was_last_written(metadata) && changed_within(metadata, quiet);
    if bytes.len() as u64 != metadata.len()
        || (bytes.len().is_multiple_of(MIN_BUFFER_BYTES) && is_being_written(LONG_WAIT))
    {
        LONG_WAIT
    } else if is_being_written(SHORT_WAIT) {
        // Bounded, so that saves in quick succession put nothing off for ever.
        3 * SHORT_WAIT
    } else {
        Duration::ZERO
    }
}

/// Whether a missing file may be between an editor's renaming it to a backup and writing it anew.
pub(crate) fn may_be_renamed_away(path: &Path) -> bool {
    let folder = folder_of(path);
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    fs::metadata(folder).is_ok_and(|metadata| changed_within(&metadata, LONG_WAIT))
        && entries.any(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()))
}

/// The TOML files in `folder` that an editor may have just renamed to backups, such as `a.toml~`.
/// Those that exist are included, since one may have come back after the caller's own listing.
pub(crate) fn just_backed_up(folder: &Path) -> Vec<PathBuf> {
    if !fs::metadata(folder).is_ok_and(|metadata| changed_within(&metadata, LONG_WAIT)) {
        return Vec::new();
    }
    let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let originals = names.filter_map(|name| {
        let (stem, suffix) = name.to_str()?.split_once(".toml")?;
        (!stem.starts_with('.') && suffix != ".lock").then(|| folder.join(format!("{stem}.toml")))
    });
    originals.collect()
}

fn changed_within(metadata: &Metadata, period: Duration) -> bool {
    metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age < period))
}

/// A write sets both times. The rename that ends a whole save, ours included, sets only one.
#[cfg(unix)]
fn was_last_written(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    metadata.len() == 0
        || (metadata.mtime(), metadata.mtime_nsec()) == (metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn was_last_written(_metadata: &Metadata) -> bool {
    true
}
