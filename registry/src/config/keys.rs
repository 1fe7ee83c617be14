//! Which declaration each key of a file stands for, in a file that should hold nothing else.

use super::ConfigValue;
use crate::catalog::{Catalog, Index};
use crate::text::is_same;

pub(crate) struct Key<'a> {
    /// With dots, as it is written.
    pub name: String,
    pub value: ConfigValue<'a>,
    /// `None` if no declaration covers it. A table in which none does is one key.
    pub index: Option<Index>,
    /// Whether it is the flags' table or an entry in it.
    pub is_among_flags: bool,
    /// Whether declared keys belong under it, though it is not a table.
    pub should_be_table: bool,
}

/// In the order of the file.
pub(crate) fn keys<'a>(root: ConfigValue<'a>, catalog: &Catalog) -> Vec<Key<'a>> {
    let mut found = Vec::new();
    for (name, value) in root.entries() {
        if !is_same(name, catalog.host().flags_table) {
            add_settings(name.to_owned(), name, value, catalog, &mut found);
        } else if value.table().is_none() {
            found.push(Key {
                name: name.to_owned(),
                value,
                index: None,
                is_among_flags: true,
                should_be_table: true,
            });
        } else {
            found.extend(value.entries().map(|(id, value)| {
                let index = catalog.index_of_id(id).map(Index::Flag);
                Key {
                    name: format!("{name}.{id}"),
                    value,
                    index,
                    is_among_flags: true,
                    should_be_table: false,
                }
            }));
        }
    }
    found.sort_by_key(|key| key.value.location().line());
    found
}

fn add_settings<'a>(
    name: String,
    last_part: &str,
    value: ConfigValue<'a>,
    catalog: &Catalog,
    found: &mut Vec<Key<'a>>,
) {
    // A dot in quotes is part of a name, and makes no table.
    let declared = || {
        let keys = catalog
            .settings()
            .enumerate()
            .filter_map(|(index, info)| Some((index, info.config_key()?)));
        keys.filter(|_| !last_part.contains('.'))
    };
    let is_below = |key: &str| {
        key.split_at_checked(name.len())
            .is_some_and(|(start, rest)| rest.starts_with('.') && is_same(start, &name))
    };
    let has_declared_keys = declared().any(|(_, key)| is_below(key));
    if value.table().is_some() && has_declared_keys {
        for (part, inner) in value.entries() {
            add_settings(format!("{name}.{part}"), part, inner, catalog, found);
        }
        return;
    }
    let index = declared().find(|(_, key)| is_same(key, &name));
    found.push(Key {
        index: index.map(|(index, _)| Index::Setting(index)),
        name,
        value,
        is_among_flags: false,
        should_be_table: has_declared_keys,
    });
}
