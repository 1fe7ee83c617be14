//! Generates `proxy.env` and `proxy.fish`, the files that a shell can source to get a workspace's
//! variables.

use super::Shell;
use crate::workspace::store::Variables;

const HEADING: &str =
    "# Written at each save of the workspace's variables. Changes here are lost.\n";

/// Returns the text of `proxy.env`, which every POSIX shell must be able to source.
pub(in crate::workspace) fn posix_exports(variables: &Variables) -> String {
    let mut script = HEADING.to_owned();
    for (name, value) in variables {
        script += &posix_line(name, value);
        script.push('\n');
    }
    script
}

/// Some names are special in only one shell. The line for such a name first tests which shell is
/// running, and then either exports the variable or prints a warning.
fn posix_line(name: &str, value: &str) -> String {
    let bash_line = Shell::Bash.export_or_warn(name, value);
    let zsh_line = Shell::Zsh.export_or_warn(name, value);
    let bash_skips = Shell::Bash.must_skip(name, value);
    let zsh_skips = Shell::Zsh.must_skip(name, value);
    if bash_skips && !zsh_skips {
        format!("if [ -n \"${{BASH_VERSION-}}\" ]; then {bash_line}; else {zsh_line}; fi")
    } else if zsh_skips && !bash_skips {
        format!("if [ -n \"${{ZSH_VERSION-}}\" ]; then {zsh_line}; else {bash_line}; fi")
    } else if name == "UID" || name == "EUID" {
        // Bash and zsh both reserve these names, but a plain `sh` does not, and containers often
        // use variables with these names.
        let quoted = Shell::Bash.quote(value.as_bytes());
        format!(
            "if [ -n \"${{BASH_VERSION-}}${{ZSH_VERSION-}}\" ]; then {bash_line}; else export {name}={quoted}; fi"
        )
    } else {
        bash_line
    }
}

/// Returns the text of `proxy.fish`.
pub(in crate::workspace) fn fish_exports(variables: &Variables) -> String {
    let mut script = HEADING.to_owned();
    for (name, value) in variables {
        script += &Shell::Fish.export_or_warn(name, value);
        script.push('\n');
    }
    script
}
