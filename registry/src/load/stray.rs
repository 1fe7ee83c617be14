//! Warnings about files in a config folder that are not read, usually because of their name.

use std::fs;
use std::path::Path;

use crate::model::{Diagnostic, Location, Problem};

const MAX_WARNINGS: usize = 20;

/// Files with these endings get no warning. Package managers, editors and `patch` leave such files
/// behind, and users rename a file in this way to disable it.
const LEFTOVER_ENDINGS: [&str; 16] = [
    "~",
    "#",
    ".bak",
    ".old",
    ".orig",
    ".rej",
    ".swp",
    ".tmp",
    ".disabled",
    ".rpmnew",
    ".rpmsave",
    ".rpmorig",
    ".pacnew",
    ".pacsave",
    ".apk-new",
    ".example",
];
const LEFTOVER_SUBSTRINGS: [&str; 2] = [".dpkg-", ".ucf-"];

/// A warning for each stray file or subfolder in `folder`. `is_stray` decides by name. Backups and
/// similar leftovers are skipped.
pub(super) fn stray_files(
    folder: &Path,
    is_stray: impl Fn(&str) -> bool,
    fix: &str,
) -> Vec<Diagnostic> {
    // Errors are ignored here, since the source that reads the folder reports the same errors.
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names = Vec::from_iter(entries.map(|entry| entry.file_name()));
    names.retain(|name| {
        let name = name.to_string_lossy();
        is_stray(&name) && !is_leftover(&name.to_ascii_lowercase())
    });
    names.sort();
    let warning = |name| {
        let warning = Diagnostic::warning(Problem::UnknownName, "this file is not read");
        warning.at(Location::file(&folder.join(name))).with_fix(fix)
    };
    names.into_iter().take(MAX_WARNINGS).map(warning).collect()
}

/// A warning for each file in `folder` whose name does not end in `.toml`.
pub(super) fn files_not_toml(folder: &Path) -> Vec<Diagnostic> {
    let fix = "make it a file of this folder whose name ends in .toml, or remove it";
    stray_files(folder, |name| !name.ends_with(".toml"), fix)
}

fn is_leftover(name: &str) -> bool {
    name.starts_with('.')
        || name.starts_with("readme")
        || LEFTOVER_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || LEFTOVER_SUBSTRINGS.iter().any(|part| name.contains(part))
}
