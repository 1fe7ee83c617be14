//! Changing keys in a file's text, and checking that nothing else changed.

use std::sync::Arc;

use super::splice::{self, Step};
use super::{Document, Item, Node, Table};
use crate::declare::{Flag, Host, SettingInfo, Value};
use crate::environment::Reading;
use crate::report::{Diagnostic, Problem};
use crate::text::is_same;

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
pub(crate) struct Edit<'n> {
    /// The keys that lead to its table.
    tables: Vec<&'static str>,
    /// Its name, and then its former ones.
    names: Vec<&'n str>,
    /// `None` removes it.
    value: Option<NewValue>,
}

struct NewValue {
    toml: String,
    /// Whether an entry says the same already, in whatever form.
    is_said_by: Box<dyn Fn(&Node) -> bool>,
}

impl<'n> Edit<'n> {
    pub fn toggle(host: &Host, flag: &Flag, toggle: Toggle) -> Self {
        let value = toggle.config_value().map(|on| NewValue {
            toml: on.to_string(),
            is_said_by: Box::new(move |node| node.as_bool() == Some(on)),
        });
        Self {
            tables: vec![host.flags_table],
            names: [&[flag.id()], flag.former_ids()].concat(),
            value,
        }
    }

    /// Removes a key of the flags' table that is no flag's id.
    pub fn remove_unknown(host: &Host, id: &'n str) -> Self {
        Self { tables: vec![host.flags_table], names: vec![id], value: None }
    }

    pub fn has_entry_in(&self, document: &Document) -> bool {
        !self.entries(document).is_empty()
    }

    /// `value` has the variable's sense, and comes with the text that the user typed for it.
    pub fn setting(info: &SettingInfo, value: Option<(&Value, &str)>) -> Self {
        let mut tables: Vec<_> = info.config_key().unwrap_or_default().split('.').collect();
        let (names, rule) = (Vec::from_iter(tables.pop()), info.rule);
        let value = value.map(|(value, typed)| {
            let (info, wanted) = (info.clone(), Reading::Valid(value.clone()));
            NewValue {
                toml: rule.to_toml(value, typed),
                is_said_by: Box::new(move |node| {
                    rule.read_config(node).map(|value| info.wrap_if_secret(value)) == wanted
                }),
            }
        });
        Self { tables, names, value }
    }

    /// Each of its entries, as the steps from the root to it.
    fn entries<'a>(&self, document: &'a Document) -> Vec<Vec<Step<'a>>> {
        let tables: &[&str] = &self.tables;
        let levels = tables.iter().map(std::slice::from_ref).chain([&self.names[..]]);
        levels.fold(vec![Vec::new()], |routes, names| {
            let longer = routes.iter().flat_map(|route| {
                let table = table_at(document, route);
                let steps = table
                    .into_iter()
                    .flat_map(|table| names.iter().flat_map(|name| table.spellings(name)));
                steps.map(|step| [route, &[step][..]].concat())
            });
            longer.collect()
        })
    }

    /// The text after one more splice, or `None` once the file is as it should be.
    fn next_text(&self, document: &Document) -> Result<Option<String>, Diagnostic> {
        let entries = self.entries(document);
        if let (Some(value), []) = (&self.value, entries.as_slice()) {
            return self.add(document, &value.toml).map(Some);
        }
        let is_wrong =
            |item: &Item| self.value.as_ref().is_none_or(|new| !(new.is_said_by)(&item.value));
        let mut entries = entries.iter().filter_map(|route| route.split_last());
        let Some((&(key, item), route)) = entries.find(|((_, item), _)| is_wrong(item)) else {
            return Ok(None);
        };
        if !document.is_assigned(item) {
            let message = format!("`{key}` is a table here, and changing it would lose its keys");
            return Err(Diagnostic::error(Problem::InvalidValue, message)
                .at(document.locate(item))
                .with_fix("remove that table, or give it another name"));
        }
        Ok(Some(match &self.value {
            Some(value) => splice::set_value(document, item, &value.toml),
            None => splice::remove(document, route, item),
        }))
    }

    fn add(&self, document: &Document, value: &str) -> Result<String, Diagnostic> {
        let mut route = Vec::new();
        for &name in &self.tables {
            let spellings =
                || table_at(document, &route).into_iter().flat_map(|table| table.spellings(name));
            let tables = spellings().filter(|(_, item)| item.value.as_table().is_some());
            let best = tables.min_by_key(|&(key, item)| (key != name, item.key.start));
            let in_the_way = spellings().find(|&(key, _)| key == name);
            match (best, in_the_way) {
                (Some(step), _) => route.push(step),
                (None, None) => break,
                (None, Some((_, item))) => {
                    let message =
                        format!("`{name}` is not a table, so it cannot hold `{}`", self.names[0]);
                    return Err(Diagnostic::error(Problem::InvalidValue, message)
                        .at(document.locate(item))
                        .with_fix("remove it, and try again"));
                }
            }
        }
        let assignment = format!("{} = {value}", self.names[0]);
        Ok(splice::insert(document, &route, &self.tables[route.len()..], &assignment))
    }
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
    let mut changed = Vec::with_capacity(edits.len());
    for edit in edits {
        let mut steps = 0;
        // Each step repairs one spelling or adds the entry, which bounds their number.
        let most_steps = edit.entries(&document).len() + 1;
        while let Some(text) = edit.next_text(&document)? {
            steps += 1;
            // So that a large file is not in memory three times.
            drop(document);
            match Document::parse(&original.path, text.into_bytes()) {
                Ok(edited) if steps <= most_steps => document = Arc::new(edited),
                _ => return Err(unsafe_edit()),
            }
        }
        changed.push(steps > 0);
    }
    if untouched(&original.root, &[], edits) != untouched(&document.root, &[], edits) {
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
    let leads_to = |edit: &Edit, path: &[&str]| {
        path.len() <= edit.tables.len() && path.iter().zip(&edit.tables).all(|(a, b)| is_same(a, b))
    };
    let mut kept = Vec::new();
    for (key, item) in table.iter() {
        let is_edited = edits.iter().any(|edit| {
            edit.tables.len() == path.len()
                && leads_to(edit, path)
                && edit.names.iter().any(|name| is_same(name, key))
        });
        let path = [path, &[key]].concat();
        match item.value.as_table() {
            _ if is_edited => {}
            Some(inner) if edits.iter().any(|edit| leads_to(edit, &path)) => {
                kept.append(&mut untouched(inner, &path, edits));
            }
            _ => kept.push((path, item)),
        }
    }
    kept
}
