//! Describes changes to the keys of a config file, and applies them to its text.

use std::rc::Rc;
use std::sync::Arc;

use super::splice::{self, Step};
use super::written::{written_key, written_value};
use super::{Document, Item, Node, Table};
use crate::catalog::Catalog;
use crate::declare::{Flag, Host, SettingInfo, Value};
use crate::environment::Reading;
use crate::report::{Diagnostic, Problem};
use crate::text::{is_same, quoted};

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
/// all of them.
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
    /// The accepted names. The first is the current name, which is used for writing. Any others are
    /// former names.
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
    /// Leave the table as it is. Such an edit also never adds the key if it is missing.
    Skip,
}

#[derive(Clone)]
enum NewValue {
    /// The value of a flag or a setting, as TOML text. The function tells whether an existing entry
    /// already means the same, as `"on"` does for `true`.
    Typed(String, Rc<dyn Fn(&Node) -> bool>),
    /// A value that an existing entry matches only if it is equal.
    Exact(Node),
}

impl NewValue {
    fn toml(&self) -> String {
        match self {
            Self::Typed(toml, _) => toml.clone(),
            Self::Exact(node) => written_value(node),
        }
    }

    fn matches(&self, entry: &Node) -> bool {
        match self {
            Self::Typed(_, matches) => matches(entry),
            Self::Exact(node) => node == entry,
        }
    }
}

impl KeyPart {
    fn new(name: &str, is_exact: bool) -> Self {
        Self { names: vec![name.to_owned()], is_exact }
    }

    fn of_flag(flag: &Flag) -> Self {
        let ids = [flag.id()].into_iter().chain(flag.former_ids().iter().copied());
        Self { names: ids.map(str::to_owned).collect(), is_exact: false }
    }

    fn matches(&self, key: &str) -> bool {
        self.names.iter().any(|name| name == key || (!self.is_exact && is_same(name, key)))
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
            NewValue::Typed(on.to_string(), Rc::new(move |node| node.as_bool() == Some(on)))
        });
        let path = vec![KeyPart::new(host.flags_table, false), KeyPart::of_flag(flag)];
        Self { path, value, on_table: OnTable::Refuse, is_in_flag: true }
    }

    /// Removes a key of the flags' table that is no flag's id.
    pub fn remove_unknown(host: &Host, id: &str) -> Self {
        let path = vec![KeyPart::new(host.flags_table, false), KeyPart::new(id, false)];
        Self { path, value: None, on_table: OnTable::Refuse, is_in_flag: false }
    }

    /// The edits that set or remove a setting's key, and that remove its former keys.
    ///
    /// `value` pairs the parsed value with the text that the user typed. For an opt-out, the parsed
    /// value is `true` for opting out, as in the setting's variable.
    pub fn setting(
        info: &SettingInfo,
        value: Option<(&Value, &str)>,
        catalog: &Catalog,
    ) -> Vec<Self> {
        let value = value.map(|(value, typed)| {
            let setting = info.clone();
            let wanted = Reading::Valid(value.clone());
            let matches = move |node: &Node| {
                setting.rule.read_config(node).map(|value| setting.wrap_if_secret(value)) == wanted
            };
            NewValue::Typed(info.rule.to_toml(value, typed), Rc::new(matches))
        });
        let edit = |key: &str, value| {
            let path = key.split('.').map(|name| KeyPart::new(name, false)).collect();
            Self::new(path, value, OnTable::Refuse, catalog)
        };
        let former = info.former_config().iter().map(|key| edit(key, None));
        [edit(info.config_key().unwrap_or_default(), value)].into_iter().chain(former).collect()
    }

    /// Sets or removes a key of a declared table. `names` are the parts of the key, and must match
    /// exactly.
    pub fn table_key(names: &[String], value: Option<Node>, catalog: &Catalog) -> Self {
        let path = names.iter().map(|name| KeyPart::new(name, true)).collect();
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
            && is_same(&table.names[0], catalog.host().flags_table)
            && let Some(position) = catalog.index_of_id(&id.names[0])
        {
            table.is_exact = false;
            *id = KeyPart::of_flag(catalog.flags()[position]);
            is_in_flag = true;
        }
        Self { path, value, on_table, is_in_flag }
    }

    pub fn has_entry_in(&self, document: &Document) -> bool {
        !entries(&self.path, document).is_empty()
    }

    /// An edit of the key `name` inside this edit's key.
    fn child_edit(&self, name: KeyPart, value: Option<NewValue>) -> Self {
        Self { path: [&self.path[..], &[name]].concat(), value, ..self.clone() }
    }

    /// Splits this edit into simpler ones, depending on what `document` already has.
    fn split(&self, document: &Document) -> Vec<Self> {
        // Larger tables are replaced as a whole, because each key that is set on its own costs one
        // more parse of the file.
        const MAX_SEPARATE_KEYS: usize = 50;
        let items = |path| {
            Vec::from_iter(entries(path, document).iter().filter_map(|route| Some(route.last()?.1)))
        };
        let mut parts = Vec::new();
        let existing_items = items(&self.path);
        let has_table = existing_items.iter().any(|item| item.value.as_table().is_some());

        // If a flag's entry is a table of options, a toggle changes the `enabled` key in it.
        if self.is_in_flag && self.path.len() == 2 && has_table {
            let enabled =
                self.child_edit(KeyPart::new(Flag::ENABLED_KEY, false), self.value.clone());
            return vec![Self { on_table: OnTable::Skip, ..self.clone() }, enabled];
        }
        // Before an option can be added to a flag, `x = true` must become `x = { enabled = true }`.
        if self.is_in_flag
            && self.path.len() > 2
            && self.value.is_some()
            && let Some(plain_entry) =
                items(&self.path[..2]).into_iter().find(|item| item.value.as_table().is_none())
        {
            let table = [(Flag::ENABLED_KEY.to_owned(), plain_entry.clone())].into_iter().collect();
            let value = Some(NewValue::Exact(Node::Table(table)));
            parts.push(Self {
                path: self.path[..2].to_vec(),
                value,
                on_table: OnTable::Skip,
                is_in_flag: true,
            });
        }
        match &self.value {
            // Set a table key by key. An existing table then keeps its header and its comments, and
            // a new table gets a header.
            Some(NewValue::Exact(Node::Table(new)))
                if (1..=MAX_SEPARATE_KEYS).contains(&new.iter().count())
                    && (has_table || existing_items.is_empty()) =>
            {
                for (name, item) in new.in_file_order() {
                    parts.push(self.child_edit(
                        KeyPart::new(name, true),
                        Some(NewValue::Exact(item.value.clone())),
                    ));
                }
                let old = existing_items
                    .iter()
                    .filter_map(|item| item.value.as_table())
                    .flat_map(Table::iter);
                let keys_to_remove =
                    Vec::from_iter(old.filter(|(name, _)| new.exact(name).is_none()));
                if keys_to_remove.len() > MAX_SEPARATE_KEYS {
                    return vec![self.clone()];
                }
                parts.extend(
                    keys_to_remove
                        .into_iter()
                        .map(|(name, _)| self.child_edit(KeyPart::new(name, true), None)),
                );
            }
            _ => parts.push(self.clone()),
        }
        parts
    }

    /// Makes the next single change to the text. Returns `None` when no more changes are needed.
    fn next_text(&self, document: &Document) -> Result<Option<String>, Diagnostic> {
        let entries = entries(&self.path, document);
        if let Some(value) = &self.value
            && entries.is_empty()
            && self.on_table != OnTable::Skip
        {
            return self.add(document, &value.toml()).map(Some);
        }
        let needs_change = |item: &Item| {
            self.applies_to(item) && self.value.as_ref().is_none_or(|new| !new.matches(&item.value))
        };
        let mut entries = entries.iter().filter_map(|route| route.split_last());
        let Some((&(key, item), route)) = entries.find(|((_, item), _)| needs_change(item)) else {
            return Ok(None);
        };
        Ok(Some(match &self.value {
            Some(value) if document.is_assigned(item) => {
                splice::set_value(document, item, &value.toml())
            }
            None if document.is_assigned(item) => splice::remove(document, route, item),
            _ if self.on_table == OnTable::Replace => splice::remove_table(document, route, item),
            _ => {
                let message =
                    format!("`{key}` is a table here, and changing it would lose its keys");
                return Err(Diagnostic::error(Problem::InvalidValue, message)
                    .at(document.locate(item))
                    .with_fix("remove that table, or give it another name"));
            }
        }))
    }

    fn applies_to(&self, item: &Item) -> bool {
        self.on_table != OnTable::Skip || item.value.as_table().is_none()
    }

    /// Returns the text with the key added, along with any tables that are missing on the way to
    /// it.
    fn add(&self, document: &Document, value: &str) -> Result<String, Diagnostic> {
        let written = Vec::from_iter(self.path.iter().map(|name| written_key(&name.names[0])));
        let last = self.path.len() - 1;
        // Follow the tables that the file already has.
        let mut route = Vec::new();
        for part in &self.path[..last] {
            let name = &part.names[0];
            let spellings = part.entries(table_at(document, &route));
            let tables = spellings.iter().filter(|(_, item)| item.value.as_table().is_some());
            // Prefer the exact spelling, and then the first one in the file.
            if let Some(&step) = tables.min_by_key(|&&(key, item)| (key != name, item.key.start)) {
                route.push(step);
            } else if let Some((_, item)) = spellings.iter().find(|(key, _)| key == name) {
                let (table, key) = (quoted(name), quoted(&self.path[last].names[0]));
                let message = format!("{table} is not a table, so it cannot hold {key}");
                return Err(Diagnostic::error(Problem::InvalidValue, message)
                    .at(document.locate(item))
                    .with_fix("remove it, and try again"));
            } else {
                break;
            }
        }
        let missing = Vec::from_iter(written[route.len()..last].iter().map(String::as_str));
        Ok(splice::insert(document, &route, &missing, &format!("{} = {value}", written[last])))
    }

    /// The most text changes that this edit can need, as a guard against an endless loop. Each
    /// change updates one spelling of the key, removes one key of a table, or adds the entry.
    fn max_steps(&self, document: &Document) -> usize {
        fn size(item: &Item) -> usize {
            let inner = item.value.as_table().into_iter().flat_map(Table::iter);
            1 + inner.map(|(_, inner)| size(inner)).sum::<usize>()
        }
        let entries = entries(&self.path, document);
        1 + entries.iter().filter_map(|route| Some(size(route.last()?.1))).sum::<usize>()
    }
}

/// Finds every entry that matches `path`. Each is returned as the steps from the root to that
/// entry.
fn entries<'a>(path: &[KeyPart], document: &'a Document) -> Vec<Vec<Step<'a>>> {
    let mut routes = vec![Vec::new()];
    for name in path {
        let longer = routes.iter().flat_map(|route| {
            let steps = name.entries(table_at(document, route)).into_iter();
            steps.map(|step| [route, &[step][..]].concat())
        });
        routes = longer.collect();
    }
    routes
}

fn table_at<'a>(document: &'a Document, route: &[Step<'a>]) -> Option<&'a Table> {
    route.last().map_or(Some(&document.root), |(_, item)| item.value.as_table())
}

/// Applies `edits`, and checks that nothing else in the file changed. Returns the new document, and
/// for each edit whether it changed anything.
pub(crate) fn apply(
    original: &Arc<Document>,
    edits: &[Edit],
) -> Result<(Arc<Document>, Vec<bool>), Diagnostic> {
    let unsafe_edit = || {
        Diagnostic::error(
            Problem::Io,
            "cannot make this change without disturbing the rest of the file",
        )
        .at(original.whole_file())
        .with_fix("make the change in an editor")
    };
    let mut document = original.clone();
    let mut changed = Vec::with_capacity(edits.len());
    let mut applied = Vec::new();
    for edit in edits {
        let mut has_changed = false;
        for part in edit.split(&document) {
            let mut steps_left = part.max_steps(&document);
            while let Some(text) = part.next_text(&document)? {
                // Drop the old document first, so that a large file is not in memory three times.
                drop(document);
                match Document::parse(&original.path, text.into_bytes()) {
                    Ok(edited) if steps_left > 0 => document = Arc::new(edited),
                    _ => return Err(unsafe_edit()),
                }
                steps_left -= 1;
                has_changed = true;
            }
            applied.push(part);
        }
        changed.push(has_changed);
    }
    if untouched_entries(&original.root, &[], &applied)
        != untouched_entries(&document.root, &[], &applied)
    {
        return Err(unsafe_edit());
    }
    Ok((document, changed))
}

/// The entries of `table`, at any depth, that the edits must not change. `path` is the key of
/// `table`.
fn untouched_entries<'a>(
    table: &'a Table,
    path: &[&'a str],
    edits: &[Edit],
) -> Vec<(Vec<&'a str>, &'a Item)> {
    let mut kept = Vec::new();
    for (key, item) in table.iter() {
        let path = [path, &[key]].concat();
        let edits_at_or_below = Vec::from_iter(edits.iter().filter(|edit| {
            edit.path.len() >= path.len()
                && edit.path.iter().zip(&path).all(|(name, key)| name.matches(key))
        }));
        // A flag's entry that is turned into a table counts as edited, both before and after the
        // change.
        let is_edited = |edit: &&Edit| {
            edit.path.len() == path.len()
                && (edit.applies_to(item) || matches!(edit.value, Some(NewValue::Exact(_))))
        };
        if edits_at_or_below.iter().any(is_edited) {
            continue;
        }
        match item.value.as_table() {
            Some(inner) if !edits_at_or_below.is_empty() => {
                kept.append(&mut untouched_entries(inner, &path, edits))
            }
            _ => kept.push((path, item)),
        }
    }
    kept
}
