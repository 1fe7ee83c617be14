//! Where an administrator's files are.

use std::path::PathBuf;

/// The system folder that holds each program's policy folder. No environment variable can change
/// this path, since a user could then avoid the policy.
#[cfg(not(windows))]
pub(crate) fn system_folder() -> PathBuf {
    if cfg!(target_os = "macos") { "/Library/Application Support" } else { "/etc" }.into()
}

#[cfg(windows)]
pub(crate) fn system_folder() -> PathBuf {
    known_folders::get_known_folder_path(known_folders::KnownFolder::ProgramFiles)
        .unwrap_or_else(|| r"C:\Program Files".into())
}
