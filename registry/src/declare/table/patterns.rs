//! What a table's declaration says about each of its keys: whether the key holds a secret, whether
//! a project's config file may set the key, and whether the key is a defining key.
//!
//! A defining key (`defined_by`) gives an entry its identity, as `url` or `command` does for a
//! server. A source that changes a defining key replaces the whole entry. Sources with lower
//! precedence then no longer affect that entry.

use super::{Shape, TableInfo, TableKey};
use crate::declare::KnownKey;
use crate::redact::is_credential;
use crate::text::{is_same_name, key_parts};
use crate::toml::{ConfigValue, Node, for_each_leaf};
use crate::typed::{TypeShape, Wanted};

/// A table's shape (its keys and the kinds of their values), and the parsed patterns of its
/// declaration.
pub(crate) struct Patterns {
    pub shape: Shape,
    project: Vec<Pattern>,
    secrets: Vec<Pattern>,
    defined_by: Vec<Pattern>,
    /// Whether some key is a secret only because its main key is. Few tables have one, and the others
    /// are spared the search.
    has_secret_with_other_name: bool,
}

/// A dotted key in which `*` matches any one name. The pattern also matches every key below a
/// matching key.
struct Pattern {
    /// One list of names for each part of the dotted key. A list holds the declared name and its
    /// serde aliases, so an alias cannot bypass the pattern. The list for `*` is empty.
    parts: Vec<Vec<&'static str>>,
    /// If this field is false, differences in case and between `-` and `_` are ignored.
    is_spelling_exact: bool,
}

impl Pattern {
    fn new(text: &'static str, root: &Shape, is_spelling_exact: bool) -> Self {
        let (mut shape, mut parts) = (root.clone(), Vec::new());
        for name in key_parts(text) {
            let mut names = Vec::new();
            // Only a Rust type has aliases.
            if is_spelling_exact {
                names = shape.names();
                names.retain(|&field_name| shape.id_of(field_name) == shape.id_of(name));
            }
            if name != "*" {
                names.push(name);
            }
            parts.push(names);
            shape = shape.child_or_unknown(name);
        }
        Self { parts, is_spelling_exact }
    }

    /// Whether the pattern and `path` match, ignoring the extra names of the longer one.
    fn agrees_with(&self, path: &[String]) -> bool {
        self.parts.iter().zip(path).all(|(names, name)| self.part_matches(names, name))
    }

    fn part_matches(&self, names: &[&str], name: &str) -> bool {
        names.is_empty()
            || names.iter().any(|&listed_name| {
                listed_name == name || (!self.is_spelling_exact && is_same_name(listed_name, name))
            })
    }

    /// Whether `path` is at or below a key that the pattern matches.
    fn covers(&self, path: &[String]) -> bool {
        self.parts.len() <= path.len() && self.agrees_with(path)
    }
}

impl TableInfo {
    pub(crate) fn patterns(&self) -> &Patterns {
        self.patterns.get_or_init(|| {
            let shape = match self.typed {
                Some((_, probe)) => Shape::Typed(TypeShape::root(probe)),
                // Leaking is harmless here: this code runs once for each table, and the declaration
                // is a `static`.
                None => Shape::Untyped(Box::leak(Box::new(KnownKey::of_table(self.keys)))),
            };
            let patterns = |texts: &[&'static str]| {
                texts
                    .iter()
                    .map(|text| {
                        Pattern::new(self.without_table_key(text, &shape), &shape, self.is_typed())
                    })
                    .collect()
            };
            let secret_keys = self.keys.iter().filter(|key| key.is_secret).map(TableKey::pattern);
            let secrets = Vec::from_iter(self.secrets.iter().copied().chain(secret_keys));
            let secrets: Vec<Pattern> = patterns(&secrets);
            let looks_secret = |key: &str| {
                let path = Vec::from_iter(key_parts(key).map(str::to_owned));
                secrets.iter().any(|pattern| pattern.covers(&path))
                    || path.last().is_some_and(|name| is_credential(name))
            };
            let has_secret_with_other_name = self.keys.iter().any(|key| {
                key.is_other_name()
                    && key.main_key().is_some_and(looks_secret)
                    && !looks_secret(key.pattern())
            });
            Patterns {
                project: patterns(self.project),
                secrets,
                has_secret_with_other_name,
                defined_by: patterns(self.defined_by),
                shape,
            }
        })
    }

    /// A pattern may be written with or without the table's own key in front. This method removes
    /// the table's key, unless the table has a field of the same name.
    pub(crate) fn without_table_key(&self, pattern: &'static str, shape: &Shape) -> &'static str {
        let has_field_of_same_name =
            self.key_segments().next().is_some_and(|first| shape.names().contains(&first));
        match pattern.strip_prefix(self.config_key()).and_then(|rest| rest.strip_prefix('.')) {
            Some(rest) if !has_field_of_same_name => rest,
            _ => pattern,
        }
    }

    pub(crate) fn shape(&self) -> &Shape {
        &self.patterns().shape
    }

    /// Whether the value at `path` is a secret, because a `secrets` pattern covers the key or
    /// because the key's name is like `token` or `password`.
    pub(crate) fn is_secret(&self, path: &[String]) -> bool {
        let takes_text = || {
            let wanted = self.shape().at(path).map_or(Wanted::Any, |shape| shape.wanted());
            matches!(wanted, Wanted::Text | Wanted::Array | Wanted::Any)
        };
        let is_name_of_secret = || {
            let member = self.group_at(path).filter(|member| member.name.key.is_other_name());
            member.is_some_and(|member| self.is_secret(&member.main_path()))
        };
        self.patterns().secrets.iter().any(|pattern| pattern.covers(path))
            || (path.last().is_some_and(|name| is_credential(name)) && takes_text())
            || (self.patterns().has_secret_with_other_name && is_name_of_secret())
    }

    /// Whether `scalar`, which is at `path`, is a secret. Unlike [`is_secret`](Self::is_secret),
    /// this also finds a credential that stands where the table expects another kind of value, as
    /// `api_key` does under `[providers]` when the provider's name is forgotten.
    pub(super) fn is_secret_value(&self, path: &[String], scalar: &Node) -> bool {
        let is_misplaced = || match self.shape().at(path).map(|shape| shape.wanted()) {
            Some(Wanted::Struct(_) | Wanted::Map) => true,
            Some(Wanted::Boolean) => scalar.as_bool().is_none(),
            Some(Wanted::Number) => matches!(scalar, Node::Text(_)) && scalar.as_number().is_none(),
            _ => false,
        };
        self.is_secret(path)
            || (path.last().is_some_and(|name| is_credential(name)) && is_misplaced())
    }

    /// Whether the text at `path` is hidden although it is not known to be a secret. It may be one
    /// under a misspelt name, in a table's place, or inside a credential that is written as a table.
    pub(super) fn may_be_secret(&self, path: &[String]) -> bool {
        let wanted = self.shape().at(path).map(|shape| shape.wanted());
        self.is_unknown(path)
            || matches!(wanted, Some(Wanted::Struct(_) | Wanted::Map))
            || (1..path.len()).any(|length| self.is_secret(&path[..length]))
    }

    /// The secrets at and below `value`. `path` is the path of `value` itself. The items of an
    /// array count as being at the array's own path.
    pub(crate) fn secrets_in(&self, path: &[String], value: ConfigValue<'_>) -> Vec<String> {
        let mut secrets = Vec::new();
        for_each_leaf(value, &mut path.to_vec(), &mut |path, leaf| {
            for item in leaf.items() {
                secrets.extend(self.secrets_in(path, item));
            }
            match leaf.node() {
                Some(Node::Bool(_)) | None => {}
                Some(node) if self.is_secret_value(path, node) => {
                    secrets.extend(node.scalar_text())
                }
                Some(_) => {}
            }
        });
        secrets
    }

    /// Whether a project may set `leaf` at `path`.
    pub(crate) fn is_for_projects(&self, path: &[String], leaf: ConfigValue<'_>) -> bool {
        let patterns = self.patterns();
        let is_empty_table = leaf.table().is_some();
        // A project may set a defining key only if a `project` pattern ends in that key's name. A
        // final `*` is not enough. The same condition stops a project from replacing a whole entry
        // with an array or a text.
        let is_unaffected_or_allowed = |defining_pattern: &Pattern| {
            let depth = defining_pattern.parts.len();
            let names_key_explicitly = |pattern: &Pattern| {
                pattern.parts.len() == depth
                    && pattern.covers(path)
                    && !pattern.parts[depth - 1].is_empty()
            };
            !defining_pattern.agrees_with(path)
                || (is_empty_table && path.len() < depth)
                || patterns.project.iter().any(names_key_explicitly)
        };
        patterns.project.iter().any(|pattern| pattern.covers(path))
            && patterns.defined_by.iter().all(is_unaffected_or_allowed)
            && !self.is_secret(path)
            && self.secrets_in(path, leaf).is_empty()
    }
}

impl Patterns {
    /// Whether a project may set the key at `path`, or any key inside it.
    pub fn may_be_for_projects(&self, path: &[String]) -> bool {
        self.project.iter().any(|pattern| pattern.agrees_with(path))
    }

    /// Whether the table at `path` is an entry that has defining keys.
    pub fn is_entry(&self, path: &[String]) -> bool {
        self.entry_patterns(path).next().is_some()
    }

    /// Whether an entry with defining keys can lie somewhere below `path`.
    pub fn has_entries_below(&self, path: &[String]) -> bool {
        let mut patterns = self.defined_by.iter();
        patterns.any(|pattern| pattern.parts.len() > path.len() + 1 && pattern.agrees_with(path))
    }

    /// Whether the key `name` defines the entry at `path`.
    pub fn defines(&self, path: &[String], name: &str) -> bool {
        self.entry_patterns(path)
            .any(|pattern| pattern.part_matches(&pattern.parts[path.len()], name))
    }

    /// The defining keys of the entry at `path`. The entry must have at least one of these keys.
    pub fn defining_keys(&self, path: &[String]) -> Vec<&'static str> {
        self.entry_patterns(path)
            .filter_map(|pattern| pattern.parts.last()?.last().copied())
            .collect()
    }

    fn entry_patterns(&self, path: &[String]) -> impl Iterator<Item = &Pattern> {
        let patterns = self.defined_by.iter();
        patterns.filter(move |pattern| {
            pattern.parts.len() == path.len() + 1 && pattern.agrees_with(path)
        })
    }
}
