//! Makes our shell hook work together with direnv's hook. A hook is a script that a shell runs at
//! each prompt.
//!
//! Both hooks remember a variable's previous value and restore it later. Restoring works only if
//! the changes are undone in reverse order. So we make sure that our changes always come last. We
//! run direnv ourselves, in an environment without our variables. Then we apply direnv's changes,
//! and finally we set our variables again. When direnv's own hook runs afterwards, it has nothing
//! left to do.
//!
//! So the workspace wins if both set a name, an `.envrc` does not see its variables, and each
//! prompt inside a workspace starts two processes.

use std::path::Path;
use std::process::{Command, Stdio};

use jarvis_registry::Environment;

use super::Shell;
use crate::workspace::store::Variables;
use crate::workspace::undo;

impl Shell {
    /// Returns a script that removes the workspace's variables, applies direnv's changes, and then
    /// applies the workspace's variables again. The script is empty if direnv has no changes.
    pub fn direnv_script(self, environment: &Environment) -> Vec<u8> {
        let (no_workspace, no_variables) = (Path::new(""), Variables::new());
        let mut direnv = Command::new("direnv");
        direnv.args(["export", self.name()]).stdin(Stdio::inherit()).stderr(Stdio::inherit());
        undo::apply(environment, no_workspace, &no_variables, &mut direnv);
        let direnv_changes = direnv.output().map(|output| output.stdout).unwrap_or_default();
        if direnv_changes.trim_ascii().is_empty() {
            return Vec::new();
        }
        let leave_workspace = self.switch_workspace(environment, no_workspace, &no_variables);
        // Clear our hook's state, so that the hook's update function sets the workspace's variables
        // again.
        let clear_state = self.set_hook_state("place", b"") + &self.set_hook_state("digest", b"");
        let run_update = b"_jarvis_env_update\n";
        [leave_workspace.as_bytes(), &direnv_changes, b"\n", clear_state.as_bytes(), run_update]
            .concat()
    }
}
