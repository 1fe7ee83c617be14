//! A JSON tree in which each value has its position in the file, for error messages.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

/// Rules have nothing deeper than the values of a constraint. Each level of the tree costs another
/// pass over the text, so deeper levels are left out.
const MAX_DEPTH: usize = 8;

pub(in crate::rollout) struct Node<'a> {
    pub value: &'a Value,
    /// Where the value starts, in bytes from the start of the file.
    pub offset: usize,
    /// The length of the value's text, in bytes.
    pub len: usize,
    /// The items, if the value is an array.
    pub items: Vec<Self>,
    /// The entries, if the value is an object.
    pub entries: BTreeMap<&'a str, Self>,
    /// The keys that occur more than once in the object. `entries` has the last value of each.
    pub repeated_keys: Vec<String>,
}

impl<'a> Node<'a> {
    /// Builds the tree from the text of a `file` and its parsed `value`.
    pub fn root(file: &str, value: &'a Value) -> Self {
        Self::new(file, file.trim_start(), value, 0)
    }

    /// `text` must be the slice of `file` that holds `value`. `RawValue` borrows slices of `text`
    /// for the children, so each value's offset can be computed from the address of its slice.
    fn new(file: &str, text: &str, value: &'a Value, depth: usize) -> Self {
        let offset = text.as_ptr().addr() - file.as_ptr().addr();
        let (mut items, mut entries) = (Vec::new(), BTreeMap::new());
        let mut repeated_keys = Vec::new();
        let child = |child_text: Option<&RawValue>, value| {
            Self::new(file, child_text.map_or(&text[..0], RawValue::get), value, depth + 1)
        };
        match value {
            Value::Array(values) if depth < MAX_DEPTH => {
                let texts: Vec<&RawValue> = serde_json::from_str(text).unwrap_or_default();
                for (index, value) in values.iter().enumerate() {
                    items.push(child(texts.get(index).copied(), value));
                }
            }
            Value::Object(values) if depth < MAX_DEPTH => {
                let Entries(written_entries) = serde_json::from_str(text).unwrap_or_default();
                let mut texts = BTreeMap::new();
                for (key, text) in written_entries {
                    if texts.insert(key.clone(), text).is_some() {
                        repeated_keys.push(key);
                    }
                }
                for (key, value) in values {
                    entries.insert(key.as_str(), child(texts.get(key).copied(), value));
                }
            }
            _ => {}
        }
        Self { value, offset, len: text.len(), items, entries, repeated_keys }
    }

    /// The value of `key`, unless it is missing or `null`.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries.get(key).filter(|node| !node.value.is_null())
    }

    /// The node and the string under `key`. Returns `None` if the value is not a string.
    pub fn text(&self, key: &str) -> Option<(&Self, &'a str)> {
        let node = self.get(key)?;
        Some((node, node.value.as_str()?))
    }

    /// The items of the list under `key`, if there is one.
    pub fn list(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], |node| &node.items)
    }

    /// Whether the value is `null` or empty. Unleash gives unused keys such values.
    pub fn is_blank(&self) -> bool {
        match self.value {
            Value::Null => true,
            Value::String(text) => text.is_empty(),
            Value::Array(items) => items.is_empty(),
            Value::Object(entries) => entries.is_empty(),
            Value::Bool(_) | Value::Number(_) => false,
        }
    }
}

/// An object's entries in file order. A map cannot be used, since it would hide a repeated key.
#[derive(Default)]
struct Entries<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Entries<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'a> Visitor<'a> for Entries<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
