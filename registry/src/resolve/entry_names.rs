//! Checking the values that must [name an entry](crate::Accepts::entry_of) of a table.

use super::Snapshot;
use crate::declare::{Shape, Target, Type};
use crate::model::{Diagnostic, Location, Problem, Severity, all_closest};
use crate::text::{quoted, quoted_key};
use crate::toml::{ConfigValue, Item, Node, nested};

/// One use of an entry's name.
pub(crate) struct EntryName<'a> {
    /// The key that has the name as its value, or as its own last name.
    pub key: Target<'a>,
    /// The dotted key of the table that should have the entry.
    pub table: &'static str,
    pub name: String,
    pub location: Location,
}

impl<'a> EntryName<'a> {
    /// The names in `node`, as a value for `key`.
    pub fn in_new_value(key: &Target<'a>, node: &Node) -> Vec<Self> {
        let root: Item = nested(&key.path, node.clone());
        Self::all_in(&key.at(&[]), ConfigValue::detached(&root))
    }

    /// The names in `root`, which is the value of a setting or of a whole table.
    pub fn all_in(key: &Target<'a>, root: ConfigValue<'_>) -> Vec<Self> {
        let mut names = Vec::new();
        match (key.shape(), key.value_type()) {
            (Some(shape), _) => search(&mut key.clone(), &shape, root, &mut names),
            (_, Some(Type::EntryOf(table))) => {
                names.extend(root.text().map(|name| Self::new(key, table, name, root)))
            }
            _ => {}
        }
        names
    }

    fn new(key: &Target<'a>, table: &'static str, name: &str, place: ConfigValue<'_>) -> Self {
        Self { key: key.clone(), table, name: name.to_owned(), location: place.location() }
    }
}

fn search<'a>(
    key: &mut Target<'a>,
    shape: &Shape,
    value: ConfigValue<'_>,
    names: &mut Vec<EntryName<'a>>,
) {
    let table = match shape.declaration().and_then(|declared| declared.value_type) {
        Some(Type::EntryOf(table)) => Some(table),
        _ => None,
    };
    names.extend(
        table.zip(value.text()).map(|(table, name)| EntryName::new(key, table, name, value)),
    );
    for (name, inner) in value.entries() {
        let Some(child @ Shape::Untyped(_)) = shape.child(name) else { continue };
        key.path.push(name.to_owned());
        names.extend(table.map(|table| EntryName::new(key, table, name, inner)));
        search(key, &child, inner, names);
        key.path.pop();
    }
}

impl Snapshot {
    /// The key of the entry `name` in the table at the dotted key `table`.
    pub(crate) fn entry_key(&self, table: &str, name: &str) -> Option<Target<'_>> {
        let mut key = self.catalog().declared_key(table)?;
        key.path.push(name.to_owned());
        Some(key)
    }

    /// A warning, without a location, if no source has the entry. It is only a note while the table
    /// has no entries at all, which is normal before a program has been set up.
    pub(crate) fn unknown_entry(&self, used: &EntryName<'_>) -> Option<Diagnostic> {
        let entry = self.entry_key(used.table, &used.name)?;
        let (state, table) = (self.table_at(entry.index), entry.table()?);
        if table.find(state.root(), &entry.path).is_some()
            || state.is_written(&entry.path, |_| true)
        {
            return None;
        }
        let entries = table.find(state.root(), &entry.path[..entry.path.len() - 1]);
        let names = entries.into_iter().flat_map(ConfigValue::entries).map(|(name, _)| name);
        let similar = Vec::from_iter(all_closest(&used.name, names).into_iter().map(quoted));
        let fix = match &similar[..] {
            [] => format!("correct the name, or first add its table under [{}]", used.table),
            _ => format!("did you mean {}?", similar.join(" or ")),
        };
        let key = used.key.name();
        let message = format!("{} matches no table under [{}]", quoted_key(&key), used.table);
        let severity = if entries.is_some() { Severity::Warning } else { Severity::Note };
        let warning = Diagnostic::warning(Problem::UnknownName, message).with_fix(fix);
        Some(warning.about(used.key.key_or_variable()).with_severity(severity))
    }
}
