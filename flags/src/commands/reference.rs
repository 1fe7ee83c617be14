//! The `docs` and `schema` commands, which describe the declared flags, settings and config tables.
//! `docs` prints Markdown for people, and `schema` prints a JSON Schema for editors.

use std::collections::BTreeMap;
use std::io::Write;

use jarvis_registry::{
    Diagnostic, Flag, KeyExplanation, Problem, Snapshot, Stage, TableInfo, ValueKind,
};
use serde_json::{Value as Json, json};

use super::{Context, Outcome};
use crate::wording::{engine_names, in_backticks, on_off, setting_notes};

pub(super) fn docs(context: &mut Context) -> Outcome {
    let catalog = context.registry.catalog();
    let mut page = format!(
        "# Reference for {}\n\nThe `docs` command generates this page from the declarations.\n\n\
         ## Flags\n\nEach is a key under `[{}]` in {}.\n\n",
        catalog.host().name(),
        catalog.host().flags_table_name(),
        catalog.host().config_file_name()
    );
    page += &markdown_table(
        ["Flag", "Variable", "Default", "Stage", "Engines", "Description"],
        catalog.flags().iter().map(|flag| flag_row(flag)),
    );
    page += "\n## Settings\n\nThe variable beats the config key, which beats the default. Blank is unset, and an invalid \
             value is ignored with a warning unless its row calls it fatal.\n\n";
    page += &markdown_table(
        ["Variable", "Config key", "Default", "Valid values", "Engines", "Description"],
        context.registry.snapshot().explain_all_settings().iter().map(setting_row),
    );
    if catalog.tables().next().is_some() {
        page += "\n## Tables\n\nEvery source can set their keys, and `*` is any name.\n\n";
        let rows = catalog.tables().map(table_row);
        page += &markdown_table(["Keys", "Variables", "A project may set", "Description"], rows);
    }
    Ok(context.console.write_all(page.as_bytes())?)
}

fn markdown_table<const N: usize>(
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let mut table = format!("| {} |\n{}|\n", headings.join(" | "), "|---".repeat(N));
    for cells in rows {
        let escaped = cells.map(|cell| cell.replace('|', "\\|"));
        table += &format!("| {} |\n", escaped.join(" | "));
    }
    table
}

fn flag_row(flag: &Flag) -> [String; 6] {
    let mut description = flag.summary();
    if !flag.is_for_projects() {
        description += " A project may not set it.";
    }
    let former_names = [flag.former_ids(), flag.former_env()].concat();
    if !former_names.is_empty() {
        description += &format!(" Formerly {}.", in_backticks(former_names));
    }
    let default = on_off(flag.default_enabled()).to_owned();
    [
        in_backticks([flag.id()]),
        in_backticks(flag.variable()),
        default,
        flag.stage().to_string(),
        engine_names(flag.engines()).join(", "),
        description,
    ]
}

fn setting_row(explanation: &KeyExplanation) -> [String; 6] {
    let setting = explanation.declaration();
    // An opt-out is a setting that turns something off. Its description applies when its config key
    // is `false`. If the setting has only a config key, the row must say so.
    let (prefix, valid_values) = if setting.is_opt_out() && setting.variable().is_none() {
        ("When false: ", "true or false".to_owned())
    } else {
        ("", setting.accepts())
    };
    [
        in_backticks(setting.variable()),
        in_backticks(setting.config_key()),
        in_backticks(explanation.for_variable().default_value()),
        valid_values,
        engine_names(setting.engines()).join(", "),
        format!("{prefix}{}{}", setting.description(), setting_notes(setting)),
    ]
}

fn table_row(table: &TableInfo) -> [String; 4] {
    let keys = if !table.known_keys().is_empty() {
        keys_by_parent(table)
    } else if table.config_key().is_empty() {
        "the rest of the file".to_owned()
    } else {
        in_backticks([table.config_key()])
    };
    [
        keys,
        in_backticks(table.env_prefix().map(|prefix| format!("{prefix}*"))),
        in_backticks(table.project_keys()),
        table.description(),
    ]
}

/// Lists the known keys of `table`, grouped by parent. Each parent, such as `[a.b]`, gets one line.
fn keys_by_parent(table: &TableInfo) -> String {
    let mut by_parent: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (key, kind) in table.known_keys() {
        if *kind != ValueKind::UserFileOnly {
            let full_key = [table.config_key(), key].join(".");
            let (parent, name) =
                full_key.trim_end_matches(".*").rsplit_once('.').unwrap_or_default();
            let parent = parent.trim_start_matches('.');
            by_parent.entry(parent.to_owned()).or_default().push(name.to_owned());
        }
    }
    let lines = by_parent.into_iter().map(|(parent, names)| match parent.as_str() {
        "" => in_backticks(names),
        _ => format!("In `[{parent}]`: {}", in_backticks(names)),
    });
    Vec::from_iter(lines).join("<br>")
}

pub(super) fn schema(context: &mut Context) -> Outcome {
    let schema = config_schema(&context.registry.snapshot())?;
    Ok(context.console.json(&schema)?)
}

/// Builds the schema of the config file. The schema allows unknown keys everywhere, because the
/// program may keep undeclared keys in the config file.
fn config_schema(snapshot: &Snapshot) -> Result<Json, Diagnostic> {
    let catalog = snapshot.catalog();
    let mut schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": format!("{} of {}", catalog.host().config_file_name(), catalog.host().name()),
        "type": "object",
    });
    let flags_table = catalog.host().flags_table_name();
    for table in catalog.tables() {
        add_table_schema(&mut schema, table)?;
    }
    let mut describe =
        |key: &str, description: Json| merge(schema_at_key(&mut schema, key), description);
    for flag in catalog.flags() {
        let mut entry = json!({
            "type": "boolean",
            "title": flag.title(),
            "description": flag.summary(),
            "default": flag.default_enabled(),
            "x-stage": flag.stage(),
        });
        if flag.stage() == Stage::Deprecated {
            entry["deprecated"] = json!(true);
        }
        describe(&format!("{flags_table}.{}", flag.id()), entry);
        for former_name in flag.former_ids() {
            let entry = json!({ "type": "boolean", "deprecated": true, "description": format!("Now `{}`.", flag.id()) });
            describe(&format!("{flags_table}.{former_name}"), entry);
        }
    }
    for setting in catalog.settings() {
        if let Some(key) = setting.config_key() {
            let mut entry = json!(setting.config_schema());
            let description = setting.description();
            entry["description"] = json!(match (setting.is_opt_out(), setting.variable()) {
                (true, Some(variable)) => format!(
                    "When false: {description} Variable, with the opposite sense: {variable}."
                ),
                (true, None) => format!("When false: {description}"),
                (false, Some(variable)) => format!("{description} Variable: {variable}."),
                (false, None) => description,
            });
            describe(key, entry);
            for former_name in setting.former_config() {
                describe(
                    former_name,
                    json!({ "deprecated": true, "description": format!("Now `{key}`.") }),
                );
            }
        }
    }
    // A flag with options may be a TOML table instead of a boolean. The table's `enabled` key then
    // turns the flag on or off.
    for flag in catalog.flags() {
        let entry = &mut schema["properties"][flags_table]["properties"][flag.id()];
        let key = format!("{flags_table}.{}", flag.id());
        let has_table = catalog.tables().any(|table| table.config_key() == key);
        if has_table || entry.get("properties").is_some() {
            entry["type"] = json!(["boolean", "object"]);
            entry["properties"]["enabled"] = json!({ "type": "boolean" });
        }
    }
    allow_other_keys(&mut schema);
    Ok(schema)
}

/// Adds `"additionalProperties": true` to every object in `schema`. JSON Schema has the same
/// default, but the TOML checker tombi warns of unknown keys unless the keyword is present.
fn allow_other_keys(schema: &mut Json) {
    let Json::Object(keywords) = schema else { return };
    let is_table = keywords.contains_key("properties")
        || keywords.get("type").is_some_and(|kind| kind == "object");
    if is_table && !keywords.contains_key("unevaluatedProperties") {
        keywords.entry("additionalProperties").or_insert(json!(true));
    }
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            (
                "properties" | "patternProperties" | "definitions" | "$defs",
                Json::Object(schemas_by_name),
            ) => schemas_by_name.values_mut().for_each(allow_other_keys),
            ("allOf" | "anyOf" | "oneOf", Json::Array(schemas)) => {
                schemas.iter_mut().for_each(allow_other_keys)
            }
            ("additionalProperties" | "items", inner) => allow_other_keys(inner),
            _ => {}
        }
    }
}

/// Returns the part of `schema` that describes the dotted `key`, and creates that part if it is
/// missing.
fn schema_at_key<'a>(schema: &'a mut Json, key: &str) -> &'a mut Json {
    key.split('.').filter(|name| !name.is_empty()).fold(schema, |table, name| {
        merge(table, json!({ "type": "object" }));
        &mut table["properties"][name]
    })
}

/// Adds the keywords of `addition` to `schema`, and keeps the keywords that only `schema` has. A
/// setting inside a config table can be described twice: by the table's schema and by the setting's
/// declaration.
fn merge(schema: &mut Json, addition: Json) {
    match (schema, addition) {
        (Json::Object(schema), Json::Object(addition)) => schema.extend(addition),
        (schema, addition) => *schema = addition,
    }
}

/// Adds the schema that the program declared for `table`, if it declared a schema.
fn add_table_schema(schema: &mut Json, table: &TableInfo) -> Result<(), Diagnostic> {
    let Some(text) = table.schema() else { return Ok(()) };
    let Ok(Json::Object(mut table_schema)) = serde_json::from_str(&text) else {
        let message =
            format!("the `schema` of table `{}` is not a JSON object", table.config_key());
        return Err(
            Diagnostic::error(Problem::Declaration, message).with_fix("correct the declaration")
        );
    };
    // A `$ref` is resolved from the root of the whole schema, so move the definitions there.
    for name in ["definitions", "$defs"] {
        if let Some(definitions) = table_schema.remove(name) {
            merge(&mut schema[name], definitions);
        }
    }
    // `$schema` and `title` belong only to the root. `required` is removed too, because a required
    // key may be set in a different config file.
    for name in ["$schema", "title", "required"] {
        table_schema.remove(name);
    }
    merge(schema_at_key(schema, table.config_key()), Json::Object(table_schema));
    Ok(())
}
