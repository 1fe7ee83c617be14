//! `completions`: scripts that also know the flags' ids and the settings' names.

use std::io::{self, Write};

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Arg, Command};
use jarvis_registry::Catalog;

use super::{Shell, resolve};
use crate::commands::{Context, Outcome};

pub(super) fn print(context: &mut Context, program: Command, shell: Shell) -> Outcome {
    let catalog = context.registry.catalog();
    let engines =
        PossibleValuesParser::new(catalog.host().engines().iter().map(|engine| engine.name()));
    let name = program.get_name().to_owned();
    let generator = match shell {
        Shell::Bash => clap_complete::Shell::Bash,
        Shell::Zsh => clap_complete::Shell::Zsh,
        Shell::Fish => clap_complete::Shell::Fish,
    };
    // The generator for bash gives a dashed name's states two spellings, and so completes nothing.
    let generated_name =
        if matches!(shell, Shell::Bash) { name.replace('-', "_") } else { name.clone() };
    let mut program = program
        .bin_name(&generated_name)
        .mut_arg("flags.engine", |engine| engine.value_parser(engines));
    // The subcommands have no arguments until then.
    program.build();
    let mut program = with_words(program, catalog);
    let mut script = Vec::new();
    clap_complete::generate(generator, &mut program, &generated_name, &mut script);
    let script = String::from_utf8_lossy(&script)
        .replace(&format!(" {generated_name}\n"), &format!(" {name}\n"));
    context.console.write_all(script.as_bytes())?;
    if matches!(shell, Shell::Fish) {
        write_fish_positionals(&mut context.console, &name, &program)?;
    }
    Ok(())
}

/// Ids, keys and variables are checked when they are declared, so none needs quoting.
fn with_words(command: Command, catalog: &Catalog) -> Command {
    let command = command.mut_args(|argument| {
        let words: Vec<PossibleValue> = match argument.get_id().as_str() {
            "flags.id" | "flags.enable" | "flags.disable" => {
                catalog.flags().iter().map(|flag| flag.id().into()).collect()
            }
            "flags.setting" => {
                catalog.settings().map(|setting| setting.env().to_owned().into()).collect()
            }
            "flags.key" => {
                let keys = catalog.settings().filter_map(|setting| setting.config_key());
                keys.chain(catalog.flags().iter().map(|flag| flag.id())).map(Into::into).collect()
            }
            "service" => resolve::SERVICES.map(PossibleValue::from).to_vec(),
            _ => return argument,
        };
        argument.value_parser(words)
    });
    command.mut_subcommands(|inner| with_words(inner, catalog))
}

/// The generator for fish leaves out positional arguments.
fn write_fish_positionals(
    script: &mut impl Write,
    program: &str,
    command: &Command,
) -> io::Result<()> {
    let values: Vec<_> = command.get_positionals().flat_map(Arg::get_possible_values).collect();
    if !values.is_empty() {
        let (name, words) = (
            command.get_name(),
            values.iter().map(PossibleValue::get_name).collect::<Vec<_>>().join(" "),
        );
        writeln!(
            script,
            "complete -c {program} -n '__fish_seen_subcommand_from {name}' -f -a '{words}'"
        )?;
    }
    command.get_subcommands().try_for_each(|inner| write_fish_positionals(script, program, inner))
}
