//! The prompt hook, and the changes that it asks for.
//!
//! At each prompt the hook compares the directory and the home's stamp with what it last saw,
//! using builtins alone. Only on a difference does it run the program and evaluate its answer.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use jarvis_registry::{Diagnostic, Environment, Registry};

use super::Shell;
use super::special::is_number;
use crate::workspace::Workspace;
use crate::workspace::store::{STAMP, Variables, digest};
use crate::workspace::undo::{self, Earlier};

/// `_jarvis_env_takes NAME IS_NUMBER` covers what the user has made read-only, an array or an integer.
const BASH_GUARD: &str = r#"_jarvis_env_takes() {
  declare -p "$1" >/dev/null 2>&1 || return 0
  local _jarvis_env_kind="$(declare -p "$1")"
  _jarvis_env_kind=${_jarvis_env_kind#declare }
  case ${_jarvis_env_kind%% *} in *[raAn]*) return 1 ;; *i*) "$2" ;; esac
}
"#;
const ZSH_GUARD: &str = r#"_jarvis_env_takes() {
  case ${(Pt)1} in *readonly* | array* | association*) return 1 ;; integer* | float*) "$2" ;; esac
}
"#;

impl Shell {
    /// The hook for the shell's rc file. `program` is the `jarvis-flags` that it will run.
    pub fn hook(self, program: &Path) -> String {
        let template = match self {
            Self::Bash => include_str!("hook.bash"),
            Self::Zsh => include_str!("hook.zsh"),
            Self::Fish => include_str!("hook.fish"),
        };
        template.replace("@PROGRAM@", &self.quote(program.as_os_str().as_encoded_bytes()))
    }

    /// What brings a shell in `directory` up to date, where `known` is the digest of what it has.
    /// If the workspace cannot be opened, the script leaves any other, and the error comes with it.
    pub fn changes(
        self,
        registry: &Registry,
        directory: Option<&Path>,
        known: &str,
    ) -> (String, Option<Diagnostic>) {
        let stamp_file = registry.home().map(|home| home.join(STAMP)).unwrap_or_default();
        // Read first: a save that comes between the two is then seen at the next prompt.
        let stamp = fs::read_to_string(&stamp_file).unwrap_or_default();
        let found = directory
            .filter(|_| registry.home().is_ok())
            .map(|directory| Workspace::of(registry, directory)?.store.exported());
        let (wanted, error) = match found.transpose() {
            Ok(wanted) => (wanted.unwrap_or_default(), None),
            Err(error) => (Variables::new(), Some(error)),
        };

        let current = digest(format!("{wanted:?}").as_bytes());
        // Otherwise a `cd` within the workspace would undo a variable that the user set by hand.
        let mut script = if current == known {
            String::new()
        } else {
            self.switch(registry.environment(), &wanted)
        };
        let stamp = stamp.lines().next().unwrap_or_default();
        for (name, value) in [
            ("file", stamp_file.as_os_str().as_encoded_bytes()),
            ("stamp", stamp.as_bytes()),
            ("digest", current.as_bytes()),
        ] {
            script += &match self {
                Self::Fish => format!("set -g _jarvis_env_{name} {}\n", self.quote(value)),
                _ => format!("_jarvis_env_{name}={}\n", self.quote(value)),
            };
        }
        (script, error)
    }

    fn switch(self, environment: &Environment, wanted: &Variables) -> String {
        let guard = match self {
            Self::Bash => BASH_GUARD,
            Self::Zsh => ZSH_GUARD,
            Self::Fish => "",
        };
        let restoring = undo::leftovers(environment, wanted)
            .map(|(name, earlier)| self.restore(name, &earlier));
        let setting = wanted.iter().map(|(name, value)| self.set(environment, name, value));
        guard.to_owned() + &restoring.chain(setting).collect::<String>()
    }

    /// The shell itself saves the earlier value, since only it sees a variable that is not exported.
    fn set(self, environment: &Environment, name: &str, value: &str) -> String {
        let (export, marker) = (self.export(name, value), undo::marker(name));
        if self.skips(name, value) {
            return export + "\n";
        }
        let mark = if environment.get(name).is_some() { '=' } else { ':' };
        let remember = match self {
            _ if environment.get(&marker).is_some() => String::new(),
            Self::Fish => format!(
                "if set -qg {name}; set -gx {marker} \"{mark}${name}\"; else; set -gx {marker} ''; end; "
            ),
            _ => format!("export {marker}=\"${{{name}+{mark}${name}}}\"; "),
        };
        match self {
            Self::Fish => format!("{remember}{export}\n"),
            _ => format!(
                "if _jarvis_env_takes {name} {}; then {remember}{export}; else {}; fi\n",
                is_number(value),
                self.skip_warning(name)
            ),
        }
    }

    fn restore(self, name: &str, earlier: &Earlier) -> String {
        let marker = undo::marker(name);
        let quote = |value: &OsString| self.quote(value.as_encoded_bytes());
        let restore = match (self, earlier) {
            // `env exec` sets names that a shell under it cannot.
            _ if self.skips(name, "1") => "true".to_owned(),
            (Self::Fish, Earlier::Unset) => format!("set -eg {name}"),
            (Self::Fish, Earlier::Exported(value)) => format!("set -gx {name} {}", quote(value)),
            (Self::Fish, Earlier::ShellOnly(value)) => format!("set -gu {name} {}", quote(value)),
            (_, Earlier::Unset) => format!("unset -v {name}"),
            (_, Earlier::Exported(value)) => format!("export {name}={}", quote(value)),
            (_, Earlier::ShellOnly(value)) => format!("unset -v {name}; {name}={}", quote(value)),
        };
        match self {
            Self::Fish => format!("{restore}; set -eg {marker}\n"),
            _ => {
                format!("if _jarvis_env_takes {name} true; then {restore}; fi; unset -v {marker}\n")
            }
        }
    }
}
