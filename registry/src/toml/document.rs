//! A parsed TOML file, with the position of every key.
//!
//! The errors of the `toml` crate quote the input, which may hold secrets. Those errors therefore
//! never leave this module. They are turned into diagnostics that quote nothing.

use std::fmt;
use std::num::IntErrorKind::{NegOverflow, PosOverflow};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use toml::de::{DeTable, DeValue};

use super::{Table, limits};
use crate::model::{Diagnostic, Location, Problem, line_number};
use crate::text::parse_bool;

pub(crate) struct Document {
    pub path: Arc<Path>,
    pub text: String,
    pub root: Table,
    /// The byte offset of each line feed in `text`, for finding line numbers.
    pub line_ends: Arc<[u32]>,
}

/// A TOML value together with its position in the text.
#[derive(Clone)]
pub(crate) struct Item {
    /// The byte range of the key in the text. For a dotted key, the range covers only the last
    /// name. An item of an array has no key, so its `key` equals its `span`.
    pub key: Range<usize>,
    /// The byte range of the value in the text. For a table, the range covers the `[header]` or the
    /// braces. If a table has neither, like `a` in `a.b = 1`, its `span` equals its `key`.
    pub span: Range<usize>,
    pub value: Node,
    /// The index of this item's origin in the table's list of origins. Only a merged table, which
    /// combines several sources, uses this field. `None` means that the item has the same origin as
    /// its parent.
    pub origin: Option<u32>,
    /// A number that sorts the item among the other keys of its table. The field is used only in a
    /// merged table. Byte offsets cannot give the order there, because the keys come from several
    /// files.
    pub key_order: u32,
}

impl Item {
    /// Creates an item that does not come from a file.
    pub fn new(value: Node) -> Self {
        Self { key: 0..0, span: 0..0, value, origin: None, key_order: 0 }
    }

    /// Returns a copy of this item with a different value.
    pub fn with_value(&self, value: Node) -> Self {
        Self { key: self.key.clone(), span: self.span.clone(), value, ..*self }
    }
}

/// `Debug` omits the value, because it may be a secret.
impl fmt::Debug for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Item").field("span", &self.span).finish_non_exhaustive()
    }
}

/// A TOML value.
#[derive(Clone, PartialEq)]
pub(crate) enum Node {
    Bool(bool),
    Integer(i64),
    Text(String),
    /// A float, a date or an oversized integer, as it was written.
    Other(String),
    Array(Arc<[Item]>),
    Table(Table),
}

/// Compares only the items' values, and ignores where the items were written.
impl PartialEq for Item {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl Node {
    /// The value as a boolean. The numbers 0 and 1, and strings such as `"on"`, count as booleans
    /// too.
    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Self::Bool(value) => Some(*value),
            Self::Integer(number @ (0 | 1)) => Some(*number == 1),
            Self::Text(text) => parse_bool(text),
            _ => None,
        }
    }

    pub fn as_table(&self) -> Option<&Table> {
        match self {
            Self::Table(table) => Some(table),
            _ => None,
        }
    }
}

impl Document {
    pub fn empty(path: &Path) -> Self {
        Self {
            path: path.into(),
            text: String::new(),
            root: Table::default(),
            line_ends: Arc::default(),
        }
    }

    pub fn parse(path: &Path, bytes: Vec<u8>) -> Result<Self, Diagnostic> {
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid_bytes = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            Diagnostic::error(Problem::BrokenConfig, "the file is not UTF-8 text")
                .at(location_after(path, &String::from_utf8_lossy(valid_bytes)))
                .with_fix("save it again with the encoding UTF-8")
        })?;
        if let Some(span) = limits::too_deep(&text) {
            return Err(syntax_error(
                path,
                &text,
                "tables and arrays are nested too deeply",
                Some(span),
            ));
        }
        if let Some(limit) = limits::too_many(&text) {
            let message = format!("the file is past the limit of {limit}");
            return Err(Diagnostic::error(Problem::BrokenConfig, message)
                .at(Location::file(path))
                .with_fix("remove what does not belong in it"));
        }
        // Use only `error.message()`, which does not quote the input. The error's `Display` and
        // `Debug` do quote the input.
        let parsed = DeTable::parse(&text)
            .map_err(|error| syntax_error(path, &text, error.message(), error.span()))?;
        let root = to_owned_table(parsed.into_inner(), &text)
            .map_err(|span| syntax_error(path, &text, "invalid number", Some(span)))?;
        if limits::are_keys_too_long(&root) {
            let message = "the file is past the limit of 32 MiB for all its dotted keys together";
            return Err(Diagnostic::error(Problem::BrokenConfig, message)
                .at(Location::file(path))
                .with_fix("give its tables shorter names"));
        }
        let line_ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32).collect();
        Ok(Self { path: path.into(), text, root, line_ends })
    }

    pub fn line_of(&self, item: &Item) -> u32 {
        line_number(&self.line_ends, item.key.start)
    }

    pub fn locate(&self, item: &Item) -> Location {
        Location::in_file(self.path.clone(), Some(self.line_of(item)), None)
    }

    pub fn whole_file(&self) -> Location {
        Location::in_file(self.path.clone(), None, None)
    }

    /// Whether `item` is written as `key = value`, rather than by headers or dotted keys.
    pub fn is_written_as_assignment(&self, item: &Item) -> bool {
        // A `#` counts too, because an inline table may have a comment between a key and its `=`.
        let after_key = || self.text[item.key.end..].trim_start();
        item.span.start >= item.key.end && after_key().starts_with(['=', '#'])
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document").field("path", &self.path).finish_non_exhaustive()
    }
}

/// The line and column of a place in a file. `preceding_text` is all the text before that place.
fn location_after(path: &Path, preceding_text: &str) -> Location {
    let preceding_text = preceding_text.trim_start_matches('\u{feff}');
    let last_line = preceding_text.rsplit('\n').next().unwrap_or_default();
    let (line, column) = (preceding_text.matches('\n').count() + 1, last_line.chars().count() + 1);
    Location::in_file(path.into(), Some(line as u32), Some(column as u32))
}

fn syntax_error(path: &Path, text: &str, cause: &str, span: Option<Range<usize>>) -> Diagnostic {
    let error = Diagnostic::error(
        Problem::BrokenConfig,
        format!("not valid TOML: {}", cause.trim_end_matches(", expected nothing")),
    );
    let Some(span) = span else {
        return error.at(Location::file(path)).with_fix("correct the file");
    };
    let (preceding_text, following_text) = text.split_at(text.floor_char_boundary(span.start));
    let word = following_text.split([' ', '\n']).next().unwrap_or_default();
    // These mistakes come from pasting text from a web page, and are hard to see in an editor.
    let fix = if word.contains(['\u{a0}', '\u{200b}', '\u{202f}', '\u{3000}', '\u{feff}']) {
        "there is a no-break space or an invisible character there; type it again with plain spaces"
    } else if word.contains(['“', '”', '‘', '’']) {
        "replace the curly quotes there with straight ones"
    } else if preceding_text.rsplit('\n').next().unwrap_or_default().trim_start().starts_with("```")
        || word.starts_with("```")
    {
        "remove that line, which is the fence of a Markdown code block"
    } else {
        "correct the file at that line and column"
    };
    error.at(location_after(path, preceding_text)).with_fix(fix)
}

/// Converts the parser's table into a table that does not borrow from the text.
///
/// The parser does not check the digits of numbers, so this function checks the digits. If a number
/// is invalid, it returns that number's span as the error.
fn to_owned_table(table: DeTable<'_>, text: &str) -> Result<Table, Range<usize>> {
    let mut entries = Vec::with_capacity(table.len());
    for (key, value) in table {
        entries.push((Arc::from(&**key.get_ref()), to_owned_item(key.span(), value, text)?));
    }
    Ok(entries.into())
}

fn to_owned_item(
    key: Range<usize>,
    value: toml::Spanned<DeValue<'_>>,
    text: &str,
) -> Result<Item, Range<usize>> {
    let span = value.span();
    let as_written = || Node::Other(text[span.clone()].to_owned());
    let value = match value.into_inner() {
        DeValue::Boolean(value) => Node::Bool(value),
        DeValue::String(value) => Node::Text(value.into_owned()),
        DeValue::Integer(value) => match i64::from_str_radix(value.as_str(), value.radix()) {
            Ok(number) => Node::Integer(number),
            Err(error) if matches!(error.kind(), PosOverflow | NegOverflow) => as_written(),
            Err(_) => return Err(span),
        },
        DeValue::Float(value) if value.as_str().parse::<f64>().is_err() => return Err(span),
        DeValue::Float(_) | DeValue::Datetime(_) => as_written(),
        DeValue::Array(items) => {
            let mut owned_items = Vec::with_capacity(items.len());
            for item in items {
                owned_items.push(to_owned_item(item.span(), item, text)?);
            }
            Node::Array(owned_items.into())
        }
        DeValue::Table(table) => Node::Table(to_owned_table(table, text)?),
    };
    Ok(Item { key, span, value, origin: None, key_order: 0 })
}
