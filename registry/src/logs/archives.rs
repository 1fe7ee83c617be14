//! The numbered files beside an active log: `.1` is the newest.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::files::{folder_of, if_found, remove_if_found};

/// How many deleted files may still be open. It is the number of files that a reader keeps open.
const MAX_PENDING_DELETIONS: usize = 64;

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

/// Renames the active file to `.1`, and deletes old archives so that the log has at most `files`
/// files, the next active one included.
///
/// The caller holds the active file's lock. That file moves last, so the lock covers every step.
pub(super) fn rotate(active: &Path, files: u64) -> io::Result<()> {
    let last_kept = files - 1;
    let numbers = numbers(active)?;
    // Shifting stops at a gap, which a killed rotation or a deleted archive leaves.
    let unbroken =
        numbers.iter().zip(1..).take_while(|&(&number, expected)| number == expected).count();
    let free = (unbroken as u64 + 1).min(last_kept);
    // Renaming over a file would make ext4 write the whole of it to the disk first.
    for &number in numbers.iter().filter(|&&number| number > last_kept || number == free) {
        remove(&path(active, number))?;
    }
    if last_kept == 0 {
        return remove(active);
    }
    for number in (1..free).rev() {
        if_found(fs::rename(path(active, number), path(active, number + 1)))?;
    }
    if_found(fs::rename(active, path(active, 1))).map(drop)
}

/// On some of Windows's file systems, a deleted file keeps its name until its last reader has
/// closed it. So on Windows the file is first renamed to a name that no rotation needs.
fn remove(path: &Path) -> io::Result<()> {
    if !cfg!(windows) {
        return remove_if_found(path);
    }
    // The names are tried in turn, which also removes a file that a killed writer left behind.
    let names =
        (0..MAX_PENDING_DELETIONS).map(|n| path.with_added_extension(format!("deleted-{n}")));
    let mut free = names.filter(|name| remove_if_found(name).is_ok() && !name.exists());
    match free.next() {
        Some(name) => if_found(fs::rename(path, &name)).and_then(|_| remove_if_found(&name)),
        None => remove_if_found(path),
    }
}
