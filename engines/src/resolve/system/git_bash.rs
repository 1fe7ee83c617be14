//! Lists the places where Git Bash may be installed on Windows.

use std::fs;
use std::path::{Path, PathBuf};

use jarvis_registry::Environment;

/// Returns the possible paths of `bash.exe`, the most likely first. The order is:
/// `configured_path`, the paths in the installation of each `git.exe`, and the paths in the default
/// install folders.
pub(super) fn candidates(
    configured_path: Option<String>,
    git_paths: impl Iterator<Item = PathBuf>,
    environment: &Environment,
) -> Vec<PathBuf> {
    let default_folders = [("ProgramFiles", "Git"), ("LOCALAPPDATA", "Programs/Git")];
    let default_folders = default_folders
        .into_iter()
        .filter_map(|(variable, folder)| Some(environment.path(variable)?.join(folder)));
    let installations =
        git_paths.filter_map(|git| installation_root(&shim_target(git))).chain(default_folders);
    let mut candidates = Vec::from_iter(configured_path.map(PathBuf::from));
    for bash in
        installations.flat_map(|root| [root.join("bin/bash.exe"), root.join("usr/bin/bash.exe")])
    {
        if !candidates.contains(&bash) {
            candidates.push(bash);
        }
    }
    candidates
}

/// Returns the path of the real `git.exe` if `git_path` is a launcher, and otherwise `git_path`
/// itself. The package manager Scoop puts a small launcher (a shim) on `PATH`, and writes the real
/// path in a `.shim` file next to it.
fn shim_target(git_path: PathBuf) -> PathBuf {
    let shim = fs::read_to_string(git_path.with_extension("shim")).unwrap_or_default();
    let target = shim
        .lines()
        .find_map(|line| line.split_once('=').filter(|(key, _)| key.trim().ends_with("path")));
    target.map_or(git_path, |(_, path)| path.trim().trim_matches('"').into())
}

/// Returns the root folder of the installation that contains `git_path`. Below that root, `git.exe`
/// is in `cmd` or `bin`, or one level deeper, as in `mingw64\bin`.
fn installation_root(git_path: &Path) -> Option<PathBuf> {
    let grandparent = git_path.parent()?.parent()?;
    let name = grandparent.file_name().unwrap_or_default();
    let is_one_level_deeper = ["mingw64", "mingw32", "clangarm64", "usr"]
        .iter()
        .any(|folder| name.eq_ignore_ascii_case(folder));
    Some(if is_one_level_deeper { grandparent.parent()? } else { grandparent }.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_git_on_the_path_is_tried_and_a_shim_is_followed() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("git.shim"), "path = \"/scoop/git/bin/git.exe\"\r\n").unwrap();
        let git_paths = [
            folder.path().join("git.exe"),
            "/Git/cmd/git.exe".into(),
            "/Git/mingw64/bin/git.exe".into(),
        ];
        let environment = Environment::from_iter([("LOCALAPPDATA", "/Local")]);
        let paths = candidates(Some("/mine.exe".to_owned()), git_paths.into_iter(), &environment);
        let expected = [
            "/mine.exe",
            "/scoop/git/bin/bash.exe",
            "/scoop/git/usr/bin/bash.exe",
            "/Git/bin/bash.exe",
            "/Git/usr/bin/bash.exe",
            "/Local/Programs/Git/bin/bash.exe",
            "/Local/Programs/Git/usr/bin/bash.exe",
        ];
        assert_eq!(paths, expected.map(PathBuf::from));
    }
}
