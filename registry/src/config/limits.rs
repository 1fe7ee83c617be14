//! What keeps a file from costing much memory or stack. It is checked before the file is parsed.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

pub(crate) const MAX_BYTES: u64 = 8 << 20;
const MAX_DEPTH: usize = 64;
const MAX_ENTRIES: usize = 100_000;
/// The parser keeps about 50 bytes for each, so long arrays and runs of blank lines count too.
const MAX_TOKENS: usize = 2_000_000;

/// The parser limits dots and brackets each on their own, but together they can overflow the stack.
pub(super) fn too_deep(text: &str) -> Option<Range<usize>> {
    if depth_at_most(text) <= MAX_DEPTH { None } else { first_too_deep(text) }
}

fn first_too_deep(text: &str) -> Option<Range<usize>> {
    let (mut depth, mut enclosing) = (0, Vec::new());
    for token in Source::new(text).lex() {
        match token.kind() {
            TokenKind::Dot => depth += 1,
            TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket => {
                depth += 1;
                enclosing.push(depth);
            }
            TokenKind::RightCurlyBracket | TokenKind::RightSquareBracket => _ = enclosing.pop(),
            TokenKind::Comma | TokenKind::Newline => depth = enclosing.last().copied().unwrap_or(0),
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Some(token.span().start()..token.span().end());
        }
    }
    None
}

/// A bound on the depth that takes no lexer, and that most files are far below. It takes every
/// bracket as one that is never closed, but for those of a plain header.
fn depth_at_most(text: &str) -> usize {
    let (mut left_open, mut deepest_line) = (0, 0);
    for line in text.lines() {
        let (mut marks, mut has_bracket) = (0, false);
        for position in memchr::memchr3_iter(b'.', b'[', b'{', line.as_bytes()) {
            marks += 1;
            has_bracket |= line.as_bytes()[position] != b'.';
        }
        let name = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let is_bare =
            |name: &str| name.bytes().all(|c| c.is_ascii_alphanumeric() || b"._-".contains(&c));
        if has_bracket && !name.is_some_and(is_bare) {
            left_open += marks;
        }
        deepest_line = deepest_line.max(marks);
        if left_open > MAX_DEPTH {
            break;
        }
    }
    left_open + deepest_line
}

/// What the file has too many of, in words.
pub(super) fn too_many(text: &str) -> Option<&'static str> {
    // Each key and table takes one of these marks, and each token at least a byte.
    let marks = || text.bytes().filter(|byte| matches!(byte, b'=' | b'.' | b'[' | b'{')).count();
    if text.len() <= MAX_ENTRIES || (text.len() <= MAX_TOKENS && marks() <= MAX_ENTRIES) {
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

/// Counts a table once, however many headers and dotted keys name it.
#[derive(Default)]
struct EntryCounter<'a> {
    count: usize,
    /// From a table's number and a key in it to that entry's number. The root is 0.
    numbers: HashMap<(usize, Cow<'a, str>), usize>,
    /// The table of the last header.
    section: usize,
    /// What the key has named so far.
    entry: usize,
    /// The inline tables, by number, and the arrays that are open.
    open: Vec<Option<usize>>,
    header_brackets: usize,
    is_in_value: bool,
    last_key: (usize, Cow<'a, str>),
}

impl<'a> EntryCounter<'a> {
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
                (self.entry, self.header_brackets) = (0, self.header_brackets + 1);
            }
            RightSquareBracket if self.header_brackets > 0 => {
                // Each `[[name]]` is a new table, which later headers then mean by that name.
                if std::mem::take(&mut self.header_brackets) > 1 {
                    self.add_entry();
                }
                self.section = self.entry;
            }
            LeftSquareBracket => {
                // An array in an array takes as much memory as a table, and counts as one.
                self.count += usize::from(self.open.last() == Some(&None));
                self.open.push(None);
            }
            LeftCurlyBracket => {
                if self.open.last() == Some(&None) {
                    self.count += 1;
                    self.entry = self.count;
                }
                self.open.push(Some(self.entry));
                self.is_in_value = false;
            }
            RightSquareBracket | RightCurlyBracket => {
                self.open.pop();
                self.is_in_value = true;
            }
            Equals => self.is_in_value = true,
            Comma => {
                if let Some(&Some(table)) = self.open.last() {
                    (self.entry, self.is_in_value) = (table, false);
                }
            }
            Newline if self.open.is_empty() => {
                (self.entry, self.is_in_value) = (self.section, false)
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
    fn the_quick_bound_lets_no_deep_text_through() {
        let pieces =
            ["[", "[", "{", "a.", "a.a.", "]", "}", ",", "\n", "\n[a.b]\n", "#", "'", " = "];
        let mut random = fastrand::Rng::with_seed(7);
        let (mut deep, mut shallow) = (0, 0);
        for _ in 0..3000 {
            let kinds = Vec::from_iter((0..4).map(|_| pieces[random.usize(..pieces.len())]));
            let text =
                String::from_iter((0..random.usize(..200)).map(|_| kinds[random.usize(..4)]));
            assert_eq!(too_deep(&text), first_too_deep(&text), "{text}");
            deep += usize::from(too_deep(&text).is_some());
            shallow += usize::from(depth_at_most(&text) <= MAX_DEPTH);
        }
        assert!(deep > 300 && shallow > 300, "{deep} deep, {shallow} shallow");
    }
}
