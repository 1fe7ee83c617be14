//! `completions`: scripts that also know the flags' ids and the settings' names.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::builder::PossibleValue;
use clap::{Arg, Args, Command, ValueEnum};
use jarvis_registry::{Builder, Catalog, Environment, Host, Registry, Stage};

use crate::commands::{Context, Options, Outcome, examples};
use crate::wording::engine_names;

/// A command that prints a completion script for a host's whole program, to mount beside
/// [`Commands`](crate::Commands). The script knows the flags' ids and the settings' names.
///
/// ```
/// use clap::{CommandFactory, Parser};
/// # use jarvis_registry::{Engine, Host};
/// # static MAIN: Engine = Engine::new("main");
/// # static HOST: Host = Host::new("acme", &[&MAIN]);
///
/// #[derive(Parser)]
/// #[command(name = "acme")]
/// enum Acme {
///     Flags(jarvis_flags::Commands),
///     Completions(jarvis_flags::Completions),
/// }
///
/// let code = match Acme::parse_from(["acme", "completions", "zsh"]) {
///     Acme::Flags(commands) => commands.run(&HOST),
///     Acme::Completions(completions) => completions.run(&HOST, Acme::command()),
/// };
/// assert_eq!(code, std::process::ExitCode::SUCCESS);
/// ```
#[derive(Debug, Args)]
#[group(skip)]
#[command(about = "Print a completion script for a shell", long_about = None)]
#[command(after_help = examples!("completions bash > completions.bash"))]
pub struct Completions {
    /// The shell
    #[arg(id = "flags.shell", value_name = "SHELL")]
    shell: Shell,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub(crate) enum Shell {
    Bash,
    Zsh,
    Fish,
}

/// An argument's id, and the words to offer for it.
type MoreWords<'a> = &'a [(&'a str, &'static [&'static str])];

impl Completions {
    /// Prints the script for `program`, the host's top-level command.
    pub fn run(self, host: &'static Host, program: Command) -> ExitCode {
        self.run_with(Registry::builder(host).environment(Environment::capture()), program)
    }

    /// Like [`run`](Self::run), for a host that declares flags at run time.
    pub fn run_with(self, builder: Builder, program: Command) -> ExitCode {
        Options::default().run(builder, |context| self.print(context, program, &[]))
    }

    pub(crate) fn print(
        self,
        context: &mut Context,
        program: Command,
        more: MoreWords<'_>,
    ) -> Outcome {
        let shell = self.shell;
        let name = program.get_name().to_owned();
        let generator = match shell {
            Shell::Bash => clap_complete::Shell::Bash,
            Shell::Zsh => clap_complete::Shell::Zsh,
            Shell::Fish => clap_complete::Shell::Fish,
        };
        // The generator for bash gives a dashed name's states two spellings, and so completes nothing.
        let generated_name =
            if matches!(shell, Shell::Bash) { name.replace('-', "_") } else { name.clone() };
        let mut program = program.bin_name(&generated_name);
        // The subcommands have no arguments until then.
        program.build();
        let mut program = with_words(program, context.registry.catalog(), more);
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
}

/// Ids, keys and variables are checked when they are declared, so none needs quoting.
fn with_words(command: Command, catalog: &Catalog, more: MoreWords<'_>) -> Command {
    let flags = || {
        catalog.flags().iter().filter(|flag| flag.stage() != Stage::Internal).map(|flag| flag.id())
    };
    let keys = || catalog.settings().filter_map(|setting| setting.config_key());
    let variables = || catalog.settings().filter_map(|setting| setting.variable());
    let command = command.mut_args(|argument| {
        let words: Vec<&str> = match argument.get_id().as_str() {
            "flags.id" | "flags.enable" | "flags.disable" => flags().collect(),
            "flags.setting" => keys().chain(variables()).collect(),
            "flags.key" => keys().chain(flags()).collect(),
            "flags.name" => flags().chain(keys()).chain(variables()).collect(),
            "flags.engine" => engine_names(catalog.host().engines()),
            id => match more.iter().find(|(other, _)| *other == id) {
                Some((_, words)) => words.to_vec(),
                None => return argument,
            },
        };
        argument.value_parser(Vec::from_iter(
            words.into_iter().map(|word| PossibleValue::new(word.to_owned())),
        ))
    });
    command.mut_subcommands(|inner| with_words(inner, catalog, more))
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
