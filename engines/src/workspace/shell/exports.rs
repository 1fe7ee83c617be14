//! `proxy.env` and `proxy.fish`.

use super::Shell;
use crate::workspace::store::Variables;

const HEADING: &str =
    "# Written at each save of the workspace's variables. Changes here are lost.\n";

/// One file serves every POSIX shell, so a name that only one of them keeps is guarded by a test.
pub(in crate::workspace) fn posix_exports(variables: &Variables) -> String {
    let lines = variables.iter().map(|(name, value)| {
        let [bash, zsh] = [Shell::Bash, Shell::Zsh].map(|shell| shell.export(name, value));
        match [Shell::Bash, Shell::Zsh].map(|shell| shell.skips(name, value)) {
            [true, false] => {
                format!("if [ -n \"${{BASH_VERSION-}}\" ]; then {bash}; else {zsh}; fi\n")
            }
            [false, true] => {
                format!("if [ -n \"${{ZSH_VERSION-}}\" ]; then {zsh}; else {bash}; fi\n")
            }
            // Ordinary names in a plain `sh`, and common in container set-ups.
            [true, true] if name == "UID" || name == "EUID" => {
                let quoted = Shell::Bash.quote(value.as_bytes());
                format!("if [ -n \"${{BASH_VERSION-}}${{ZSH_VERSION-}}\" ]; then {bash}; else export {name}={quoted}; fi\n")
            }
            _ => bash + "\n",
        }
    });
    HEADING.to_owned() + &lines.collect::<String>()
}

pub(in crate::workspace) fn fish_exports(variables: &Variables) -> String {
    HEADING.to_owned()
        + &variables
            .iter()
            .map(|(name, value)| Shell::Fish.export(name, value) + "\n")
            .collect::<String>()
}
