//! Manifests, in which a plugin in any language declares its flags.

use std::path::Path;

use super::{ConfigFile, ConfigValue, Node};
use crate::catalog::Plugin;
use crate::declare::{RuntimeFlag, Stage};
use crate::files::toml_files_in;
use crate::report::{Diagnostic, Location, Problem, Severity};
use crate::text::{is_same, quoted};

/// A manifest that names no version is in this one.
const VERSION: u64 = 1;
const KEYS: [&str; 9] = [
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
pub(crate) fn read_manifests(folder: &Path, warnings: &mut Vec<Diagnostic>) -> Vec<Plugin> {
    let paths = toml_files_in(folder).unwrap_or_else(|error| {
        warnings.push(
            Diagnostic::io("read the manifests", folder, &error).with_severity(Severity::Warning),
        );
        Vec::new()
    });
    let mut plugins = Vec::new();
    for path in paths {
        match read_manifest(&path, warnings) {
            Ok(plugin) => plugins.push(plugin),
            Err(error) => {
                let message = format!("the manifest is left out: {}", error.message());
                let warning = Diagnostic::warning(Problem::Declaration, message)
                    .with_fix(error.fix().unwrap_or_default());
                warnings
                    .push(warning.at(error.location().cloned().unwrap_or(Location::file(&path))));
            }
        }
    }
    plugins
}

fn read_manifest(path: &Path, warnings: &mut Vec<Diagnostic>) -> Result<Plugin, Diagnostic> {
    let file = ConfigFile::read(path, None);
    let root = ConfigValue::root(&file.document);
    match file.error {
        Some(error) => Err(error),
        None if !file.exists => {
            Err(mistake(root, "it has just been removed", "install the plugin again"))
        }
        None => read_plugin(root, warnings),
    }
}

fn read_plugin(
    root: ConfigValue<'_>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Plugin, Diagnostic> {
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
    let flags = flags.collect::<Result<_, _>>()?;

    // A later release may know more keys, so one of those does not cost the manifest.
    let mut keys = tables.entries().flat_map(|(_, table)| table.entries());
    if let Some((key, value)) = keys.find(|(key, _)| !KEYS.iter().any(|known| is_same(known, key)))
    {
        let warning = Diagnostic::warning(
            Problem::UnknownName,
            format!("the key {} has no effect", quoted(key)),
        );
        warnings.push(
            warning.at(value.location()).with_fix(format!("the keys are {}", KEYS.join(", "))),
        );
    }
    Ok(Plugin { flags })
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
