//! The keys that a config file may have, as a tree.

use super::Catalog;
use crate::declare::ValueKind;
use crate::text::is_same;

const ANY_NAME: &str = "*";

/// A key, or a table of keys.
#[derive(Debug, Clone, Default)]
pub(crate) struct KnownKey {
    pub name: &'static str,
    /// Whether it is a setting's key, or a table on the way to one.
    pub is_declared: bool,
    /// The setting that it is the key of, by its position in the catalog.
    pub setting: Option<usize>,
    pub is_former: bool,
    /// Set for a key of an untyped table.
    pub value_kind: Option<ValueKind>,
    children: Vec<Self>,
}

impl KnownKey {
    /// The top level of the file, with the settings' keys.
    pub(super) fn of_settings(catalog: &Catalog) -> Self {
        let mut root = Self::default();
        for (position, info) in catalog.settings().enumerate() {
            if let Some(key) = info.config_key() {
                root.add(key, true).setting = Some(position);
            }
            for key in info.former_config() {
                let former = root.add(key, true);
                (former.setting, former.is_former) = (Some(position), true);
            }
        }
        root
    }

    /// An untyped table, with its keys.
    pub fn of_table(keys: &[(&'static str, ValueKind)]) -> Self {
        let mut table = Self::default();
        table.add_table("", keys);
        table
    }

    /// Adds the table at `key`, and those of its keys that are known.
    pub fn add_table(&mut self, key: &'static str, keys: &[(&'static str, ValueKind)]) {
        let table = if key.is_empty() { self } else { self.add(key, false) };
        for &(key, kind) in keys {
            table.add(key, false).value_kind = Some(kind);
        }
    }

    /// Whether it is, or leads to, a key that other files than the user's may set.
    pub fn is_layered(&self) -> bool {
        self.value_kind.is_some_and(|kind| kind != ValueKind::UserFileOnly)
            || self.children.iter().any(Self::is_layered)
    }

    fn add(&mut self, key: &'static str, is_declared: bool) -> &mut Self {
        let mut table = self;
        for name in key.split('.') {
            let known = table.children.iter().position(|child| is_same(child.name, name));
            let index = known.unwrap_or_else(|| {
                table.children.push(Self { name, is_declared, ..Self::default() });
                table.children.len() - 1
            });
            table = &mut table.children[index];
        }
        table
    }

    pub fn is_table(&self) -> bool {
        !self.children.is_empty()
    }

    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(|child| child.name != ANY_NAME)
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children().find(|child| is_same(child.name, name))
    }

    /// What each entry is like, if the user chooses the names in this table.
    pub fn any_child(&self) -> Option<&Self> {
        self.children.iter().find(|child| child.name == ANY_NAME)
    }

    /// The position of each setting whose key is this one or below it.
    pub fn settings_below(&self) -> Vec<usize> {
        let below = self.children.iter().flat_map(Self::settings_below);
        let own = if self.is_former { None } else { self.setting };
        own.into_iter().chain(below).collect()
    }
}
