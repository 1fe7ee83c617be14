//! A folder of the host's that a variable can move.

use std::path::{Path, PathBuf};

use crate::environment::Environment;
use crate::report::{Diagnostic, Location, Problem, leftover_quotes, unexpanded_variable};

const USER_HOME: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };

/// The XDG Base Directory variables, each with its default under the user's home.
const XDG_FOLDERS: [(&str, &str); 4] = [
    ("$XDG_CONFIG_HOME", ".config"),
    ("$XDG_DATA_HOME", ".local/share"),
    ("$XDG_STATE_HOME", ".local/state"),
    ("$XDG_CACHE_HOME", ".cache"),
];

#[derive(Debug, Clone, Copy)]
pub(crate) struct Folder {
    pub variable: &'static str,
    /// Under the user's home, or under one of the XDG variables.
    pub default: &'static str,
}

impl Folder {
    /// The fix for a folder that cannot be located.
    pub fn way_to_set(self) -> String {
        format!("set {USER_HOME}, or set {} to a full path", self.variable)
    }

    /// A warning if its variable would put quotes or `${NAME}` in the name of a folder.
    pub fn shell_syntax(self, environment: &Environment) -> Option<Diagnostic> {
        let text = environment.text(self.variable)?;
        let warning = leftover_quotes(text).or_else(|| {
            let message = "this path has a variable such as `${HOME}` in it, which is not expanded and becomes the name of a folder";
            unexpanded_variable(text).map(|_| {
                Diagnostic::warning(Problem::InvalidValue, message)
                    .with_fix("write the full path, or start it with `~/`")
            })
        });
        Some(warning?.at(Location::variable(self.variable)))
    }

    /// `chosen`, else the default. Absolute, so that a later change of directory does not move it.
    pub fn locate(self, chosen: Option<PathBuf>, environment: &Environment) -> Option<PathBuf> {
        let in_user_home = |rest: &Path| Some(environment.path(USER_HOME)?.join(rest));
        let default = Path::new(self.default);
        let under_xdg =
            XDG_FOLDERS.iter().find_map(|entry| Some((entry, default.strip_prefix(entry.0).ok()?)));
        let path = match (chosen, under_xdg) {
            (Some(path), _) => expand_tilde(path, environment)?,
            (None, Some(((variable, usual), rest))) => {
                // The specification has a relative path ignored.
                let base = environment.path(&variable[1..]).filter(|base| base.is_absolute());
                base.or_else(|| in_user_home(Path::new(usual)))?.join(rest)
            }
            (None, None) => in_user_home(default)?,
        };
        std::path::absolute(path).ok()
    }
}

/// No shell expands the tilde in quotes, in a file or in a service unit. `None` if there is no
/// home to put in its place.
pub(crate) fn expand_tilde(path: PathBuf, environment: &Environment) -> Option<PathBuf> {
    match path.strip_prefix("~") {
        Ok(rest) => Some(environment.path(USER_HOME)?.join(rest)),
        Err(_) => Some(path),
    }
}
