//! What the flags' table, `[experimental]` unless the host names another, says about each flag.

use super::{Document, Item, Node, Table};
use crate::catalog::Catalog;
use crate::declare::{Flag, Host};
use crate::environment::Reading;
use crate::report::{Diagnostic, Location, Problem, closest, renamed};
use crate::text::{are_ids, folded, is_same, quoted};

/// Past this many, unknown keys are counted and not listed.
const MOST_UNKNOWN_KEYS: usize = 20;

/// A key of the table, under any spelling of the table's name.
#[derive(Clone, Copy)]
struct Entry<'a> {
    is_in_exact_table: bool,
    key: &'a str,
    item: &'a Item,
}

impl Entry<'_> {
    fn way_to_remove(&self, host: &Host, reset: Option<&str>) -> String {
        // The key goes into a command that the user will paste.
        let is_plain = are_ids(self.key, &[]) && quoted(self.key) == format!("`{}`", self.key);
        match reset.filter(|_| is_plain && self.item.value.as_table().is_none()) {
            Some(reset) => format!("run `{} {}`", host.command_line(reset), self.key),
            None => "delete its line".to_owned(),
        }
    }
}

/// In the order of the file.
fn entries<'a>(root: &'a Table, table_name: &str) -> Vec<Entry<'a>> {
    let mut entries = Vec::new();
    for (name, table) in root.spellings(table_name) {
        let items = table.value.as_table().into_iter().flat_map(Table::iter);
        entries.extend(items.map(|(key, item)| Entry {
            is_in_exact_table: name == table_name,
            key,
            item,
        }));
    }
    entries.sort_by_key(|entry| entry.item.key.start);
    entries
}

/// What the flags' table in `root` says about each flag, in the catalog's order, and where.
/// `reset` is the command that removes an entry from this file, if there is one.
pub(crate) fn read(
    document: &Document,
    root: Option<&Table>,
    catalog: &Catalog,
    reset: Option<&str>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<(Reading<bool>, Location)> {
    let (host, no_table) = (catalog.host(), Table::default());
    let root = root.unwrap_or(&no_table);
    let mut by_flag = vec![Vec::new(); catalog.flags().len()];
    let mut unknown = Vec::new();
    for entry in entries(root, host.flags_table) {
        match catalog.index_of_id(entry.key) {
            Some(index) => by_flag[index].push(entry),
            None => match catalog.removed_flag(entry.key) {
                Some(removed) => {
                    let removal = entry.way_to_remove(host, reset);
                    diagnostics.push(removed.warning(removal).at(document.locate(entry.item)))
                }
                None => unknown.push(entry),
            },
        }
    }
    let flags = catalog.flags().iter().zip(by_flag);
    let readings =
        flags.map(|(flag, entries)| settle(document, flag, entries, diagnostics)).collect();
    report_unknown(document, catalog, &unknown, reset, diagnostics);
    report_misplaced(document, root, catalog, diagnostics);
    readings
}

/// Picks one of a flag's spellings: the declared one, else the first, and a former id last.
fn settle(
    document: &Document,
    flag: &Flag,
    mut entries: Vec<Entry<'_>>,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Reading<bool>, Location) {
    entries.sort_by_key(|entry| {
        (flag.is_former_id(entry.key), entry.key != flag.id(), !entry.is_in_exact_table)
    });
    let mut winner: Option<(bool, Entry<'_>)> = None;
    for entry in &entries {
        if flag.is_former_id(entry.key) {
            diagnostics.push(
                renamed(entry.key, flag.id(), winner.is_none()).at(document.locate(entry.item)),
            );
            if winner.is_some() {
                continue;
            }
        }
        let warning = match (entry.item.value.as_bool(), winner) {
            (None, _) => {
                let message = format!("`{}` is not true or false, so it is ignored", entry.key);
                Diagnostic::warning(Problem::InvalidValue, message)
                    .with_fix("set it to true or false")
            }
            (Some(value), Some((won, by))) if value != won => {
                let (key, other, line) = (entry.key, by.key, document.line_of(by.item));
                let message =
                    format!("`{key}` disagrees with `{other}` on line {line}, which wins");
                Diagnostic::warning(Problem::Conflict, message).with_fix("remove one of the two")
            }
            (Some(value), _) => {
                winner.get_or_insert((value, *entry));
                continue;
            }
        };
        diagnostics.push(warning.at(document.locate(entry.item)));
    }
    match (winner, entries.first()) {
        (Some((value, entry)), _) => (Reading::Valid(value), document.locate(entry.item)),
        (None, Some(entry)) => (Reading::Invalid, document.locate(entry.item)),
        (None, None) => (Reading::Unset, document.whole_file()),
    }
}

fn report_unknown(
    document: &Document,
    catalog: &Catalog,
    unknown: &[Entry<'_>],
    reset: Option<&str>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    for entry in unknown.iter().take(MOST_UNKNOWN_KEYS) {
        let message = format!("unknown flag {} has no effect", quoted(entry.key));
        let fix = match catalog.fix_for_misplaced(entry.key) {
            // Removing it could cost the user an opt-out.
            Some(fix) => format!("it is a setting, so {fix}"),
            None => {
                let suggestion = catalog.suggestion(entry.key);
                let stop = if suggestion.ends_with('?') { "" } else { "." };
                let removal = entry.way_to_remove(catalog.host(), reset);
                format!("{suggestion}{stop} To remove it, {removal}")
            }
        };
        diagnostics.push(
            Diagnostic::warning(Problem::UnknownName, message)
                .at(document.locate(entry.item))
                .with_fix(fix),
        );
    }
    if let Some(next) = unknown.get(MOST_UNKNOWN_KEYS) {
        let more = unknown.len() - MOST_UNKNOWN_KEYS;
        diagnostics.push(
            Diagnostic::warning(
                Problem::UnknownName,
                format!("{more} more unknown flags start here"),
            )
            .at(document.locate(next.item))
            .with_fix("remove them, or correct their names"),
        );
    }
}

/// Flags that a user meant to set, but wrote where they have no effect.
fn report_misplaced(
    document: &Document,
    root: &Table,
    catalog: &Catalog,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let table = catalog.host().flags_table;
    for (name, item) in root.spellings(table) {
        if item.value.as_table().is_none() {
            let message = format!("`{name}` is not a table, so it is ignored");
            diagnostics.push(
                Diagnostic::warning(Problem::InvalidValue, message)
                    .at(document.locate(item))
                    .with_fix(format!(
                        "write a line `[{table}]`, and a line `id = true` under it for each flag"
                    )),
            );
        }
    }

    let mut found = Vec::new();
    find_misplaced(root, None, catalog, &mut found);
    found.sort_by_key(|(_, item)| item.key.start);
    for (key, item) in found.into_iter().take(MOST_UNKNOWN_KEYS) {
        let message = format!("`{key}` is not in the table [{table}], so it has no effect");
        diagnostics.push(
            Diagnostic::warning(Problem::UnknownName, message)
                .at(document.locate(item))
                .with_fix(format!("move it under a line `[{table}]`")),
        );
    }
}

/// Other tables may use a flag's name for their own ends, so only the top level and tables with
/// a name close to ours, or usual for flags, count.
fn find_misplaced<'a>(
    table: &'a Table,
    name: Option<&str>,
    catalog: &Catalog,
    found: &mut Vec<(&'a str, &'a Item)>,
) {
    let ours = catalog.host().flags_table;
    let is_suspect = |name: &str| {
        ["experiment", "feature", "flags"].iter().any(|usual| folded(name).starts_with(usual))
            || closest(name, [ours]).is_some()
    };
    let is_read =
        |key: &str| [ours].into_iter().chain(catalog.host().profiles).any(|own| is_same(key, own));
    for (key, item) in table.iter() {
        match &item.value {
            Node::Table(_) if name.is_none() && is_read(key) => {}
            Node::Table(inner) => find_misplaced(inner, Some(key), catalog, found),
            value => {
                if value.as_bool().is_some()
                    && catalog.index_of_id(key).is_some()
                    && name.is_none_or(is_suspect)
                {
                    found.push((key, item));
                }
            }
        }
    }
}
