//! Reading a folder of config files, such as `policy.d`.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use super::files::PreviousFiles;
use crate::files::{FileId, just_backed_up, toml_files_in};
use crate::model::{Diagnostic, Location, Problem};
use crate::toml::{ConfigFile, link_to_nothing};

/// Reads the `*.toml` files in `folder`, in name order. If the folder cannot be listed, the first
/// item is a broken `ConfigFile` that stands for the folder.
///
/// `previous_files` holds the files from the previous load. Some of those files may be from other
/// folders.
pub(super) fn read_folder(folder: &Path, previous_files: &PreviousFiles<'_>) -> Vec<ConfigFile> {
    const MAX_ATTEMPTS: usize = 50;
    // A file that is renamed after the listing would be missed under both of its names. So the
    // files count only if the folder still lists the same ones after they have been read.
    let mut listing = list(folder);
    for _ in 0..MAX_ATTEMPTS {
        let listed = match listing {
            Ok(listed) => listed,
            Err(error) => {
                let fix = "check that it is a folder, and its permissions";
                return unreadable_folder(folder, &error.to_string(), fix, previous_files);
            }
        };
        let paths = Vec::from_iter(listed.iter().map(|(path, _)| path.clone()));
        let files = read_files(folder, paths, previous_files);
        listing = list(folder);
        let read_paths = HashSet::<&Path>::from_iter(files.iter().map(|file| &*file.document.path));
        let was_read = |path: &Path| read_paths.contains(path);
        if listing.as_ref().is_ok_and(|listed_again| *listed_again == listed)
            && listed.iter().all(|(path, _)| was_read(path))
        {
            return files;
        }
    }
    let (cause, fix) = ("another program keeps changing it", "let that program finish, or end it");
    unreadable_folder(folder, cause, fix, previous_files)
}

/// Each file's id is listed too, so that two files that swap their names count as a change.
fn list(folder: &Path) -> io::Result<Vec<(PathBuf, Option<FileId>)>> {
    let paths = toml_files_in(folder)?.into_iter();
    Ok(paths.map(|path| (path.clone(), FileId::at(&path).ok())).collect())
}

/// A broken file that stands for the folder, followed by the folder's previous files.
fn unreadable_folder(
    folder: &Path,
    cause: &str,
    fix: &str,
    previous_files: &PreviousFiles<'_>,
) -> Vec<ConfigFile> {
    let error =
        Diagnostic::error(Problem::BrokenConfig, format!("cannot read the folder: {cause}"));
    let mut files =
        vec![ConfigFile::broken(folder, error.at(Location::file(folder)).with_fix(fix))];
    files.extend(files_in(folder, previous_files).cloned());
    files
}

fn files_in<'a>(folder: &Path, files: &PreviousFiles<'a>) -> impl Iterator<Item = &'a ConfigFile> {
    files.iter().filter(move |file| file.document.path.parent() == Some(folder))
}

fn read_files(
    folder: &Path,
    mut paths: Vec<PathBuf>,
    previous_files: &PreviousFiles<'_>,
) -> Vec<ConfigFile> {
    let mut files = Vec::new();
    // Report the folder if it is a broken link. Do not report a broken link higher up the path.
    // Reading the config file next to this folder already reports it.
    if paths.is_empty() && folder.is_symlink() {
        files.extend(link_to_nothing(folder).map(|error| ConfigFile::broken(folder, error)));
    }

    // Also try the files from the previous load, and the files that have a fresh backup. An editor
    // may move a file away for a moment while saving.
    paths.extend(files_in(folder, previous_files).map(|file| file.document.path.to_path_buf()));
    paths.extend(just_backed_up(folder));
    paths.sort();
    paths.dedup();

    let mut has_waited = false;
    for path in paths {
        // A file with a previous version is given a moment to reappear. Wait at most once for the
        // whole folder.
        if has_waited && path.symlink_metadata().is_err() {
            continue;
        }
        let file = previous_files.read(&path);
        if file.exists {
            files.push(file);
        } else if previous_files.get(&path).is_some() {
            has_waited = true;
        }
    }
    files
}
