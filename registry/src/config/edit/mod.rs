//! Describes changes to the keys of a config file. The module `apply` makes the changes in the
//! text.

mod apply;

use std::rc::Rc;

pub(crate) use self::apply::apply;
use super::splice::Step;
use super::to_toml::node_to_toml;
use super::{Node, Table};
use crate::catalog::Catalog;
use crate::declare::{Flag, Host, SettingInfo, Value};
use crate::environment::Reading;
use crate::text::is_same_name;

/// A change to one flag's entry in a config file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Toggle {
    /// Write `true`.
    Enable,
    /// Write `false`.
    Disable,
    /// Remove the entry, so that the default applies.
    Reset,
}

impl Toggle {
    /// The value that the file has after the toggle, or `None` if the entry is removed.
    pub fn config_value(self) -> Option<bool> {
        match self {
            Self::Enable => Some(true),
            Self::Disable => Some(false),
            Self::Reset => None,
        }
    }
}

/// Sets or removes one key. If the file has the key under several spellings, the edit applies to
/// every spelling.
#[derive(Clone)]
pub(crate) struct Edit {
    /// The parts of the dotted key, starting at the root.
    path: Vec<KeyPart>,
    /// The new value, or `None` to remove the key.
    value: Option<NewValue>,
    on_table: OnTable,
    /// Whether the key is a flag's entry, or a key inside a flag's entry.
    is_in_flag: bool,
}

/// One part of a dotted key.
#[derive(Clone)]
struct KeyPart {
    /// The accepted names. The first name is the current name, and is used for writing. Any further
    /// names are former names.
    names: Vec<String>,
    /// Whether a key must match exactly. If not, matching ignores case and treats `-` and `_` as
    /// the same.
    is_exact: bool,
}

/// What an edit does if the key's current value is a table.
#[derive(Clone, Copy, PartialEq)]
enum OnTable {
    /// Replace an inline table, and fail for a table that has a header or dotted keys.
    Refuse,
    /// Replace any table.
    Replace,
    /// Leave the table as it is. Also, do not add the key if it is missing.
    Skip,
}

#[derive(Clone)]
enum NewValue {
    /// The value of a flag or a setting, as TOML text. The function tells whether an existing entry
    /// already has the same meaning. For example, `"on"` means the same as `true`.
    ByMeaning(String, Rc<dyn Fn(&Node) -> bool>),
    /// A TOML value. An existing entry matches only if the entry equals this value.
    Exact(Node),
}

impl NewValue {
    fn toml(&self) -> String {
        match self {
            Self::ByMeaning(toml, _) => toml.clone(),
            Self::Exact(node) => node_to_toml(node),
        }
    }

    fn matches(&self, entry: &Node) -> bool {
        match self {
            Self::ByMeaning(_, matches) => matches(entry),
            Self::Exact(node) => node == entry,
        }
    }
}

impl KeyPart {
    fn exact(name: &str) -> Self {
        Self { names: vec![name.to_owned()], is_exact: true }
    }

    fn any_spelling(name: &str) -> Self {
        Self { names: vec![name.to_owned()], is_exact: false }
    }

    fn of_flag(flag: &Flag) -> Self {
        let ids = [flag.id()].into_iter().chain(flag.former_ids().iter().copied());
        Self { names: ids.map(str::to_owned).collect(), is_exact: false }
    }

    fn matches(&self, key: &str) -> bool {
        self.names.iter().any(|name| name == key || (!self.is_exact && is_same_name(name, key)))
    }

    /// The entries of `table` that this part matches.
    fn entries<'a>(&self, table: Option<&'a Table>) -> Vec<Step<'a>> {
        let spellings = self
            .names
            .iter()
            .flat_map(|name| table.into_iter().flat_map(move |table| table.spellings(name)));
        spellings.filter(|(key, _)| self.matches(key)).collect()
    }
}

impl Edit {
    pub fn toggle(host: &Host, flag: &Flag, toggle: Toggle) -> Self {
        let value = toggle.config_value().map(|on| {
            NewValue::ByMeaning(on.to_string(), Rc::new(move |node| node.as_bool() == Some(on)))
        });
        let path = vec![KeyPart::any_spelling(host.flags_table), KeyPart::of_flag(flag)];
        Self { path, value, on_table: OnTable::Refuse, is_in_flag: true }
    }

    /// Removes an undeclared flag's entry from the table of flags.
    pub fn remove_unknown(host: &Host, id: &str) -> Self {
        let path = vec![KeyPart::any_spelling(host.flags_table), KeyPart::any_spelling(id)];
        Self { path, value: None, on_table: OnTable::Refuse, is_in_flag: false }
    }

    /// Returns one edit that sets or removes the setting's key, and one edit to remove each former
    /// key.
    ///
    /// `value` pairs the parsed value with the text that the user typed. If the setting is an
    /// opt-out, a parsed `true` means "opt out", and the edit writes `false` to the config key.
    pub fn setting(
        info: &SettingInfo,
        value: Option<(&Value, &str)>,
        catalog: &Catalog,
    ) -> Vec<Self> {
        let value = value.map(|(value, typed_text)| {
            let setting = info.clone();
            let wanted_value = Reading::Valid(value.clone());
            let matches = move |node: &Node| {
                setting.rule.read_config(node).map(|value| setting.wrap_if_secret(value))
                    == wanted_value
            };
            NewValue::ByMeaning(info.rule.to_toml(value, typed_text), Rc::new(matches))
        });
        let edit = |key: &str, value| {
            let path = key.split('.').map(KeyPart::any_spelling).collect();
            Self::new(path, value, OnTable::Refuse, catalog)
        };
        let former_key_removals = info.former_config().iter().map(|key| edit(key, None));
        [edit(info.config_key().unwrap_or_default(), value)]
            .into_iter()
            .chain(former_key_removals)
            .collect()
    }

    /// Sets or removes a key of a declared table. `names` are the parts of the key. The file must
    /// spell them exactly the same way.
    pub fn table_key(names: &[String], value: Option<Node>, catalog: &Catalog) -> Self {
        let path = names.iter().map(|name| KeyPart::exact(name)).collect();
        Self::new(path, value.map(NewValue::Exact), OnTable::Replace, catalog)
    }

    fn new(
        mut path: Vec<KeyPart>,
        value: Option<NewValue>,
        on_table: OnTable,
        catalog: &Catalog,
    ) -> Self {
        let mut is_in_flag = false;
        // A key inside a flag's entry must be found under every spelling and former id of the flag.
        if let [table, id, _, ..] = &mut path[..]
            && is_same_name(&table.names[0], catalog.host().flags_table)
            && let Some(flag_index) = catalog.index_of_id(&id.names[0])
        {
            table.is_exact = false;
            *id = KeyPart::of_flag(catalog.flags()[flag_index]);
            is_in_flag = true;
        }
        Self { path, value, on_table, is_in_flag }
    }
}
