//! The `status` command. It shows the non-default values, the values forced by a policy or a kill
//! switch, and the files in use.
//!
//! A policy is an administrator's file that locks or limits values. A kill switch is a remote rule
//! that turns a flag off. A `Layer` holds the value from one source, such as a config file.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use jarvis_registry::__private::{FlagRow, SettingRow, TableLeaf};
use jarvis_registry::user_text::{masked_value, printable};
use jarvis_registry::{
    Explanation, Layer, Location, Registry, SettingExplanation, Snapshot, Source, Value,
};
use serde::Serialize;
use serde_json::json;

use super::{Context, Outcome};
use crate::console::{BOLD, PLAIN};
use crate::table::Table;
use crate::wording::{layer_detail, on_off, winning_detail};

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

/// A key of a config table. The key is shown because it has a value, or because the policy has
/// refused a value for it.
#[derive(Serialize)]
struct KeyRow {
    key: String,
    value: Option<Value>,
    source: Source,
    location: Option<Location>,
    /// The value that each source gives. The list is empty unless the policy locks or limits the
    /// key.
    #[serde(skip)]
    layers: Vec<Layer<Value>>,
}

/// A row of the JSON output, together with the values that a policy or a kill switch overrides.
#[derive(Serialize)]
struct WithOverridden<'a, Row, T> {
    #[serde(flatten)]
    row: Row,
    hides: Vec<&'a Layer<T>>,
}

impl<'a, Row, T: PartialEq> WithOverridden<'a, Row, T> {
    fn new(row: Row, layers: &'a [Layer<T>]) -> Self {
        Self { row, hides: overridden_layers(layers) }
    }
}

/// Prints the status. `host_files` are the host program's own files, to list with ours.
pub(crate) fn run(
    context: &mut Context,
    host_files: impl IntoIterator<Item = FileInUse>,
) -> Outcome {
    let snapshot = context.snapshot()?;
    context.report_warnings();
    let mut flags = Vec::from_iter(snapshot.explain_all());
    flags.retain(|explanation| is_flag_shown(explanation, &snapshot));
    let mut settings = Vec::from_iter(snapshot.explain_all_settings());
    settings
        .retain(|explanation| differs_from_default(explanation) || is_forced(explanation.layers()));
    let keys = table_keys(&snapshot);
    let mut files = files_in_use(&context.registry, &snapshot);
    files.extend(host_files);

    let console = &mut context.console;
    if context.json {
        return Ok(console.json(&json!({
            "engine": snapshot.engine().name(),
            "flags": Vec::from_iter(flags.iter().map(|&explanation| {
                WithOverridden::new(FlagRow::from(explanation), explanation.layers())
            })),
            "settings": Vec::from_iter(settings.iter().map(|&explanation| {
                WithOverridden::new(SettingRow::from(explanation), explanation.layers())
            })),
            "tables": Vec::from_iter(keys.iter().map(|key| WithOverridden::new(key, &key.layers))),
            "files": files,
        }))?);
    }

    let mut table = Table::new(["NAME", "VALUE", "SOURCE", "DETAIL"]);
    for explanation in &flags {
        let (value, layers) = (on_off(explanation.enabled()), explanation.layers());
        add_row(
            &mut table,
            explanation.flag().id(),
            value,
            explanation.source(),
            winning_detail(layers),
        );
        add_overridden_rows(&mut table, layers, |&on| on_off(on).to_owned());
    }
    for explanation in &settings {
        let (setting, layers) = (explanation.setting(), explanation.layers());
        let name = setting.config_key().unwrap_or(setting.name());
        // Show the value that goes with `name`. For an opt-out (a setting that turns something
        // off), the config key is false when the environment variable is true.
        let format_value = |value: &Value| explanation.as_key_says(value).to_string();
        let value = explanation.value().map_or("-".to_owned(), format_value);
        add_row(&mut table, name, &value, explanation.source(), winning_detail(layers));
        add_overridden_rows(&mut table, layers, format_value);
    }
    for KeyRow { key, value, source, location, layers } in &keys {
        let value = value.as_ref().map_or("-".to_owned(), Value::to_string);
        let detail = match location {
            Some(place) if layers.is_empty() => place.to_string(),
            _ => winning_detail(layers),
        };
        add_row(&mut table, &printable(key), &value, *source, detail);
        add_overridden_rows(&mut table, layers, Value::to_string);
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

/// Returns the keys of config tables that somebody has set. Keys that have only the program's
/// default are left out.
pub(super) fn chosen_table_keys(snapshot: &Snapshot) -> Vec<TableLeaf> {
    let mut leaves = snapshot.table_leaves();
    leaves.retain(|leaf| leaf.source.is_choice());
    leaves
}

/// Returns a row for each key of a config table that `status` shows, sorted by key.
fn table_keys(snapshot: &Snapshot) -> Vec<KeyRow> {
    let mut rows = BTreeMap::new();
    for TableLeaf { key, value, source, location, .. } in chosen_table_keys(snapshot) {
        let row = KeyRow {
            key: masked_value(&key),
            value: Some(value),
            source,
            location: Some(location),
            layers: Vec::new(),
        };
        rows.insert(key, row);
    }
    for explanation in snapshot.explain_keys_affected_by_policy() {
        let winner = explanation.layers().iter().find(|layer| layer.wins());
        let row = KeyRow {
            key: masked_value(&explanation.key()),
            value: explanation.value().cloned(),
            source: explanation.source(),
            location: winner.and_then(Layer::location).cloned(),
            layers: explanation.layers().to_vec(),
        };
        rows.insert(explanation.key(), row);
    }
    rows.into_values().collect()
}

fn add_row(table: &mut Table<4>, name: &str, value: &str, source: Source, detail: String) {
    let (name, value) = (name.to_owned(), value.to_owned());
    table.row([(name, BOLD), (value, PLAIN), (source.to_string(), PLAIN), (detail, PLAIN)]);
}

fn add_overridden_rows<T: PartialEq>(
    table: &mut Table<4>,
    layers: &[Layer<T>],
    format_value: impl Fn(&T) -> String,
) {
    for layer in overridden_layers(layers) {
        table.row([
            ("  hidden:".to_owned(), PLAIN),
            (layer.value().map(&format_value).unwrap_or_default(), PLAIN),
            (layer.source().to_string(), PLAIN),
            (layer_detail(layer), PLAIN),
        ]);
    }
}

/// Whether a policy or a kill switch sets or refuses a value. It need not be the winning source.
fn is_forced<T>(layers: &[Layer<T>]) -> bool {
    layers.iter().any(|layer| {
        let gives_value = layer.wins() || layer.value().is_some();
        layer.is_refused() || (gives_value && is_lock_or_kill_switch(layer.source()))
    })
}

fn is_lock_or_kill_switch(source: Source) -> bool {
    source.is_lock() || source == Source::KillSwitch
}

/// The layers whose values have no effect because of a policy or a kill switch.
fn overridden_layers<T: PartialEq>(layers: &[Layer<T>]) -> Vec<&Layer<T>> {
    let winner = layers.iter().find(|layer| layer.wins() && is_lock_or_kill_switch(layer.source()));
    let is_overridden = |layer: &&Layer<T>| {
        layer.is_refused() || winner.is_some_and(|winner| layer.is_hidden_by(winner))
    };
    layers.iter().filter(is_overridden).collect()
}

fn is_flag_shown(explanation: &Explanation, snapshot: &Snapshot) -> bool {
    explanation.enabled() != explanation.flag().default_enabled()
        || (explanation.is_listed() && is_flag_forced(explanation, snapshot))
}

/// Whether a policy or a kill switch forces the flag. The flag also counts as forced if it requires
/// another flag that is forced off.
fn is_flag_forced(explanation: &Explanation, snapshot: &Snapshot) -> bool {
    if is_forced(explanation.layers()) {
        return true;
    }
    let mut required_flags =
        explanation.flag().requires().iter().filter_map(|flag| snapshot.explain(flag));
    explanation.source() == Source::Dependency
        && required_flags
            .any(|requirement| !requirement.enabled() && is_flag_forced(requirement, snapshot))
}

/// Whether the setting's value differs from its default. The last layer holds the default, even one
/// computed at run time, such as the home folder. If that layer has no value, we use the declared
/// default.
fn differs_from_default(explanation: &SettingExplanation) -> bool {
    let default = explanation.layers().last().and_then(Layer::value);
    explanation.value()
        != default.cloned().or_else(|| explanation.setting().default_value()).as_ref()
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
