//! Scripts for shells. Every value and path in them is quoted, so none is expanded or run.

mod direnv;
mod exports;
mod hook;
mod special;

pub(super) use self::exports::{fish_exports, posix_exports};
pub use self::hook::is_hook_loaded;

/// A shell that has a hook.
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

    /// The name of its program.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::Zsh => "zsh",
            Self::Fish => "fish",
        }
    }

    /// `bytes` as one word. A path need not be UTF-8, so such bytes are written as escapes.
    pub fn quote(self, bytes: &[u8]) -> String {
        let mut word = String::new();
        for chunk in bytes.utf8_chunks() {
            if self == Self::Fish {
                word += &format!("'{}'", chunk.valid().replace('\\', r"\\").replace('\'', r"\'"));
                word.extend(chunk.invalid().iter().map(|byte| format!(r"\X{byte:02x}")));
            } else {
                // No empty `''`, which zsh's RC_QUOTES option could read as a quote.
                let pieces = chunk.valid().split('\'').map(|piece| {
                    if piece.is_empty() { String::new() } else { format!("'{piece}'") }
                });
                word += &pieces.collect::<Vec<_>>().join(r"\'");
                word.extend(chunk.invalid().iter().map(|byte| format!(r"$'\x{byte:02x}'")));
            }
        }
        if word.is_empty() { "''".to_owned() } else { word }
    }

    /// The line that exports a row, or that says why this shell skips it.
    fn export(self, name: &str, value: &str) -> String {
        match self {
            _ if self.skips(name, value) => self.skip_warning(name),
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
