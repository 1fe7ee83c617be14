//! Real shells, where the machine has them.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use super::{BINARY, Sandbox};

#[derive(Debug)]
pub struct Shell {
    pub name: &'static str,
    path: PathBuf,
}

/// Returns the shells among `names` that are installed.
pub fn installed(names: &[&'static str]) -> Vec<Shell> {
    let folders = env::var_os("PATH").unwrap_or_default();
    let mut shells = Vec::new();
    for &name in names {
        let mut candidates = env::split_paths(&folders).map(|folder| folder.join(name));
        match candidates.find(|path| path.is_file()) {
            Some(path) => shells.push(Shell { name, path }),
            None => super::skip(&format!("{name} is not installed")),
        }
    }
    shells
}

impl Shell {
    /// A command that starts this shell with no rc files, and with our binary on `PATH`.
    pub fn command(&self, sandbox: &Sandbox) -> Command {
        let mut command = sandbox.program(&self.path);
        let binaries = PathBuf::from(BINARY).with_file_name("");
        let path = env::join_paths([
            binaries,
            self.path.with_file_name(""),
            "/usr/bin".into(),
            "/bin".into(),
        ])
        .unwrap();
        command.env("PATH", path).env("LANG", "C.UTF-8").args(match self.name {
            "bash" => &["--norc", "--noprofile"][..],
            "zsh" => &["-f"],
            "fish" => &["--no-config"],
            _ => &[],
        });
        command
    }

    pub fn script(&self, sandbox: &Sandbox, script: &str) -> Command {
        let mut command = self.command(sandbox);
        command.args(["-c", script]);
        command
    }

    /// The line that loads our hook in this shell's rc file.
    pub fn hook(&self) -> String {
        match self.name {
            "fish" => "jarvis-flags env hook fish | source".to_owned(),
            name => format!("eval \"$(jarvis-flags env hook {name})\""),
        }
    }

    pub fn pick<'a>(&self, posix: &'a str, fish: &'a str) -> &'a str {
        if self.name == "fish" { fish } else { posix }
    }
}
