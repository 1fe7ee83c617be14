//! A JSON tree in which each value has its position in the file, for error messages.

use std::collections::btree_map::{BTreeMap, Entry};
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

pub(super) struct Node<'a> {
    pub value: &'a Value,
    /// Where the value starts, in bytes from the start of the file.
    pub offset: usize,
    /// The items, if the value is an array.
    pub items: Vec<Self>,
    /// The entries, if the value is an object.
    pub entries: BTreeMap<String, Self>,
    /// The keys that occur more than once in the object. `entries` has the last value of each.
    pub repeated_keys: Vec<String>,
}

impl<'a> Node<'a> {
    /// Builds the tree from the text of a `file` and its parsed `value`.
    pub fn root(file: &str, value: &'a Value) -> Self {
        Self::new(file, file.trim_start(), value)
    }

    /// `text` must be the slice of `file` that holds `value`. `RawValue` borrows slices of `text`
    /// for the children, so each value's offset can be computed from the address of its slice.
    fn new(file: &str, text: &str, value: &'a Value) -> Self {
        let offset = text.as_ptr().addr() - file.as_ptr().addr();
        let (mut items, mut entries) = (Vec::new(), BTreeMap::new());
        let mut repeated_keys = Vec::new();
        match value {
            Value::Array(values) => {
                let texts: Vec<&RawValue> = serde_json::from_str(text).unwrap_or_default();
                for (text, value) in texts.into_iter().zip(values) {
                    items.push(Self::new(file, text.get(), value));
                }
            }
            Value::Object(_) => {
                let Entries(texts) = serde_json::from_str(text).unwrap_or_default();
                for (key, text) in texts.into_iter().rev() {
                    let value = &value[&key];
                    match entries.entry(key) {
                        Entry::Occupied(later) => repeated_keys.push(String::clone(later.key())),
                        Entry::Vacant(entry) => {
                            entry.insert(Self::new(file, text.get(), value));
                        }
                    }
                }
            }
            _ => {}
        }
        Self { value, offset, items, entries, repeated_keys }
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
            Value::Array(_) | Value::Object(_) => self.items.is_empty() && self.entries.is_empty(),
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
