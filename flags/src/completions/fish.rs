//! The completion script for the fish shell.
//!
//! We write this script ourselves. clap's generator for fish does not complete positional
//! arguments, or subcommands more than two levels deep. The generator's script also forgets the
//! current subcommand while an option's value is being typed.

use std::io::{self, Write};

use clap::builder::StyledStr;
use clap::{Arg, Command, ValueHint};

/// The template of a fish function that tests the cursor's position in the command line.
///
/// The function identifies a subcommand by a path. The path has a space before each name, as in
/// `" log show"`. The path of the program itself is empty.
const FUNCTION_TEMPLATE: &str = r#"# Succeeds in the command $argv[1], after $argv[2] to $argv[3] of its positional arguments.
function {function}
    set -l words (commandline -opc)
    set -e words[1]
    set -l path ''
    set -l count 0
    set -l is_value false
    for word in $words
        if test $is_value = true
            set is_value false
            continue
        end
        switch "$path $word"
{cases}            case '*'
                string match -qr -- '^-.' $word; or set count (math $count + 1)
        end
    end
    test "$path" = "$argv[1]"; or return 1
    not set -q argv[2]; or test $count -ge $argv[2]; or return 1
    not set -q argv[3]; or test $count -le $argv[3]
end
"#;

/// Writes the script for `program`. The caller must first call [`Command::build`] on `program`.
pub(super) fn write(output: &mut impl Write, program: &Command) -> io::Result<()> {
    let name = program.get_name();
    let mut script = Script {
        program: quote(name),
        function: format!("__fish_{}_is_at", name.replace(|c: char| !c.is_alphanumeric(), "_")),
        cases: String::new(),
        complete_lines: Vec::new(),
    };
    script.add_command(program, "");
    let function = FUNCTION_TEMPLATE.replace("{function}", &script.function);
    writeln!(output, "{}", function.replace("{cases}", &script.cases))?;
    script.complete_lines.iter().try_for_each(|complete_line| writeln!(output, "{complete_line}"))
}

struct Script {
    /// The program's name, quoted for fish.
    program: String,
    /// The name of the function that tests where the cursor is.
    function: String,
    /// The branches of the function's `switch`.
    cases: String,
    /// The `complete` lines.
    complete_lines: Vec<String>,
}

impl Script {
    fn add_command(&mut self, command: &Command, path: &str) {
        let arguments = command.get_arguments().filter(|argument| !argument.is_hide_set());
        let (positionals, options): (Vec<_>, Vec<_>) =
            arguments.partition(|argument| argument.is_positional());
        for option in options {
            self.add_option(option, path);
        }
        let mut takes_unlimited_arguments = command.is_allow_external_subcommands_set();
        for (position, argument) in positionals.iter().enumerate() {
            let is_repeated = argument.get_num_args().is_some_and(|range| range.max_values() > 1);
            let max_count = if is_repeated { String::new() } else { format!(" {position}") };
            self.add_complete_line(
                path,
                &format!(" {position}{max_count}"),
                &value_options(argument),
            );
            takes_unlimited_arguments |= is_repeated;
        }
        if !takes_unlimited_arguments {
            // After the last positional argument, `-f` stops fish from offering file names.
            self.add_complete_line(path, &format!(" {}", positionals.len()), "-f");
        }

        for subcommand in command.get_subcommands() {
            let subcommand_path = format!("{path} {}", subcommand.get_name());
            let names = subcommand.get_name_and_visible_aliases();
            let words = Vec::from_iter(names.iter().map(|name| (*name, subcommand.get_about())));
            self.add_complete_line(path, " 0 0", &candidates_option(&words));
            self.add_case(
                path,
                &names,
                &format!("set path {}; set count 0", quote(&subcommand_path)),
            );
            self.add_command(subcommand, &subcommand_path);
        }
    }

    fn add_option(&mut self, option: &Arg, path: &str) {
        let (mut complete_options, mut spellings) = (Vec::new(), Vec::new());
        for short in option.get_short_and_visible_aliases().unwrap_or_default() {
            complete_options.push(format!("-s {}", quote(&short.to_string())));
            spellings.push(format!("-{short}"));
        }
        for long in option.get_long_and_visible_aliases().unwrap_or_default() {
            complete_options.push(format!("-l {}", quote(long)));
            spellings.push(format!("--{long}"));
        }
        if let Some(help) = option.get_help() {
            complete_options.push(format!("-d {}", quote(&on_one_line(help))));
        }
        if option.get_action().takes_values() {
            if option.get_num_args().is_none_or(|range| range.min_values() > 0) {
                complete_options.push("-r".to_owned());
                self.add_case(path, &spellings, "set is_value true");
            }
            complete_options.push(value_options(option));
        }
        self.add_complete_line(path, "", &complete_options.join(" "));
    }

    /// Adds a `complete` line with `complete_options`, for the subcommand at `path`.
    ///
    /// `counts` limits how many positional arguments may come before the cursor. It is `""` for no
    /// limit, `" MIN"`, or `" MIN MAX"`.
    fn add_complete_line(&mut self, path: &str, counts: &str, complete_options: &str) {
        let condition = quote(&format!("{} {}{counts}", self.function, quote(path)));
        self.complete_lines
            .push(format!("complete -c {} -n {condition} {complete_options}", self.program));
    }

    /// Adds a branch to the fish function's `switch`. The branch runs `action` for any of `words`
    /// in the subcommand at `path`.
    fn add_case(&mut self, path: &str, words: &[impl AsRef<str>], action: &str) {
        let patterns = words.iter().map(|word| quote(&format!("{path} {}", word.as_ref())));
        let patterns = Vec::from_iter(patterns).join(" ");
        self.cases.push_str(&format!("            case {patterns}\n                {action}\n"));
    }
}

/// Returns the `complete` options that make fish offer values for `argument`.
fn value_options(argument: &Arg) -> String {
    let possible_values = argument.get_possible_values();
    let visible_values = possible_values.iter().filter(|value| !value.is_hide_set());
    let words = Vec::from_iter(visible_values.map(|value| (value.get_name(), value.get_help())));
    if !words.is_empty() {
        return format!("-f {}", candidates_option(&words));
    }
    let options = match argument.get_value_hint() {
        ValueHint::DirPath => "-f -a '(__fish_complete_directories)'",
        ValueHint::CommandName | ValueHint::CommandString => "-f -a '(__fish_complete_command)'",
        ValueHint::Username => "-f -a '(__fish_complete_users)'",
        ValueHint::Hostname => "-f -a '(__fish_print_hostnames)'",
        ValueHint::Other | ValueHint::Url | ValueHint::EmailAddress => "-f",
        _ => "-F",
    };
    options.to_owned()
}

/// Returns the `-a` option that offers each word with its description. The words are quoted twice,
/// because fish evaluates this option's value as code.
fn candidates_option(words: &[(&str, Option<&StyledStr>)]) -> String {
    let words = words.iter().map(|(word, help)| match help {
        Some(help) => format!(r"{}\t{}", quote(word), quote(&on_one_line(help))),
        None => quote(word),
    });
    format!("-a {}", quote(&Vec::from_iter(words).join(" ")))
}

fn on_one_line(text: &StyledStr) -> String {
    text.to_string().replace('\n', " ")
}

/// Quotes `text`, if necessary, so that fish reads it as one word.
fn quote(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"))
}
