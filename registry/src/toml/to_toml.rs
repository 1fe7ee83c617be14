//! Formats keys and values as TOML. The result is always a single line, so an edit cannot add line
//! endings that differ from the rest of the file.

use toml_writer::{ToTomlValue, TomlStringBuilder};

use crate::model::name_to_toml;

use super::Node;

pub(crate) fn string_to_toml(text: &str) -> String {
    TomlStringBuilder::new(text).as_basic().to_toml_value()
}

pub(super) fn node_to_toml(node: &Node) -> String {
    match node {
        Node::Bool(on) => on.to_string(),
        Node::Integer(number) => number.to_string(),
        Node::Text(text) => string_to_toml(text),
        Node::Other(text) => text.clone(),
        Node::Array(items) => {
            format!(
                "[{}]",
                Vec::from_iter(items.iter().map(|item| node_to_toml(&item.value))).join(", ")
            )
        }
        Node::Table(table) if table.is_empty() => "{}".to_owned(),
        Node::Table(table) => {
            let entries = table.in_file_order().into_iter();
            let entries = entries.map(|(name, item)| {
                format!("{} = {}", name_to_toml(name), node_to_toml(&item.value))
            });
            format!("{{ {} }}", Vec::from_iter(entries).join(", "))
        }
    }
}

impl Node {
    /// Whether the value holds a number that does not fit in 64 bits. We can open a file that has
    /// one, but other readers of TOML refuse the whole file.
    pub fn has_oversized_number(&self) -> bool {
        match self {
            Self::Other(text) => is_oversized_number(&text.replace('_', "")),
            Self::Array(items) => items.iter().any(|item| item.value.has_oversized_number()),
            Self::Table(table) => table.iter().any(|(_, item)| item.value.has_oversized_number()),
            Self::Bool(_) | Self::Integer(_) | Self::Text(_) => false,
        }
    }
}

/// `text` is a float, a date, a time, or an integer that does not fit an `i64`.
fn is_oversized_number(text: &str) -> bool {
    let is_integer = text.trim_start_matches(['+', '-']).bytes().all(|byte| byte.is_ascii_digit())
        || ["0x", "0o", "0b"].iter().any(|prefix| text.starts_with(prefix));
    if is_integer {
        text.parse::<u64>().is_err()
    } else {
        text.parse().is_ok_and(f64::is_infinite) && !text.ends_with("inf")
    }
}
