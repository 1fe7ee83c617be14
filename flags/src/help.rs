//! Arranges the help: the commands stand in groups, and each shows only the options that it uses.

use std::fmt::Write;

use clap::Command;

use crate::console::wrap;

/// Each heading with its commands, including those that only `jarvis-flags` has.
const GROUPS: [(&str, &[&str]); 6] = [
    ("Flags", &["list", "experiments", "enable", "disable", "reset", "is-enabled", "explain"]),
    ("Settings", &["settings", "get", "set", "unset", "watch", "resolve"]),
    ("One repository", &["project", "env"]),
    ("Finding a fault", &["status", "doctor", "log", "report", "help"]),
    ("Publishing", &["check", "rollout"]),
    ("Generators", &["completions", "man", "docs", "schema"]),
];

/// Whether the option with `id` changes what the command at `path` does.
pub(crate) fn uses_option(path: &[&str], id: &str) -> bool {
    let is_generator = matches!(path, ["completions" | "man" | "docs" | "schema"]);
    match (id, path) {
        ("json", ["log", "write"] | ["env", "exec" | "hook"]) => false,
        ("json", _) => !is_generator,
        ("flags.engine", ["env", "exec"]) => true,
        ("flags.engine", ["log" | "env" | "rollout", ..] | ["resolve", "proxy" | "system"]) => {
            false
        }
        ("flags.engine", ["project", "show" | "trust" | "untrust" | "list"]) => false,
        ("flags.engine", _) => !is_generator,
        ("workspace", ["env", "hook" | "workspaces" | "move"]) => false,
        _ => true,
    }
}

/// Lists the visible subcommands of `command` under their headings, which clap cannot do. A command
/// to which a host has added subcommands keeps the plain list.
pub(crate) fn with_groups(command: Command) -> Command {
    const MAX_WIDTH: usize = 100;
    let is_grouped = |name: &str| GROUPS.iter().any(|(_, names)| names.contains(&name));
    if !command.get_subcommands().all(|subcommand| is_grouped(subcommand.get_name())) {
        return command;
    }
    let names = command.get_subcommands().map(Command::get_name);
    let indent = names.map(str::len).max().unwrap_or(0) + 4;
    let terminal_width = terminal_size::terminal_size().map(|(width, _)| usize::from(width.0));
    let room = terminal_width.unwrap_or(MAX_WIDTH).saturating_sub(indent);
    let (header, literal) = (command.get_styles().get_header(), command.get_styles().get_literal());

    let mut template = "{before-help}{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for (heading, names) in GROUPS {
        let subcommands = names.iter().filter_map(|name| command.find_subcommand(name));
        for (position, subcommand) in subcommands.filter(|it| !it.is_hide_set()).enumerate() {
            if position == 0 {
                _ = writeln!(template, "\n{header}{heading}:{header:#}");
            }
            let (name, about) = (subcommand.get_name(), subcommand.get_about().unwrap_or_default());
            let about = wrap(&about.to_string(), room).join(&format!("\n{:indent$}", ""));
            let padding = indent - 2 - name.len();
            _ = writeln!(template, "  {literal}{name}{literal:#}{:padding$}{about}", "");
        }
    }
    _ = write!(template, "\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    command.help_template(template)
}
