//! Applying toggles to the text of config.toml, and checking that nothing else changed.

use super::flags_table::{self, Entry, TABLE, names_flag};
use super::{Document, Item, splice};
use crate::declare::Flag;
use crate::report::{Diagnostic, Problem};

/// A change to one flag's entry in config.toml.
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

/// The document after `toggles`, and for each of them whether it changed anything.
pub(super) fn apply(
    original: &Document,
    toggles: &[(&Flag, Toggle)],
) -> Result<(Document, Vec<bool>), Diagnostic> {
    let mut document = original.clone();
    let mut changed = Vec::with_capacity(toggles.len());
    for &(flag, toggle) in toggles {
        let mut steps = 0;
        // Each step mends one spelling or adds the entry, which bounds their number.
        let most_steps = spellings(&document, flag).len() + 1;
        while let Some(text) = next_step(&document, flag, toggle.config_value())? {
            steps += 1;
            match Document::parse(&original.path, text.into_bytes()) {
                Ok(edited) if steps <= most_steps => document = edited,
                _ => return Err(unsafe_edit(original)),
            }
        }
        changed.push(steps > 0);
    }
    if !all_but(original, toggles).eq(all_but(&document, toggles)) {
        return Err(unsafe_edit(original));
    }
    Ok((document, changed))
}

fn spellings<'a>(document: &'a Document, flag: &Flag) -> Vec<Entry<'a>> {
    let mut entries = flags_table::entries(document);
    entries.retain(|entry| names_flag(entry.key, flag));
    entries
}

/// The text after one more splice, or `None` once the file says `wanted`.
fn next_step(
    document: &Document,
    flag: &Flag,
    wanted: Option<bool>,
) -> Result<Option<String>, Diagnostic> {
    let entries = spellings(document, flag);
    if let (Some(value), []) = (wanted, entries.as_slice()) {
        return add(document, &format!("{} = {value}", flag.id())).map(Some);
    }
    let is_wrong = |entry: &&Entry<'_>| wanted.is_none() || entry.item.value.as_bool() != wanted;
    let Some(entry) = entries.iter().find(is_wrong) else {
        return Ok(None);
    };
    if !document.is_assigned(entry.item) {
        let message =
            format!("`{}` is a table here, and changing it would lose its keys", entry.key);
        return Err(Diagnostic::error(Problem::InvalidValue, message)
            .at(document.locate(entry.item))
            .with_fix(format!(
                "replace it with `{} = true` or `= false` under [experimental]",
                flag.id()
            )));
    }
    Ok(Some(match wanted {
        Some(value) => splice::set_value(document, entry.item, &value.to_string()),
        None => splice::remove(document, entry.table, entry.item),
    }))
}

fn add(document: &Document, assignment: &str) -> Result<String, Diagnostic> {
    let tables = flags_table::tables(document);
    match (tables.iter().find(|(_, item)| item.value.as_table().is_some()), tables.first()) {
        (Some((_, table)), _) => Ok(splice::insert(document, table, assignment)),
        (None, Some((TABLE, item))) => Err(Diagnostic::error(
            Problem::InvalidValue,
            "`experimental` is not a table, so it cannot hold flags",
        )
        .at(document.locate(item))
        .with_fix("remove it, and try again")),
        (None, _) => Ok(splice::append_table(document, TABLE, assignment)),
    }
}

/// Everything that the toggles must leave as it is.
fn all_but<'a>(
    document: &'a Document,
    toggles: &'a [(&Flag, Toggle)],
) -> impl Iterator<Item = (&'a str, Option<&'a str>, &'a Item)> {
    let is_toggled = |key: &str| toggles.iter().any(|(flag, _)| names_flag(key, flag));
    document.root.iter().flat_map(move |(name, item)| match item.value.as_table() {
        Some(table) if name.eq_ignore_ascii_case(TABLE) => {
            let others = table.iter().filter(|(key, _)| !is_toggled(key));
            others.map(|(key, item)| (name, Some(key), item)).collect()
        }
        _ => vec![(name, None, item)],
    })
}

fn unsafe_edit(document: &Document) -> Diagnostic {
    Diagnostic::error(
        Problem::Io,
        "cannot make this change without disturbing the rest of the file",
    )
    .at(document.whole_file())
    .with_fix("make the change in an editor")
}
