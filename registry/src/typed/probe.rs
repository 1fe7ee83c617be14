//! Probing a Rust type, to find out what kind of value the type expects at a config key. Probing
//! needs no actual value.
//!
//! A [`Probe`] is a fake deserializer. The probe pretends to be a table with a single key, and
//! passes that key to the type. It does so for each key in a path. After the last key, the probe
//! records which `deserialize_*` method the type calls. It then returns an error on purpose, to end
//! deserialization.

use std::cell::Cell;
use std::hash::{Hash, Hasher};
use std::mem;

use serde::de::value::U64Deserializer;
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, MapAccess, VariantAccess, Visitor};

use super::deserializer::{KeyDeserializer, TOML_DATETIME};
use super::error::ReadError;
use super::shape::Wanted;

pub(crate) type ProbeFn = fn(Probe<'_>);
type Outcome<T> = Result<T, ReadError>;

/// What the type asked for at the end of the path.
#[derive(Clone, Copy)]
pub(super) struct Finding {
    pub wanted: Wanted,
    /// Identifies the last key's field or variant. A name and its aliases have the same number. It
    /// is `None` for a map's key and for an empty path.
    pub field: Option<u64>,
}

/// A key that the probe passes to the type.
#[derive(Clone, Copy)]
pub(super) enum Name<'a> {
    Text(&'a str),
    /// A field by its number, which is how binary formats identify fields.
    Number(usize),
}

/// Probes the key at `path`. If `last` is given, it is appended to `path`. Returns `None` if the
/// type does not accept such a key.
pub(super) fn probe(probe_fn: ProbeFn, path: &[String], last: Option<Name<'_>>) -> Option<Finding> {
    let (wanted, field) = (Cell::new(None), Cell::new(None));
    probe_fn(Probe { path, last, wanted: &wanted, field: &field });
    Some(Finding { wanted: wanted.get()?, field: field.get() })
}

#[derive(Clone, Copy)]
pub struct Probe<'a> {
    /// The keys that are left to follow.
    path: &'a [String],
    last: Option<Name<'a>>,
    wanted: &'a Cell<Option<Wanted>>,
    field: &'a Cell<Option<u64>>,
}

impl<'de> Probe<'de> {
    fn is_at_end(self) -> bool {
        self.path.is_empty() && self.last.is_none()
    }

    /// Stops deserializing. If the end of the path has been reached, records what the type asked
    /// for.
    fn stop<T>(self, wanted: Wanted) -> Outcome<T> {
        if self.is_at_end() {
            self.wanted.set(Some(wanted));
        }
        Err(ReadError::stopped())
    }

    /// Handles a request for a map or a struct: stops if the path has ended, or else passes the
    /// next key to the type.
    fn table<V: Visitor<'de>>(self, wanted: Wanted, visitor: V) -> Outcome<V::Value> {
        if self.is_at_end() { self.stop(wanted) } else { visitor.visit_map(self) }
    }

    /// Passes the next key to the type, and records which field the key names.
    ///
    /// `#[derive(Deserialize)]` generates a hidden enum with one variant for each field. The
    /// generated code reads each key into that enum. Two names that give the same variant are
    /// therefore aliases.
    ///
    /// A hand-written `Deserialize` may not use such an enum, so different fields may get the same
    /// number. `Shape` detects that case by also probing a name that no field has.
    fn pass_key<S: DeserializeSeed<'de>>(self, seed: S) -> Outcome<S::Value> {
        let is_identifier = Cell::new(false);
        let key = match self.path.first().map(|name| Name::Text(name)).or(self.last) {
            Some(Name::Text(name)) => {
                seed.deserialize(KeyDeserializer { name, is_identifier: &is_identifier })?
            }
            Some(Name::Number(number)) => {
                is_identifier.set(true);
                seed.deserialize(U64Deserializer::<ReadError>::new(number as u64))?
            }
            None => return Err(ReadError::stopped()),
        };
        let mut number = VariantNumber(0);
        mem::discriminant(&key).hash(&mut number);
        self.field.set(if is_identifier.get() { Some(number.0) } else { None });
        Ok(key)
    }

    fn after_key(self) -> Self {
        match self.path {
            [_, path @ ..] => Self { path, ..self },
            [] => Self { last: None, ..self },
        }
    }
}

/// A `Hasher` that only collects the bytes that it is given. Hashing is the only way to get a
/// number out of a `Discriminant`.
struct VariantNumber(u64);

impl Hasher for VariantNumber {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |number, &byte| number.rotate_left(8) ^ u64::from(byte));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

macro_rules! stop_at {
    ($wanted:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, _: V) -> Outcome<V::Value> {
            self.stop(Wanted::$wanted)
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe<'de> {
    type Error = ReadError;

    stop_at!(Any: deserialize_any deserialize_unit deserialize_ignored_any);
    stop_at!(Boolean: deserialize_bool);
    stop_at!(Number: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    stop_at!(Number: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);
    stop_at!(Number: deserialize_f32 deserialize_f64);
    stop_at!(Text: deserialize_char deserialize_str deserialize_string deserialize_identifier);
    stop_at!(Text: deserialize_bytes deserialize_byte_buf);
    stop_at!(Array: deserialize_seq);

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Outcome<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &'static str, _: V) -> Outcome<V::Value> {
        self.stop(Wanted::Any)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, _: V) -> Outcome<V::Value> {
        self.stop(Wanted::Array)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: usize,
        _: V,
    ) -> Outcome<V::Value> {
        self.stop(Wanted::Array)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.table(Wanted::Map, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        if name == TOML_DATETIME {
            return self.stop(Wanted::Any);
        }
        self.table(Wanted::Struct(fields), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        if self.is_at_end() { self.stop(Wanted::Enum(variants)) } else { visitor.visit_enum(self) }
    }
}

impl<'de> MapAccess<'de> for Probe<'de> {
    type Error = ReadError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        self.pass_key(seed).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<S::Value> {
        // Clear the path. Otherwise a type that ignores errors would receive the same key forever.
        let value_probe = self.after_key();
        (self.path, self.last) = (&[], None);
        seed.deserialize(value_probe)
    }
}

impl<'de> EnumAccess<'de> for Probe<'de> {
    type Error = ReadError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Outcome<(S::Value, Self)> {
        Ok((self.pass_key(seed)?, self.after_key()))
    }
}

impl<'de> VariantAccess<'de> for Probe<'de> {
    type Error = ReadError;

    fn unit_variant(self) -> Outcome<()> {
        self.stop(Wanted::Struct(&[]))
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Outcome<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, _: V) -> Outcome<V::Value> {
        self.stop(Wanted::Array)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        self.table(Wanted::Struct(fields), visitor)
    }
}
