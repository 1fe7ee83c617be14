//! `status`: what differs from the defaults, and the files in use.

use std::io::Write;
use std::path::Path;

use jarvis_registry::__private::{FlagRow, SettingRow, TableLeaf, masked_value, printable};
use jarvis_registry::{Layer, Registry, SettingExplanation, Snapshot, Source};
use serde::Serialize;
use serde_json::json;

use super::{Context, Outcome};
use crate::console::{BOLD, PLAIN};
use crate::table::Table;
use crate::wording::{on_off, winning_detail};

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

/// `more_files` are those that the program itself knows of.
pub(crate) fn run(
    context: &mut Context,
    more_files: impl IntoIterator<Item = FileInUse>,
) -> Outcome {
    let snapshot = context.snapshot()?;
    context.report_warnings();
    let flags: Vec<_> = snapshot
        .explain_all()
        .iter()
        .filter(|state| state.enabled() != state.flag().default_enabled())
        .collect();
    let settings: Vec<_> =
        snapshot.explain_all_settings().iter().filter(|state| differs(state)).collect();
    let keys = chosen_table_keys(&snapshot);
    let mut files = files(&context.registry, &snapshot);
    files.extend(more_files);

    let console = &mut context.console;
    if context.json {
        return Ok(console.json(&json!({
            "engine": snapshot.engine().name(),
            "flags": flags.into_iter().map(FlagRow::from).collect::<Vec<_>>(),
            "settings": settings.into_iter().map(SettingRow::from).collect::<Vec<_>>(),
            "tables": keys.iter().map(table_key_json).collect::<Vec<_>>(),
            "files": files,
        }))?);
    }

    let mut table = Table::new(["NAME", "VALUE", "SOURCE", "DETAIL"]);
    let mut add = |name: &str, value: String, source: Source, detail: String| {
        table.row([
            (name.to_owned(), BOLD),
            (value, PLAIN),
            (source.to_string(), PLAIN),
            (detail, PLAIN),
        ]);
    };
    for state in &flags {
        let value = on_off(state.enabled()).to_owned();
        add(state.flag().id(), value, state.source(), winning_detail(state.layers()));
    }
    for state in &settings {
        let name = state.setting().config_key().unwrap_or(state.setting().env());
        // By that name, since an opt-out's key and variable have opposite senses.
        let value = snapshot.get_by_name(name).unwrap_or_else(|_| state.value().cloned());
        let value = value.map_or("-".to_owned(), |value| value.to_string());
        add(name, value, state.source(), winning_detail(state.layers()));
    }
    for leaf in &keys {
        add(
            &printable(&masked_value(&leaf.key)),
            leaf.value.to_string(),
            leaf.source,
            leaf.location.to_string(),
        );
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

/// The tables' values, but for the host's own defaults.
pub(super) fn chosen_table_keys(snapshot: &Snapshot) -> Vec<TableLeaf> {
    let mut leaves = snapshot.table_leaves();
    leaves.retain(|leaf| leaf.source.is_choice());
    leaves
}

fn table_key_json(leaf: &TableLeaf) -> serde_json::Value {
    json!({ "key": masked_value(&leaf.key), "value": leaf.value, "source": leaf.source, "location": leaf.location })
}

/// A default may be worked out at run time, as the home's is.
fn differs(state: &SettingExplanation) -> bool {
    let default = state.layers().last().and_then(Layer::value);
    state.value() != default.cloned().or_else(|| state.setting().default_value()).as_ref()
}

/// The strongest first.
fn files(registry: &Registry, snapshot: &Snapshot) -> Vec<FileInUse> {
    let mut files = Vec::new();
    for layer in snapshot.layers() {
        if let Some((path, remark)) = layer.listing() {
            files.push(FileInUse::new(layer.source().name(), path, remark));
        }
    }
    files.extend(registry.log_path().ok().map(|path| FileInUse::maybe_missing("log", &path)));
    files
}
