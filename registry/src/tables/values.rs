//! A table's values: walking them, reading one from text, and showing one without its secrets.

use std::path::Path;

use super::TableInfo;
use super::shape::{Shape, Wanted};
use crate::config::{ConfigValue, Document, Item, Node};
use crate::declare::Value;
use crate::redact::Secret;

/// Calls `visit` for each value that is no table, and for each empty table. `path` leads to `value`.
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

/// A copy of `value` with only the leaves that `keep` accepts, or `None` if there are none.
pub(crate) fn retain_leaves<'a>(
    value: ConfigValue<'a>,
    path: &mut Vec<String>,
    keep: &mut impl FnMut(&[String], ConfigValue<'a>) -> bool,
) -> Option<Item> {
    let item = value.item()?;
    if value.table().is_none_or(|table| table.is_empty()) {
        return keep(path, value).then(|| item.clone());
    }
    let mut entries = Vec::new();
    for (name, inner) in value.entries() {
        path.push(name.to_owned());
        entries.extend(retain_leaves(inner, path, keep).map(|kept| (name.to_owned(), kept)));
        path.pop();
    }
    (!entries.is_empty()).then(|| item.with_value(Node::Table(entries.into_iter().collect())))
}

/// Tables that hold `value` at `path`, and nothing else.
pub(crate) fn nested(path: &[String], value: Node) -> Item {
    path.iter().rev().fold(Item::new(value), |inner, name| {
        Item::new(Node::Table([(name.clone(), inner)].into_iter().collect()))
    })
}

/// Tables that hold each of `values` at its path, or `None` if there are none. No path leads to another.
pub(super) fn nested_all(mut values: Vec<(Vec<String>, Node)>) -> Option<Item> {
    fn below(values: &[(Vec<String>, Node)], depth: usize) -> Item {
        if let Some((_, value)) = values.iter().find(|(path, _)| path.len() == depth) {
            return Item::new(value.clone());
        }
        let groups = values.chunk_by(|a, b| a.0[depth] == b.0[depth]);
        let entries = groups.map(|same| (same[0].0[depth].clone(), below(same, depth + 1)));
        Item::new(Node::Table(entries.collect()))
    }
    if values.is_empty() {
        return None;
    }
    values.sort_by(|a, b| a.0.cmp(&b.0));
    Some(below(&values, 0))
}

/// `None` for an array or a table.
pub(super) fn scalar_text(node: &Node) -> Option<String> {
    match node {
        Node::Bool(on) => Some(on.to_string()),
        Node::Integer(number) => Some(number.to_string()),
        Node::Text(text) | Node::Other(text) => Some(text.clone()),
        Node::Array(_) | Node::Table(_) => None,
    }
}

pub(super) fn float_of(text: &str) -> Option<f64> {
    text.parse().ok()
}

/// Text where the type asks for text, else TOML, else text.
pub(super) fn from_text(text: &str, shape: &Shape) -> Node {
    let wanted = shape.wanted();
    let parsed = if wanted == Wanted::Text { None } else { parse_toml(text.trim()) };
    let node = parsed.unwrap_or_else(|| Node::Text(text.to_owned()));
    match node.as_bool() {
        Some(on) if wanted == Wanted::Boolean => Node::Bool(on),
        _ => node,
    }
}

fn parse_toml(text: &str) -> Option<Node> {
    let line = format!("value = {text}");
    let length = line.len();
    let document = Document::parse(Path::new(""), line.into_bytes()).ok()?;
    // Otherwise a comment or another key follows the value.
    let item = document.root.get("value").filter(|item| item.span.end == length)?;
    Some(item.value.clone())
}

/// For an untyped table: what the value should have been, if it is not of the kind `wanted`.
pub(super) fn mismatch(value: ConfigValue<'_>, wanted: Wanted) -> Option<&'static str> {
    let is_blank = value.is_text() && value.text().is_none();
    let is_list =
        matches!(value.raw(), Some(Node::Array(_))) && value.items().all(ConfigValue::is_text);
    match wanted {
        Wanted::Map if value.table().is_none() => Some("a table"),
        _ if is_blank => None,
        Wanted::Text if !value.is_text() => Some("text in quotes"),
        Wanted::Boolean if value.boolean().is_none() => Some("true or false"),
        Wanted::Number if value.integer().is_none() => Some("a whole number from 0, in digits"),
        Wanted::Array if !is_list => Some(r#"an array of texts, such as ["a", "b"]"#),
        _ => None,
    }
}

impl TableInfo {
    /// `node`, which is at `path`, with each secret in it wrapped so that it never shows.
    pub(crate) fn to_value(&self, path: &mut Vec<String>, node: &Node) -> Value {
        match node {
            Node::Bool(on) => Value::Bool(*on),
            Node::Array(items) => {
                let items =
                    Vec::from_iter(items.iter().map(|item| self.to_value(path, &item.value)));
                let text = |item: &Value| match item {
                    Value::Text(text) => Some(text.clone()),
                    _ => None,
                };
                items
                    .iter()
                    .map(text)
                    .collect::<Option<_>>()
                    .map_or(Value::Array(items), Value::List)
            }
            Node::Table(table) => {
                let mut entries = Vec::new();
                for (name, item) in table.iter() {
                    path.push(name.to_owned());
                    entries.push((name.to_owned(), self.to_value(path, &item.value)));
                    path.pop();
                }
                Value::Table(entries)
            }
            _ if self.is_secret(path) => {
                Value::Secret(Secret::new(scalar_text(node).unwrap_or_default()))
            }
            Node::Integer(number) => {
                u64::try_from(*number).map_or(Value::Negative(*number), Value::Integer)
            }
            // What an unknown key holds is unknown too: it may be a secret in the wrong place.
            Node::Text(text) if self.is_unknown(path) => Value::Secret(Secret::new(text.clone())),
            Node::Text(text) => Value::Text(text.clone()),
            Node::Other(text) => match text.replace('_', "") {
                digits if let Ok(number) = digits.parse() => Value::Integer(number),
                digits if let Some(number) = float_of(&digits).filter(|n| n.is_finite()) => {
                    Value::Number(number)
                }
                _ => Value::Text(text.clone()),
            },
        }
    }
}
