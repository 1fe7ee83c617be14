//! Finds a folder of the host program, such as the folder for its config file. An environment
//! variable can override the folder's default path.

use std::path::{Path, PathBuf};

use crate::environment::Environment;
use crate::model::{Diagnostic, Location, Problem, leftover_quotes, unexpanded_variable};

const USER_HOME_VARIABLE: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };

/// The XDG Base Directory variables, each with its default under the user's home.
const XDG_FOLDERS: [(&str, &str); 4] = [
    ("$XDG_CONFIG_HOME", ".config"),
    ("$XDG_DATA_HOME", ".local/share"),
    ("$XDG_STATE_HOME", ".local/state"),
    ("$XDG_CACHE_HOME", ".cache"),
];

/// Describes where a folder is.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Folder {
    /// The environment variable that overrides the default path.
    pub variable: &'static str,
    /// The default path. It is relative to the user's home, unless it starts with an XDG variable.
    pub default: &'static str,
}

impl Folder {
    /// Advice for the user when the folder cannot be located.
    pub fn advice_if_missing(self) -> String {
        format!("set {USER_HOME_VARIABLE}, or set {} to a full path", self.variable)
    }

    /// Returns a warning if the folder's environment variable contains quotes or `${NAME}`. We do
    /// not expand shell syntax, so those characters would become part of the folder's name.
    pub fn shell_syntax_warning(self, environment: &Environment) -> Option<Diagnostic> {
        let text = environment.text(self.variable)?;
        let warning = if let Some(warning) = leftover_quotes(text) {
            warning
        } else if unexpanded_variable(text).is_some() {
            let message = "this path has a variable such as `${HOME}` in it, which is not expanded and becomes the name of a folder";
            Diagnostic::warning(Problem::InvalidValue, message)
                .with_fix("write the full path, or start it with `~/`")
        } else {
            return None;
        };
        Some(warning.at(Location::variable(self.variable)))
    }

    /// Returns `chosen_path`, or the default path if `chosen_path` is `None`. The result is
    /// absolute, so it stays correct if the current directory changes later.
    pub fn locate(
        self,
        chosen_path: Option<PathBuf>,
        environment: &Environment,
    ) -> Option<PathBuf> {
        let path = match chosen_path {
            Some(path) => expand_tilde(path, environment)?,
            None => self.default_path(environment)?,
        };
        std::path::absolute(path).ok()
    }

    fn default_path(self, environment: &Environment) -> Option<PathBuf> {
        let user_home = || environment.path(USER_HOME_VARIABLE);
        for (xdg_variable, xdg_default) in XDG_FOLDERS {
            if let Ok(rest) = Path::new(self.default).strip_prefix(xdg_variable) {
                let base = match environment.path(xdg_variable.trim_start_matches('$')) {
                    // The XDG specification says to ignore a relative path.
                    Some(base) if base.is_absolute() => base,
                    _ => user_home()?.join(xdg_default),
                };
                return Some(base.join(rest));
            }
        }
        Some(user_home()?.join(self.default))
    }
}

/// Replaces a leading `~` with the user's home. Returns `None` if the home is needed but not known.
///
/// A shell usually expands `~` first. But the `~` remains if the path was quoted, or if it came
/// from a file such as a systemd unit.
pub(crate) fn expand_tilde(path: PathBuf, environment: &Environment) -> Option<PathBuf> {
    match path.strip_prefix("~") {
        Ok(rest) => Some(environment.path(USER_HOME_VARIABLE)?.join(rest)),
        Err(_) => Some(path),
    }
}
