//! Reads manifests: TOML files in which a plugin, written in any language, declares its flags.

use std::path::{Path, PathBuf};

use crate::declare::{Plugin, PluginWarning};
use crate::declare::{RuntimeFlag, Stage};
use crate::files::toml_files_in;
use crate::model::{Diagnostic, Location, Problem, Severity, closest};
use crate::text::{is_same_name, quoted};
use crate::toml::{ConfigFile, ConfigValue, Node};

/// The version of the manifest format. A manifest with no `version` key is assumed to have this
/// version.
const FORMAT_VERSION: u64 = 1;
/// At most this many unknown keys in one manifest get their own warning. One more warning counts
/// the rest.
const MAX_UNKNOWN_KEYS: usize = 20;
/// At most this many mistakes are reported for one manifest. Each warning holds all the manifest's
/// ids, so without a limit a huge manifest would make start-up very slow.
const MAX_MISTAKES: usize = 100;
const TOP_KEYS: [&str; 2] = ["version", "flags"];
const FLAG_KEYS: [&str; 9] = [
    "title",
    "description",
    "default",
    "engines",
    "stage",
    "restart",
    "project",
    "remote",
    "requires",
];

/// The result of reading one manifest.
#[derive(Default)]
struct Manifest {
    /// The flags that have no mistake.
    flags: Vec<(RuntimeFlag, Option<Location>)>,
    /// The mistakes in the manifest. A single mistake makes a running program ignore the whole
    /// manifest.
    mistakes: Vec<PluginWarning>,
    unknown_keys: Vec<PluginWarning>,
}

/// Returns one plugin for each valid `*.toml` in `folder`, in the order of the file names.
pub(crate) fn read_manifests(folder: &Path, warnings: &mut Vec<PluginWarning>) -> Vec<Plugin> {
    let mut plugins = Vec::new();
    for path in manifests_in(folder, warnings) {
        let manifest = read_manifest(&path);
        // One warning is enough to tell a user that the manifest is ignored. The manifest's author
        // can run `check` to see every mistake.
        match manifest.mistakes.into_iter().next() {
            Some(first) => warnings.push(first),
            None => {
                plugins.push(Plugin { flags: manifest.flags });
                warnings.extend(manifest.unknown_keys);
            }
        }
    }
    plugins
}

/// Reads a manifest, or a folder of manifests, for the `check` command. Every mistake gets a
/// warning.
///
/// Each flag is returned as a separate plugin. That way, the catalog can reject one flag and still
/// check the others.
pub(crate) fn read_checked_manifests(
    path: &Path,
    warnings: &mut Vec<PluginWarning>,
) -> Vec<Plugin> {
    let paths = if path.is_dir() { manifests_in(path, warnings) } else { vec![path.into()] };
    let mut plugins = Vec::new();
    for manifest in paths.iter().map(|path| read_manifest(path)) {
        plugins.extend(manifest.flags.into_iter().map(|flag| Plugin { flags: vec![flag] }));
        warnings.extend(manifest.mistakes.into_iter().chain(manifest.unknown_keys));
    }
    plugins
}

fn manifests_in(folder: &Path, warnings: &mut Vec<PluginWarning>) -> Vec<PathBuf> {
    toml_files_in(folder).unwrap_or_else(|error| {
        let error = Diagnostic::io("read the manifests", folder, &error);
        warnings.push(PluginWarning { ids: None, warning: error.with_severity(Severity::Warning) });
        Vec::new()
    })
}

fn read_manifest(path: &Path) -> Manifest {
    let file = ConfigFile::read(path, None);
    let root = ConfigValue::root(&file.document);
    let tables = match &file.error {
        Some(error) => Err(error.clone()),
        None if !file.exists => {
            Err(mistake(root, "it has just been removed", "install the plugin again"))
        }
        None => flag_tables(root),
    };
    let (mut manifest, mut errors) = (Manifest::default(), Vec::new());
    match tables {
        Ok(tables) => {
            for (id, table) in tables.entries() {
                if let Some(flag) = read_flag(id, table, &mut errors) {
                    manifest.flags.push((flag, Some(table.location())));
                }
            }
            manifest.unknown_keys = unknown_key_warnings(root);
        }
        Err(error) => errors.push(error),
    }
    for error in errors.into_iter().take(MAX_MISTAKES) {
        let message = format!("the manifest is left out: {}", error.message());
        let warning = Diagnostic::warning(Problem::Declaration, message)
            .with_fix(error.fix().unwrap_or_default())
            .at(error.location().cloned().unwrap_or(Location::file(path)));
        manifest.mistakes.push(PluginWarning { ids: ids_in(root), warning });
    }
    manifest
}

/// The ids of the flags that the manifest declares, or `None` if the manifest has no table of
/// flags.
fn ids_in(root: ConfigValue<'_>) -> Option<Vec<String>> {
    let flags = root.get("flags").filter(|flags| flags.table().is_some())?;
    Some(flags.entries().map(|(id, _)| id.to_owned()).collect())
}

/// Warnings for the keys that this release does not know. Unknown keys do not make the manifest
/// invalid, because a later release may know them.
fn unknown_key_warnings(root: ConfigValue<'_>) -> Vec<PluginWarning> {
    let is_among =
        |known_keys: &[&str], key: &str| known_keys.iter().any(|name| is_same_name(name, key));
    // Each entry is `(flag id, key, value)`. A top-level key has no flag id.
    let mut unknown_entries = Vec::new();
    for (key, value) in root.entries().filter(|(key, _)| !is_among(&TOP_KEYS, key)) {
        unknown_entries.push((None, key, value));
    }
    for (id, table) in root.get("flags").into_iter().flat_map(ConfigValue::entries) {
        for (key, value) in table.entries().filter(|(key, _)| !is_among(&FLAG_KEYS, key)) {
            unknown_entries.push((Some(id), key, value));
        }
    }
    unknown_entries.sort_by_key(|(_, _, value)| value.offset());

    let listed_entries = unknown_entries.iter().take(MAX_UNKNOWN_KEYS);
    let mut warnings =
        Vec::from_iter(listed_entries.map(|&(id, key, value)| unknown_key_warning(id, key, value)));
    if let Some((_, _, next)) = unknown_entries.get(MAX_UNKNOWN_KEYS) {
        let message =
            format!("{} more unknown keys start here", unknown_entries.len() - MAX_UNKNOWN_KEYS);
        let warning = Diagnostic::warning(Problem::UnknownName, message)
            .at(next.location())
            .with_fix("remove them, or correct their names");
        warnings.push(PluginWarning { ids: ids_in(root), warning });
    }
    warnings
}

fn unknown_key_warning(id: Option<&str>, key: &str, value: ConfigValue<'_>) -> PluginWarning {
    let (known_keys, ids): (&[&str], _) = match id {
        Some(id) => (&FLAG_KEYS, vec![id.to_owned()]),
        // An unknown table such as `[flag.ID]` is probably a misspelt `[flags.ID]`, so the warning
        // is linked to the ids in that table.
        None => (&TOP_KEYS, value.entries().map(|(id, _)| id.to_owned()).collect()),
    };
    let fix = match (closest(key, known_keys.iter().copied()), id) {
        (Some(intended_key), _) => format!("did you mean `{intended_key}`?"),
        (None, Some(_)) => format!("the keys are {}", known_keys.join(", ")),
        (None, None) => {
            "a manifest has only `version`, and a table `[flags.ID]` for each flag".to_owned()
        }
    };
    let noun = if value.table().is_some() { "table" } else { "key" };
    let message = format!("the {noun} {} has no effect", quoted(key));
    let warning = Diagnostic::warning(Problem::UnknownName, message).at(value.location());
    PluginWarning { ids: Some(ids), warning: warning.with_fix(fix) }
}

/// Checks the format's version, and returns `[flags]`. That table holds one table for each flag.
fn flag_tables(root: ConfigValue<'_>) -> Result<ConfigValue<'_>, Diagnostic> {
    if let Some(version) =
        root.get("version").filter(|version| version.integer() != Some(FORMAT_VERSION))
    {
        let fix = format!(
            "`version` is the format's, not the plugin's: write {FORMAT_VERSION}, or update the program"
        );
        return Err(mistake(version, "its format is unknown", &fix));
    }
    let tables = root.get("flags").filter(|flags| flags.table().is_some());
    tables.ok_or_else(|| mistake(root, "it declares no flags", "add a table `[flags.ID]` for each"))
}

/// Reads one flag. If the flag has mistakes, the function adds the mistakes to `errors` and returns
/// `None`.
fn read_flag(
    id: &str,
    table: ConfigValue<'_>,
    errors: &mut Vec<Diagnostic>,
) -> Option<RuntimeFlag> {
    const TEXT: &str = "text in quotes";
    const BOOLEAN: &str = "true or false";
    const NAMES: &str = "an array of names in quotes";
    let mut fields = FieldReader { id, table, errors: Vec::new() };
    let mut flag = RuntimeFlag::new(
        id,
        fields.required("title", TEXT, ConfigValue::text).unwrap_or_default(),
        fields.required("description", TEXT, ConfigValue::text).unwrap_or_default(),
        fields.required("default", BOOLEAN, ConfigValue::boolean).unwrap_or_default(),
    );
    if let Some(engines) = fields.optional("engines", NAMES, names) {
        flag = flag.engines(engines);
    }
    let stages = format!("one of {}", Stage::ALL.map(Stage::name).join(", "));
    let stage = |value: ConfigValue<'_>| {
        Stage::ALL
            .into_iter()
            .find(|stage| value.text().is_some_and(|text| is_same_name(text, stage.name())))
    };
    flag = flag
        .stage(fields.optional("stage", &stages, stage).unwrap_or_default())
        .restart(fields.optional("restart", BOOLEAN, ConfigValue::boolean).unwrap_or(false))
        .project(fields.optional("project", BOOLEAN, ConfigValue::boolean).unwrap_or(true))
        .remote(fields.optional("remote", BOOLEAN, ConfigValue::boolean).unwrap_or(false))
        .requires(fields.optional("requires", NAMES, names).unwrap_or_default());
    if fields.errors.is_empty() {
        return Some(flag);
    }
    errors.append(&mut fields.errors);
    None
}

/// Reads an array of strings, or a single string.
fn names(value: ConfigValue<'_>) -> Option<Vec<&str>> {
    match value.node()? {
        Node::Array(_) => value.items().map(ConfigValue::text).collect(),
        _ => Some(vec![value.text()?]),
    }
}

/// Reads the fields of one flag's table, and collects the errors.
struct FieldReader<'a> {
    id: &'a str,
    table: ConfigValue<'a>,
    errors: Vec<Diagnostic>,
}

impl<'a> FieldReader<'a> {
    fn optional<T>(
        &mut self,
        key: &str,
        accepted_values: &str,
        read: impl Fn(ConfigValue<'a>) -> Option<T>,
    ) -> Option<T> {
        let written_value = self.table.get(key)?;
        let value = read(written_value);
        if value.is_none() {
            let cause = format!("`{key}` is not valid");
            self.errors.push(mistake(
                written_value,
                &cause,
                &format!("set it to {accepted_values}"),
            ));
        }
        value
    }

    fn required<T>(
        &mut self,
        key: &str,
        accepted_values: &str,
        read: impl Fn(ConfigValue<'a>) -> Option<T>,
    ) -> Option<T> {
        if self.table.get(key).is_none() {
            let cause = format!("{} has no `{key}`", quoted(self.id));
            self.errors.push(mistake(
                self.table,
                &cause,
                &format!("add one, set to {accepted_values}"),
            ));
        }
        self.optional(key, accepted_values, read)
    }
}

fn mistake(value: ConfigValue<'_>, cause: &str, fix: &str) -> Diagnostic {
    Diagnostic::error(Problem::Declaration, cause).at(value.location()).with_fix(fix)
}
