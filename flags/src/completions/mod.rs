//! The `completions` command. Its scripts are short: at each Tab they pass the line to this same
//! command, which works out the offers from the flags and keys that exist at that moment.

mod line;
mod words;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Args, Command, ValueEnum};
use jarvis_registry::user_text::shell_word;
use jarvis_registry::{Builder, Environment, Host, Registry};

use self::line::Line;
use self::words::{ExtraWords, Words};
use crate::commands::{Context, Options, Outcome, examples};
use crate::fit::hide_unused;

/// A command that prints a completion script for a host's whole program, to add beside
/// [`Commands`](crate::Commands). The script completes commands, options, the flags' ids, keys and
/// their values. It runs this command again at each Tab, so the program must be on the `PATH`. It
/// leaves out what [`parse`](crate::parse) hides.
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
    // The scripts pass this option, and the line on standard input. Users keep their scripts through
    // an upgrade, so never rename or remove it.
    #[arg(id = "flags.offer", long = "offer", hide = true, value_name = "WORD_BREAKS")]
    word_breaks: Option<String>,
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
        Options::default().run(builder, |context| self.print(context, program, |_, _| Vec::new()))
    }

    /// Prints the script, or the offers for a line.
    pub(crate) fn print(
        self,
        context: &mut Context,
        program: Command,
        extra_words: ExtraWords,
    ) -> Outcome {
        let mut program = hide_unused(program, &context.registry);
        let Some(word_breaks) = self.word_breaks else {
            return Ok(context.console.write_all(script(self.shell, &program).as_bytes())?);
        };
        let Some(line) = Line::parse(&io::read_to_string(io::stdin())?) else { return Ok(()) };
        let previous_word = line.words.iter().rev().skip(1).find(|word| !word.starts_with('-'));
        let words = Words {
            snapshot: context.registry.snapshot(),
            previous_word: previous_word.cloned().unwrap_or_default(),
            extra_words,
        };
        program = words.add_to(program);
        let arguments = line.words.iter().map(Into::into).collect();
        let (position, directory) = (line.words.len() - 1, std::env::current_dir().ok());
        let candidates = clap_complete::engine::complete(
            &mut program,
            arguments,
            position,
            directory.as_deref(),
        );
        for candidate in candidates.unwrap_or_default() {
            if let Some(offer) = line.offer(self.shell, &candidate, &word_breaks) {
                writeln!(context.console, "{offer}")?;
            }
        }
        Ok(())
    }
}

fn script(shell: Shell, program: &Command) -> String {
    let template = match shell {
        Shell::Bash => include_str!("script.bash"),
        Shell::Zsh => include_str!("script.zsh"),
        Shell::Fish => include_str!("script.fish"),
    };
    let name = program.get_name();
    let function = format!("_{}_complete", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
    let path = path_to_completions(program).unwrap_or_else(|| vec![name, "completions"]);
    template
        .replace("@FUNCTION@", &function)
        .replace("@COMMAND@", &Vec::from_iter(path.into_iter().map(shell_word)).join(" "))
        .replace("@PROGRAM@", &shell_word(name))
}

/// The words that run [`Completions`], wherever the host has put it in `command`.
fn path_to_completions(command: &Command) -> Option<Vec<&str>> {
    let mut path = if command.get_arguments().any(|argument| argument.get_id() == "flags.offer") {
        Vec::new()
    } else {
        command.get_subcommands().find_map(path_to_completions)?
    };
    path.insert(0, command.get_name());
    Some(path)
}
