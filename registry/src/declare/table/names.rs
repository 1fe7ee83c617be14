//! The several names that one key of an untyped table may have.

use super::{Shape, TableInfo, TableKey};
use crate::text::{is_same_name, key_parts};

/// A key that the merge has to look for itself, since it may stand under another name, or may need a
/// value where nobody gives one.
#[derive(Debug, Clone)]
pub(crate) struct KeyGroup {
    pub main_key: &'static TableKey,
    pub main_name: &'static str,
    /// All its names, with the main one, in the order in which they win within one file.
    pub names: Vec<KeyName>,
}

#[derive(Debug, Clone)]
pub(crate) struct KeyName {
    pub key: &'static TableKey,
    /// The way to it from the table that has the main key.
    pub path: Vec<&'static str>,
}

impl KeyGroup {
    /// The group of `main_key`, if it needs one. `keys` are all the keys of its table.
    pub fn of(main_key: &'static TableKey, keys: &'static [TableKey]) -> Option<Self> {
        let is_other = |key: &TableKey| key.main_key() == Some(main_key.pattern());
        if !main_key.is_unset_unlimited && !keys.iter().any(is_other) {
            return None;
        }
        let (depth, main_name) = key_parts(main_key.pattern()).enumerate().last()?;
        let members = keys.iter().filter(|key| is_other(key) || std::ptr::eq(*key, main_key));
        let names = members
            .map(|key| KeyName { key, path: key_parts(key.pattern()).skip(depth).collect() });
        Some(Self { main_key, main_name, names: names.collect() })
    }
}

impl KeyName {
    pub fn is_main(&self) -> bool {
        self.key.main_key().is_none()
    }

    /// The whole path of this name, where `table` is that of the table with the main key.
    pub fn below(&self, table: &[String]) -> Vec<String> {
        table.iter().cloned().chain(self.path.iter().map(|&name| name.to_owned())).collect()
    }
}

/// A path that leads to one of a group's names.
pub(crate) struct GroupMember<'a> {
    /// The start of the path, up to the table that has the main key.
    pub table: &'a [String],
    pub group: &'static KeyGroup,
    pub name: &'static KeyName,
}

impl GroupMember<'_> {
    pub fn main_path(&self) -> Vec<String> {
        [self.table, &[self.group.main_name.to_owned()]].concat()
    }
}

impl TableInfo {
    /// The group that the key at `path` belongs to.
    pub(crate) fn group_at<'a>(&self, path: &'a [String]) -> Option<GroupMember<'a>> {
        let mut shape: Shape = self.shape().clone();
        for depth in 0..path.len() {
            let (table, rest) = path.split_at(depth);
            let is_asked = |name: &&KeyName| {
                name.path.len() == rest.len()
                    && name.path.iter().zip(rest).all(|(own, asked)| is_same_name(own, asked))
            };
            for group in shape.groups() {
                if let Some(name) = group.names.iter().find(is_asked) {
                    return Some(GroupMember { table, group, name });
                }
            }
            shape = shape.child(&path[depth])?;
        }
        None
    }
}
