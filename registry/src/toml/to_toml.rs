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
