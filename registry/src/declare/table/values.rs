//! Converting a table's TOML to a [`Value`], with its secrets hidden.

use super::TableInfo;
use crate::model::Value;
use crate::redact::{Secret, is_secret_argument};
use crate::toml::Node;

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
                Value::Secret(Secret::new(node.scalar_text().unwrap_or_default()))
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
                _ if let Some(number) = node.as_number().filter(|n| n.is_finite()) => {
                    Value::Number(number)
                }
                _ => Value::Text(text.clone()),
            },
        }
    }
}
