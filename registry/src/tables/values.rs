//! Helpers for a table's values: walking a tree of values, parsing a value from text, and
//! converting a value for display with its secrets hidden.

use std::path::Path;

use super::TableInfo;
use super::shape::{Shape, Wanted};
use crate::config::{ConfigValue, Document, Item, Node};
use crate::declare::Value;
use crate::redact::{Secret, is_secret_argument};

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

/// Builds nested tables that hold each of `values` at its path. Returns `None` if `values` is
/// empty. No path may be a prefix of another.
pub(super) fn nested_all(mut values: Vec<(Vec<String>, Node)>) -> Option<Item> {
    fn build(values: &[(Vec<String>, Node)], depth: usize) -> Item {
        if let Some((_, value)) = values.iter().find(|(path, _)| path.len() == depth) {
            return Item::new(value.clone());
        }
        let groups = values.chunk_by(|a, b| a.0[depth] == b.0[depth]);
        let entries = groups.map(|group| (group[0].0[depth].clone(), build(group, depth + 1)));
        Item::new(Node::Table(entries.collect()))
    }
    if values.is_empty() {
        return None;
    }
    values.sort_by(|a, b| a.0.cmp(&b.0));
    Some(build(&values, 0))
}

/// Converts a scalar to text. Returns `None` for an array or a table.
pub(super) fn scalar_text(node: &Node) -> Option<String> {
    match node {
        Node::Bool(on) => Some(on.to_string()),
        Node::Integer(number) => Some(number.to_string()),
        Node::Text(text) | Node::Other(text) => Some(text.clone()),
        Node::Array(_) | Node::Table(_) => None,
    }
}

/// Parses `text` as a floating-point number.
pub(super) fn float_of(text: &str) -> Option<f64> {
    text.parse().ok()
}

/// Converts the text of an environment variable or a command-line argument to a value. If `shape`
/// expects a string, the text is used as it is. Otherwise the text is parsed as a TOML value. Text
/// that does not parse stays a string.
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
    // The value must reach the end of the text. Otherwise a comment or another key follows the
    // value.
    let item = document.root.get("value").filter(|item| item.span.end == length)?;
    Some(item.value.clone())
}

/// Checks a value of an untyped table. If the value is not of the kind `wanted`, returns a
/// description of that kind for the error message.
pub(super) fn expected_if_mismatched(
    value: ConfigValue<'_>,
    wanted: Wanted,
) -> Option<&'static str> {
    let is_blank = value.is_text() && value.text().is_none();
    let is_list =
        matches!(value.node(), Some(Node::Array(_))) && value.items().all(ConfigValue::is_text);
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
    /// Converts `node`, which is at `path`, to a [`Value`]. Each secret in the node is wrapped, so
    /// that the secret is never printed.
    pub(crate) fn to_value(&self, path: &mut Vec<String>, node: &Node) -> Value {
        match node {
            Node::Bool(on) => Value::Bool(*on),
            Node::Array(items) => {
                let mut items =
                    Vec::from_iter(items.iter().map(|item| self.to_value(path, &item.value)));
                for index in 1..items.len() {
                    if let Value::Text(option) = &items[index - 1]
                        && let argument @ (Value::Text(_) | Value::Integer(_)) = &items[index]
                        && is_secret_argument(option, &argument.exposed())
                    {
                        items[index] = Value::Secret(Secret::new(argument.exposed()));
                    }
                }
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
            _ if self.is_secret_value(path, node) => {
                Value::Secret(Secret::new(scalar_text(node).unwrap_or_default()))
            }
            Node::Integer(number) => {
                u64::try_from(*number).map_or(Value::Negative(*number), Value::Integer)
            }
            Node::Text(text) if self.may_be_secret(path) => {
                Value::Secret(Secret::new(text.clone()))
            }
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
