//! The keys that a config file may have, as a tree.

use std::borrow::Cow;

use crate::declare::{Declaration, KeyGroup, Kind, TableKey, Type};
use crate::model::ANY_NAME;
use crate::text::{is_same_name, key_parts};

/// The initial capacity of `children`. It is enough for most tables.
const USUAL_CHILD_COUNT: usize = 8;

/// One node in the tree of known keys. A node is either a single config key, or a table that
/// contains more keys.
#[derive(Debug, Clone, Default)]
pub(crate) struct KnownKey {
    pub name: &'static str,
    /// Whether this is a setting's key, or a table that contains a setting's key at any depth.
    pub is_declared: bool,
    /// If this is a setting's key, the position of that setting in the catalog.
    pub setting: Option<usize>,
    /// Whether this key is a former name of the setting.
    pub is_former: bool,
    /// If this is a key of an untyped table, its declaration. Another name has its main key's.
    pub table_key: Option<&'static TableKey>,
    pub value_type: Option<Type>,
    /// In the tree of one untyped table, the children that may stand under several names.
    pub groups: Vec<KeyGroup>,
    pub has_groups_within: bool,
    /// The children that are, or that hold, another name of one of those.
    pub ways_to_other_names: Vec<&'static str>,
    children: Vec<Self>,
}

impl KnownKey {
    /// Builds the tree of the keys of all settings and tables. Its root is the top level of a file.
    pub(super) fn of_declarations(declarations: &[Declaration]) -> Self {
        let mut root = Self::default();
        for (index, declaration) in declarations.iter().enumerate() {
            match (declaration.kind, &declaration.key) {
                (Kind::Table(table), _) => root.add_table(table.config_key(), &[]),
                (Kind::Setting | Kind::HostSetting(_), Some(Cow::Borrowed(key))) => {
                    root.add(key, true).setting = Some(index)
                }
                _ => {}
            }
            for key in declaration.former_config() {
                let former_key = root.add(key, true);
                former_key.setting = Some(index);
                former_key.is_former = true;
            }
        }
        root
    }

    /// Builds the tree of one untyped table's keys.
    pub fn of_table(keys: &'static [TableKey]) -> Self {
        let mut table = Self::default();
        table.add_table("", keys);
        for group in keys.iter().filter_map(|key| KeyGroup::of(key, keys)) {
            let mut parent = &mut table;
            parent.has_groups_within = true;
            let way = group.main_key.pattern().rsplit_once('.').map(|(way, _)| key_parts(way));
            for name in way.into_iter().flatten() {
                parent = parent.add(name, false);
                parent.has_groups_within = true;
            }
            for name in group.names.iter().filter(|name| !name.is_main()) {
                if !parent.ways_to_other_names.contains(&name.path[0]) {
                    parent.ways_to_other_names.push(name.path[0]);
                }
            }
            parent.groups.push(group);
        }
        table
    }

    /// Adds a table at the dotted `key`, along with the known `keys` inside it.
    pub fn add_table(&mut self, key: &'static str, keys: &'static [TableKey]) {
        let table = if key.is_empty() { self } else { self.add(key, false) };
        for key in keys {
            let main_key = key.main_key().filter(|_| key.is_other_name());
            let main_key = main_key.and_then(|main| keys.iter().find(|own| own.pattern() == main));
            let (node, declared) = (table.add(key.pattern(), false), main_key.unwrap_or(key));
            (node.table_key, node.value_type) = (Some(declared), declared.value_type);
        }
    }

    /// Whether this subtree has an untyped table's key that any config file may set. That excludes
    /// `UserFileOnly` keys.
    pub fn is_read_from_all_files(&self) -> bool {
        self.table_key.is_some_and(|key| !key.is_user_file_only())
            || self.children.iter().any(Self::is_read_from_all_files)
    }

    /// Returns the node for the dotted `key`, after adding any nodes that are missing.
    fn add(&mut self, key: &'static str, is_declared: bool) -> &mut Self {
        let mut table = self;
        for name in key_parts(key) {
            // Related keys are declared together, so search from the newest child.
            let existing_index =
                table.children.iter().rposition(|child| is_same_name(child.name, name));
            let index = existing_index.unwrap_or_else(|| {
                if table.children.is_empty() {
                    table.children.reserve(USUAL_CHILD_COUNT);
                }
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

    /// The children that have fixed names.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(|child| child.name != ANY_NAME)
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children().find(|child| is_same_name(child.name, name))
    }

    /// The child `*`. In some tables the user chooses the names of the entries, and this child
    /// describes each such entry.
    pub fn any_child(&self) -> Option<&Self> {
        self.children.iter().find(|child| child.name == ANY_NAME)
    }

    /// The dotted key that leads from this table to `descendant`.
    pub fn key_of(&self, descendant: &Self) -> Option<String> {
        self.children.iter().find_map(|child| match std::ptr::eq(child, descendant) {
            true => Some(child.name.to_owned()),
            false => Some(format!("{}.{}", child.name, child.key_of(descendant)?)),
        })
    }

    /// The catalog positions of the settings in this subtree. Former keys do not count.
    pub fn settings_below(&self) -> Vec<usize> {
        let descendant_settings = self.children.iter().flat_map(Self::settings_below);
        let own_setting = if self.is_former { None } else { self.setting };
        own_setting.into_iter().chain(descendant_settings).collect()
    }
}
