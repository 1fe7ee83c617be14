//! Sharing a shell with direnv.
//!
//! Each of the two hooks remembers what a variable held before, so they must undo their changes in
//! the opposite order. Ours therefore always lie on top: direnv is asked first, as if they were
//! not there, and its own hook then finds nothing left to do.

use std::path::Path;
use std::process::{Command, Stdio};

use jarvis_registry::Environment;

use super::Shell;
use crate::workspace::store::Variables;
use crate::workspace::undo;

impl Shell {
    /// Nothing if direnv has no changes. Otherwise it takes the workspace's variables back, makes
    /// direnv's changes, and has the hook apply the workspace again.
    pub fn changes_of_direnv(self, environment: &Environment) -> Vec<u8> {
        let (mut direnv, none) = (Command::new("direnv"), Variables::new());
        direnv.args(["export", self.name()]).stdin(Stdio::inherit()).stderr(Stdio::inherit());
        undo::apply(environment, Path::new(""), &none, &mut direnv);
        let changes = direnv.output().map(|output| output.stdout).unwrap_or_default();
        if changes.trim_ascii().is_empty() {
            return Vec::new();
        }
        let leave = self.switch(environment, Path::new(""), &none);
        let forget = self.assign("place", b"") + &self.assign("digest", b"");
        [leave.as_bytes(), &changes, b"\n", forget.as_bytes(), b"_jarvis_env_update\n"].concat()
    }
}
