//! Which keys a table has, and what kind of value each takes. An untyped table declares that, and a
//! type is probed for it, one key at a time as the need arises.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::TableInfo;
use super::probe::{Finding, Name, ProbeFn, probe};
use crate::catalog::KnownKey;
use crate::declare::ValueKind;
use crate::text::folded;

/// No type has a field of this name.
const NO_FIELD: &str = "\0";

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Text,
    Boolean,
    Number,
    Array,
    Struct(&'static [&'static str]),
    Enum(&'static [&'static str]),
    /// A map, or a struct with `flatten`, which does not list its fields.
    Map,
    /// The type decides by the value, as an untagged enum does.
    Any,
}

#[derive(Clone)]
pub(super) enum Shape {
    Typed(Arc<TypeShape>),
    Untyped(&'static KnownKey),
    /// Nothing is known, as below an untagged enum.
    Unknown {
        is_typed: bool,
    },
}

/// Two keys of one table with the same id are one key.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum KeyId<'a> {
    Field(u64),
    Name(Cow<'a, str>),
}

impl Shape {
    pub fn wanted(&self) -> Wanted {
        match self {
            Self::Typed(shape) => shape.found.wanted,
            Self::Untyped(known) if known.is_table() => Wanted::Map,
            Self::Untyped(known) => match known.value_kind {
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

    /// `None` if nothing reads that key.
    pub fn child(&self, name: &str) -> Option<Self> {
        match self {
            _ if self.wanted() == Wanted::Any => Some(self.unknown()),
            Self::Typed(shape) => shape.child(name).map(Self::Typed),
            Self::Untyped(known) => {
                let child = known.child(name).or(known.any_child());
                child.filter(|child| child.is_layered()).map(Self::Untyped)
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

    pub fn at(&self, path: &[impl AsRef<str>]) -> Option<Self> {
        path.iter().try_fold(self.clone(), |shape, name| shape.child(name.as_ref()))
    }

    /// The names of its fields, as far as they are known. Aliases are among them.
    pub fn names(&self) -> Vec<&'static str> {
        match (self, self.wanted()) {
            (Self::Untyped(known), _) => known.children().map(|child| child.name).collect(),
            (_, Wanted::Struct(names) | Wanted::Enum(names)) => names.to_vec(),
            _ => Vec::new(),
        }
    }

    /// A type's keys are exact, but for its aliases. An untyped table's are read in any case.
    pub fn id_of<'a>(&self, name: &'a str) -> KeyId<'a> {
        match self {
            Self::Typed(shape) if let Some(field) = shape.field_of(name) => KeyId::Field(field),
            _ if self.is_typed() => KeyId::Name(name.into()),
            _ => KeyId::Name(folded(name).into()),
        }
    }
}

impl TableInfo {
    /// The dotted keys of its values, for completions. Those below a name that the user chooses
    /// are left out.
    #[doc(hidden)]
    pub fn fixed_keys(&self) -> Vec<String> {
        // A type may contain itself.
        const MAX_DEPTH: usize = 5;
        let (mut keys, mut waiting) = (Vec::new(), vec![(Vec::new(), self.shape().clone())]);
        while let Some((path, shape)) = waiting.pop() {
            if !matches!(shape.wanted(), Wanted::Struct(_) | Wanted::Map) {
                keys.push(self.full_key(&path));
            } else if path.len() < MAX_DEPTH {
                for name in shape.names() {
                    let path = [&path[..], &[name.to_owned()]].concat();
                    waiting.extend(shape.child(name).map(|child| (path, child)));
                }
            }
        }
        keys.retain(|key| !key.is_empty());
        keys
    }
}

pub(super) struct TypeShape {
    run: ProbeFn,
    path: Vec<String>,
    found: Finding,
    /// One for each name that a struct or an enum lists.
    listed: Vec<OnceLock<Option<Arc<Self>>>>,
    /// A map's entry, and each field of a struct with `flatten`.
    unlisted: Mutex<Vec<Arc<Self>>>,
    /// What a name that is no field's is read as.
    no_field: OnceLock<Option<u64>>,
    may_have_aliases: OnceLock<bool>,
}

impl TypeShape {
    pub fn root(run: ProbeFn) -> Arc<Self> {
        let any = Finding { wanted: Wanted::Any, field: None };
        Self::new(run, Vec::new(), probe(run, &[], None).unwrap_or(any))
    }

    fn new(run: ProbeFn, path: Vec<String>, found: Finding) -> Arc<Self> {
        let count = match found.wanted {
            Wanted::Struct(names) | Wanted::Enum(names) => names.len(),
            _ => 0,
        };
        let listed = (0..count).map(|_| OnceLock::new()).collect();
        Arc::new(Self {
            run,
            path,
            found,
            listed,
            unlisted: Mutex::default(),
            no_field: OnceLock::new(),
            may_have_aliases: OnceLock::new(),
        })
    }

    fn probe_child(&self, name: Name<'_>) -> Option<Finding> {
        probe(self.run, &self.path, Some(name))
    }

    fn new_child(&self, name: &str, found: Finding) -> Arc<Self> {
        Self::new(self.run, [&self.path[..], &[name.to_owned()]].concat(), found)
    }

    fn child(&self, name: &str) -> Option<Arc<Self>> {
        match self.found.wanted {
            Wanted::Struct(names) | Wanted::Enum(names) => {
                let position = names.iter().position(|&own| own == name)?;
                let new = || Some(self.new_child(name, self.probe_child(Name::Text(name))?));
                self.listed[position].get_or_init(new).clone()
            }
            Wanted::Map => {
                let found = self.probe_child(Name::Text(name))?;
                let mut known = self.unlisted.lock().unwrap_or_else(PoisonError::into_inner);
                if let Some(same) = known.iter().find(|other| other.found.field == found.field) {
                    return Some(same.clone());
                }
                known.push(self.new_child(name, found));
                known.last().cloned()
            }
            _ => None,
        }
    }

    /// `None` for a map's key, for a name that is no field's, and where no field has an alias.
    fn field_of(&self, name: &str) -> Option<u64> {
        if !*self.may_have_aliases.get_or_init(|| self.find_aliases()) {
            return None;
        }
        self.real_field(self.child(name)?.found)
    }

    fn real_field(&self, found: Finding) -> Option<u64> {
        let no_field = self.no_field.get_or_init(|| self.probe_child(Name::Text(NO_FIELD))?.field);
        if found.field == *no_field { None } else { found.field }
    }

    /// Most types have none, and this saves them a probe for each of their keys.
    fn find_aliases(&self) -> bool {
        match self.found.wanted {
            // With as many fields as names, each field has one name.
            Wanted::Struct(names) if !names.is_empty() => {
                let last = self.probe_child(Name::Number(names.len() - 1));
                last.and_then(|last| self.real_field(last)).is_none()
            }
            // A struct with `flatten` takes any name as a field's, and a map takes none.
            Wanted::Map => {
                self.probe_child(Name::Text(NO_FIELD)).is_some_and(|found| found.field.is_some())
            }
            Wanted::Enum(_) => true,
            _ => false,
        }
    }
}
