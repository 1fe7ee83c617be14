//! Limits that stop a TOML file from using too much memory or stack. All but that on the keys'
//! length are checked before the file is parsed.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use super::{Node, Table};

pub(crate) const MAX_BYTES: u64 = 8 << 20;
const MAX_DEPTH: usize = 64;
const MAX_ENTRIES: usize = 100_000;
/// The parser keeps about 50 bytes for each token. This limit also covers long arrays and runs of
/// blank lines, which have many tokens but few entries.
const MAX_TOKENS: usize = 2_000_000;

/// Whether the whole keys of all values are longer together than 32 MiB. Commands hold and print
/// each value's whole key, so one long name above many values would cost their product.
pub(super) fn are_keys_too_long(root: &Table) -> bool {
    fn total_length(node: &Node, key_length: usize) -> usize {
        match node {
            Node::Table(table) => {
                let in_entry = |(name, item): (&str, &super::Item)| {
                    total_length(&item.value, key_length + name.len() + 1)
                };
                table.iter().map(in_entry).fold(key_length, usize::saturating_add)
            }
            Node::Array(items) => {
                let tables = items.iter().filter(|item| item.value.as_table().is_some());
                tables
                    .map(|item| total_length(&item.value, key_length))
                    .fold(key_length, usize::saturating_add)
            }
            _ => key_length,
        }
    }
    total_length(&Node::Table(root.clone()), 0) > 32 << 20
}

/// Returns the span at which `text` is first nested more deeply than [`MAX_DEPTH`], or `None` if
/// the text stays within the limit.
///
/// The parser limits dotted keys and brackets separately, but a mix of dotted keys and brackets can
/// still overflow the stack.
pub(super) fn too_deep(text: &str) -> Option<Range<usize>> {
    // Each level of nesting needs one of these characters. A file with few of them cannot be too
    // deep.
    let nesting_chars = memchr::memchr3_iter(b'.', b'[', b'{', text.as_bytes());
    if nesting_chars.take(MAX_DEPTH + 1).count() <= MAX_DEPTH
        || max_possible_depth(text) <= MAX_DEPTH
    {
        return None;
    }
    first_too_deep(text)
}

fn first_too_deep(text: &str) -> Option<Range<usize>> {
    let (mut depth, mut enclosing_depths) = (0, Vec::new());
    for token in Source::new(text).lex() {
        match token.kind() {
            TokenKind::Dot => depth += 1,
            TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket => {
                depth += 1;
                enclosing_depths.push(depth);
            }
            TokenKind::RightCurlyBracket | TokenKind::RightSquareBracket => {
                _ = enclosing_depths.pop()
            }
            TokenKind::Comma | TokenKind::Newline => {
                depth = enclosing_depths.last().copied().unwrap_or(0)
            }
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Some(token.span().start()..token.span().end());
        }
    }
    None
}

/// A quick upper bound on the nesting depth, computed without a lexer. The bound assumes that no
/// bracket is ever closed, except in a plain `[header]`. For most files the bound is still far
/// below the limit.
fn max_possible_depth(text: &str) -> usize {
    let (mut unclosed_depth, mut max_line_depth) = (0, 0);
    for line in text.lines() {
        let (mut nesting_chars, mut has_bracket) = (0, false);
        for position in memchr::memchr3_iter(b'.', b'[', b'{', line.as_bytes()) {
            nesting_chars += 1;
            has_bracket |= line.as_bytes()[position] != b'.';
        }
        let name = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let is_bare =
            |name: &str| name.bytes().all(|c| c.is_ascii_alphanumeric() || b"._-".contains(&c));
        if has_bracket && !name.is_some_and(is_bare) {
            unclosed_depth += nesting_chars;
        }
        max_line_depth = max_line_depth.max(nesting_chars);
        if unclosed_depth > MAX_DEPTH {
            break;
        }
    }
    unclosed_depth + max_line_depth
}

/// If `text` has too many entries or tokens, returns a description of the exceeded limit.
pub(super) fn too_many(text: &str) -> Option<&'static str> {
    // A cheap check rules out most files. Every key or table needs at least one of these
    // characters, and every token needs at least one byte.
    let count_entry_chars =
        || text.bytes().filter(|byte| matches!(byte, b'=' | b'.' | b'[' | b'{')).count();
    if text.len() <= MAX_ENTRIES || (text.len() <= MAX_TOKENS && count_entry_chars() <= MAX_ENTRIES)
    {
        return None;
    }
    let (source, mut entries) = (Source::new(text), EntryCounter::default());
    for (index, token) in source.lex().enumerate() {
        entries.step(token.kind(), || {
            let mut name = Cow::Borrowed("");
            source.get(token).iter().for_each(|raw| raw.decode_key(&mut name, &mut ()));
            name
        });
        if entries.count > MAX_ENTRIES {
            return Some("100,000 keys and tables");
        }
        if index > MAX_TOKENS {
            return Some("2,000,000 words, marks and line ends");
        }
    }
    None
}

/// Counts the keys and tables in a stream of tokens. A table counts once, even if several headers
/// or dotted keys name it. Each entry gets a number, and the root table is number 0.
#[derive(Default)]
struct EntryCounter<'a> {
    count: usize,
    /// Maps a table's number and a key in that table to the number of the entry.
    numbers: HashMap<(usize, Cow<'a, str>), usize>,
    /// The number of the table that the last header named.
    header_table: usize,
    /// The number of the entry that the current dotted key has reached so far.
    entry: usize,
    /// One element for each open bracket. An inline table has `Some` with its entry number, and an
    /// array has `None`.
    open_brackets: Vec<Option<usize>>,
    /// How many opening brackets the current header has: 1 for `[name]`, and 2 for `[[name]]`.
    header_brackets: usize,
    is_in_value: bool,
    /// The most recent key, with the number of its table.
    last_key: (usize, Cow<'a, str>),
}

impl<'a> EntryCounter<'a> {
    /// Processes one token. `name` decodes the token, and is called only if the token is a key.
    fn step(&mut self, kind: TokenKind, name: impl FnOnce() -> Cow<'a, str>) {
        use TokenKind::*;
        match kind {
            Atom | BasicString | LiteralString if !self.is_in_value => {
                self.last_key = (self.entry, name());
                match self.numbers.get(&self.last_key) {
                    Some(&number) => self.entry = number,
                    None => self.add_entry(),
                }
            }
            LeftSquareBracket if !self.is_in_value => {
                self.entry = 0;
                self.header_brackets += 1;
            }
            RightSquareBracket if self.header_brackets > 0 => {
                // Each `[[name]]` starts a new table. Later headers that use the name refer to that
                // new table.
                if std::mem::take(&mut self.header_brackets) > 1 {
                    self.add_entry();
                }
                self.header_table = self.entry;
            }
            LeftSquareBracket => {
                // An array inside an array uses as much memory as a table, so such an array counts
                // as an entry.
                if self.open_brackets.last() == Some(&None) {
                    self.count += 1;
                }
                self.open_brackets.push(None);
            }
            LeftCurlyBracket => {
                if self.open_brackets.last() == Some(&None) {
                    self.count += 1;
                    self.entry = self.count;
                }
                self.open_brackets.push(Some(self.entry));
                self.is_in_value = false;
            }
            RightSquareBracket | RightCurlyBracket => {
                self.open_brackets.pop();
                self.is_in_value = true;
            }
            Equals => self.is_in_value = true,
            Comma => {
                if let Some(&Some(table)) = self.open_brackets.last() {
                    self.entry = table;
                    self.is_in_value = false;
                }
            }
            Newline if self.open_brackets.is_empty() => {
                self.entry = self.header_table;
                self.is_in_value = false;
            }
            _ => {}
        }
    }

    fn add_entry(&mut self) {
        self.count += 1;
        self.entry = self.count;
        self.numbers.insert(self.last_key.clone(), self.entry);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_bound_never_hides_text_that_is_too_deep() {
        let pieces =
            ["[", "[", "{", "a.", "a.a.", "]", "}", ",", "\n", "\n[a.b]\n", "#", "'", " = "];
        let mut random = fastrand::Rng::with_seed(7);
        let (mut deep, mut shallow) = (0, 0);
        for _ in 0..3000 {
            let chosen_pieces =
                Vec::from_iter((0..4).map(|_| pieces[random.usize(..pieces.len())]));
            let text = String::from_iter(
                (0..random.usize(..200)).map(|_| chosen_pieces[random.usize(..4)]),
            );
            assert_eq!(too_deep(&text), first_too_deep(&text), "{text}");
            deep += usize::from(too_deep(&text).is_some());
            shallow += usize::from(max_possible_depth(&text) <= MAX_DEPTH);
        }
        // Both sides of the bound must have been tested often.
        assert!(deep > 300 && shallow > 300, "{deep} deep, {shallow} shallow");
    }

    #[test]
    fn the_token_limit_is_exact_on_both_sides_of_the_cheap_check() {
        // Each line end is one byte and one token.
        assert_eq!(too_many(&"\n".repeat(MAX_TOKENS)), None);
        assert!(too_many(&"\n".repeat(MAX_TOKENS + 1)).is_some());
        // The long comment is one token, and makes the text too long for the cheap check.
        assert_eq!(too_many(&("\n".repeat(MAX_TOKENS - 1) + "# comment")), None);
    }

    #[test]
    fn the_entry_limit_is_exact_on_both_sides_of_the_cheap_check() {
        let keys = |count| String::from_iter((0..count).map(|number| format!("k{number}=1\n")));
        assert_eq!(too_many(&keys(MAX_ENTRIES)), None);
        assert!(too_many(&keys(MAX_ENTRIES + 1)).is_some());
        // The cheap check also counts the punctuation in a comment, which adds no entries.
        assert_eq!(too_many(&(keys(MAX_ENTRIES) + "# a.b = [c]")), None);
    }
}
