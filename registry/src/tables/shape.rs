//! The shape of a table: which keys the table has, and what kind of value each key takes. An
//! untyped table declares its shape. The shape of a typed table is discovered by probing its Rust
//! type with a fake deserializer (see `probe.rs`). Each key is probed when it is first needed.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::TableInfo;
use super::probe::{Finding, Name, ProbeFn, probe};
use crate::catalog::KnownKey;
use crate::declare::ValueKind;
use crate::text::folded;

/// A name that no real field has. Probing with this name shows how a type treats unknown keys.
const NO_FIELD: &str = "\0";

/// The kind of value that a key takes. `Struct` and `Enum` hold the names of their fields or
/// variants.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Text,
    Boolean,
    Number,
    Array,
    Struct(&'static [&'static str]),
    Enum(&'static [&'static str]),
    /// A map, or a struct with `flatten`. Such a struct does not list its fields.
    Map,
    /// Any kind may be valid, because the type looks at the value first, as an untagged enum does.
    Any,
}

/// The shape of a table, or of one value inside a table.
#[derive(Clone)]
pub(super) enum Shape {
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
pub(super) enum KeyId<'a> {
    Field(u64),
    Name(Cow<'a, str>),
}

impl Shape {
    pub fn wanted(&self) -> Wanted {
        match self {
            Self::Typed(shape) => shape.finding.wanted,
            Self::Untyped(known_key) if known_key.is_table() => Wanted::Map,
            Self::Untyped(known_key) => match known_key.value_kind {
                Some(ValueKind::Text) => Wanted::Text,
                Some(ValueKind::Boolean) => Wanted::Boolean,
                Some(ValueKind::Integer) => Wanted::Number,
                Some(ValueKind::List) => Wanted::Array,
                _ => Wanted::Any,
            },
            Self::Unknown { .. } => Wanted::Any,
        }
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

    /// The id of the key `name`. In a typed table, only a field's aliases share its id. In an
    /// untyped table, names share an id if they differ only in case or in `-` and `_`.
    pub fn id_of<'a>(&self, name: &'a str) -> KeyId<'a> {
        match self {
            Self::Typed(shape) if let Some(field) = shape.field_id(name) => KeyId::Field(field),
            _ if self.is_typed() => KeyId::Name(name.into()),
            _ => KeyId::Name(folded(name).into()),
        }
    }
}

impl TableInfo {
    /// The dotted keys of the table's values, for shell completion. Keys inside a map are left out,
    /// since the user chooses the names in a map.
    #[doc(hidden)]
    pub fn fixed_keys(&self) -> Vec<String> {
        // A recursive type would otherwise have no end.
        const MAX_DEPTH: usize = 5;
        let (mut keys, mut to_visit) = (Vec::new(), vec![(Vec::new(), self.shape().clone())]);
        while let Some((path, shape)) = to_visit.pop() {
            if !matches!(shape.wanted(), Wanted::Struct(_) | Wanted::Map) {
                keys.push(self.full_key(&path));
            } else if path.len() < MAX_DEPTH {
                for name in shape.names() {
                    let path = [&path[..], &[name.to_owned()]].concat();
                    to_visit.extend(shape.child(name).map(|child| (path, child)));
                }
            }
        }
        keys.retain(|key| !key.is_empty());
        keys
    }
}

/// What probing has found out about a Rust type at one path. The keys below that path are probed on
/// first use, and cached.
pub(super) struct TypeShape {
    probe_fn: ProbeFn,
    path: Vec<String>,
    finding: Finding,
    /// The shape of each field or variant that a struct or an enum lists, in the same order.
    named_children: Vec<OnceLock<Option<Arc<Self>>>>,
    /// The shape of a map's values, or of each field of a struct with `flatten`.
    map_children: Mutex<Vec<Arc<Self>>>,
    /// The field id that the type gives to unknown names.
    unknown_field_id: OnceLock<Option<u64>>,
    may_have_aliases: OnceLock<bool>,
}

impl TypeShape {
    pub fn root(probe_fn: ProbeFn) -> Arc<Self> {
        let any_value = Finding { wanted: Wanted::Any, field: None };
        Self::new(probe_fn, Vec::new(), probe(probe_fn, &[], None).unwrap_or(any_value))
    }

    fn new(probe_fn: ProbeFn, path: Vec<String>, finding: Finding) -> Arc<Self> {
        let count = match finding.wanted {
            Wanted::Struct(names) | Wanted::Enum(names) => names.len(),
            _ => 0,
        };
        let named_children = (0..count).map(|_| OnceLock::new()).collect();
        Arc::new(Self {
            probe_fn,
            path,
            finding,
            named_children,
            map_children: Mutex::default(),
            unknown_field_id: OnceLock::new(),
            may_have_aliases: OnceLock::new(),
        })
    }

    fn probe_child(&self, name: Name<'_>) -> Option<Finding> {
        probe(self.probe_fn, &self.path, Some(name))
    }

    fn new_child(&self, name: &str, finding: Finding) -> Arc<Self> {
        Self::new(self.probe_fn, [&self.path[..], &[name.to_owned()]].concat(), finding)
    }

    fn child(&self, name: &str) -> Option<Arc<Self>> {
        match self.finding.wanted {
            Wanted::Struct(names) | Wanted::Enum(names) => {
                let position = names.iter().position(|&listed_name| listed_name == name)?;
                let probe_field =
                    || Some(self.new_child(name, self.probe_child(Name::Text(name))?));
                self.named_children[position].get_or_init(probe_field).clone()
            }
            Wanted::Map => {
                let finding = self.probe_child(Name::Text(name))?;
                let mut children = self.map_children.lock().unwrap_or_else(PoisonError::into_inner);
                if let Some(cached_child) =
                    children.iter().find(|child| child.finding.field == finding.field)
                {
                    return Some(cached_child.clone());
                }
                children.push(self.new_child(name, finding));
                children.last().cloned()
            }
            _ => None,
        }
    }

    /// A number that is the same for a field's name and all its aliases. Returns `None` for a map's
    /// key or an unknown name. Also returns `None` if the type has no aliases: the caller can then
    /// compare names.
    fn field_id(&self, name: &str) -> Option<u64> {
        if !*self.may_have_aliases.get_or_init(|| self.detect_aliases()) {
            return None;
        }
        self.known_field_id(self.child(name)?.finding)
    }

    /// The field id in `finding`, or `None` if unknown names get the same id.
    fn known_field_id(&self, finding: Finding) -> Option<u64> {
        let unknown_field_id =
            self.unknown_field_id.get_or_init(|| self.probe_child(Name::Text(NO_FIELD))?.field);
        if finding.field == *unknown_field_id { None } else { finding.field }
    }

    /// Whether the type may have aliases. Most types have no aliases, and knowing so saves a probe
    /// for each key.
    fn detect_aliases(&self) -> bool {
        match self.finding.wanted {
            // `names` includes aliases. Ask for field number `names.len() - 1`. If that field
            // exists, each name has its own field, so none is an alias.
            Wanted::Struct(names) if !names.is_empty() => {
                let last = self.probe_child(Name::Number(names.len() - 1));
                last.and_then(|last| self.known_field_id(last)).is_none()
            }
            // A struct with `flatten` asks for its keys as field names, and may have aliases. A
            // real map asks for its keys as ordinary values.
            Wanted::Map => self
                .probe_child(Name::Text(NO_FIELD))
                .is_some_and(|finding| finding.field.is_some()),
            Wanted::Enum(_) => true,
            _ => false,
        }
    }
}
