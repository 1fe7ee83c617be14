//! Finding the values and the rules that name an entry which no table has.

use std::collections::HashSet;
use std::sync::Arc;

use crate::declare::Type;
use crate::model::{Diagnostic, Problem, Source, Value};
use crate::resolve::{EntryName, Row, Snapshot};
use crate::text::quoted;

const MAX_WARNINGS: usize = 20;

pub(super) fn unknown_names(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut names = Vec::new();
    for setting in &snapshot.settings {
        let Type::EntryOf(table) = setting.declaration().value_type else { continue };
        // A file keeps its mistake for the day on which it counts.
        let counts = |row: &&Row| row.wins() || (row.has_answer() && row.source() != Source::Env);
        for row in setting.rows().iter().filter(counts).filter(|row| row.has_entry()) {
            if let (Some(Value::Text(name)), Some(location)) = (row.value(), row.location()) {
                let (name, location) = (name.clone(), location.clone());
                names.push(EntryName { key: setting.target(), table, name, location });
            }
        }
    }
    for table in &snapshot.tables {
        names.extend(EntryName::all_in(&table.target(), table.root()));
    }
    names.retain(|name| !is_split_in_a_file(snapshot, name));
    let warning =
        |name: &EntryName<'_>| Some(snapshot.unknown_entry(name)?.at(name.location.clone()));
    names.iter().filter_map(warning).take(MAX_WARNINGS).collect()
}

/// Whether the entry is there, but with a dot in its name and no quotes. The mistake is then in the
/// table, and is reported there.
fn is_split_in_a_file(snapshot: &Snapshot, used: &EntryName<'_>) -> bool {
    let table = snapshot.catalog().declared_key(used.table).filter(|_| used.name.contains('.'));
    table.is_some_and(|mut key| {
        key.path.extend(used.name.split('.').map(str::to_owned));
        snapshot.table_at(key.index).is_written(&key.path, |_| true)
    })
}

/// A rule that lists a name holds nobody back unless a policy also says what the name stands for.
pub(super) fn undefined_in_rules(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let (mut warnings, mut seen) = (Vec::new(), HashSet::new());
    for rule in snapshot.layers.rules.all().filter(|rule| seen.insert(Arc::as_ptr(rule))) {
        let Some(Type::EntryOf(table)) = rule.value_type else { continue };
        for name in rule.allowed.values().into_iter().map(Value::exposed) {
            let Some(entry) = snapshot.entry_key(table, &name) else { continue };
            if snapshot.table_at(entry.index).is_written(&entry.path, |own| own.source.is_lock()) {
                continue;
            }
            let message =
                format!("this rule lists {}, which the policy does not define", quoted(&name));
            let fix = match name.contains('*') {
                true => "name each one in full: a list has no patterns".to_owned(),
                false => format!(
                    "correct the name, or add its table under [{table}]; otherwise each user decides what it means"
                ),
            };
            let warning = Diagnostic::warning(Problem::UnknownName, message).with_fix(fix);
            warnings.push(warning.at(rule.origin.location.clone()));
        }
    }
    warnings.truncate(MAX_WARNINGS);
    warnings
}
