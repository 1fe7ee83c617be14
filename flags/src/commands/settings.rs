//! The `settings` command, which lists the keys that can be set, searches them, or explains one.

use std::collections::BTreeMap;
use std::io::{self, Write};

use jarvis_registry::user_text::{masked_value, printable};
use jarvis_registry::{KeyExplanation, Problem, Severity, Snapshot, Source, TableInfo, Value};
use serde_json::json;
use textwrap::core::display_width;

use super::{Context, Failure, Outcome, explain};
use crate::console::{BOLD, Console, DIM, PLAIN, wrap};
use crate::wording::{key_description, value_text};

/// A part of the list. The variants are in the order in which they are printed.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    TopLevel,
    /// The keys that start with this name.
    Table(String),
    OnlyVariables,
}

pub(super) fn run(context: &mut Context, name: Option<&str>) -> Outcome {
    let snapshot = context.snapshot()?;
    snapshot.ensure_valid()?;
    let Some(name) = name else {
        context.report_warnings();
        return print(context, &all_keys(&snapshot));
    };
    let error = match snapshot.explain_name(name) {
        Err(error) if error.problem() == Problem::UnknownName => error,
        _ => return explain::run(context, name, explain::FlagObject::Key),
    };
    let matches = explain::matches(&snapshot, name);
    print(context, &matches)?;
    if !matches.is_empty() {
        return Ok(());
    }
    context.console.errors.report_warnings(snapshot.catalog().warnings_about_plugin(name));
    context.console.errors.report(&error.with_severity(Severity::Note));
    Err(Failure::NegativeAnswer)
}

/// Every listed flag and every setting, and the keys of tables that are declared or set.
pub(crate) fn all_keys(snapshot: &Snapshot) -> Vec<KeyExplanation> {
    let flags = snapshot.explain_all().iter().filter(|flag| flag.is_listed()).map(|flag| &**flag);
    let mut keys = Vec::from_iter(flags.chain(snapshot.explain_all_settings()).cloned());
    let table_keys = snapshot.catalog().tables().flat_map(|table| declared_keys(snapshot, table));
    keys.extend(table_keys.filter_map(|key| snapshot.explain_name(&key).ok()));
    keys.extend(snapshot.explain_all_table_keys());
    keys.sort_by_cached_key(label);
    keys.dedup_by_key(|key| label(key));
    keys
}

/// The main names of the keys that `table` declares. A pattern such as `providers.*.type` gives one
/// key for each entry that exists.
fn declared_keys(snapshot: &Snapshot, table: &TableInfo) -> Vec<String> {
    let mut keys = table.fixed_keys();
    for declared in table.known_keys() {
        let pattern = match table.config_key() {
            "" => declared.pattern().to_owned(),
            table_key => format!("{table_key}.{}", declared.pattern()),
        };
        if declared.is_other_name() {
            keys.retain(|key| *key != pattern);
        } else if let Some((parent, rest)) = pattern.split_once(".*.")
            && !rest.contains('*')
            && let Ok(Some(Value::Table(entries))) = snapshot.get_by_name(parent)
        {
            // The quotes of JSON suit any name in a TOML key too.
            keys.extend(entries.iter().map(|(name, _)| format!("{parent}.{}.{rest}", json!(name))));
        }
    }
    keys
}

/// The config key, or else the variable.
fn label(key: &KeyExplanation) -> String {
    printable(&masked_value(&key.key().unwrap_or_else(|| key.name())))
}

fn print(context: &mut Context, keys: &[KeyExplanation]) -> Outcome {
    if context.json {
        let objects = Vec::from_iter(keys.iter().flat_map(under_each_name));
        let summaries = Vec::from_iter(objects.iter().map(KeyExplanation::summary));
        return Ok(context.console.json(&summaries)?);
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for key in keys {
        let group = match key.key().map(|_| label(key)) {
            None => Group::OnlyVariables,
            Some(label) => match label.split_once('.') {
                Some((table, _)) => Group::Table(table.to_owned()),
                None => Group::TopLevel,
            },
        };
        groups.entry(group).or_default().push(key);
    }
    for (position, (group, keys)) in groups.iter().enumerate() {
        let heading = match group {
            Group::TopLevel => "General".to_owned(),
            Group::Table(name) => format!("[{name}]"),
            Group::OnlyVariables => "Variables with no key, which `set` does not take".to_owned(),
        };
        let gap = if position == 0 { "" } else { "\n" };
        writeln!(context.console, "{gap}{BOLD}{heading}{BOLD:#}")?;
        keys.iter().try_for_each(|key| print_key(&mut context.console, key))?;
    }
    Ok(())
}

/// An opt-out's key and variable have opposite values, so each gets an object of its own.
fn under_each_name(explanation: &KeyExplanation) -> Vec<KeyExplanation> {
    let declaration = explanation.declaration();
    let mut names = vec![explanation.clone()];
    if declaration.is_opt_out() && declaration.config_key().and(declaration.variable()).is_some() {
        names.push(explanation.for_variable());
    }
    names
}

/// Prints `key = value (source)` and the description. They share a line if the output is not a
/// terminal, for `grep`, or if the terminal has room for them side by side.
fn print_key(console: &mut Console, key: &KeyExplanation) -> io::Result<()> {
    const DESCRIPTION_COLUMN: usize = 64;
    const MIN_WIDTH_FOR_COLUMNS: usize = 120;
    let mut line = format!("  {}", label(key));
    if let Some(value) = key.value() {
        line += &format!(" = {}", value_text(key, value));
    }
    if key.source() != Source::Default {
        line += &format!(" ({})", key.source());
    }
    let style = if key.source().is_choice() { BOLD } else { PLAIN };
    write!(console, "{style}{line}{style:#}")?;

    let width = console.width().unwrap_or(usize::MAX);
    let indent = if width < MIN_WIDTH_FOR_COLUMNS { 6 } else { DESCRIPTION_COLUMN };
    let mut padding = indent.saturating_sub(display_width(&line)).max(2);
    if console.width().is_some() && display_width(&line) + 2 > indent {
        writeln!(console)?;
        padding = indent;
    }
    for text in wrap(&key_description(key), width.saturating_sub(indent)) {
        writeln!(console, "{:padding$}{DIM}{text}{DIM:#}", "")?;
        padding = indent;
    }
    Ok(())
}
