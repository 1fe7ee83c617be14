//! Changing keys in a file's text, and checking that nothing else changed.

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
    /// What the file says afterwards.
    pub fn config_value(self) -> Option<bool> {
        match self {
            Self::Enable => Some(true),
            Self::Disable => Some(false),
            Self::Reset => None,
        }
    }
}

/// Sets or removes one key, under every spelling that the file has for it.
#[derive(Clone)]
pub(crate) struct Edit {
    /// From the root to the key.
    path: Vec<Name>,
    /// `None` removes it.
    value: Option<NewValue>,
    tables: Tables,
    /// Whether the second name is a flag's id.
    is_in_flag: bool,
}

/// One part of a dotted key.
#[derive(Clone)]
struct Name {
    /// The one to write, and then its former ones.
    names: Vec<String>,
    /// Otherwise case and `-`/`_` make no difference.
    is_exact: bool,
}

/// What an edit does with a table that stands at its key.
#[derive(Clone, Copy, PartialEq)]
enum Tables {
    /// It replaces one in braces, and refuses any other.
    Refuse,
    Replace,
    /// It leaves them alone, and adds no key.
    Skip,
}

#[derive(Clone)]
enum NewValue {
    /// As TOML, with the test of whether an entry says the same already, in whatever form.
    Typed(String, Rc<dyn Fn(&Node) -> bool>),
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

impl Name {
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
        let path = vec![Name::new(host.flags_table, false), Name::of_flag(flag)];
        Self { path, value, tables: Tables::Refuse, is_in_flag: true }
    }

    /// Removes a key of the flags' table that is no flag's id.
    pub fn remove_unknown(host: &Host, id: &str) -> Self {
        let path = vec![Name::new(host.flags_table, false), Name::new(id, false)];
        Self { path, value: None, tables: Tables::Refuse, is_in_flag: false }
    }

    /// The edit of the setting's key, and then the removal of its former ones. `value` has the
    /// variable's sense, and comes with the text that the user typed for it.
    pub fn setting(
        info: &SettingInfo,
        value: Option<(&Value, &str)>,
        catalog: &Catalog,
    ) -> Vec<Self> {
        let value = value.map(|(value, typed)| {
            let (own, wanted) = (info.clone(), Reading::Valid(value.clone()));
            let matches = move |node: &Node| {
                own.rule.read_config(node).map(|value| own.wrap_if_secret(value)) == wanted
            };
            NewValue::Typed(info.rule.to_toml(value, typed), Rc::new(matches))
        });
        let edit = |key: &str, value| {
            let path = key.split('.').map(|name| Name::new(name, false)).collect();
            Self::at(path, value, Tables::Refuse, catalog)
        };
        let former = info.former_config().iter().map(|key| edit(key, None));
        [edit(info.config_key().unwrap_or_default(), value)].into_iter().chain(former).collect()
    }

    /// A key of a declared table. Its `names` are exact.
    pub fn table_key(names: &[String], value: Option<Node>, catalog: &Catalog) -> Self {
        let path = names.iter().map(|name| Name::new(name, true)).collect();
        Self::at(path, value.map(NewValue::Exact), Tables::Replace, catalog)
    }

    fn at(mut path: Vec<Name>, value: Option<NewValue>, tables: Tables, catalog: &Catalog) -> Self {
        let mut is_in_flag = false;
        if let [table, id, _, ..] = &mut path[..]
            && is_same(&table.names[0], catalog.host().flags_table)
            && let Some(position) = catalog.index_of_id(&id.names[0])
        {
            (table.is_exact, *id, is_in_flag) =
                (false, Name::of_flag(catalog.flags()[position]), true);
        }
        Self { path, value, tables, is_in_flag }
    }

    pub fn has_entry_in(&self, document: &Document) -> bool {
        !entries(&self.path, document).is_empty()
    }

    fn below(&self, name: Name, value: Option<NewValue>) -> Self {
        Self { path: [&self.path[..], &[name]].concat(), value, ..self.clone() }
    }

    /// The simpler edits that it comes to in `document`.
    fn parts(&self, document: &Document) -> Vec<Self> {
        // Each key costs one more parse of the file.
        const MAX_KEYS_SET_SINGLY: usize = 50;
        let items = |path| {
            Vec::from_iter(entries(path, document).iter().filter_map(|route| Some(route.last()?.1)))
        };
        let (mut parts, own_items) = (Vec::new(), items(&self.path));
        let has_table = own_items.iter().any(|item| item.value.as_table().is_some());

        if self.is_in_flag && self.path.len() == 2 && has_table {
            let enabled = self.below(Name::new(Flag::ENABLED_KEY, false), self.value.clone());
            return vec![Self { tables: Tables::Skip, ..self.clone() }, enabled];
        }
        // To get an option, `x = true` becomes `x = { enabled = true }`.
        if self.is_in_flag
            && self.path.len() > 2
            && self.value.is_some()
            && let Some(switch) =
                items(&self.path[..2]).into_iter().find(|item| item.value.as_table().is_none())
        {
            let table = [(Flag::ENABLED_KEY.to_owned(), switch.clone())].into_iter().collect();
            let value = Some(NewValue::Exact(Node::Table(table)));
            parts.push(Self {
                path: self.path[..2].to_vec(),
                value,
                tables: Tables::Skip,
                is_in_flag: true,
            });
        }
        match &self.value {
            // Key by key, so that a table keeps its header and its comments, and a new one gets a header.
            Some(NewValue::Exact(Node::Table(new)))
                if (1..=MAX_KEYS_SET_SINGLY).contains(&new.iter().count())
                    && (has_table || own_items.is_empty()) =>
            {
                for (name, item) in new.in_file_order() {
                    parts.push(
                        self.below(
                            Name::new(name, true),
                            Some(NewValue::Exact(item.value.clone())),
                        ),
                    );
                }
                let old =
                    own_items.iter().filter_map(|item| item.value.as_table()).flat_map(Table::iter);
                let gone = Vec::from_iter(old.filter(|(name, _)| new.exact(name).is_none()));
                if gone.len() > MAX_KEYS_SET_SINGLY {
                    return vec![self.clone()];
                }
                parts.extend(
                    gone.into_iter().map(|(name, _)| self.below(Name::new(name, true), None)),
                );
            }
            _ => parts.push(self.clone()),
        }
        parts
    }

    /// The text after one more splice, or `None` once the file is as it should be.
    fn next_text(&self, document: &Document) -> Result<Option<String>, Diagnostic> {
        let entries = entries(&self.path, document);
        if let Some(value) = &self.value
            && entries.is_empty()
            && self.tables != Tables::Skip
        {
            return self.add(document, &value.toml()).map(Some);
        }
        let is_wrong = |item: &Item| {
            self.touches(item) && self.value.as_ref().is_none_or(|new| !new.matches(&item.value))
        };
        let mut entries = entries.iter().filter_map(|route| route.split_last());
        let Some((&(key, item), route)) = entries.find(|((_, item), _)| is_wrong(item)) else {
            return Ok(None);
        };
        Ok(Some(match &self.value {
            Some(value) if document.is_assigned(item) => {
                splice::set_value(document, item, &value.toml())
            }
            None if document.is_assigned(item) => splice::remove(document, route, item),
            _ if self.tables == Tables::Replace => splice::remove_table(document, route, item),
            _ => {
                let message =
                    format!("`{key}` is a table here, and changing it would lose its keys");
                return Err(Diagnostic::error(Problem::InvalidValue, message)
                    .at(document.locate(item))
                    .with_fix("remove that table, or give it another name"));
            }
        }))
    }

    fn touches(&self, item: &Item) -> bool {
        self.tables != Tables::Skip || item.value.as_table().is_none()
    }

    fn add(&self, document: &Document, value: &str) -> Result<String, Diagnostic> {
        let written = Vec::from_iter(self.path.iter().map(|name| written_key(&name.names[0])));
        let (last, mut route) = (self.path.len() - 1, Vec::new());
        for name in &self.path[..last] {
            let (spellings, own) = (name.entries(table_at(document, &route)), &name.names[0]);
            let tables = spellings.iter().filter(|(_, item)| item.value.as_table().is_some());
            let best = tables.min_by_key(|&&(key, item)| (key != own, item.key.start));
            match (best, spellings.iter().find(|(key, _)| key == own)) {
                (Some(&step), _) => route.push(step),
                (None, None) => break,
                (None, Some((_, item))) => {
                    let (table, key) = (quoted(own), quoted(&self.path[last].names[0]));
                    let message = format!("{table} is not a table, so it cannot hold {key}");
                    return Err(Diagnostic::error(Problem::InvalidValue, message)
                        .at(document.locate(item))
                        .with_fix("remove it, and try again"));
                }
            }
        }
        let missing = Vec::from_iter(written[route.len()..last].iter().map(String::as_str));
        Ok(splice::insert(document, &route, &missing, &format!("{} = {value}", written[last])))
    }

    /// Each step repairs one spelling, removes one key of a table, or adds the entry.
    fn max_steps(&self, document: &Document) -> usize {
        fn size(item: &Item) -> usize {
            let inner = item.value.as_table().into_iter().flat_map(Table::iter);
            1 + inner.map(|(_, inner)| size(inner)).sum::<usize>()
        }
        let entries = entries(&self.path, document);
        1 + entries.iter().filter_map(|route| Some(size(route.last()?.1))).sum::<usize>()
    }
}

/// Each entry at `path`, as the steps from the root to it.
fn entries<'a>(path: &[Name], document: &'a Document) -> Vec<Vec<Step<'a>>> {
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

/// The document after `edits`, and for each of them whether it changed anything.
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
    let (mut changed, mut made) = (Vec::with_capacity(edits.len()), Vec::new());
    for edit in edits {
        let mut has_changed = false;
        for part in edit.parts(&document) {
            let mut steps_left = part.max_steps(&document);
            while let Some(text) = part.next_text(&document)? {
                // So that a large file is not in memory three times.
                drop(document);
                match Document::parse(&original.path, text.into_bytes()) {
                    Ok(edited) if steps_left > 0 => document = Arc::new(edited),
                    _ => return Err(unsafe_edit()),
                }
                (steps_left, has_changed) = (steps_left - 1, true);
            }
            made.push(part);
        }
        changed.push(has_changed);
    }
    if untouched(&original.root, &[], &made) != untouched(&document.root, &[], &made) {
        return Err(unsafe_edit());
    }
    Ok((document, changed))
}

/// Everything under `path` that the edits must leave as it is.
fn untouched<'a>(
    table: &'a Table,
    path: &[&'a str],
    edits: &[Edit],
) -> Vec<(Vec<&'a str>, &'a Item)> {
    let mut kept = Vec::new();
    for (key, item) in table.iter() {
        let path = [path, &[key]].concat();
        let on_the_way = Vec::from_iter(edits.iter().filter(|edit| {
            edit.path.len() >= path.len()
                && edit.path.iter().zip(&path).all(|(name, key)| name.matches(key))
        }));
        // A flag's entry that becomes a table is compared as no entry, before and after.
        let is_edited = |edit: &&Edit| {
            edit.path.len() == path.len()
                && (edit.touches(item) || matches!(edit.value, Some(NewValue::Exact(_))))
        };
        match item.value.as_table() {
            _ if on_the_way.iter().any(is_edited) => {}
            Some(inner) if !on_the_way.is_empty() => {
                kept.append(&mut untouched(inner, &path, edits))
            }
            _ => kept.push((path, item)),
        }
    }
    kept
}
