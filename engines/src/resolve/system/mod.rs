//! Detects the user's editor, terminal, desktop and tools from environment variables.

mod git_bash;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jarvis_registry::{Environment, Snapshot};
use serde::Serialize;

use crate::domains::system::SHELL_PATH;

/// Facts about the machine and the terminal, as returned by [`detect`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct System {
    /// The user's editor, from `VISUAL` or else from `EDITOR`.
    pub editor: Option<String>,
    /// `Some(true)` if the user asks for colour, `Some(false)` if the user turns colour off, and
    /// otherwise `None`.
    pub color: Option<bool>,
    /// Whether the environment variable `CI` is set to something other than `0`. Jarvis then uses
    /// the dark theme, and does not ask the terminal for its colours.
    pub ci: bool,
    /// The value of `TERM`.
    pub term: Option<String>,
    /// The value of `TERM_PROGRAM`.
    pub term_program: Option<String>,
    /// Whether Jarvis runs in tmux.
    pub tmux: bool,
    /// The Linux desktop, if there is one.
    pub graphical_session: Option<GraphicalSession>,
    /// Whether Jarvis runs in the Windows Subsystem for Linux.
    pub wsl: bool,
    /// The paths of `rg`, `fd` and `git`, if they are on `PATH`. `fd` is also found as `fdfind`.
    #[serde(serialize_with = "serialize_tools_lossily")]
    pub tools: BTreeMap<&'static str, Option<PathBuf>>,
    /// The possible paths of Git Bash, the most likely first. The list is empty except on Windows.
    #[serde(serialize_with = "serialize_paths_lossily")]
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

/// Reads the snapshot's environment, and looks for programs on its `PATH`. No program is run.
pub fn detect(snapshot: &Snapshot) -> System {
    let environment = snapshot.environment();
    let text = |name| environment.text(name).map(str::to_owned);
    let is_set = |name| environment.is_set(name);
    let find = |name| on_path(environment, name).next();
    let session_type = text("XDG_SESSION_TYPE").unwrap_or_default().to_ascii_lowercase();
    let graphical_session = if is_set("WAYLAND_DISPLAY") || session_type == "wayland" {
        Some(GraphicalSession::Wayland)
    } else if is_set("DISPLAY") || session_type == "x11" {
        Some(GraphicalSession::X11)
    } else {
        None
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

/// Serialises paths even if they are not valid UTF-8. `PathBuf`'s own `Serialize` fails for such
/// paths.
fn serialize_paths_lossily<S: serde::Serializer>(
    paths: &[PathBuf],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}

fn serialize_tools_lossily<S: serde::Serializer>(
    tools: &BTreeMap<&str, Option<PathBuf>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(
        tools.iter().map(|(name, path)| (name, path.as_deref().map(Path::to_string_lossy))),
    )
}
