//! Reading a folder of config files, such as `policy.d`.

use std::path::Path;

use crate::config::{ConfigFile, link_to_nothing};
use crate::files::{just_backed_up, toml_files_in};
use crate::report::{Diagnostic, Location, Problem};

/// Reads the `*.toml` files in `folder`, in name order. If the folder cannot be listed, the result
/// starts with a broken file that has the folder's path.
///
/// `earlier` holds the files from the previous load. It may include files from other folders.
pub(in crate::source) fn read_folder(folder: &Path, earlier: &[&ConfigFile]) -> Vec<ConfigFile> {
    let mut files = Vec::new();
    let mut paths = toml_files_in(folder).unwrap_or_else(|error| {
        let message = format!("cannot read the folder: {error}");
        let error = Diagnostic::error(Problem::BrokenConfig, message).at(Location::file(folder));
        let error = error.with_fix("check that it is a folder, and its permissions");
        files.push(ConfigFile::broken(folder, error));
        Vec::new()
    });
    // Report the folder if it is a broken link. A broken link in a parent folder is not reported
    // here, since reading the config file next to this folder reports it.
    if paths.is_empty() && folder.is_symlink() {
        files.extend(link_to_nothing(folder).map(|error| ConfigFile::broken(folder, error)));
    }

    // Also try the files from the previous load, and those with a fresh backup. An editor may have
    // moved one away for a moment while saving.
    let earlier_paths = earlier.iter().map(|file| file.document.path.to_path_buf());
    paths.extend(earlier_paths.filter(|path| path.parent() == Some(folder)));
    paths.extend(just_backed_up(folder));
    paths.sort();
    paths.dedup();

    let (is_folder_broken, mut has_waited) = (!files.is_empty(), false);
    for path in paths {
        let mut earlier_file = earlier.iter().copied().find(|file| file.is_at(&path));
        // `ConfigFile::read` waits briefly for a file that has disappeared, if it is given the
        // earlier version. Wait at most once for the whole folder.
        if has_waited && !path.exists() {
            earlier_file = None;
        }
        let file = ConfigFile::read(&path, earlier_file);
        if file.exists {
            files.push(file);
        } else if is_folder_broken && let Some(earlier_file) = earlier_file {
            // Keep the earlier contents. Windows reports a file as missing when its folder has been
            // replaced by a file.
            files.push(earlier_file.clone());
        } else if earlier_file.is_some() {
            has_waited = true;
        }
    }
    files
}
