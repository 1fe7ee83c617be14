//! Reading a folder of layers, such as `policy.d`.

use std::path::Path;

use crate::config::{ConfigFile, link_to_nothing};
use crate::files::{just_backed_up, toml_files_in};
use crate::report::{Diagnostic, Location, Problem};

/// The `*.toml` in `folder`, in name order. If the folder cannot be listed, a broken file with its
/// path comes first. `earlier` are the files of the last reading, of this folder and of others.
pub(in crate::source) fn read_folder(folder: &Path, earlier: &[&ConfigFile]) -> Vec<ConfigFile> {
    let mut files = Vec::new();
    let mut paths = toml_files_in(folder).unwrap_or_else(|error| {
        let message = format!("cannot read the folder: {error}");
        let error = Diagnostic::error(Problem::BrokenConfig, message).at(Location::file(folder));
        let error = error.with_fix("check that it is a folder, and its permissions");
        files.push(ConfigFile::broken(folder, error));
        Vec::new()
    });
    // If a link further up leads nowhere, the file beside this folder reports that.
    if paths.is_empty() && folder.is_symlink() {
        files.extend(link_to_nothing(folder).map(|error| ConfigFile::broken(folder, error)));
    }

    // An editor may have moved one of the earlier files away for a moment.
    let earlier_paths = earlier.iter().map(|file| file.document.path.to_path_buf());
    paths.extend(earlier_paths.filter(|path| path.parent() == Some(folder)));
    paths.extend(just_backed_up(folder));
    paths.sort();
    paths.dedup();

    let (is_broken, mut has_waited) = (!files.is_empty(), false);
    for path in paths {
        let mut known = earlier.iter().copied().find(|file| file.is_at(&path));
        // One wait for removed files to come back serves them all.
        if has_waited && !path.exists() {
            known = None;
        }
        let file = ConfigFile::read(&path, known);
        if file.exists {
            files.push(file);
        } else if is_broken && let Some(known) = known {
            // Windows calls a file missing when something else stands in its folder's place.
            files.push(known.clone());
        } else if known.is_some() {
            has_waited = true;
        }
    }
    files
}
