//! The two ends of a completion: the line that the user has typed, and the offers in the form that
//! each shell's script reads.

use clap_complete::CompletionCandidate;
use jarvis_registry::user_text::needs_escape;
use jarvis_registry::user_text::printable;

use super::Shell;

/// A command line, up to the cursor.
pub(super) struct Line {
    /// The words without their quotes, from the program's name on. The last is being completed.
    pub words: Vec<String>,
    /// The quote that the last word has opened and not yet closed.
    open_quote: Option<char>,
}

impl Line {
    pub fn parse(text: &str) -> Option<Self> {
        // The mark keeps an empty last word, which the splitting would drop.
        const CURSOR: char = '\u{1}';
        [None, Some('\''), Some('"')].into_iter().find_map(|open_quote| {
            let closed = String::from_iter(text.chars().chain([CURSOR]).chain(open_quote));
            let mut words = shlex::split(&closed)?;
            words.last_mut()?.pop().filter(|&last| last == CURSOR)?;
            let assignments = words.iter().take_while(|word| word.contains('=')).count();
            words.drain(..assignments);
            if words.len() > 1 { Some(Self { words, open_quote }) } else { None }
        })
    }

    pub fn current_word(&self) -> &str {
        self.words.last().map_or("", String::as_str)
    }

    /// The line of output for `candidate`, or `None` if it should not be offered. `word_breaks` are
    /// the characters at which bash starts the text that it replaces.
    pub fn offer(
        &self,
        shell: Shell,
        candidate: &CompletionCandidate,
        word_breaks: &str,
    ) -> Option<String> {
        let (word, typed) = (candidate.get_value().to_str()?, self.current_word());
        let is_unasked_option = word.starts_with('-') && !typed.starts_with('-');
        if candidate.is_hide_set() || is_unasked_option || word.contains(needs_escape) {
            return None;
        }
        let help = candidate.get_help().map(ToString::to_string).unwrap_or_default();
        let help = printable(help.lines().next().unwrap_or_default());
        let is_finished = !word.ends_with(['/', '=']);
        Some(match shell {
            Shell::Fish if help.is_empty() => word.to_owned(),
            Shell::Fish => format!("{word}\t{help}"),
            Shell::Zsh => {
                let word = self.escaped(word).replace('\\', r"\\").replace(':', r"\:");
                let separator = if help.is_empty() { "" } else { ":" };
                format!("{}{word}{separator}{help}", if is_finished { '+' } else { '-' })
            }
            // bash closes the quote itself.
            Shell::Bash if self.open_quote.is_some() => self.escaped(word),
            Shell::Bash => {
                let is_break = |c: char| "=:".contains(c) && word_breaks.contains(c);
                let start = typed.rfind(is_break).map_or(0, |position| position + 1);
                self.escaped(word.get(start..)?) + if is_finished { " " } else { "" }
            }
        })
    }

    /// `word` as bash and zsh need it at the cursor, so that it stays text.
    fn escaped(&self, word: &str) -> String {
        let mut text = String::new();
        for (position, c) in word.char_indices() {
            let is_home = position == 0 && word.starts_with("~/");
            let is_plain = c.is_alphanumeric() || "-_./:=@+,%".contains(c) || is_home;
            match (self.open_quote, c) {
                (Some('\''), '\'') => text.push_str(r"'\''"),
                (Some('"'), '!') => text.push_str(r#""\!""#),
                (Some('"'), '"' | '$' | '`' | '\\') => text.extend(['\\', c]),
                (None, _) if !is_plain => text.extend(['\\', c]),
                _ => text.push(c),
            }
        }
        text
    }
}
