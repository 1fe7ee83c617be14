//! A fast path that bypasses clap for the commonest command lines of scripts and shell prompts. For
//! these, building clap's parser would take about a fifth of the run time. clap parses all other
//! command lines.

use std::ffi::OsString;

use crate::commands::Command;

pub(super) const VERSION_LINE: &str = concat!("jarvis-flags ", env!("CARGO_PKG_VERSION"), "\n");

pub(super) enum Shortcut {
    Version,
    /// A read-only command that was given no options.
    Query(Command),
}

impl Shortcut {
    /// `arguments` does not include the program's name.
    pub fn recognise(arguments: &[OsString]) -> Option<Self> {
        let words: Vec<&str> = arguments.iter().map(|word| word.to_str()).collect::<Option<_>>()?;
        match words[..] {
            ["--version" | "-V"] => Some(Self::Version),
            [] | ["list"] => Some(Self::Query(Command::List)),
            ["is-enabled", id] if !id.starts_with('-') => {
                Some(Self::Query(Command::IsEnabled { id: id.to_owned() }))
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::jarvis::{self, Program};

    fn recognise(words: &[&str]) -> Option<Shortcut> {
        Shortcut::recognise(&Vec::from_iter(words.iter().map(OsString::from)))
    }

    fn parse(words: &[&str]) -> Result<Program, clap::Error> {
        Program::try_parse_from([&["jarvis-flags"], words].concat())
    }

    #[test]
    fn a_shortcut_means_what_clap_reads() {
        for words in [&["list"][..], &["is-enabled", "tower"], &["is-enabled", "help"]] {
            let Some(Shortcut::Query(command)) = recognise(words) else { panic!("{words:?}") };
            let expected = Program {
                command: Some(jarvis::Command::Generic(command)),
                options: Default::default(),
                overrides: Default::default(),
            };
            assert_eq!(format!("{:?}", parse(words).unwrap()), format!("{expected:?}"));
        }
        for words in [["--version"], ["-V"]] {
            assert!(matches!(recognise(&words), Some(Shortcut::Version)));
            assert_eq!(parse(&words).unwrap_err().to_string(), VERSION_LINE);
        }
    }

    #[test]
    fn a_line_with_an_option_or_a_mistake_goes_to_clap() {
        for words in [
            &["list", "--json"][..],
            &["is-enabled"],
            &["is-enabled", "--help"],
            &["is-enabled", "tower", "tool-select"],
            &["--enable", "tower", "list"],
        ] {
            assert!(recognise(words).is_none(), "{words:?}");
        }
    }
}
