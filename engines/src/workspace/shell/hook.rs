//! The prompt hook, and the changes that it asks for.
//!
//! At each prompt, and in zsh and fish at each `cd`, the hook compares the directory and the home's stamp with what it last saw,
//! using builtins alone. Only on a difference does it run the program and evaluate its answer.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use jarvis_registry::{Diagnostic, Environment, Registry};

use super::Shell;
use super::special::is_number;
use crate::workspace::Workspace;
use crate::workspace::store::{STAMP, Variables, digest};
use crate::workspace::undo::{self, APPLIED, Earlier};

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

/// The `SHLVL` of the innermost shell that has the hook.
const HOOK_LEVEL: &str = "_JARVIS_ENV_SHLVL";
const PROGRAM_IS_GONE: &str =
    "warning: jarvis-flags is gone, so this shell has no workspace variables until it is back";

/// Whether the shell that started this process has the hook, as far as can be told.
pub fn is_hook_loaded(environment: &Environment) -> bool {
    let level = |name| environment.text(name).and_then(|text| text.parse::<u32>().ok());
    environment.get(HOOK_LEVEL).is_some() && level("SHLVL") <= level(HOOK_LEVEL)
}

impl Shell {
    /// The hook for the shell's rc file. It runs `program`, or once that is gone, the one on `PATH`.
    pub fn hook(self, program: &Path) -> String {
        let template = match self {
            Self::Bash => include_str!("hook.bash"),
            Self::Zsh => include_str!("hook.zsh"),
            Self::Fish => include_str!("hook.fish"),
        };
        template
            .replace("@GONE@", &self.quote(PROGRAM_IS_GONE.as_bytes()))
            .replace("@PROGRAM@", &self.quote(program.as_os_str().as_encoded_bytes()))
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
        let found = directory.filter(|_| registry.home().is_ok()).map(|directory| {
            let store = Workspace::of(registry, directory)?.store;
            Ok((store.exported()?, store.directory))
        });
        let ((wanted, workspace), error) = match found.transpose() {
            Ok(found) => (found.filter(|(wanted, _)| !wanted.is_empty()).unwrap_or_default(), None),
            Err(error) => (Default::default(), Some(error)),
        };

        let current = digest(format!("{workspace:?}{wanted:?}").as_bytes());
        // Otherwise a `cd` within the workspace would undo a variable that the user set by hand.
        let mut script = if current == known {
            String::new()
        } else {
            self.switch(registry.environment(), &workspace, &wanted)
        };
        script += &match self {
            Self::Fish => format!("set -gx {HOOK_LEVEL} \"$SHLVL\"\n"),
            _ => format!("export {HOOK_LEVEL}=\"${{SHLVL-}}\"\n"),
        };
        let stamp = stamp.lines().next().unwrap_or_default();
        script += &self.assign("file", stamp_file.as_os_str().as_encoded_bytes());
        script += &self.assign("stamp", stamp.as_bytes());
        script += &self.assign("digest", current.as_bytes());
        (script, error)
    }

    /// Sets one of the hook's own variables.
    pub(super) fn assign(self, name: &str, value: &[u8]) -> String {
        match self {
            Self::Fish => format!("set -g _jarvis_env_{name} {}\n", self.quote(value)),
            _ => format!("_jarvis_env_{name}={}\n", self.quote(value)),
        }
    }

    /// Gives the shell the variables `wanted` of `workspace`, and those of no other.
    pub(super) fn switch(
        self,
        environment: &Environment,
        workspace: &Path,
        wanted: &Variables,
    ) -> String {
        let guard = match self {
            Self::Bash => BASH_GUARD,
            Self::Zsh => ZSH_GUARD,
            Self::Fish => "",
        };
        let restoring = undo::leftovers(environment, wanted)
            .map(|(name, earlier)| self.restore(name, &earlier));
        let setting = wanted.iter().map(|(name, value)| self.set(environment, name, value));
        let workspace = self.quote(workspace.as_os_str().as_encoded_bytes());
        let applied = match (self, wanted.is_empty()) {
            (Self::Fish, true) => format!("set -eg {APPLIED}\n"),
            (Self::Fish, false) => format!("set -gx {APPLIED} {workspace}\n"),
            (_, true) => format!("unset -v {APPLIED}\n"),
            (_, false) => format!("export {APPLIED}={workspace}\n"),
        };
        guard.to_owned() + &restoring.chain(setting).collect::<String>() + &applied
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
