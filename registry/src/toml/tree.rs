//! Walking and building trees of TOML values.

use std::path::Path;

use super::{ConfigValue, Document, Item, Node};
use crate::redact::masked_value;

/// Calls `visit` with the path and value of each leaf at or below `value`. `path` is the path of
/// `value` itself. Every value is a leaf, except a non-empty table.
pub(crate) fn for_each_leaf<'a>(
    value: ConfigValue<'a>,
    path: &mut Vec<String>,
    visit: &mut impl FnMut(&[String], ConfigValue<'a>),
) {
    if value.table().is_none_or(|table| table.is_empty()) {
        return visit(path, value);
    }
    for (name, inner) in value.entries() {
        path.push(name.to_owned());
        for_each_leaf(inner, path, visit);
        path.pop();
    }
}

/// A copy of `value` with only the leaves that `keep` accepts, or `None` if `keep` accepts no leaf.
pub(crate) fn retain_leaves<'a>(
    value: ConfigValue<'a>,
    path: &mut Vec<String>,
    keep: &mut impl FnMut(&[String], ConfigValue<'a>) -> bool,
) -> Option<Item> {
    let item = value.item()?;
    if value.table().is_none_or(|table| table.is_empty()) {
        return if keep(path, value) { Some(item.clone()) } else { None };
    }
    let mut entries = Vec::new();
    for (name, inner) in value.entries() {
        path.push(name.to_owned());
        entries.extend(retain_leaves(inner, path, keep).map(|kept| (name.to_owned(), kept)));
        path.pop();
    }
    if entries.is_empty() {
        return None;
    }
    Some(item.with_value(Node::Table(entries.into_iter().collect())))
}

/// Wraps `value` in nested tables, so that the value ends up at `path`.
pub(crate) fn nested(path: &[String], value: Node) -> Item {
    path.iter().rev().fold(Item::new(value), |inner, name| {
        Item::new(Node::Table([(name.clone(), inner)].into_iter().collect()))
    })
}

/// What to do if `value`, which should be the table `key`, was written with double brackets.
pub(crate) fn list_of_tables_fix(key: &str, value: &Node) -> Option<String> {
    let Node::Array(items) = value else { return None };
    items.first()?.value.as_table()?;
    let key = masked_value(key);
    Some(format!(
        "double brackets make a list; in an editor, change each [[{key}]] to [{key}], or to [{key}.NAME] if each has a name"
    ))
}

impl Node {
    /// Parses `text` as one TOML value.
    pub fn parse(text: &str) -> Option<Self> {
        let line = format!("value = {text}");
        let length = line.len();
        let document = Document::parse(Path::new(""), line.into_bytes()).ok()?;
        // The value must reach the end of the text. Otherwise a comment or another key follows it.
        let item = document.root.get("value").filter(|item| item.span.end == length)?;
        Some(item.value.clone())
    }

    /// A scalar as text, or `None` for an array or a table.
    pub fn scalar_text(&self) -> Option<String> {
        match self {
            Self::Bool(on) => Some(on.to_string()),
            Self::Integer(number) => Some(number.to_string()),
            Self::Text(text) | Self::Other(text) => Some(text.clone()),
            Self::Array(_) | Self::Table(_) => None,
        }
    }

    /// The value as a number. A string that holds a number is converted.
    pub fn as_number(&self) -> Option<f64> {
        let number: f64 = match self {
            Self::Integer(number) => *number as f64,
            Self::Other(text) => text.replace('_', "").parse().ok()?,
            Self::Text(text) => text.trim().parse().ok()?,
            _ => return None,
        };
        if number.is_nan() { None } else { Some(number) }
    }

    pub fn is_blank(&self) -> bool {
        matches!(self, Self::Text(text) if text.trim().is_empty())
    }
}
