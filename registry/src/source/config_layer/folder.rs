//! Reading a folder of config files, such as `policy.d`.

use std::path::Path;

use crate::config::{ConfigFile, link_to_nothing};
use crate::files::{just_backed_up, toml_files_in};
use crate::report::{Diagnostic, Location, Problem};

/// Reads the `*.toml` files in `folder`, in name order. If the folder cannot be listed, the first
/// item is a broken `ConfigFile` that stands for the folder.
///
/// `previous_files` holds the files from the previous load. Some of those files may be from other
/// folders.
pub(in crate::source) fn read_folder(
    folder: &Path,
    previous_files: &[&ConfigFile],
) -> Vec<ConfigFile> {
    let mut files = Vec::new();
    let mut paths = toml_files_in(folder).unwrap_or_else(|error| {
        let message = format!("cannot read the folder: {error}");
        let error = Diagnostic::error(Problem::BrokenConfig, message).at(Location::file(folder));
        let error = error.with_fix("check that it is a folder, and its permissions");
        files.push(ConfigFile::broken(folder, error));
        Vec::new()
    });
    // Report the folder if it is a broken link. Do not report a broken link higher up the path.
    // Reading the config file next to this folder already reports it.
    if paths.is_empty() && folder.is_symlink() {
        files.extend(link_to_nothing(folder).map(|error| ConfigFile::broken(folder, error)));
    }

    // Also try the files from the previous load, and the files that have a fresh backup. An editor
    // may move a file away for a moment while saving.
    let previous_paths = previous_files.iter().map(|file| file.document.path.to_path_buf());
    paths.extend(previous_paths.filter(|path| path.parent() == Some(folder)));
    paths.extend(just_backed_up(folder));
    paths.sort();
    paths.dedup();

    let (is_folder_broken, mut has_waited) = (!files.is_empty(), false);
    for path in paths {
        let mut previous_file = previous_files.iter().copied().find(|file| file.is_at(&path));
        // Given a previous version, `ConfigFile::read` waits briefly for a missing file to
        // reappear. Wait at most once for the whole folder.
        if has_waited && !path.exists() {
            previous_file = None;
        }
        let file = ConfigFile::read(&path, previous_file);
        if file.exists {
            files.push(file);
        } else if is_folder_broken && let Some(previous_file) = previous_file {
            // Keep the previous contents. Windows reports a file as missing when its folder has
            // been replaced by a file.
            files.push(previous_file.clone());
        } else if previous_file.is_some() {
            has_waited = true;
        }
    }
    files
}
