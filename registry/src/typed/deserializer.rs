//! The serde `Deserializer` that reads a merged table into a program's own type. If the type asks
//! for another kind of value, the deserializer converts the value: `"20"` can be read as a number,
//! and `0` as text.

use std::cell::Cell;
use std::ptr;
use std::sync::LazyLock;

use serde::de::value::{BorrowedStrDeserializer, MapDeserializer};
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, Unexpected,
    VariantAccess, Visitor,
};
use serde::forward_to_deserialize_any;

use super::error::{ReadError, Step};
use crate::text::parse_bool;
use crate::toml::{Item, Node, Table};

/// The `toml` crate's `Datetime` passes this name to `deserialize_struct`.
pub(super) const TOML_DATETIME: &str = "$__toml_private_Datetime";

type Outcome<T> = Result<T, ReadError>;

#[derive(Clone, Copy)]
pub struct ValueDeserializer<'de> {
    node: &'de Node,
    /// Whether no source sets the table at all. The table is then read as an empty array if the
    /// type asks for an array, and as `None` if the type asks for an `Option`.
    is_absent: bool,
    /// The deserializer "poisons" this node: it substitutes a value that no type accepts. Poisoning
    /// finds unused keys: if deserializing still succeeds, the type does not read that node.
    poisoned: Option<&'de Node>,
}

impl<'de> ValueDeserializer<'de> {
    /// Reads `node`, which is `None` for a table that nothing sets.
    pub(crate) fn new(node: Option<&'de Node>, poisoned: Option<&'de Node>) -> Self {
        static EMPTY: LazyLock<Node> = LazyLock::new(|| Node::Table(Table::default()));
        Self { node: node.unwrap_or(&EMPTY), is_absent: node.is_none(), poisoned }
    }

    fn for_item(self, item: &'de Item) -> Self {
        Self { node: &item.value, is_absent: false, ..self }
    }

    fn is_poisoned(self) -> bool {
        self.poisoned.is_some_and(|poisoned| ptr::eq(poisoned, self.node))
    }

    /// Returns `None` for a poisoned node, so that no conversion can make it valid.
    fn unpoisoned_node(self) -> Option<&'de Node> {
        if self.is_poisoned() { None } else { Some(self.node) }
    }

    fn integer<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.unpoisoned_node() {
            Some(Node::Text(text) | Node::Other(text)) => match text.trim().replace('_', "") {
                digits if let Ok(number) = digits.parse() => visitor.visit_i64(number),
                digits if let Ok(number) = digits.parse() => visitor.visit_u64(number),
                // A float with no fraction, such as `30.0`, counts as an integer.
                digits if let Some(number) = whole_float(&digits) => visitor.visit_i64(number),
                _ => self.deserialize_any(visitor),
            },
            _ => self.deserialize_any(visitor),
        }
    }

    fn float<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.unpoisoned_node() {
            Some(Node::Text(text)) if let Some(number) = (text.trim()).parse::<f64>().ok() => {
                visitor.visit_f64(number)
            }
            Some(Node::Integer(number)) => visitor.visit_f64(*number as f64),
            _ => self.deserialize_any(visitor),
        }
    }

    fn text<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.unpoisoned_node() {
            Some(Node::Text(text)) => visitor.visit_borrowed_str(text),
            Some(node) if let Some(text) = Node::scalar_text(node) => visitor.visit_string(text),
            _ => self.deserialize_any(visitor),
        }
    }
}

macro_rules! forward_to {
    ($target:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for ValueDeserializer<'de> {
    type Error = ReadError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.node {
            // The poison is bytes that are not UTF-8. serde's buffer for `flatten` accepts such
            // bytes, but no ordinary field does.
            _ if self.is_poisoned() => visitor.visit_bytes(&[0xff]),
            Node::Bool(on) => visitor.visit_bool(*on),
            Node::Integer(number) => visitor.visit_i64(*number),
            Node::Text(text) => visitor.visit_borrowed_str(text),
            Node::Other(text) => match text.replace('_', "") {
                digits if let Ok(number) = digits.parse() => visitor.visit_u64(number),
                digits if let Some(number) = digits.parse::<f64>().ok() => {
                    visitor.visit_f64(number)
                }
                _ => visitor.visit_borrowed_str(text),
            },
            Node::Array(items) => {
                let mut access = Items { parent: self, items, next: 0 };
                let value = visitor.visit_seq(&mut access)?;
                if access.next < items.len() {
                    return Err(ReadError::expected(&format!("an array of {} items", access.next)));
                }
                Ok(value)
            }
            Node::Table(table) => {
                visitor.visit_map(Entries { parent: self, entries: table.in_file_order(), next: 0 })
            }
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.unpoisoned_node().and_then(Node::as_bool) {
            Some(on) => visitor.visit_bool(on),
            None => self.deserialize_any(visitor),
        }
    }

    forward_to!(integer: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    forward_to!(integer: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);
    forward_to!(float: deserialize_f32 deserialize_f64);
    forward_to!(text: deserialize_char deserialize_str deserialize_string deserialize_identifier);

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        if self.is_absent { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        if self.is_absent {
            return visitor.visit_seq(&mut Items { parent: self, items: &[], next: 0 });
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Outcome<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        match (self.unpoisoned_node(), fields) {
            (Some(Node::Text(date) | Node::Other(date)), &[field]) if name == TOML_DATETIME => {
                visitor.visit_map(MapDeserializer::new([(field, date.as_str())].into_iter()))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        match self.unpoisoned_node() {
            Some(Node::Table(table))
                if let (Some((name, item)), None) = (table.entry_at(0), table.entry_at(1)) =>
            {
                visitor.visit_enum(Variant { name, value: self.for_item(item) })
            }
            Some(node) if let Some(text) = Node::scalar_text(node) => {
                visitor.visit_enum(serde::de::value::StringDeserializer::new(text))
            }
            _ => Err(ReadError::unknown_variant("", variants)),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any!(bytes byte_buf unit unit_struct tuple tuple_struct map);
}

struct Items<'de> {
    parent: ValueDeserializer<'de>,
    items: &'de [Item],
    next: usize,
}

impl<'de> SeqAccess<'de> for Items<'de> {
    type Error = ReadError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        let index = self.next;
        let Some(item) = self.items.get(index) else { return Ok(None) };
        self.next += 1;
        let value = seed.deserialize(self.parent.for_item(item));
        value.map(Some).map_err(|error| error.inside(Step::Item(index)))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.items.len() - self.next)
    }
}

/// Gives serde a table's entries in file order, so that an ordered map keeps that order.
struct Entries<'de> {
    parent: ValueDeserializer<'de>,
    entries: Vec<(&'de str, &'de Item)>,
    next: usize,
}

impl<'de> MapAccess<'de> for Entries<'de> {
    type Error = ReadError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        let Some(&(name, _)) = self.entries.get(self.next) else { return Ok(None) };
        seed.deserialize(KeyDeserializer { name, is_identifier: &Cell::new(false) }).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<S::Value> {
        let (name, item) = *self.entries.get(self.next).ok_or_else(ReadError::stopped)?;
        self.next += 1;
        let value = seed.deserialize(self.parent.for_item(item));
        value.map_err(|error| error.inside(Step::Key(name.to_owned())))
    }
}

/// An enum that is written as a table with one key.
struct Variant<'de> {
    name: &'de str,
    value: ValueDeserializer<'de>,
}

impl<'de> Variant<'de> {
    fn read<T>(self, read: impl FnOnce(ValueDeserializer<'de>) -> Outcome<T>) -> Outcome<T> {
        read(self.value).map_err(|error| error.inside(Step::Key(self.name.to_owned())))
    }
}

impl<'de> EnumAccess<'de> for Variant<'de> {
    type Error = ReadError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Outcome<(S::Value, Self)> {
        Ok((seed.deserialize(BorrowedStrDeserializer::<ReadError>::new(self.name))?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'de> {
    type Error = ReadError;

    fn unit_variant(self) -> Outcome<()> {
        self.read(|value| match value.node {
            Node::Table(table) if table.is_empty() => Ok(()),
            _ => Err(ReadError::expected("an empty table")),
        })
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Outcome<S::Value> {
        self.read(|value| seed.deserialize(value))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Outcome<V::Value> {
        self.read(|value| value.deserialize_any(visitor))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        _: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        self.read(|value| value.deserialize_any(visitor))
    }
}

/// Deserializes a table's key. A map may ask for its keys as numbers, booleans or enum variants.
pub(super) struct KeyDeserializer<'de, 'a> {
    pub name: &'de str,
    /// The deserializer sets this cell to `true` if the type asks for the name of a field, and not
    /// for a map's key.
    pub is_identifier: &'a Cell<bool>,
}

impl<'de> KeyDeserializer<'de, '_> {
    fn integer<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        if let Ok(number) = self.name.parse() {
            visitor.visit_i64(number)
        } else if let Ok(number) = self.name.parse() {
            visitor.visit_u64(number)
        } else {
            Err(ReadError::invalid_type(Unexpected::Unit, &"whole numbers as its keys"))
        }
    }
}

impl<'de> Deserializer<'de> for KeyDeserializer<'de, '_> {
    type Error = ReadError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_borrowed_str(self.name)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.is_identifier.set(true);
        self.deserialize_any(visitor)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match parse_bool(self.name) {
            Some(on) => visitor.visit_bool(on),
            None => self.deserialize_any(visitor),
        }
    }

    forward_to!(integer: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    forward_to!(integer: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Outcome<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        visitor.visit_enum(BorrowedStrDeserializer::new(self.name))
    }

    forward_to_deserialize_any! {
        i128 u128 f32 f64 char str string bytes byte_buf option unit unit_struct seq tuple
        tuple_struct map struct ignored_any
    }
}

/// Parses a float that has no fraction and fits an `i64`.
fn whole_float(text: &str) -> Option<i64> {
    let number = (text).parse::<f64>().ok()?;
    // The upper end is left out, because `i64::MAX` rounds up to 2^63 as a float.
    let fits = (i64::MIN as f64..i64::MAX as f64).contains(&number);
    if fits && number.fract() == 0.0 { Some(number as i64) } else { None }
}
