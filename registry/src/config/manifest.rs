//! Manifests, in which a plugin in any language declares its flags.

use std::path::Path;

use super::{ConfigFile, ConfigValue, Node};
use crate::catalog::{Plugin, PluginWarning};
use crate::declare::{RuntimeFlag, Stage};
use crate::files::toml_files_in;
use crate::report::{Diagnostic, Location, Problem, Severity, closest};
use crate::text::{is_same, quoted};

/// A manifest that names no version is in this one.
const VERSION: u64 = 1;
/// Past this many in one manifest, unknown keys are counted and not listed.
const MAX_UNKNOWN_KEYS: usize = 20;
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

/// One plugin for each `*.toml` in `folder` that can be read, in name order.
pub(crate) fn read_manifests(folder: &Path, warnings: &mut Vec<PluginWarning>) -> Vec<Plugin> {
    let paths = toml_files_in(folder).unwrap_or_else(|error| {
        let error = Diagnostic::io("read the manifests", folder, &error);
        warnings.push(PluginWarning { ids: None, warning: error.with_severity(Severity::Warning) });
        Vec::new()
    });
    let mut plugins = Vec::new();
    for path in paths {
        let file = ConfigFile::read(&path, None);
        let root = ConfigValue::root(&file.document);
        let plugin = match &file.error {
            Some(error) => Err(error.clone()),
            None if !file.exists => {
                Err(mistake(root, "it has just been removed", "install the plugin again"))
            }
            None => read_plugin(root),
        };
        match plugin {
            Ok(plugin) => {
                plugins.push(plugin);
                warnings.extend(unknown_keys(root));
            }
            Err(error) => {
                let message = format!("the manifest is left out: {}", error.message());
                let warning = Diagnostic::warning(Problem::Declaration, message)
                    .with_fix(error.fix().unwrap_or_default())
                    .at(error.location().cloned().unwrap_or(Location::file(&path)));
                warnings.push(PluginWarning { ids: ids_in(root), warning });
            }
        }
    }
    plugins
}

/// `None` if the manifest has no table of flags.
fn ids_in(root: ConfigValue<'_>) -> Option<Vec<String>> {
    let flags = root.get("flags").filter(|flags| flags.table().is_some())?;
    Some(flags.entries().map(|(id, _)| id.to_owned()).collect())
}

/// A later release may know more keys, so one of those does not cost the manifest.
fn unknown_keys(root: ConfigValue<'_>) -> Vec<PluginWarning> {
    let is_among = |known: &[&str], key: &str| known.iter().any(|own| is_same(own, key));
    // Each with the id of the flag whose table it is in.
    let mut unknown = Vec::new();
    for (key, value) in root.entries().filter(|(key, _)| !is_among(&TOP_KEYS, key)) {
        unknown.push((None, key, value));
    }
    for (id, table) in root.get("flags").into_iter().flat_map(ConfigValue::entries) {
        for (key, value) in table.entries().filter(|(key, _)| !is_among(&FLAG_KEYS, key)) {
            unknown.push((Some(id), key, value));
        }
    }
    unknown.sort_by_key(|(_, _, value)| value.offset());

    let listed = unknown.iter().take(MAX_UNKNOWN_KEYS);
    let mut warnings = Vec::from_iter(listed.map(|&(id, key, value)| unknown_key(id, key, value)));
    if let Some((_, _, next)) = unknown.get(MAX_UNKNOWN_KEYS) {
        let message = format!("{} more unknown keys start here", unknown.len() - MAX_UNKNOWN_KEYS);
        let warning = Diagnostic::warning(Problem::UnknownName, message)
            .at(next.location())
            .with_fix("remove them, or correct their names");
        warnings.push(PluginWarning { ids: ids_in(root), warning });
    }
    warnings
}

fn unknown_key(id: Option<&str>, key: &str, value: ConfigValue<'_>) -> PluginWarning {
    let (known, ids): (&[&str], _) = match id {
        Some(id) => (&FLAG_KEYS, vec![id.to_owned()]),
        // `[flag.ID]` was meant to declare that flag.
        None => (&TOP_KEYS, value.entries().map(|(id, _)| id.to_owned()).collect()),
    };
    let fix = match (closest(key, known.iter().copied()), id) {
        (Some(meant), _) => format!("did you mean `{meant}`?"),
        (None, Some(_)) => format!("the keys are {}", known.join(", ")),
        (None, None) => {
            "a manifest has only `version`, and a table `[flags.ID]` for each flag".to_owned()
        }
    };
    let noun = if value.table().is_some() { "table" } else { "key" };
    let message = format!("the {noun} {} has no effect", quoted(key));
    let warning = Diagnostic::warning(Problem::UnknownName, message).at(value.location());
    PluginWarning { ids: Some(ids), warning: warning.with_fix(fix) }
}

fn read_plugin(root: ConfigValue<'_>) -> Result<Plugin, Diagnostic> {
    if let Some(version) = root.get("version").filter(|version| version.integer() != Some(VERSION))
    {
        let fix = format!(
            "`version` is the format's, not the plugin's: write {VERSION}, or update the program"
        );
        return Err(mistake(version, "its format is unknown", &fix));
    }
    let tables = root.get("flags").filter(|flags| flags.table().is_some());
    let tables = tables.ok_or_else(|| {
        mistake(root, "it declares no flags", "add a table `[flags.ID]` for each")
    })?;
    let flags =
        tables.entries().map(|(id, table)| Ok((read_flag(id, table)?, Some(table.location()))));
    Ok(Plugin { flags: flags.collect::<Result<_, _>>()? })
}

fn read_flag(id: &str, table: ConfigValue<'_>) -> Result<RuntimeFlag, Diagnostic> {
    const TEXT: &str = "text in quotes";
    const BOOLEAN: &str = "true or false";
    const NAMES: &str = "an array of names in quotes";
    let fields = Fields { id, table };
    let mut flag = RuntimeFlag::new(
        id,
        fields.required("title", TEXT, ConfigValue::text)?,
        fields.required("description", TEXT, ConfigValue::text)?,
        fields.required("default", BOOLEAN, ConfigValue::boolean)?,
    );
    if let Some(engines) = fields.optional("engines", NAMES, names)? {
        flag = flag.engines(engines);
    }
    let stages = format!("one of {}", Stage::ALL.map(Stage::name).join(", "));
    let stage = |value: ConfigValue<'_>| {
        Stage::ALL
            .into_iter()
            .find(|stage| value.text().is_some_and(|text| is_same(text, stage.name())))
    };
    Ok(flag
        .stage(fields.optional("stage", &stages, stage)?.unwrap_or_default())
        .restart(fields.optional("restart", BOOLEAN, ConfigValue::boolean)?.unwrap_or(false))
        .project(fields.optional("project", BOOLEAN, ConfigValue::boolean)?.unwrap_or(true))
        .remote(fields.optional("remote", BOOLEAN, ConfigValue::boolean)?.unwrap_or(false))
        .requires(fields.optional("requires", NAMES, names)?.unwrap_or_default()))
}

fn names(value: ConfigValue<'_>) -> Option<Vec<&str>> {
    match value.raw()? {
        Node::Array(_) => value.items().map(ConfigValue::text).collect(),
        _ => Some(vec![value.text()?]),
    }
}

struct Fields<'a> {
    id: &'a str,
    table: ConfigValue<'a>,
}

impl<'a> Fields<'a> {
    fn optional<T>(
        &self,
        key: &str,
        accepted: &str,
        read: impl Fn(ConfigValue<'a>) -> Option<T>,
    ) -> Result<Option<T>, Diagnostic> {
        let invalid = |value| {
            mistake(value, &format!("`{key}` is not valid"), &format!("set it to {accepted}"))
        };
        self.table.get(key).map(|value| read(value).ok_or_else(|| invalid(value))).transpose()
    }

    fn required<T>(
        &self,
        key: &str,
        accepted: &str,
        read: impl Fn(ConfigValue<'a>) -> Option<T>,
    ) -> Result<T, Diagnostic> {
        self.optional(key, accepted, read)?.ok_or_else(|| {
            mistake(
                self.table,
                &format!("{} has no `{key}`", quoted(self.id)),
                &format!("add one, set to {accepted}"),
            )
        })
    }
}

fn mistake(value: ConfigValue<'_>, cause: &str, fix: &str) -> Diagnostic {
    Diagnostic::error(Problem::Declaration, cause).at(value.location()).with_fix(fix)
}
