//! The `completions` command, whose scripts also complete the flags' ids and the settings' names.

mod fish;
mod visible;
mod words;

use std::io::Write;
use std::process::ExitCode;

use clap::{Args, Command, ValueEnum};
use jarvis_registry::{Builder, Environment, Host, Registry};

use self::visible::visible_part;
use self::words::{ExtraWords, Words};
use crate::commands::{Context, Options, Outcome, examples};
use crate::fit::hide_unused;

/// A command that prints a completion script for a host's whole program, to add beside
/// [`Commands`](crate::Commands). The script knows the flags' ids, the settings' names and the keys
/// of config tables. It leaves out what [`parse`](crate::parse) hides.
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

impl Completions {
    /// Prints the script for `program`, the host's top-level command.
    pub fn run(self, host: &'static Host, program: Command) -> ExitCode {
        self.run_with(Registry::builder(host).environment(Environment::capture()), program)
    }

    /// Like [`run`](Self::run), for a host that declares flags at run time.
    pub fn run_with(self, builder: Builder, program: Command) -> ExitCode {
        Options::default().run(builder, |context| self.print(context, program, &[]))
    }

    /// Prints the script. `extra_words` holds the completions for the host's own arguments.
    pub(crate) fn print(
        self,
        context: &mut Context,
        program: Command,
        extra_words: ExtraWords<'_>,
    ) -> Outcome {
        let program = visible_part(&hide_unused(program, &context.registry));
        let mut program = Words::new(&context.registry.snapshot(), extra_words).add_to(program);
        let name = program.get_name().to_owned();
        let (generator, generated_name) = match self.shell {
            // If the program's name has a dash, clap's script for bash spells that name in two ways
            // and then completes nothing. So we generate the script for a name with underscores,
            // and put the real name back below.
            Shell::Bash => (clap_complete::Shell::Bash, name.replace('-', "_")),
            Shell::Zsh => (clap_complete::Shell::Zsh, name.clone()),
            Shell::Fish => {
                program.build();
                return Ok(fish::write(&mut context.console, &program)?);
            }
        };
        let mut script = Vec::new();
        clap_complete::generate(generator, &mut program, &generated_name, &mut script);
        let script = String::from_utf8_lossy(&script)
            .replace(&format!(" {generated_name}\n"), &format!(" {name}\n"));
        Ok(context.console.write_all(script.as_bytes())?)
    }
}
