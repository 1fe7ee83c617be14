//! Matching a table's keys against a pattern. Policy rules and overrides use patterns. A pattern is
//! a path of names, in which `*` matches any one name. A table's "shape" says which keys the table
//! has, and what kind of value each key takes.

use super::TableInfo;
use super::shape::{Shape, Wanted};
use crate::config::{Item, Node, key_to_toml};
use crate::text::folded;

pub(crate) const ANY_NAME: &str = "*";

/// A value that a pattern matched.
pub(super) struct PatternMatch<'a> {
    pub path: &'a [String],
    pub item: &'a Item,
    pub shape: &'a Shape,
    /// Whether the value is an array or a string where the pattern expects a table. A Rust type may
    /// accept such a shorthand, as in `server = "command"`. The shorthand may then set the key that
    /// the pattern names.
    pub is_shorthand: bool,
}

impl TableInfo {
    /// Copies `root`, and passes each value that matches `pattern` through `change`. If `change`
    /// returns `None`, the value is removed. A table that becomes empty is removed too.
    pub(super) fn rewrite(
        &self,
        root: &Item,
        pattern: &[String],
        change: &mut dyn FnMut(PatternMatch<'_>) -> Option<Item>,
    ) -> Option<Item> {
        rewrite(root, pattern, self.shape(), &mut Vec::new(), change)
    }

    /// Whether `pattern` matches the key at `path`, or a table that contains that key.
    pub(crate) fn pattern_covers(&self, pattern: &[String], path: &[String]) -> bool {
        let mut shape = self.shape().clone();
        for (pattern_name, name) in pattern.iter().zip(path) {
            if !matches(pattern_name, name, &shape) {
                return false;
            }
            shape = shape.child_or_unknown(name);
        }
        pattern.len() <= path.len()
    }

    /// The canonical form of `path`. All aliases and spellings of one key have the same canonical
    /// form.
    pub(crate) fn canonical_path(&self, path: &[String]) -> Vec<String> {
        let (mut shape, mut names) = (self.shape().clone(), Vec::new());
        for name in path {
            let field =
                shape.names().into_iter().find(|field| shape.id_of(field) == shape.id_of(name));
            names.push(match field {
                Some(field) => field.to_owned(),
                None if self.is_typed() => name.clone(),
                None => folded(name),
            });
            shape = shape.child_or_unknown(name);
        }
        names
    }

    /// The pattern as a dotted key, with the table's own key in front.
    pub(crate) fn full_pattern(&self, pattern: &[String]) -> String {
        dotted_pattern(self.key_segments().map(str::to_owned).chain(pattern.iter().cloned()))
    }

    /// The paths in the table's shape that `pattern` can match. A `*` expands to a struct's field
    /// names. In a map it stays `*`, since a map has no fixed names.
    pub(crate) fn keys_named_by(&self, pattern: &[String]) -> Vec<Vec<String>> {
        let mut matching_keys = vec![(Vec::new(), self.shape().clone())];
        for pattern_name in pattern {
            let mut child_keys = Vec::new();
            for (path, shape) in matching_keys {
                let mut names = vec![pattern_name.as_str()];
                if pattern_name == ANY_NAME {
                    names.extend(shape.names());
                }
                for name in names {
                    if let Some(child) = shape.child(name) {
                        child_keys.push(([&path[..], &[name.to_owned()]].concat(), child));
                    }
                }
            }
            matching_keys = child_keys;
        }
        matching_keys.into_iter().map(|(path, _)| path).collect()
    }

    /// Whether the key at `path` is known to be a table.
    pub(crate) fn is_table_at(&self, path: &[String]) -> bool {
        let wanted = self.shape().at(path).map(|shape| shape.wanted());
        matches!(wanted, Some(Wanted::Map | Wanted::Struct(_)))
    }
}

/// Joins `names` with dots, and quotes each name that needs quotes. `*` is not quoted.
pub(crate) fn dotted_pattern(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    let written = |name: &str| if name == ANY_NAME { name.to_owned() } else { key_to_toml(name) };
    Vec::from_iter(names.into_iter().map(|name| written(name.as_ref()))).join(".")
}

fn matches(pattern_name: &str, name: &str, shape: &Shape) -> bool {
    pattern_name == ANY_NAME || shape.id_of(pattern_name) == shape.id_of(name)
}

fn rewrite(
    item: &Item,
    pattern: &[String],
    shape: &Shape,
    path: &mut Vec<String>,
    change: &mut dyn FnMut(PatternMatch<'_>) -> Option<Item>,
) -> Option<Item> {
    let [pattern_name, rest @ ..] = pattern else {
        return change(PatternMatch { path, item, shape, is_shorthand: false });
    };
    let table = match (&item.value, shape.wanted()) {
        (Node::Table(table), _) if !table.is_empty() => table,
        (Node::Array(_), Wanted::Any | Wanted::Struct(_)) | (Node::Text(_), Wanted::Any) => {
            return change(PatternMatch { path, item, shape, is_shorthand: true });
        }
        _ => return Some(item.clone()),
    };
    let mut entries = Vec::new();
    for (name, inner) in table.shared_entries() {
        let mut kept_item = Some(inner.clone());
        if matches(pattern_name, name, shape)
            && let Some(child) = shape.child(name)
        {
            path.push(name.to_string());
            kept_item = rewrite(inner, rest, &child, path, change);
            path.pop();
        }
        if let Some(kept_item) = kept_item {
            entries.push((name.clone(), kept_item));
        }
    }
    if entries.is_empty() { None } else { Some(item.with_value(Node::Table(entries.into()))) }
}
