//! Applies edits to the text of a config file, and checks that nothing else changed.
//!
//! Each edit runs as a series of small text changes. The text is parsed again after each change, so
//! that the next change works with correct byte positions.
//!
//! A "route" leads from the root of the document to an entry. Each step of a route is a key and its
//! item.

use std::sync::Arc;

use super::{Edit, NewValue, OnTable};
use crate::model::{Diagnostic, Problem, name_to_toml};
use crate::text::quoted;
use crate::toml::splice::{self, Step};
use crate::toml::to_toml::node_to_toml;
use crate::toml::{Document, Item, Node, Table, comments, list_of_tables_fix};

impl<'a> Edit<'a> {
    /// The entries of `document` that the edit is about.
    pub fn entries_in<'d>(&self, document: &'d Document) -> Vec<&'d Item> {
        let routes = self.routes(self.key.len(), document);
        routes.iter().filter_map(|route| Some(route.last()?.1)).collect()
    }

    /// Returns the route to each entry that matches the first `length` names of the key.
    fn routes<'d>(&self, length: usize, document: &'d Document) -> Vec<Vec<Step<'d>>> {
        let mut routes = vec![Vec::new()];
        for depth in 0..length {
            let longer_routes = routes.iter().flat_map(|route| {
                let steps = self.spellings(depth, table_at(document, route)).into_iter();
                steps.map(|step| [route, &[step][..]].concat())
            });
            routes = longer_routes.collect();
        }
        routes
    }

    /// The entries of `table` that match the key's name at `depth`.
    fn spellings<'d>(&self, depth: usize, table: Option<&'d Table>) -> Vec<Step<'d>> {
        table
            .into_iter()
            .flat_map(Table::iter)
            .filter(|(name, _)| self.matches(depth, name))
            .collect()
    }

    /// Returns an edit of the entry that is called exactly `name`, inside this edit's key.
    fn child_edit(&self, name: &str, value: Option<NewValue<'a>>) -> Self {
        Self { key: self.key.child(name), value, ..self.clone() }
    }

    /// The edit that turns the flag's entry at `route` into a table, or `None` if the entry is
    /// already a table. The edit matches only the exact keys in `route`, because the file may give
    /// the flag another value under another spelling.
    fn wrap_in_table(&self, route: &[Step<'_>]) -> Option<Self> {
        let &(_, entry) = route.last()?;
        if entry.value.as_table().is_some() {
            return None;
        }
        let table = [(self.switch_name?.to_owned(), entry.clone())].into_iter().collect();
        Some(Self {
            key: route.iter().map(|(key, _)| key).collect(),
            loose_names: 0,
            value: Some(NewValue::exactly(Node::Table(table))),
            on_table: OnTable::Skip,
            ..self.clone()
        })
    }

    /// Splits this edit into simpler edits, depending on what `document` already has.
    fn split(&self, document: &Document) -> Vec<Self> {
        // Setting one key costs one parse of the file. So a table with more keys than this is
        // replaced as a whole.
        const MAX_SEPARATE_KEYS: usize = 50;
        let mut simpler_edits = Vec::new();
        let existing_items = self.entries_in(document);
        let has_table = existing_items.iter().any(|item| item.value.as_table().is_some());

        // If a flag's entry is a table of options, a toggle changes the `enabled` key in it.
        if let Some(name) = self.switch_name.filter(|_| self.key.len() == 2 && has_table) {
            let enabled = Self { loose_names: 3, ..self.child_edit(name, self.value.clone()) };
            return vec![Self { on_table: OnTable::Skip, ..self.clone() }, enabled];
        }
        // Before an option can be added to a flag, `x = true` must become `x = { enabled = true }`.
        if self.switch_name.is_some() && self.key.len() > 2 && self.value.is_some() {
            let routes = self.routes(2, document);
            simpler_edits.extend(routes.iter().filter_map(|route| self.wrap_in_table(route)));
        }
        match &self.value {
            // Set a table key by key. An existing table then keeps its header and its comments, and
            // a new table gets a header.
            Some(NewValue { node: Node::Table(new), .. })
                if (1..=MAX_SEPARATE_KEYS).contains(&new.iter().count())
                    && (has_table || existing_items.is_empty()) =>
            {
                for (name, item) in new.in_file_order() {
                    simpler_edits
                        .push(self.child_edit(name, Some(NewValue::exactly(item.value.clone()))));
                }
                let old_entries = existing_items
                    .iter()
                    .filter_map(|item| item.value.as_table())
                    .flat_map(Table::iter);
                let keys_to_remove =
                    Vec::from_iter(old_entries.filter(|(name, _)| new.exact(name).is_none()));
                if keys_to_remove.len() > MAX_SEPARATE_KEYS {
                    return vec![self.clone()];
                }
                simpler_edits.extend(
                    keys_to_remove.into_iter().map(|(name, _)| self.child_edit(name, None)),
                );
            }
            _ => simpler_edits.push(self.clone()),
        }
        simpler_edits
    }

    /// Makes the next single change to the text. Returns `None` when no more changes are needed.
    fn next_text(&self, document: &Document) -> Result<Option<String>, Diagnostic> {
        let routes = self.routes(self.key.len(), document);
        if let Some(value) = &self.value
            && routes.is_empty()
            && self.on_table != OnTable::Skip
        {
            return self.add(document, &node_to_toml(&value.node)).map(Some);
        }
        let needs_change = |item: &Item| {
            self.applies_to(item) && self.value.as_ref().is_none_or(|new| !new.matches(&item.value))
        };
        let mut entries = routes.iter().filter_map(|route| route.split_last());
        let Some((&(key, item), route)) = entries.find(|((_, item), _)| needs_change(item)) else {
            return Ok(None);
        };
        let may_lose_comments =
            self.value.is_none() || matches!(item.value, Node::Array(_) | Node::Table(_));
        if may_lose_comments && let Some(text) = comments::move_out_of(document, item) {
            return Ok(Some(text));
        }
        let text = if document.is_written_as_assignment(item) {
            match &self.value {
                Some(value) => splice::set_value(document, item, &node_to_toml(&value.node)),
                None => splice::remove(document, route, item),
            }
        } else if self.on_table == OnTable::Replace {
            // If there is a new value, the next call adds it.
            splice::remove_table(document, route, item)
        } else {
            let message = format!("`{key}` is a table here, and changing it would lose its keys");
            return Err(Diagnostic::error(Problem::InvalidValue, message)
                .at(document.locate(item))
                .with_fix("remove that table, or give it another name"));
        };
        Ok(Some(text))
    }

    fn applies_to(&self, item: &Item) -> bool {
        self.on_table != OnTable::Skip || item.value.as_table().is_none()
    }

    /// Adds the key and any missing parent tables, and returns the new text.
    fn add(&self, document: &Document, value: &str) -> Result<String, Diagnostic> {
        let written_names = Vec::from_iter(self.key.iter().map(|name| name_to_toml(name)));
        let last = self.key.len() - 1;
        // Follow the tables that the file already has.
        let mut route = Vec::new();
        for (depth, name) in self.key[..last].iter().enumerate() {
            let spellings = self.spellings(depth, table_at(document, &route));
            let tables = spellings.iter().filter(|(_, item)| item.value.as_table().is_some());
            // Prefer the exact spelling, and then the first spelling in the file.
            if let Some(&step) = tables.min_by_key(|&&(key, item)| (key != name, item.key.start)) {
                route.push(step);
            } else if let Some((_, item)) = spellings.iter().find(|(key, _)| key == name) {
                // This entry is not a table. Another spelling of a parent key may still lead to the
                // table that we need.
                let mut other_routes = self.routes(last, document).into_iter();
                if let Some(other_route) =
                    other_routes.find(|other_route| table_at(document, other_route).is_some())
                {
                    route = other_route;
                    break;
                }
                let (table, key) = (quoted(name), quoted(&self.key[last]));
                let message = format!("{table} is not a table, so it cannot hold {key}");
                return Err(Diagnostic::error(Problem::InvalidValue, message)
                    .at(document.locate(item))
                    .with_fix(
                        list_of_tables_fix(name, &item.value)
                            .unwrap_or("remove it, and try again".to_owned()),
                    ));
            } else {
                break;
            }
        }
        let missing = Vec::from_iter(written_names[route.len()..last].iter().map(String::as_str));
        Ok(splice::insert(
            document,
            &route,
            &missing,
            &format!("{} = {value}", written_names[last]),
        ))
    }

    /// An upper bound on the number of text changes in this edit. It guards against an endless
    /// loop. Each change updates one spelling of the key, removes one key of a table, or adds the
    /// entry. One more change for each spelling may move its comments.
    fn max_changes(&self, document: &Document) -> usize {
        fn size(item: &Item) -> usize {
            let inner = item.value.as_table().into_iter().flat_map(Table::iter);
            1 + inner.map(|(_, inner)| size(inner)).sum::<usize>()
        }
        let routes = self.routes(self.key.len(), document);
        1 + routes.len()
            + routes.iter().filter_map(|route| Some(size(route.last()?.1))).sum::<usize>()
    }
}

fn table_at<'a>(document: &'a Document, route: &[Step<'a>]) -> Option<&'a Table> {
    route.last().map_or(Some(&document.root), |(_, item)| item.value.as_table())
}

/// Applies `edits`, and checks that nothing else in the file changed. Returns the new document and
/// one boolean per edit. The boolean is true if the edit changed anything.
pub(crate) fn apply(
    original: &Arc<Document>,
    edits: &[Edit<'_>],
) -> Result<(Arc<Document>, Vec<bool>), Diagnostic> {
    let unsafe_edit_error = || {
        Diagnostic::error(
            Problem::Io,
            "cannot make this change without disturbing the rest of the file",
        )
        .at(original.whole_file())
        .with_fix("make the change in an editor")
    };
    let mut document = original.clone();
    let mut changed = Vec::with_capacity(edits.len());
    let mut applied_edits = Vec::new();
    for edit in edits {
        let mut has_changed = false;
        for simple_edit in edit.split(&document) {
            let mut changes_left = simple_edit.max_changes(&document);
            while let Some(text) = simple_edit.next_text(&document)? {
                // Drop the old document first, so that a large file is not in memory three times.
                drop(document);
                match Document::parse(&original.path, text.into_bytes()) {
                    Ok(edited) if changes_left > 0 => document = Arc::new(edited),
                    _ => return Err(unsafe_edit_error()),
                }
                changes_left -= 1;
                has_changed = true;
            }
            applied_edits.push(simple_edit);
        }
        changed.push(has_changed);
    }
    if untouched_entries(&original.root, &[], &applied_edits)
        != untouched_entries(&document.root, &[], &applied_edits)
    {
        return Err(unsafe_edit_error());
    }
    Ok((document, changed))
}

/// Collects the entries that the edits must not change, from `table` and its nested tables. `path`
/// is the key of `table`.
fn untouched_entries<'a>(
    table: &'a Table,
    path: &[&'a str],
    edits: &[Edit<'_>],
) -> Vec<(Vec<&'a str>, &'a Item)> {
    let mut untouched = Vec::new();
    for (key, item) in table.iter() {
        let path = [path, &[key]].concat();
        let edits_at_or_below = Vec::from_iter(edits.iter().filter(|edit| {
            edit.key.len() >= path.len()
                && path.iter().enumerate().all(|(depth, name)| edit.matches(depth, name))
        }));
        // `wrap_in_table` turns a flag's entry into a table, which `applies_to` then rejects. The
        // test for an exact key makes that entry count as edited in the new document too.
        let is_edited = |edit: &&Edit<'_>| {
            edit.key.len() == path.len() && (edit.applies_to(item) || edit.loose_names == 0)
        };
        if edits_at_or_below.iter().any(is_edited) {
            continue;
        }
        match item.value.as_table() {
            Some(inner) if !edits_at_or_below.is_empty() => {
                untouched.append(&mut untouched_entries(inner, &path, edits))
            }
            _ => untouched.push((path, item)),
        }
    }
    untouched
}
