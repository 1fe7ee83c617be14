//! The setting for the shell that Jarvis runs commands in.

use std::path::Path;

use jarvis_registry::{Accepts, setting};

use crate::{LEGACY, V2};

setting! {
    /// The path of Git Bash's `bash.exe` on Windows. Set it if Jarvis does not find it.
    pub static SHELL_PATH: Option<String> = {
        env: "JARVIS_SHELL_PATH",
        accepts: Accepts::parsed("an absolute path", absolute_path),
        engines: [V2, LEGACY],
    };
}

/// Accepts a path that is absolute on Windows or on this system. Under WSL, Windows and Linux
/// programs may share one environment, so a Windows path is not an error on Linux.
fn absolute_path(text: &str) -> Option<String> {
    let is_windows_path =
        matches!(text.as_bytes(), [_, b':', b'\\' | b'/', ..] | [b'\\', b'\\', ..]);
    if is_windows_path || Path::new(text).is_absolute() { Some(text.to_owned()) } else { None }
}
