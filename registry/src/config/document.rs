//! The parsed file, with the place of every key. `toml`'s errors quote the input, so none leaves
//! this module.

use std::fmt;
use std::num::IntErrorKind::{NegOverflow, PosOverflow};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use toml::de::{DeTable, DeValue};

use super::{Table, limits};
use crate::report::{Diagnostic, Location, Problem};
use crate::text::parse_bool;

pub(crate) struct Document {
    pub path: Arc<Path>,
    pub text: String,
    pub root: Table,
    newlines: Vec<u32>,
}

#[derive(Clone)]
pub(crate) struct Item {
    /// The last part of the key; in an array, the value again.
    pub key: Range<usize>,
    /// The value; for a table, its header, its braces or else its key.
    pub span: Range<usize>,
    pub value: Node,
    /// In a merged table: the number of the origin, unless that is its parent's.
    pub origin: Option<u32>,
    /// In a merged table: its place in the order of the keys, since they come from several files.
    pub position: u32,
}

impl Item {
    /// An item that is in no file.
    pub fn new(value: Node) -> Self {
        Self { key: 0..0, span: 0..0, value, origin: None, position: 0 }
    }

    /// An item in the same place.
    pub fn with_value(&self, value: Node) -> Self {
        Self { key: self.key.clone(), span: self.span.clone(), value, ..*self }
    }
}

/// Without the value, which may be a secret.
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

/// Compares what is said, not where.
impl PartialEq for Item {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl Node {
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
            newlines: Vec::new(),
        }
    }

    pub fn parse(path: &Path, bytes: Vec<u8>) -> Result<Self, Diagnostic> {
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            Diagnostic::error(Problem::BrokenConfig, "the file is not UTF-8 text")
                .at(place_after(path, &String::from_utf8_lossy(valid)))
                .with_fix("save it again with the encoding UTF-8")
        })?;
        if let Some(span) = limits::too_deep(&text) {
            return Err(not_toml(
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
        // `message` is made of the parser's own words; `Display` and `Debug` add the input.
        let parsed = DeTable::parse(&text)
            .map_err(|error| not_toml(path, &text, error.message(), error.span()))?;
        let root = own_table(parsed.into_inner(), &text)
            .map_err(|span| not_toml(path, &text, "invalid number", Some(span)))?;
        let newlines = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32).collect();
        Ok(Self { path: path.into(), text, root, newlines })
    }

    pub fn line_of(&self, item: &Item) -> u32 {
        self.newlines.partition_point(|&newline| (newline as usize) < item.key.start) as u32 + 1
    }

    pub fn locate(&self, item: &Item) -> Location {
        Location::in_file(self.path.clone(), Some(self.line_of(item)), None)
    }

    pub fn whole_file(&self) -> Location {
        Location::in_file(self.path.clone(), None, None)
    }

    /// Whether `item` is written as `key = value`, rather than by headers or dotted keys.
    pub fn is_assigned(&self, item: &Item) -> bool {
        item.span.start >= item.key.end && self.text[item.key.end..].trim_start().starts_with('=')
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document").field("path", &self.path).finish_non_exhaustive()
    }
}

fn place_after(path: &Path, before: &str) -> Location {
    let before = before.trim_start_matches('\u{feff}');
    let last_line = before.rsplit('\n').next().unwrap_or_default();
    let (line, column) = (before.matches('\n').count() + 1, last_line.chars().count() + 1);
    Location::in_file(path.into(), Some(line as u32), Some(column as u32))
}

fn not_toml(path: &Path, text: &str, cause: &str, span: Option<Range<usize>>) -> Diagnostic {
    let error = Diagnostic::error(
        Problem::BrokenConfig,
        format!("not valid TOML: {}", cause.trim_end_matches(", expected nothing")),
    );
    let Some(span) = span else {
        return error.at(Location::file(path)).with_fix("correct the file");
    };
    let (before, after) = text.split_at(text.floor_char_boundary(span.start));
    let word = after.split([' ', '\n']).next().unwrap_or_default();
    // These come with text pasted from a web page, and look right in an editor.
    let fix = if word.contains(['\u{a0}', '\u{200b}', '\u{202f}', '\u{3000}', '\u{feff}']) {
        "there is a no-break space or an invisible character there; type it again with plain spaces"
    } else if word.contains(['“', '”', '‘', '’']) {
        "replace the curly quotes there with straight ones"
    } else if before.rsplit('\n').next().unwrap_or_default().trim_start().starts_with("```")
        || word.starts_with("```")
    {
        "remove that line, which is the fence of a Markdown code block"
    } else {
        "correct the file at that line and column"
    };
    error.at(place_after(path, before)).with_fix(fix)
}

/// The parser leaves the digits of numbers unchecked. The error is the place of a bad one.
fn own_table(table: DeTable<'_>, text: &str) -> Result<Table, Range<usize>> {
    let mut entries = Vec::with_capacity(table.len());
    for (key, value) in table {
        entries.push((Arc::from(&**key.get_ref()), own_item(key.span(), value, text)?));
    }
    Ok(entries.into())
}

fn own_item(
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
            let mut own = Vec::with_capacity(items.len());
            for item in items {
                own.push(own_item(item.span(), item, text)?);
            }
            Node::Array(own.into())
        }
        DeValue::Table(table) => Node::Table(own_table(table, text)?),
    };
    Ok(Item { key, span, value, origin: None, position: 0 })
}
