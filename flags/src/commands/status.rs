//! The `status` command. It shows the non-default values, the values forced by a policy or a kill
//! switch, and the files in use.
//!
//! A policy is an administrator's file that locks or limits values. A kill switch is a remote rule
//! that turns a flag off. A `Row` holds the value from one source, such as a config file.

use std::io::Write;
use std::path::Path;

use jarvis_registry::user_text::{masked_value, printable};
use jarvis_registry::{Explanation, KeyExplanation, Location, Registry, Row, Snapshot, Source};
use serde::Serialize;
use serde_json::json;

use super::{Context, Outcome};
use crate::console::{BOLD, PLAIN};
use crate::table::Table;
use crate::wording::{row_detail, value_text};

#[derive(Serialize)]
pub(crate) struct FileInUse {
    kind: &'static str,
    path: String,
    remark: String,
}

impl FileInUse {
    pub fn new(kind: &'static str, path: &Path, remark: impl Into<String>) -> Self {
        Self { kind, path: path.to_string_lossy().into_owned(), remark: remark.into() }
    }

    fn maybe_missing(kind: &'static str, path: &Path) -> Self {
        Self::new(kind, path, if path.exists() { "" } else { "not there yet" })
    }
}

/// An object of the JSON output, with the values that a policy or a kill switch overrides.
#[derive(Serialize)]
struct Shown<'a, Summary> {
    #[serde(flatten)]
    summary: Summary,
    /// Where a table's key is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<Option<&'a Location>>,
    hides: Vec<&'a Row>,
}

impl<'a, Summary> Shown<'a, Summary> {
    fn new(summary: Summary, explanation: &'a KeyExplanation) -> Self {
        let location = explanation.winner().and_then(Row::location);
        let is_in_table = explanation.declaration().table().is_some();
        Self {
            summary,
            location: is_in_table.then_some(location),
            hides: overridden_rows(explanation),
        }
    }
}

/// Prints the status. `host_files` are the host program's own files, to list with ours.
pub(crate) fn run(
    context: &mut Context,
    host_files: impl IntoIterator<Item = FileInUse>,
) -> Outcome {
    let snapshot = context.snapshot()?;
    context.report_warnings_and_start_failure();
    let mut flags = Vec::from_iter(snapshot.explain_all());
    flags.retain(|explanation| is_flag_shown(explanation, &snapshot));
    let mut settings = Vec::from_iter(snapshot.explain_all_settings());
    settings.retain(|explanation| differs_from_default(explanation) || is_forced(explanation));
    let mut keys = snapshot.explain_all_table_keys();
    keys.retain(|key| is_chosen(key) || is_forced(key));
    keys.sort_by_cached_key(KeyExplanation::name);
    let mut files = files_in_use(&context.registry, &snapshot);
    files.extend(host_files);

    let console = &mut context.console;
    if context.json {
        return Ok(console.json(&json!({
            "engine": snapshot.engine().name(),
            "flags": Vec::from_iter(flags.iter().map(|flag| Shown::new(flag.summary(), flag))),
            "settings": Vec::from_iter(settings.iter().map(|key| Shown::new(key.summary(), key))),
            "tables": Vec::from_iter(keys.iter().map(|key| Shown::new(key.summary(), key))),
            "files": files,
        }))?);
    }

    let mut table = Table::new(["NAME", "VALUE", "SOURCE", "DETAIL"]);
    for explanation in
        flags.iter().map(|flag| &***flag).chain(settings.iter().copied()).chain(&keys)
    {
        add_rows(&mut table, explanation, &files);
    }
    if flags.is_empty() && settings.is_empty() && keys.is_empty() {
        writeln!(console, "Every flag and setting has its default value.")?;
    } else {
        table.write(console)?;
    }

    let mut table = Table::new(["FILE", "PATH"]);
    for FileInUse { kind, path, remark } in &files {
        let remark = if remark.is_empty() { String::new() } else { format!(" ({remark})") };
        table.row([(kind.to_string(), BOLD), (printable(path) + &remark, PLAIN)]);
    }
    if !files.is_empty() {
        writeln!(console)?;
        table.write(console)?;
    }
    Ok(())
}

/// Whether somebody has given a table's key its value.
pub(super) fn is_chosen(key: &KeyExplanation) -> bool {
    key.value().is_some() && key.source().is_choice()
}

/// Adds the value, and below it those that a policy or a kill switch overrides.
fn add_rows(table: &mut Table<4>, explanation: &KeyExplanation, files: &[FileInUse]) {
    let text = |value| value_text(explanation, value);
    table.row([
        (printable(&masked_value(&explanation.name())), BOLD),
        (explanation.value().map_or("-".to_owned(), text), PLAIN),
        (explanation.source().to_string(), PLAIN),
        (explanation.winner().map(|row| short_detail(row, files)).unwrap_or_default(), PLAIN),
    ]);
    for row in overridden_rows(explanation) {
        table.row([
            ("  hidden:".to_owned(), PLAIN),
            (row.value().map(text).unwrap_or_default(), PLAIN),
            (row.source().to_string(), PLAIN),
            (short_detail(row, files), PLAIN),
        ]);
    }
}

/// The row's detail without the path of a file that is listed below. The source says which file it
/// is, or the file's name if that source has several.
fn short_detail(row: &Row, files: &[FileInUse]) -> String {
    let detail = row_detail(row);
    let Some((location, path)) = row.location().and_then(|place| Some((place, place.path()?)))
    else {
        return detail;
    };
    let own_files = Vec::from_iter(files.iter().filter(|file| file.kind == row.source().name()));
    let has_name = |file: &&&FileInUse| Path::new(&file.path).file_name() == path.file_name();
    let mut namesakes = own_files.iter().filter(has_name);
    let is_plain = namesakes.next().is_some_and(|file| Path::new(&file.path) == path)
        && namesakes.next().is_none();
    let place = match (location.line(), path.file_name()) {
        (Some(line), _) if is_plain && own_files.len() == 1 => format!("line {line}"),
        (Some(line), Some(name)) if is_plain => format!("{}:{line}", Location::file(name.as_ref())),
        _ => return detail,
    };
    detail.replacen(&location.to_string(), &place, 1)
}

/// Whether a policy or a kill switch sets or refuses a value. It need not be the winning source.
fn is_forced(explanation: &KeyExplanation) -> bool {
    explanation.rows().iter().any(|row| {
        let gives_value = row.wins() || row.value().is_some();
        row.is_refused() || (gives_value && is_lock_or_kill_switch(row.source()))
    })
}

fn is_lock_or_kill_switch(source: Source) -> bool {
    source.is_lock() || source == Source::KillSwitch
}

/// The rows whose values have no effect because of a policy or a kill switch.
fn overridden_rows(explanation: &KeyExplanation) -> Vec<&Row> {
    let winner = explanation.winner().filter(|row| is_lock_or_kill_switch(row.source()));
    let is_overridden =
        |row: &&Row| row.is_refused() || winner.is_some_and(|winner| row.is_hidden_by(winner));
    explanation.rows().iter().filter(is_overridden).collect()
}

fn is_flag_shown(explanation: &Explanation, snapshot: &Snapshot) -> bool {
    explanation.enabled() != explanation.flag().default_enabled()
        || (explanation.is_listed() && is_flag_forced(explanation, snapshot))
}

/// Whether a policy or a kill switch forces the flag. The flag also counts as forced if it requires
/// another flag that is forced off.
fn is_flag_forced(explanation: &Explanation, snapshot: &Snapshot) -> bool {
    if is_forced(explanation) {
        return true;
    }
    let mut required_flags =
        explanation.flag().requires().iter().filter_map(|flag| snapshot.explain(flag));
    explanation.source() == Source::Dependency
        && required_flags
            .any(|requirement| !requirement.enabled() && is_flag_forced(requirement, snapshot))
}

/// Whether the setting's value differs from its default. The last row holds the default, even one
/// computed at run time, such as the home folder. If that row has no value, we use the declared
/// default.
fn differs_from_default(explanation: &KeyExplanation) -> bool {
    let default = explanation.rows().last().and_then(Row::value);
    explanation.value()
        != default.cloned().or_else(|| explanation.declaration().default_value()).as_ref()
}

/// Lists the config files, from the highest precedence to the lowest, and then the log file.
fn files_in_use(registry: &Registry, snapshot: &Snapshot) -> Vec<FileInUse> {
    let mut files = Vec::new();
    for layer in snapshot.layers() {
        if let Some((path, remark)) = layer.listing() {
            files.push(FileInUse::new(layer.source().name(), path, remark));
        }
    }
    if let Ok(path) = registry.log_path() {
        files.push(FileInUse::maybe_missing("log", &path));
    }
    files
}
