//! The keys that the user's file may have, as a tree.

use crate::catalog::Catalog;
use crate::text::is_same;

const ANY_NAME: &str = "*";

/// A key, or a table of keys.
#[derive(Default)]
pub(super) struct KnownKey {
    pub name: &'static str,
    /// Whether it is a setting's key, or a table on the way to one.
    pub is_declared: bool,
    children: Vec<Self>,
}

impl KnownKey {
    /// The top level of the file.
    pub fn root(catalog: &Catalog) -> Self {
        let mut root = Self::default();
        catalog.settings().filter_map(|info| info.config_key()).for_each(|key| root.add(key, true));
        catalog.host().other_keys.iter().for_each(|key| root.add(key, false));
        root
    }

    fn add(&mut self, key: &'static str, is_declared: bool) {
        let mut table = self;
        for name in key.split('.') {
            let known = table.children.iter().position(|child| is_same(child.name, name));
            let index = known.unwrap_or_else(|| {
                table.children.push(Self { name, is_declared, children: Vec::new() });
                table.children.len() - 1
            });
            table = &mut table.children[index];
        }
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
}
