//! The shape of a table: which keys it has, and what kind of value each key takes. An untyped table
//! declares its shape. That of a typed table is found by probing its Rust type.

use std::borrow::Cow;
use std::sync::Arc;

use crate::declare::{KeyGroup, KnownKey, TableKey, Type};
use crate::text::{folded, is_same_name};
use crate::toml::{ConfigValue, Node};
use crate::typed::{TypeShape, Wanted};

/// The shape of a table, or of one value inside a table.
#[derive(Clone)]
pub(crate) enum Shape {
    Typed(Arc<TypeShape>),
    Untyped(&'static KnownKey),
    /// The shape cannot be discovered, as inside an untagged enum.
    Unknown {
        is_typed: bool,
    },
}

/// Identifies a key within one table. Two names with the same id, such as a field's name and its
/// alias, mean the same key.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum KeyId<'a> {
    Field(u64),
    Name(Cow<'a, str>),
}

impl Shape {
    pub fn wanted(&self) -> Wanted {
        match (self, self.value_type()) {
            (Self::Typed(shape), _) => shape.wanted(),
            (Self::Untyped(known_key), _) if known_key.is_table() => Wanted::Map,
            (_, Some(Type::Boolean)) => Wanted::Boolean,
            (_, Some(Type::List)) => Wanted::Array,
            (_, Some(value_type)) if value_type.is_number() => Wanted::Number,
            (_, Some(_)) => Wanted::Text,
            (_, None) => Wanted::Any,
        }
    }

    /// The declared type of a single value in an untyped table.
    pub fn value_type(&self) -> Option<Type> {
        match self {
            Self::Untyped(known_key) if !known_key.is_table() => known_key.value_type,
            _ => None,
        }
    }

    /// The declaration of a key of an untyped table. For another name of a key, it is the main key's.
    pub fn declaration(&self) -> Option<&'static TableKey> {
        match self {
            Self::Untyped(known_key) => known_key.table_key,
            _ => None,
        }
    }

    /// The keys of this table that may stand under several names.
    pub fn groups(&self) -> &'static [KeyGroup] {
        match self {
            Self::Untyped(known_key) => &known_key.groups,
            _ => &[],
        }
    }

    /// Whether the key `name` of this table is, or holds, another name of such a key.
    pub fn leads_to_other_name(&self, name: &str) -> bool {
        matches!(self, Self::Untyped(known_key)
            if known_key.ways_to_other_names.iter().any(|way| is_same_name(way, name)))
    }

    /// Whether this table, or one inside it, has any such key.
    pub fn has_groups_within(&self) -> bool {
        matches!(self, Self::Untyped(known_key) if known_key.has_groups_within)
    }

    /// Whether the key is known to be a table.
    pub fn is_table(&self) -> bool {
        matches!(self.wanted(), Wanted::Map | Wanted::Struct(_))
    }

    fn is_typed(&self) -> bool {
        matches!(self, Self::Typed(_) | Self::Unknown { is_typed: true })
    }

    /// The shape of the key `name` in this table, or `None` if nothing reads such a key.
    pub fn child(&self, name: &str) -> Option<Self> {
        match self {
            _ if self.wanted() == Wanted::Any => Some(self.unknown()),
            Self::Typed(shape) => shape.child(name).map(Self::Typed),
            Self::Untyped(known_key) => {
                let child = known_key.child(name).or(known_key.any_child());
                child.filter(|child| child.is_read_from_all_files()).map(Self::Untyped)
            }
            Self::Unknown { .. } => Some(self.unknown()),
        }
    }

    pub fn child_or_unknown(&self, name: &str) -> Self {
        self.child(name).unwrap_or_else(|| self.unknown())
    }

    fn unknown(&self) -> Self {
        Self::Unknown { is_typed: self.is_typed() }
    }

    /// The shape of the key at `path` below this table, or `None` if nothing reads such a key.
    pub fn at(&self, path: &[impl AsRef<str>]) -> Option<Self> {
        path.iter().try_fold(self.clone(), |shape, name| shape.child(name.as_ref()))
    }

    /// The known names of the table's fields, including aliases.
    pub fn names(&self) -> Vec<&'static str> {
        match (self, self.wanted()) {
            (Self::Untyped(known_key), _) => known_key.children().map(|child| child.name).collect(),
            (_, Wanted::Struct(names) | Wanted::Enum(names)) => names.to_vec(),
            _ => Vec::new(),
        }
    }

    /// The declared name that `name` is a spelling of, or `None` if the user chooses names here.
    pub fn field(&self, name: &str) -> Option<&'static str> {
        match self {
            Self::Untyped(known_key) => known_key.child(name).map(|child| child.name),
            _ => self.names().into_iter().find(|field| self.id_of(field) == self.id_of(name)),
        }
    }

    pub fn is_field(&self, name: &str) -> bool {
        self.field(name).is_some()
    }

    /// The id of the key `name`. In a typed table, only a field's aliases share its id. In an
    /// untyped table, names share an id if they differ only in case or in `-` and `_`.
    pub fn id_of<'a>(&self, name: &'a str) -> KeyId<'a> {
        match self {
            Self::Typed(shape) if let Some(field) = shape.field_id(name) => KeyId::Field(field),
            _ if self.is_typed() => KeyId::Name(name.into()),
            _ => KeyId::Name(folded(name).into()),
        }
    }

    /// Finds `name` in `table`, under any alias or spelling. Returns the name as written, and the
    /// value.
    pub fn entry<'a>(
        &self,
        table: ConfigValue<'a>,
        name: &str,
    ) -> Option<(&'a str, ConfigValue<'a>)> {
        let id = self.id_of(name);
        let mut spellings =
            table.spellings(name).filter(|(spelling, _)| self.id_of(spelling) == id);
        let mut aliases = self.names().into_iter().filter(|alias| self.id_of(alias) == id);
        table
            .exact_entry(name)
            .or_else(|| spellings.next())
            .or_else(|| aliases.find_map(|alias| table.exact_entry(alias)))
    }

    /// `node` as a Rust type of this shape reads it, such as `20` for `"20"`.
    pub fn converted(&self, node: &Node) -> Node {
        let converted = match (self.wanted(), node) {
            (Wanted::Boolean, _) => node.as_bool().map(Node::Bool),
            (Wanted::Number, Node::Text(text)) if node.as_number().is_some() => {
                Some(Node::Other(text.trim().to_owned()))
            }
            (Wanted::Text, _) => node.scalar_text().map(Node::Text),
            _ => None,
        };
        converted.unwrap_or_else(|| node.clone())
    }

    /// Converts the text of a variable or a command line to a value. Where text is wanted, it is
    /// used as it is. Elsewhere it is TOML if it can be, and otherwise text.
    pub fn parse(&self, text: &str) -> Node {
        let wanted = self.wanted();
        let is_text = wanted == Wanted::Text || self.value_type().is_some();
        let parsed = if is_text { None } else { Node::parse(text.trim()) };
        let node = parsed.unwrap_or_else(|| Node::Text(text.to_owned()));
        match node.as_bool() {
            Some(on) if wanted == Wanted::Boolean => Node::Bool(on),
            _ => node,
        }
    }
}
