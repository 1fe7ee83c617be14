//! Generates the shell hook, and the scripts that keep a shell's variables up to date.
//!
//! The hook runs at each prompt, and at each change of directory. It checks whether the
//! working directory or the stamp file has changed. (Every save in any workspace rewrites the stamp
//! file.) This check uses only shell builtins, so it is fast. If something has changed, the hook
//! runs `jarvis-flags env hook` and evaluates the script that this command prints.
//!
//! A workspace is a directory for which the user has saved environment variables.
//!
//! In bash the hook wraps `cd`, `pushd` and `popd`, and keeps a function of the user's that is
//! defined before it. After `builtin cd` the variables change at the next prompt. A value that the
//! user sets by hand lasts until the workspace's variables, or direnv's, next change.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use jarvis_registry::{Diagnostic, Environment, Registry};

use super::Shell;
use super::special::is_plain_number;
use crate::workspace::Workspace;
use crate::workspace::store::{STAMP_FILE, Variables, digest};
use crate::workspace::undo::{self, ACTIVE_WORKSPACE, PreviousState};

// The next two constants define the shell function `_jarvis_env_takes NAME IS_NUMBER`, which
// succeeds if it is safe to assign to NAME. The function fails if NAME is read-only or an array. It
// also fails if NAME is a numeric variable and the new value is not a number.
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

/// The environment variable that holds the `SHLVL` (nesting depth) of the innermost shell that has
/// loaded the hook.
const HOOK_LEVEL: &str = "_JARVIS_ENV_SHLVL";
const MISSING_PROGRAM_WARNING: &str =
    "warning: jarvis-flags is gone, so this shell has no workspace variables until it is back";

/// Whether the shell that started this process has loaded the hook. The answer is a guess from
/// `SHLVL`, the shell's nesting depth. The hook records its own shell's depth, so a deeper shell
/// has not loaded it.
pub fn is_hook_loaded(environment: &Environment) -> bool {
    let level = |name| environment.text(name).and_then(|text| text.parse::<u32>().ok());
    environment.get(HOOK_LEVEL).is_some() && level("SHLVL") <= level(HOOK_LEVEL)
}

/// Returns the directory and the exported variables of the workspace that contains `directory`, or
/// `None` if there are no such variables.
fn workspace_with_variables(
    registry: &Registry,
    directory: Option<&Path>,
) -> Result<Option<(PathBuf, Variables)>, Diagnostic> {
    let (Some(directory), Ok(_)) = (directory, registry.home()) else {
        return Ok(None);
    };
    let store = Workspace::of(registry, directory)?.store;
    let variables = store.exported_variables()?;
    if variables.is_empty() { Ok(None) } else { Ok(Some((store.directory, variables))) }
}

impl Shell {
    /// Returns the hook, for the shell's start-up file. The hook runs `program`. If `program` no
    /// longer exists, the hook looks for `jarvis-flags` on `PATH`.
    pub fn hook(self, program: &Path) -> String {
        let template = match self {
            Self::Bash => include_str!("hook.bash"),
            Self::Zsh => include_str!("hook.zsh"),
            Self::Fish => include_str!("hook.fish"),
        };
        template
            .replace("@GONE@", &self.quote(MISSING_PROGRAM_WARNING.as_bytes()))
            .replace("@PROGRAM@", &self.quote(program.as_os_str().as_encoded_bytes()))
    }

    /// Returns the script that updates the variables of a shell whose working directory is
    /// `directory`. `shell_digest` is a hash of the variables that the shell has now. The previous
    /// script stored this hash in the shell.
    ///
    /// If the workspace cannot be opened, this also returns the error. The script then only removes
    /// the variables of the previous workspace.
    pub fn update_script(
        self,
        registry: &Registry,
        directory: Option<&Path>,
        shell_digest: &str,
    ) -> (String, Option<Diagnostic>) {
        let stamp_file = registry.home().map(|home| home.join(STAMP_FILE)).unwrap_or_default();
        // Read the stamp before the variables. If another process saves between the two reads,
        // the shell keeps the old stamp, and so it updates again at the next prompt.
        let stamp = fs::read_to_string(&stamp_file).unwrap_or_default();
        let (directory_and_variables, error) = match workspace_with_variables(registry, directory) {
            Ok(directory_and_variables) => (directory_and_variables, None),
            Err(error) => (None, Some(error)),
        };
        let (workspace, new_variables) = directory_and_variables.unwrap_or_default();

        let new_digest = digest(format!("{workspace:?}{new_variables:?}").as_bytes());
        let mut script = String::new();
        // Set the variables only if they have changed. Otherwise each `cd` within the workspace
        // would overwrite a value that the user has set by hand.
        if new_digest != shell_digest {
            script += &self.switch_workspace(registry.environment(), &workspace, &new_variables);
        }
        script += &match self {
            Self::Fish => format!("set -gx {HOOK_LEVEL} \"$SHLVL\"\n"),
            _ => format!("export {HOOK_LEVEL}=\"${{SHLVL-}}\"\n"),
        };
        let stamp = stamp.lines().next().unwrap_or_default();
        script += &self.set_hook_state("file", stamp_file.as_os_str().as_encoded_bytes());
        script += &self.set_hook_state("stamp", stamp.as_bytes());
        script += &self.set_hook_state("digest", new_digest.as_bytes());
        (script, error)
    }

    /// Returns the line that sets `_jarvis_env_<name>`, one of the variables in which the hook
    /// keeps its state:
    ///
    /// - `file` is the path of the stamp file, and `stamp` is what the hook last read from it.
    /// - `place` holds the working directory and the home folders that the hook last saw.
    /// - `digest` is a hash of the workspace variables that the shell has.
    pub(super) fn set_hook_state(self, name: &str, value: &[u8]) -> String {
        match self {
            Self::Fish => format!("set -g _jarvis_env_{name} {}\n", self.quote(value)),
            _ => format!("_jarvis_env_{name}={}\n", self.quote(value)),
        }
    }

    /// Returns the script that gives the shell `new_variables`, the variables of `workspace`. The
    /// script also restores the variables that are left over from an earlier workspace or save.
    pub(super) fn switch_workspace(
        self,
        environment: &Environment,
        workspace: &Path,
        new_variables: &Variables,
    ) -> String {
        let guard = match self {
            Self::Bash => BASH_GUARD,
            Self::Zsh => ZSH_GUARD,
            Self::Fish => "",
        };
        let mut script = guard.to_owned();
        for (name, previous_state) in undo::variables_to_restore(environment, new_variables) {
            script += &self.restore_variable(name, &previous_state);
        }
        for (name, value) in new_variables {
            script += &self.set_variable(environment, name, value);
        }
        let workspace = self.quote(workspace.as_os_str().as_encoded_bytes());
        script += &match (self, new_variables.is_empty()) {
            (Self::Fish, true) => format!("set -eg {ACTIVE_WORKSPACE}\n"),
            (Self::Fish, false) => format!("set -gx {ACTIVE_WORKSPACE} {workspace}\n"),
            (_, true) => format!("unset -v {ACTIVE_WORKSPACE}\n"),
            (_, false) => format!("export {ACTIVE_WORKSPACE}={workspace}\n"),
        };
        script
    }

    /// Returns the line that saves the previous state of `name` and then exports `value`. The state
    /// is saved in an extra environment variable, called a marker (see the module `undo`). The
    /// shell has to fill in the marker, because this process cannot see a variable that is not
    /// exported.
    fn set_variable(self, environment: &Environment, name: &str, value: &str) -> String {
        let export = self.export_or_warn(name, value);
        let marker = undo::marker_name(name);
        if self.must_skip(name, value) {
            return export + "\n";
        }
        let is_exported_now = environment.get(name).is_some();
        let marker_prefix = if is_exported_now { '=' } else { ':' };
        let save_previous = match self {
            // An existing marker already holds the state from before any workspace, so keep it.
            _ if environment.get(&marker).is_some() => String::new(),
            Self::Fish => format!(
                "if set -qg {name}; set -gx {marker} \"{marker_prefix}${name}\"; else; set -gx {marker} ''; end; "
            ),
            _ => format!("export {marker}=\"${{{name}+{marker_prefix}${name}}}\"; "),
        };
        match self {
            Self::Fish => format!("{save_previous}{export}\n"),
            _ => format!(
                "if _jarvis_env_takes {name} {}; then {save_previous}{export}; else {}; fi\n",
                is_plain_number(value),
                self.skip_warning(name)
            ),
        }
    }

    /// Returns the line that gives `name` its previous state and removes its marker.
    fn restore_variable(self, name: &str, previous_state: &PreviousState) -> String {
        let marker = undo::marker_name(name);
        let quote = |value: &OsString| self.quote(value.as_encoded_bytes());
        let restore = match (self, previous_state) {
            // A shell started by `env exec` can inherit a marker for a name that the shell
            // reserves. That name must not be assigned, so emit the no-op `true`.
            _ if self.is_reserved(name) => "true".to_owned(),
            (Self::Fish, PreviousState::Unset) => format!("set -eg {name}"),
            (Self::Fish, PreviousState::Exported(value)) => {
                format!("set -gx {name} {}", quote(value))
            }
            (Self::Fish, PreviousState::ShellOnly(value)) => {
                format!("set -gu {name} {}", quote(value))
            }
            (_, PreviousState::Unset) => format!("unset -v {name}"),
            (_, PreviousState::Exported(value)) => format!("export {name}={}", quote(value)),
            (_, PreviousState::ShellOnly(value)) => {
                format!("unset -v {name}; {name}={}", quote(value))
            }
        };
        match self {
            Self::Fish => format!("{restore}; set -eg {marker}\n"),
            _ => {
                format!("if _jarvis_env_takes {name} true; then {restore}; fi; unset -v {marker}\n")
            }
        }
    }
}
