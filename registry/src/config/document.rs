//! The parsed file, with the place of every key. `toml`'s errors quote the input, so none leaves
//! this module.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};

use crate::environment::parse_bool;
use crate::{Diagnostic, Location, Problem};

#[derive(Clone)]
pub(crate) struct Document {
    pub path: PathBuf,
    pub text: String,
    pub root: Table,
    newlines: Vec<usize>,
}

pub(crate) type Table = BTreeMap<String, Item>;

#[derive(Clone)]
pub(crate) struct Item {
    /// The last part of the key.
    pub key: Range<usize>,
    /// The value; for a table, its header, its braces or else its key.
    pub span: Range<usize>,
    pub value: Value,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Value {
    Bool(bool),
    Integer(i64),
    Text(String),
    /// A float, a date or an oversized integer, as it was written.
    Other(String),
    Array(Vec<Value>),
    Table(Table),
}

/// Compares what is said, not where.
impl PartialEq for Item {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl Value {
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
            path: path.to_owned(),
            text: String::new(),
            root: Table::new(),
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
        let parsed = DeTable::parse(&text).map_err(|error| {
            // `message` is made of the parser's own words; `Display` and `Debug` add the input.
            let message = format!("not valid TOML: {}", error.message());
            let place = match error.span() {
                Some(span) => place_after(path, &text[..text.floor_char_boundary(span.start)]),
                None => Location::file(path),
            };
            Diagnostic::error(Problem::BrokenConfig, message)
                .at(place)
                .with_fix("correct the file there; text goes in straight quotes, and each key and table appears once")
        })?;
        let root = own_table(parsed.into_inner(), &text);
        let newlines = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        Ok(Self { path: path.to_owned(), text, root, newlines })
    }

    pub fn line_of(&self, item: &Item) -> usize {
        self.newlines.partition_point(|&newline| newline < item.key.start) + 1
    }

    pub fn locate(&self, item: &Item) -> Location {
        Location::File { path: self.path.clone(), line: Some(self.line_of(item)), column: None }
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
    Location::File {
        path: path.to_owned(),
        line: Some(before.matches('\n').count() + 1),
        column: Some(last_line.chars().count() + 1),
    }
}

fn own_table(table: DeTable<'_>, text: &str) -> Table {
    let items = table.into_iter().map(|(key, value)| {
        let item = Item { key: key.span(), span: value.span(), value: own_value(value, text) };
        (key.into_inner().into_owned(), item)
    });
    items.collect()
}

fn own_value(value: toml::Spanned<DeValue<'_>>, text: &str) -> Value {
    let span = value.span();
    let as_written = || Value::Other(text[span].to_owned());
    match value.into_inner() {
        DeValue::Boolean(value) => Value::Bool(value),
        DeValue::String(value) => Value::Text(value.into_owned()),
        DeValue::Integer(value) => i64::from_str_radix(value.as_str(), value.radix())
            .map_or_else(|_| as_written(), Value::Integer),
        DeValue::Float(_) | DeValue::Datetime(_) => as_written(),
        DeValue::Array(items) => {
            Value::Array(items.into_iter().map(|item| own_value(item, text)).collect())
        }
        DeValue::Table(table) => Value::Table(own_table(table, text)),
    }
}
