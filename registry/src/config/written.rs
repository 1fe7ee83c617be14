//! Formats keys and values as TOML. The result is always a single line, so it cannot add line
//! endings that differ from the file's own.

use toml_writer::{ToTomlKey, ToTomlValue, TomlKeyBuilder, TomlStringBuilder};

use super::Node;

pub(crate) fn written_key(name: &str) -> String {
    let key = TomlKeyBuilder::new(name);
    key.as_unquoted().unwrap_or_else(|| key.as_basic()).to_toml_key()
}

pub(crate) fn written_text(text: &str) -> String {
    TomlStringBuilder::new(text).as_basic().to_toml_value()
}

pub(super) fn written_value(node: &Node) -> String {
    match node {
        Node::Bool(on) => on.to_string(),
        Node::Integer(number) => number.to_string(),
        Node::Text(text) => written_text(text),
        Node::Other(text) => text.clone(),
        Node::Array(items) => {
            format!(
                "[{}]",
                Vec::from_iter(items.iter().map(|item| written_value(&item.value))).join(", ")
            )
        }
        Node::Table(table) if table.is_empty() => "{}".to_owned(),
        Node::Table(table) => {
            let entries = table.in_file_order().into_iter();
            let entries = entries.map(|(name, item)| {
                format!("{} = {}", written_key(name), written_value(&item.value))
            });
            format!("{{ {} }}", Vec::from_iter(entries).join(", "))
        }
    }
}
