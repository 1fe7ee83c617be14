//! Generates scripts for shells. Every value and path in a script is quoted, so the shell never
//! expands it or runs it.

mod direnv;
mod exports;
mod hook;
mod special;

use jarvis_registry::user_text::ShellQuoting;

pub(super) use self::exports::{fish_exports, posix_exports};
pub use self::hook::is_hook_loaded;

/// A shell for which we can generate a hook.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shell {
    /// GNU Bash.
    Bash,
    /// The Z shell.
    Zsh,
    /// The friendly interactive shell.
    Fish,
}

impl Shell {
    pub(super) const ALL: [Self; 3] = [Self::Bash, Self::Zsh, Self::Fish];

    /// Returns the name of the shell's executable.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::Zsh => "zsh",
            Self::Fish => "fish",
        }
    }

    /// Quotes `bytes` so that the shell reads them as one word. Bytes that are not valid UTF-8,
    /// which a path may contain, are written as escape sequences.
    pub fn quote(self, bytes: &[u8]) -> String {
        match self {
            Self::Bash | Self::Zsh => ShellQuoting::Posix.quote(bytes),
            Self::Fish => ShellQuoting::Fish.quote(bytes),
        }
    }

    /// Returns the command that exports a variable. If this shell must skip the variable, the
    /// command prints a warning instead.
    fn export_or_warn(self, name: &str, value: &str) -> String {
        match self {
            _ if self.must_skip(name, value) => self.skip_warning(name),
            Self::Fish => format!("set -gx {name} {}", self.quote(value.as_bytes())),
            _ => format!("export {name}={}", self.quote(value.as_bytes())),
        }
    }

    fn skip_warning(self, name: &str) -> String {
        format!(
            "echo \"warning: the workspace variable {name} is read-only or special in this shell, so it is skipped\" >&2"
        )
    }
}
