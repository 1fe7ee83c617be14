//! What a table's declaration says about each of its keys: whether it is a secret, whether a project
//! may set it, and whether it defines its entry.

use super::TableInfo;
use super::shape::{Shape, TypeShape, Wanted};
use super::values::{for_each_leaf, scalar_text};
use crate::catalog::KnownKey;
use crate::config::{ConfigValue, Node};
use crate::redact::is_credential;
use crate::text::is_same;

pub(super) struct Rules {
    pub shape: Shape,
    project: Vec<Pattern>,
    secrets: Vec<Pattern>,
    defined_by: Vec<Pattern>,
}

/// A dotted key in which `*` is any one name. It covers all that is below it.
struct Pattern {
    /// Each part has its aliases too, so that none of them gets round the pattern. `*` has no names.
    parts: Vec<Vec<&'static str>>,
    is_exact: bool,
}

impl Pattern {
    fn new(text: &'static str, root: &Shape, is_exact: bool) -> Self {
        let (mut shape, mut parts) = (root.clone(), Vec::new());
        for name in text.split('.') {
            let mut names = shape.names();
            names.retain(|&other| shape.id_of(other) == shape.id_of(name));
            if name != "*" {
                names.push(name);
            }
            parts.push(names);
            shape = shape.child_or_unknown(name);
        }
        Self { parts, is_exact }
    }

    /// Whether the two agree as far as the shorter one goes.
    fn agrees_with(&self, path: &[String]) -> bool {
        self.parts.iter().zip(path).all(|(names, name)| self.part_matches(names, name))
    }

    fn part_matches(&self, names: &[&str], name: &str) -> bool {
        names.is_empty()
            || names.iter().any(|&own| own == name || (!self.is_exact && is_same(own, name)))
    }

    fn covers(&self, path: &[String]) -> bool {
        self.parts.len() <= path.len() && self.agrees_with(path)
    }
}

impl TableInfo {
    pub(super) fn rules(&self) -> &Rules {
        self.rules.get_or_init(|| {
            let shape = match self.typed {
                Some((_, probe)) => Shape::Typed(TypeShape::root(probe)),
                // It is made once, and lives as long as the declaration does.
                None => Shape::Untyped(Box::leak(Box::new(KnownKey::of_table(self.keys)))),
            };
            let patterns = |texts: &[&'static str]| {
                texts
                    .iter()
                    .map(|text| Pattern::new(self.relative(text, &shape), &shape, self.is_typed()))
                    .collect()
            };
            Rules {
                project: patterns(self.project),
                secrets: patterns(self.secrets),
                defined_by: patterns(self.defined_by),
                shape,
            }
        })
    }

    /// A pattern starts below the table's key, and may also have that key before it.
    pub(super) fn relative(&self, pattern: &'static str, shape: &Shape) -> &'static str {
        let is_own_field = self.prefix().next().is_some_and(|first| shape.names().contains(&first));
        match pattern.strip_prefix(self.config_key()).and_then(|rest| rest.strip_prefix('.')) {
            Some(rest) if !is_own_field => rest,
            _ => pattern,
        }
    }

    pub(super) fn shape(&self) -> &Shape {
        &self.rules().shape
    }

    /// Whether the value at `path` is a secret, by a pattern or by its name.
    pub(crate) fn is_secret(&self, path: &[String]) -> bool {
        let takes_text = || {
            let wanted = self.shape().at(path).map_or(Wanted::Any, |shape| shape.wanted());
            matches!(wanted, Wanted::Text | Wanted::Array | Wanted::Any)
        };
        self.rules().secrets.iter().any(|pattern| pattern.covers(path))
            || (path.last().is_some_and(|name| is_credential(name)) && takes_text())
    }

    /// The secrets at and below `value`, which is at `path`. An array's items have the array's path.
    pub(crate) fn secrets_in(&self, path: &[String], value: ConfigValue<'_>) -> Vec<String> {
        let mut found = Vec::new();
        for_each_leaf(value, &mut path.to_vec(), &mut |path, leaf| {
            for item in leaf.items() {
                found.extend(self.secrets_in(path, item));
            }
            match leaf.raw() {
                Some(Node::Bool(_)) | None => {}
                Some(node) if self.is_secret(path) => found.extend(scalar_text(node)),
                Some(_) => {}
            }
        });
        found
    }

    /// Whether a project may set `leaf` at `path`.
    pub(crate) fn is_for_projects(&self, path: &[String], leaf: ConfigValue<'_>) -> bool {
        let rules = self.rules();
        let is_empty_table = leaf.table().is_some();
        // This also refuses an array or a text that takes the place of a whole entry.
        let is_named_if_defining = |defining: &Pattern| {
            let depth = defining.parts.len();
            let names_it = |own: &Pattern| {
                own.parts.len() == depth && own.covers(path) && !own.parts[depth - 1].is_empty()
            };
            !defining.agrees_with(path)
                || (is_empty_table && path.len() < depth)
                || rules.project.iter().any(names_it)
        };
        rules.project.iter().any(|pattern| pattern.covers(path))
            && rules.defined_by.iter().all(is_named_if_defining)
            && !self.is_secret(path)
            && self.secrets_in(path, leaf).is_empty()
    }
}

impl Rules {
    /// Whether keys of the table at `path` define it.
    pub fn is_entry(&self, path: &[String]) -> bool {
        self.entry_patterns(path).next().is_some()
    }

    pub fn has_entries_below(&self, path: &[String]) -> bool {
        let mut patterns = self.defined_by.iter();
        patterns.any(|pattern| pattern.parts.len() > path.len() + 1 && pattern.agrees_with(path))
    }

    /// Whether the key `name` defines the entry at `path`.
    pub fn defines(&self, path: &[String], name: &str) -> bool {
        self.entry_patterns(path)
            .any(|pattern| pattern.part_matches(&pattern.parts[path.len()], name))
    }

    /// The keys of which the entry at `path` needs one.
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
