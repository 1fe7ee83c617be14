//! The help texts with Jarvis's own names in them, and the manual page.

use std::io::{self, Write};

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

/// The placeholders in the examples, which are written for any host.
const NAMES: [(&str, &str); 3] =
    [("  ... ", "  jarvis-flags "), ("my-flag", "tower"), ("my.setting", "mcp.tool_timeout_ms")];

const POLICY: &str = if cfg!(windows) {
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
  {POLICY}  what your administrator has locked
  config.toml beside that file  your administrator's defaults
  Set JARVIS_CODE_HOME to use another folder than ~/.jarvis-code.

Exit status:
  0 for success, 1 for a plain \"no\", 2 for an error."
    )
}

pub(super) fn complete(mut program: Command) -> Command {
    program.build();
    with_names(program).after_help(overview())
}

fn with_names(command: Command) -> Command {
    let examples = command.get_after_help().map(|text| {
        NAMES
            .iter()
            .fold(text.to_string(), |text, (placeholder, name)| text.replace(placeholder, name))
    });
    let command = command.mut_subcommands(with_names);
    match examples {
        Some(examples) => command.after_help(examples),
        None => command,
    }
}

/// One page for all the commands, where the generator would write a page for each.
pub(super) fn write_man_page(program: Command, output: &mut dyn Write) -> io::Result<()> {
    let program = complete(program.disable_help_subcommand(true));
    let page = Man::new(program.clone());
    page.render_title(output)?;
    page.render_name_section(output)?;
    page.render_synopsis_section(output)?;
    page.render_options_section(output)?;

    let mut roff = Roff::new();
    roff.control("SH", ["COMMANDS"]);
    program.get_subcommands().for_each(|command| describe(command, &mut roff));
    for section in overview().split("\n\n") {
        let (heading, body) = section.split_once(":\n").unwrap_or_default();
        let heading = heading.split(" (").next().unwrap_or_default();
        roff.control("SH", [heading.to_uppercase().as_str()]);
        add_as_written(body, &mut roff);
    }
    roff.to_writer(output)
}

fn describe(command: &Command, roff: &mut Roff) {
    let usage = command.clone().render_usage().to_string();
    roff.control("SS", [usage.trim_start_matches("Usage: ")]);
    roff.text([roman(format!("{}.", command.get_about().unwrap_or_default()))]);
    let own = command.get_arguments().filter(|argument| {
        let is_everywhere = ["help", "json", "flags.engine"].contains(&argument.get_id().as_str());
        !argument.is_hide_set() && !is_everywhere
    });
    for argument in own {
        let values = argument.get_possible_values();
        let values: Vec<_> = values.iter().map(|value| value.get_name()).collect();
        let choices =
            if values.is_empty() { String::new() } else { format!(": {}", values.join(", ")) };
        roff.control("TP", []).text([bold(argument.to_string())]);
        roff.text([roman(format!("{}{choices}.", argument.get_help().unwrap_or_default()))]);
    }
    if !command.has_subcommands() {
        roff.control("PP", []);
        add_as_written(&command.get_after_help().unwrap_or_default().to_string(), roff);
    }
    command.get_subcommands().for_each(|inner| describe(inner, roff));
}

fn add_as_written(text: &str, roff: &mut Roff) {
    roff.control("nf", []);
    for line in text.lines() {
        roff.text([roman(line)]);
    }
    roff.control("fi", []);
}
