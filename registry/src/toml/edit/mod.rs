//! Describes a change to one key of a config file. The module `apply` makes the change in the text.

mod apply;

use std::sync::Arc;

pub(crate) use self::apply::apply;
use super::Node;
use crate::model::Key;

/// Sets or removes one key. If the file has the key under several spellings, the edit applies to
/// every spelling.
#[derive(Clone)]
pub(crate) struct Edit<'a> {
    key: Key,
    /// The new value, or `None` to remove the key.
    value: Option<NewValue<'a>>,
    on_table: OnTable,
    is_spelling: IsSpelling<'a>,
    /// How many of the key's names may have other spellings. The rest must match exactly.
    loose_names: usize,
    /// If the key is a flag's entry or lies inside one, the name under which that entry holds the
    /// flag's own value while it is a table of options.
    switch_name: Option<&'static str>,
}

/// Tells whether a name in a file means the last of some names, which are the start of a key.
type IsSpelling<'a> = Arc<dyn Fn(&[String], &str) -> bool + 'a>;

/// What an edit does if the key's current value is a table.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnTable {
    /// Replace an inline table, and fail for a table that has a header or dotted keys.
    Refuse,
    /// Replace any table.
    Replace,
    /// Leave the table as it is. Also, do not add the key if it is missing.
    Skip,
}

#[derive(Clone)]
pub(crate) struct NewValue<'a> {
    pub node: Node,
    /// Tells whether an entry already has the same meaning. Without it, only an equal entry does.
    pub is_met_by: Option<HasMeaning<'a>>,
}

type HasMeaning<'a> = Arc<dyn Fn(&Node) -> bool + 'a>;

impl NewValue<'_> {
    pub fn exactly(node: Node) -> Self {
        Self { node, is_met_by: None }
    }

    fn matches(&self, entry: &Node) -> bool {
        self.is_met_by.as_ref().map_or(self.node == *entry, |is_met_by| is_met_by(entry))
    }
}

impl<'a> Edit<'a> {
    pub fn new(
        key: Key,
        value: Option<NewValue<'a>>,
        on_table: OnTable,
        is_spelling: IsSpelling<'a>,
        switch_name: Option<&'static str>,
    ) -> Self {
        Self { loose_names: key.len(), key, value, on_table, is_spelling, switch_name }
    }

    /// Whether `written` means the key's name at `depth`.
    fn matches(&self, depth: usize, written: &str) -> bool {
        self.key[depth] == written
            || (depth < self.loose_names && (self.is_spelling)(&self.key[..=depth], written))
    }
}
