//! Where an administrator's files are.

use std::path::PathBuf;

/// The system folder that holds each program's policy folder. No environment variable can change
/// this path, since a user could then avoid the policy.
#[cfg(not(windows))]
pub(crate) fn system_folder() -> PathBuf {
    if cfg!(target_os = "macos") { "/Library/Application Support" } else { "/etc" }.into()
}

/// Windows gives a 32-bit program "Program Files (x86)" as its known folder, and refuses it the
/// 64-bit one. The registry's 64-bit view names the same folder for every program, and only an
/// administrator can change it. A 32-bit Windows ignores the choice of view.
#[cfg(windows)]
pub(crate) fn system_folder() -> PathBuf {
    let key = windows_registry::LOCAL_MACHINE
        .options()
        .read()
        .wow64_64()
        .open(r"SOFTWARE\Microsoft\Windows\CurrentVersion");
    let folder = key.and_then(|key| key.get_string("ProgramFilesDir"));
    folder.as_deref().unwrap_or(r"C:\Program Files").into()
}
