//! What the environment says about the machine.

mod git_bash;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jarvis_registry::{Accepts, Environment, Snapshot, setting};
use serde::Serialize;

use crate::{LEGACY, V2};

setting! {
    /// Git Bash's `bash.exe` on Windows, for when it is not found by itself.
    pub static SHELL_PATH: Option<String> = {
        env: "JARVIS_SHELL_PATH",
        accepts: Accepts::parsed("an absolute path", absolute_path),
        engines: [V2, LEGACY],
    };
}

/// By Windows's rules or this system's, since one environment may serve both under WSL.
fn absolute_path(text: &str) -> Option<String> {
    let is_windows_path =
        matches!(text.as_bytes(), [_, b':', b'\\' | b'/', ..] | [b'\\', b'\\', ..]);
    (is_windows_path || Path::new(text).is_absolute()).then(|| text.to_owned())
}

/// The machine and the terminal.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct System {
    /// `VISUAL`, else `EDITOR`.
    pub editor: Option<String>,
    /// Whether colour is asked for or refused; `None` leaves it to the terminal.
    pub color: Option<bool>,
    /// `CI` is set, and not to `0`. Jarvis then takes the dark theme without probing.
    pub ci: bool,
    /// `TERM`.
    pub term: Option<String>,
    /// `TERM_PROGRAM`.
    pub term_program: Option<String>,
    /// Whether it runs in tmux.
    pub tmux: bool,
    /// The Linux desktop, if there is one.
    pub graphical_session: Option<GraphicalSession>,
    /// Whether it runs in the Windows Subsystem for Linux.
    pub wsl: bool,
    /// Where `rg`, `fd` (also as `fdfind`) and `git` are on `PATH`.
    #[serde(serialize_with = "lossy_tools")]
    pub tools: BTreeMap<&'static str, Option<PathBuf>>,
    /// Where Git Bash may be, the likeliest first. Empty except on Windows.
    #[serde(serialize_with = "lossy_paths")]
    pub git_bash_candidates: Vec<PathBuf>,
}

/// A kind of Linux desktop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum GraphicalSession {
    /// Wayland.
    Wayland,
    /// The X Window System.
    X11,
}

/// Reads the snapshot's environment, and looks for programs on its `PATH`. It runs none.
pub fn detect(snapshot: &Snapshot) -> System {
    let environment = snapshot.environment();
    let text = |name| environment.text(name).map(str::to_owned);
    let is_set = |name| environment.is_set(name);
    let find = |name| on_path(environment, name).next();
    let session_type = text("XDG_SESSION_TYPE").unwrap_or_default().to_ascii_lowercase();
    let graphical_session = if is_set("WAYLAND_DISPLAY") || session_type == "wayland" {
        Some(GraphicalSession::Wayland)
    } else {
        (is_set("DISPLAY") || session_type == "x11").then_some(GraphicalSession::X11)
    };
    System {
        editor: text("VISUAL").or_else(|| text("EDITOR")),
        color: environment.color(),
        ci: environment.text("CI").is_some_and(|value| value != "0"),
        term: text("TERM"),
        term_program: text("TERM_PROGRAM"),
        tmux: is_set("TMUX"),
        graphical_session,
        wsl: is_set("WSL_DISTRO_NAME") || is_set("WSLENV"),
        tools: [
            ("rg", find("rg")),
            ("fd", find("fd").or_else(|| find("fdfind"))),
            ("git", find("git")),
        ]
        .into(),
        git_bash_candidates: if cfg!(windows) {
            git_bash::candidates(
                snapshot.get(&SHELL_PATH),
                on_path(environment, "git"),
                environment,
            )
        } else {
            Vec::new()
        },
    }
}

fn on_path(environment: &Environment, program: &str) -> impl Iterator<Item = PathBuf> {
    which::which_in_global(program, environment.get("PATH")).into_iter().flatten()
}

/// A path need not be UTF-8, and `PathBuf`'s own `Serialize` fails if it is not.
fn lossy_paths<S: serde::Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}

fn lossy_tools<S: serde::Serializer>(
    tools: &BTreeMap<&str, Option<PathBuf>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(
        tools.iter().map(|(name, path)| (name, path.as_deref().map(Path::to_string_lossy))),
    )
}
