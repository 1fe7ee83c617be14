//! Quoting text, so that a shell reads it as one word and expands nothing in it.

/// How a shell writes a word in quotes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShellQuoting {
    /// For sh, bash and zsh.
    Posix,
    /// For fish, in which a backslash is special even between single quotes.
    Fish,
}

impl ShellQuoting {
    /// Quotes `bytes` as one word. Bytes that are not valid UTF-8, which a path may contain, are
    /// written as escape sequences.
    pub fn quote(self, bytes: &[u8]) -> String {
        let mut word = String::new();
        for chunk in bytes.utf8_chunks() {
            if self == Self::Fish {
                word += &format!("'{}'", chunk.valid().replace('\\', r"\\").replace('\'', r"\'"));
                word.extend(chunk.invalid().iter().map(|byte| format!(r"\X{byte:02x}")));
            } else {
                // Leave out empty pieces, because zsh's option RC_QUOTES can read `''` as a literal
                // quote.
                let pieces = chunk.valid().split('\'').map(|piece| {
                    if piece.is_empty() { String::new() } else { format!("'{piece}'") }
                });
                word += &pieces.collect::<Vec<_>>().join(r"\'");
                word.extend(chunk.invalid().iter().map(|byte| format!(r"$'\x{byte:02x}'")));
            }
        }
        if word.is_empty() { "''".to_owned() } else { word }
    }
}

/// Writes `text` as one word of a command that the user can paste into a shell. It gets quotes only
/// if it needs them.
///
/// ```
/// use jarvis_registry::user_text::shell_word;
///
/// assert_eq!(shell_word("tools.timeout"), "tools.timeout");
/// assert_eq!(shell_word(r#"mcp."a.b".token"#), r#"'mcp."a.b".token'"#);
/// ```
pub fn shell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.to_owned()
    } else {
        ShellQuoting::Posix.quote(text.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_quoted_if_a_shell_would_split_or_expand_it() {
        for text in ["", "a b", "$HOME", "`id`", "a;b", "*", "~", "a>b", "#", "=ls", "a\\", "a\nb"]
        {
            assert_eq!(shell_word(text), format!("'{text}'"));
        }
        assert_eq!(shell_word("'it's"), r"\''it'\''s'");
    }
}
