//! Puts Jarvis's own names into the help texts, and writes the manual page.

use std::io::{self, Write};

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use jarvis_engines::HOST;
use jarvis_registry::Registry;

use crate::hide_unused_commands;

/// The generic commands serve any program, so their examples contain placeholders. Each pair is a
/// placeholder and the text that replaces it for Jarvis.
const PLACEHOLDERS: [(&str, &str); 3] =
    [("  ... ", "  jarvis-flags "), ("my-flag", "tower"), ("my.setting", "mcp.tool_timeout_ms")];

const POLICY_PATH: &str = if cfg!(windows) {
    r"Program Files\jarvis-code\policy.toml"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/jarvis-code/policy.toml"
} else {
    "/etc/jarvis-code/policy.toml"
};

fn overview() -> String {
    format!(
        "Examples:
  jarvis-flags enable tower
  jarvis-flags explain tower
  jarvis-flags doctor

Files (`jarvis-flags status` shows those in use):
  ~/.jarvis-code/config.toml    your flags and settings
  ~/.jarvis-code/config.d/      more of them, shared or read-only
  ~/.jarvis-code/logs/          the log
  ~/.jarvis-code/flags.d/       the flags of plugins
  ~/.jarvis-code/workspaces/    the variables of `env`
  .jarvis-code/config.toml      a project's file, once you trust it
  config.local.toml beside it   your own choices in that project
  {POLICY_PATH}  what your administrator has locked
  config.toml beside that file  your administrator's defaults
  Set JARVIS_CODE_HOME to use another folder than ~/.jarvis-code.

Exit status:
  0 for success, 1 for a plain \"no\", 2 for an error."
    )
}

/// Adds the overview to the program's help, and replaces the placeholders in all examples.
pub(super) fn complete(program: Command) -> Command {
    let program = hide_unused_commands(program, Registry::builder(&HOST));
    replace_placeholders(program).after_help(overview())
}

fn replace_placeholders(command: Command) -> Command {
    let examples = command.get_after_help().map(|text| {
        let mut text = text.to_string();
        for (placeholder, replacement) in PLACEHOLDERS {
            text = text.replace(placeholder, replacement);
        }
        text
    });
    let command = command.mut_subcommands(replace_placeholders);
    match examples {
        Some(examples) => command.after_help(examples),
        None => command,
    }
}

/// Writes a single manual page for all commands. By itself, `clap_mangen` would write one page for
/// each command.
pub(super) fn write_man_page(program: Command, output: &mut dyn Write) -> io::Result<()> {
    let program = complete(program.disable_help_subcommand(true));
    let page = Man::new(program.clone());
    page.render_title(output)?;
    page.render_name_section(output)?;
    page.render_synopsis_section(output)?;
    page.render_options_section(output)?;

    let mut roff = Roff::new();
    roff.control("SH", ["COMMANDS"]);
    program.get_subcommands().for_each(|command| add_command_section(command, &mut roff));
    // Each paragraph of the overview becomes a section, whose heading is the paragraph's first line.
    for section in overview().split("\n\n") {
        let (heading, body) = section.split_once(":\n").unwrap_or_default();
        let heading = heading.split(" (").next().unwrap_or_default();
        roff.control("SH", [heading.to_uppercase().as_str()]);
        add_preformatted(body, &mut roff);
    }
    roff.to_writer(output)
}

/// Adds a subsection for `command`, and then a subsection for each of its subcommands.
///
/// In the roff language, `SS` starts a subsection, `TP` a list entry, and `PP` a paragraph.
fn add_command_section(command: &Command, roff: &mut Roff) {
    let usage = command.clone().render_usage().to_string();
    roff.control("SS", [usage.trim_start_matches("Usage: ")]);
    roff.text([roman(format!("{}.", command.get_about().unwrap_or_default()))]);
    let own_arguments = command.get_arguments().filter(|argument| {
        let is_common_to_all_commands =
            ["help", "json", "flags.engine"].contains(&argument.get_id().as_str());
        !argument.is_hide_set() && !is_common_to_all_commands
    });
    for argument in own_arguments {
        let values = argument.get_possible_values();
        let values: Vec<_> = values.iter().map(|value| value.get_name()).collect();
        let choices =
            if values.is_empty() { String::new() } else { format!(": {}", values.join(", ")) };
        roff.control("TP", []).text([bold(argument.to_string())]);
        roff.text([roman(format!("{}{choices}.", argument.get_help().unwrap_or_default()))]);
    }
    if !command.has_subcommands() {
        roff.control("PP", []);
        add_preformatted(&command.get_after_help().unwrap_or_default().to_string(), roff);
    }
    command.get_subcommands().for_each(|subcommand| add_command_section(subcommand, roff));
}

/// Adds `text` with its line breaks kept. In roff, `nf` turns line filling off and `fi` turns it on.
fn add_preformatted(text: &str, roff: &mut Roff) {
    roff.control("nf", []);
    for line in text.lines() {
        roff.text([roman(line)]);
    }
    roff.control("fi", []);
}
