//! `status`: what differs from the defaults, what the user cannot decide, and the files in use.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use jarvis_registry::__private::{FlagRow, SettingRow, TableLeaf, masked_value, printable};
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

/// A key of a table that has a value, or that would have one but for the policy.
#[derive(Serialize)]
struct KeyRow {
    key: String,
    value: Option<Value>,
    source: Source,
    location: Option<Location>,
    /// Only a key that the policy has a hand in has any.
    #[serde(skip)]
    layers: Vec<Layer<Value>>,
}

/// A row of the JSON, with the values that a lock, a rule or a kill hides.
#[derive(Serialize)]
struct WithHidden<'a, Row, T> {
    #[serde(flatten)]
    row: Row,
    hides: Vec<&'a Layer<T>>,
}

impl<'a, Row, T: PartialEq> WithHidden<'a, Row, T> {
    fn new(row: Row, layers: &'a [Layer<T>]) -> Self {
        Self { row, hides: hidden(layers) }
    }
}

/// `more_files` are those that the program itself knows of.
pub(crate) fn run(
    context: &mut Context,
    more_files: impl IntoIterator<Item = FileInUse>,
) -> Outcome {
    let snapshot = context.snapshot()?;
    context.report_warnings();
    let mut flags = Vec::from_iter(snapshot.explain_all());
    flags.retain(|state| is_flag_shown(state, &snapshot));
    let mut settings = Vec::from_iter(snapshot.explain_all_settings());
    settings.retain(|state| differs(state) || is_imposed(state.layers()));
    let keys = table_keys(&snapshot);
    let mut files = files(&context.registry, &snapshot);
    files.extend(more_files);

    let console = &mut context.console;
    if context.json {
        return Ok(console.json(&json!({
            "engine": snapshot.engine().name(),
            "flags": Vec::from_iter(flags.iter().map(|&state| WithHidden::new(FlagRow::from(state), state.layers()))),
            "settings": Vec::from_iter(settings.iter().map(|&state| WithHidden::new(SettingRow::from(state), state.layers()))),
            "tables": Vec::from_iter(keys.iter().map(|key| WithHidden::new(key, &key.layers))),
            "files": files,
        }))?);
    }

    let mut table = Table::new(["NAME", "VALUE", "SOURCE", "DETAIL"]);
    for state in &flags {
        let (value, layers) = (on_off(state.enabled()), state.layers());
        add_row(&mut table, state.flag().id(), value, state.source(), winning_detail(layers));
        add_hidden_rows(&mut table, layers, |&on| on_off(on).to_owned());
    }
    for state in &settings {
        let (setting, layers) = (state.setting(), state.layers());
        let name = setting.config_key().unwrap_or(setting.env());
        // By that name, since an opt-out's key and variable have opposite senses.
        let show = |value: &Value| state.as_key_says(value).to_string();
        let value = state.value().map_or("-".to_owned(), show);
        add_row(&mut table, name, &value, state.source(), winning_detail(layers));
        add_hidden_rows(&mut table, layers, show);
    }
    for KeyRow { key, value, source, location, layers } in &keys {
        let value = value.as_ref().map_or("-".to_owned(), Value::to_string);
        let detail = match location {
            Some(place) if layers.is_empty() => place.to_string(),
            _ => winning_detail(layers),
        };
        add_row(&mut table, &printable(key), &value, *source, detail);
        add_hidden_rows(&mut table, layers, Value::to_string);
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

/// Sorted by key.
fn table_keys(snapshot: &Snapshot) -> Vec<KeyRow> {
    let mut rows = BTreeMap::new();
    for TableLeaf { key, value, source, location, .. } in chosen_table_keys(snapshot) {
        let (shown, value, location) = (masked_value(&key), Some(value), Some(location));
        rows.insert(key, KeyRow { key: shown, value, source, location, layers: Vec::new() });
    }
    for state in snapshot.explain_imposed_keys() {
        let winner = state.layers().iter().find(|layer| layer.wins());
        let row = KeyRow {
            key: masked_value(&state.key()),
            value: state.value().cloned(),
            source: state.source(),
            location: winner.and_then(Layer::location).cloned(),
            layers: state.layers().to_vec(),
        };
        rows.insert(state.key(), row);
    }
    rows.into_values().collect()
}

fn add_row(table: &mut Table<4>, name: &str, value: &str, source: Source, detail: String) {
    let (name, value) = (name.to_owned(), value.to_owned());
    table.row([(name, BOLD), (value, PLAIN), (source.to_string(), PLAIN), (detail, PLAIN)]);
}

fn add_hidden_rows<T: PartialEq>(
    table: &mut Table<4>,
    layers: &[Layer<T>],
    show: impl Fn(&T) -> String,
) {
    for layer in hidden(layers) {
        table.row([
            ("  hidden:".to_owned(), PLAIN),
            (layer.value().map(&show).unwrap_or_default(), PLAIN),
            (layer.source().to_string(), PLAIN),
            (layer_detail(layer), PLAIN),
        ]);
    }
}

/// Whether a lock, a rule or a kill gives a value or refuses one, even if something stronger wins.
fn is_imposed<T>(layers: &[Layer<T>]) -> bool {
    layers.iter().any(|layer| {
        let gives_value = layer.wins() || layer.value().is_some();
        layer.is_refused() || (gives_value && is_authority(layer.source()))
    })
}

fn is_authority(source: Source) -> bool {
    source.is_lock() || source == Source::KillSwitch
}

/// What was asked for, and does not count because of a lock, a rule or a kill.
fn hidden<T: PartialEq>(layers: &[Layer<T>]) -> Vec<&Layer<T>> {
    let winner = layers.iter().find(|layer| layer.wins() && is_authority(layer.source()));
    let is_hidden = |layer: &&Layer<T>| {
        layer.is_refused() || winner.is_some_and(|winner| layer.is_hidden_by(winner))
    };
    layers.iter().filter(is_hidden).collect()
}

fn is_flag_shown(state: &Explanation, snapshot: &Snapshot) -> bool {
    state.enabled() != state.flag().default_enabled()
        || (state.is_listed() && is_imposed_on_flag(state, snapshot))
}

/// A lock on one flag also decides the flags that require it.
fn is_imposed_on_flag(state: &Explanation, snapshot: &Snapshot) -> bool {
    if is_imposed(state.layers()) {
        return true;
    }
    let mut required = state.flag().requires().iter().filter_map(|flag| snapshot.explain(flag));
    state.source() == Source::Dependency
        && required.any(|other| !other.enabled() && is_imposed_on_flag(other, snapshot))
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
