//! Which keys a Rust type has, and what kind of value each takes. The type is probed with a fake
//! deserializer (see `probe.rs`), each key when it is first needed.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::probe::{Finding, Name, ProbeFn, probe};

/// A name that no real field has. Probing with this name shows how a type treats unknown keys.
const NO_FIELD: &str = "\0";

/// The kind of value that a key takes. `Struct` and `Enum` hold the names of their fields or
/// variants.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Wanted {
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

/// What probing has found out about a Rust type at one path. The keys below that path are probed on
/// first use, and cached.
pub(crate) struct TypeShape {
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

    pub fn wanted(&self) -> Wanted {
        self.finding.wanted
    }

    pub fn child(&self, name: &str) -> Option<Arc<Self>> {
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
    pub fn field_id(&self, name: &str) -> Option<u64> {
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
