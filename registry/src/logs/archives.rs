//! Archives are the older files of a log. The active file is the file that is being written, such
//! as `acme.log`. An archive has the same name with a number added, and `acme.log.1` is the newest.
//!
//! The count of files includes the active one, and a rotation removes the archives past it. While
//! the count is not valid, none is removed.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::files::{folder_of, if_found, remove_if_found};

/// How many temporary names `remove` tries on Windows. A reader keeps at most this many files open,
/// and each open file can occupy one name.
const MAX_PENDING_DELETIONS: usize = 64;

/// The path of the archive with this number.
pub(super) fn path(active: &Path, number: u64) -> PathBuf {
    active.with_added_extension(number.to_string())
}

/// The numbers of the archives, in rising order. Files such as `.1.gz` or `.01` belong to another
/// program, and are left out.
pub(super) fn numbers(active: &Path) -> io::Result<Vec<u64>> {
    let mut numbers = Vec::new();
    for entry in if_found(fs::read_dir(folder_of(active)))?.into_iter().flatten() {
        let name = PathBuf::from(entry?.file_name());
        if name.file_stem() == active.file_name()
            && let Some(digits) = name.extension().and_then(|extension| extension.to_str())
            && !digits.starts_with(['0', '+'])
        {
            numbers.extend(digits.parse::<u64>().ok());
        }
    }
    numbers.sort_unstable();
    Ok(numbers)
}

/// Renames the active file to `.1`, and deletes old archives so that the log has at most
/// `max_files` files. That count includes the next active file.
///
/// The caller holds the active file's lock. The active file is renamed last, so the lock covers
/// every step.
pub(super) fn rotate(active: &Path, max_files: u64) -> io::Result<()> {
    let last_kept = max_files - 1;
    let numbers = numbers(active)?;
    // Each archive below the first unused number gets the next higher number. The numbers have a
    // gap if a process was killed while it rotated, or if somebody deleted an archive.
    let count_before_gap =
        numbers.iter().zip(1..).take_while(|&(&number, expected)| number == expected).count();
    let highest_new_number = (count_before_gap as u64 + 1).min(last_kept);
    // Delete the archive at `highest_new_number` instead of renaming over it. When a rename
    // replaces a file, ext4 flushes the renamed file to the disk, which is slow.
    for number in numbers {
        if number > last_kept || number == highest_new_number {
            remove(&path(active, number))?;
        }
    }
    if last_kept == 0 {
        return remove(active);
    }
    for number in (1..highest_new_number).rev() {
        if_found(fs::rename(path(active, number), path(active, number + 1)))?;
    }
    if_found(fs::rename(active, path(active, 1))).map(drop)
}

/// Deletes an archive. On some of Windows's file systems, a deleted file keeps its name until its
/// last reader has closed it. So on Windows the file first gets a temporary name. The rotation can
/// then use the archive's number at once.
fn remove(path: &Path) -> io::Result<()> {
    if !cfg!(windows) {
        return remove_if_found(path);
    }
    for attempt in 0..MAX_PENDING_DELETIONS {
        let temporary = path.with_added_extension(format!("deleted-{attempt}"));
        // A writer that was killed may have left a file with this name.
        if remove_if_found(&temporary).is_ok() && !temporary.exists() {
            if_found(fs::rename(path, &temporary))?;
            return remove_if_found(&temporary);
        }
    }
    remove_if_found(path)
}
