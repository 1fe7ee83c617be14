//! `completions`: scripts that also know the flags' ids and the settings' names.

use std::io::Write;

use clap::Command;
use clap::builder::{PossibleValue, PossibleValuesParser};
use jarvis_registry::Catalog;

use super::Shell;
use crate::commands::{Context, Outcome};

pub(super) fn print(context: &mut Context, program: Command, shell: Shell) -> Outcome {
    let catalog = context.registry.catalog();
    let engines =
        PossibleValuesParser::new(catalog.host().engines().iter().map(|engine| engine.name()));
    let name = program.get_name().to_owned();
    let mut program = program
        .mut_arg("engine", |engine| engine.value_parser(engines))
        .mut_subcommands(|command| {
            let words = words_for(&command, catalog);
            command.mut_args(|argument| match &words {
                Some(words) if argument.is_positional() => {
                    argument.value_parser(PossibleValuesParser::new(words.clone()))
                }
                _ => argument,
            })
        });
    let generator = match shell {
        Shell::Bash => clap_complete::Shell::Bash,
        Shell::Zsh => clap_complete::Shell::Zsh,
        Shell::Fish => clap_complete::Shell::Fish,
    };
    // The generator for bash gives a dashed name's states two spellings, and so completes nothing.
    let generated_name =
        if matches!(shell, Shell::Bash) { name.replace('-', "_") } else { name.clone() };
    let mut script = Vec::new();
    clap_complete::generate(generator, &mut program, &generated_name, &mut script);
    let script = String::from_utf8_lossy(&script)
        .replace(&format!(" {generated_name}\n"), &format!(" {name}\n"));
    context.console.write_all(script.as_bytes())?;
    // The generator for fish leaves out positional arguments.
    if matches!(shell, Shell::Fish) {
        for command in program.get_subcommands() {
            if let Some(words) = words_for(command, catalog) {
                let words = words.iter().map(PossibleValue::get_name).collect::<Vec<_>>().join(" ");
                writeln!(
                    context.console,
                    "complete -c {name} -n '__fish_seen_subcommand_from {}' -f -a '{words}'",
                    command.get_name()
                )?;
            }
        }
    }
    Ok(())
}

/// Ids and variables are checked at compile time, so none needs quoting.
fn words_for(command: &Command, catalog: &Catalog) -> Option<Vec<PossibleValue>> {
    match command.get_positionals().next()?.get_id().as_str() {
        "id" | "ids" => Some(catalog.flags().iter().map(|flag| flag.id().into()).collect()),
        "setting" => {
            Some(catalog.settings().map(|setting| setting.env().to_owned().into()).collect())
        }
        _ => None,
    }
}
