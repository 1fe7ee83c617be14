//! Where Git Bash may be on Windows.

use std::fs;
use std::path::{Path, PathBuf};

use jarvis_registry::Environment;

/// The user's own choice, then the installation of each `git.exe`, then the usual folders.
pub(super) fn candidates(
    chosen: Option<String>,
    gits: impl Iterator<Item = PathBuf>,
    environment: &Environment,
) -> Vec<PathBuf> {
    let usual = [("ProgramFiles", "Git"), ("LOCALAPPDATA", "Programs/Git")];
    let usual = usual
        .into_iter()
        .filter_map(|(variable, folder)| Some(environment.path(variable)?.join(folder)));
    let installations = gits.filter_map(|git| installation(&shim_target(git))).chain(usual);
    let mut candidates = Vec::from_iter(chosen.map(PathBuf::from));
    for bash in
        installations.flat_map(|root| [root.join("bin/bash.exe"), root.join("usr/bin/bash.exe")])
    {
        if !candidates.contains(&bash) {
            candidates.push(bash);
        }
    }
    candidates
}

/// Scoop puts a stand-in on `PATH`, and names the real program in a file beside it.
fn shim_target(git: PathBuf) -> PathBuf {
    let shim = fs::read_to_string(git.with_extension("shim")).unwrap_or_default();
    let target = shim
        .lines()
        .find_map(|line| line.split_once('=').filter(|(key, _)| key.trim().ends_with("path")));
    target.map_or(git, |(_, path)| path.trim().trim_matches('"').into())
}

/// `git.exe` stands in `cmd`, `bin`, or a folder such as `mingw64\bin`.
fn installation(git: &Path) -> Option<PathBuf> {
    let above = git.parent()?.parent()?;
    let name = above.file_name().unwrap_or_default();
    let is_inner = ["mingw64", "mingw32", "clangarm64", "usr"]
        .iter()
        .any(|inner| name.eq_ignore_ascii_case(inner));
    Some(if is_inner { above.parent()? } else { above }.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_git_on_the_path_is_tried_and_a_shim_is_followed() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("git.shim"), "path = \"/scoop/git/bin/git.exe\"\r\n").unwrap();
        let gits = [
            folder.path().join("git.exe"),
            "/Git/cmd/git.exe".into(),
            "/Git/mingw64/bin/git.exe".into(),
        ];
        let environment = Environment::from_iter([("LOCALAPPDATA", "/Local")]);
        let found = candidates(Some("/mine.exe".to_owned()), gits.into_iter(), &environment);
        let expected = [
            "/mine.exe",
            "/scoop/git/bin/bash.exe",
            "/scoop/git/usr/bin/bash.exe",
            "/Git/bin/bash.exe",
            "/Git/usr/bin/bash.exe",
            "/Local/Programs/Git/bin/bash.exe",
            "/Local/Programs/Git/usr/bin/bash.exe",
        ];
        assert_eq!(found, expected.map(PathBuf::from));
    }
}
