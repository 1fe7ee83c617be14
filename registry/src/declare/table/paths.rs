//! Following a path of names through a table's shape. A path starts below the table's own key.

use super::TableInfo;
use crate::model::{ANY_NAME, Key};
use crate::toml::ConfigValue;
use crate::typed::Wanted;

impl TableInfo {
    /// Finds the value at `path` below `root`, under any alias or accepted spelling.
    pub(crate) fn find<'a>(
        &self,
        root: ConfigValue<'a>,
        path: &[String],
    ) -> Option<ConfigValue<'a>> {
        let (mut value, mut shape) = (root, self.shape().clone());
        for name in path {
            value = shape.entry(value, name)?.1;
            shape = shape.child_or_unknown(name);
        }
        Some(value)
    }

    /// The whole key for `path`, with the table's own key in front.
    pub(crate) fn full_key(&self, path: &[String]) -> Key {
        self.key_segments().map(str::to_owned).chain(path.iter().cloned()).collect()
    }

    /// Whether `path` leads to the same key as the start of `longer_path`.
    pub(crate) fn is_start_of(&self, path: &[String], longer_path: &[String]) -> bool {
        let mut shape = self.shape().clone();
        for (name, other_name) in path.iter().zip(longer_path) {
            if shape.id_of(name) != shape.id_of(other_name) {
                return false;
            }
            shape = shape.child_or_unknown(name);
        }
        path.len() <= longer_path.len()
    }

    /// Whether the table's shape allows a key at `path`.
    pub(crate) fn may_read(&self, path: &[String]) -> bool {
        self.shape().at(path).is_some()
    }

    /// Whether it is certain that nothing reads the key at `path`. Returns `false` for a key inside
    /// a typed table's array, since probing cannot see into arrays.
    pub(super) fn is_unknown(&self, path: &[String]) -> bool {
        let mut shape = self.shape().clone();
        for name in path {
            match shape.child(name) {
                Some(child) => shape = child,
                None if self.is_typed() => return matches!(shape.wanted(), Wanted::Struct(_)),
                None => return true,
            }
        }
        false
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
                    // An alias would name its field a second time.
                    names.extend(
                        shape.names().into_iter().filter(|&name| shape.field(name) == Some(name)),
                    );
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

    /// The dotted keys of the table's values, as for shell completion. Keys inside a map are left
    /// out, since the user chooses the names in a map.
    pub fn fixed_keys(&self) -> Vec<String> {
        // A recursive type would otherwise have no end.
        const MAX_DEPTH: usize = 5;
        let (mut keys, mut to_visit) = (Vec::new(), vec![(Vec::new(), self.shape().clone())]);
        while let Some((path, shape)) = to_visit.pop() {
            if !shape.is_table() {
                keys.push(self.full_key(&path).to_string());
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
