//! The `docs` and `schema` commands, which describe the declared flags, settings and config tables.
//! `docs` prints Markdown for people, and `schema` prints a JSON Schema for editors.

use std::io::Write;

use jarvis_registry::{
    Diagnostic, Flag, KeyExplanation, Problem, Snapshot, Stage, TableInfo, TableKey,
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
    if let Some(variable) = catalog.host().flag_list_variable() {
        page += &format!("`{variable}` sets several at once, as in `a,b=false,all`.\n\n");
    }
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
    let key_rows = Vec::from_iter(catalog.tables().flat_map(key_rows));
    if !key_rows.is_empty() {
        page += "\n";
        page += &markdown_table(
            ["Key", "Other names", "Valid values", "Description"],
            key_rows.into_iter(),
        );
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
    let keys = if table.config_key().is_empty() && !table.known_keys().is_empty() {
        "listed below".to_owned()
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

/// A row for each key that `table` declares. Its other names are in the same row.
fn key_rows(table: &TableInfo) -> impl Iterator<Item = [String; 4]> {
    let keys = table.known_keys();
    keys.iter().filter(|key| !key.is_user_file_only() && !key.is_other_name()).map(move |key| {
        let other_names = keys.iter().filter(|other| other.main_key() == Some(key.pattern()));
        [
            in_backticks([whole_key(table, key)]),
            in_backticks(other_names.map(|other| whole_key(table, other))),
            key.accepts().unwrap_or_default(),
            key.description().to_owned(),
        ]
    })
}

fn whole_key(table: &TableInfo, key: &TableKey) -> String {
    [table.config_key(), key.pattern()].join(".").trim_start_matches('.').to_owned()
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
        add_declared_keys(&mut schema, table);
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
        if name == "*" {
            &mut table["additionalProperties"]
        } else {
            &mut table["properties"][name]
        }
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

/// Describes each key that `table` declares.
fn add_declared_keys(schema: &mut Json, table: &TableInfo) {
    let keys = table.known_keys();
    for key in keys.iter().filter(|key| !key.is_user_file_only()) {
        let main_key =
            keys.iter().find(|main| key.is_other_name() && key.main_key() == Some(main.pattern()));
        // The type of a key with keys inside it is about their names.
        let inner_keys = format!("{}.", key.pattern());
        let is_table = keys.iter().any(|other| other.pattern().starts_with(&inner_keys));
        let own_schema = main_key.unwrap_or(key).config_schema().filter(|_| !is_table);
        let mut entry = own_schema.map_or(json!({}), |own| json!(own));
        let description = match main_key {
            Some(main) => {
                format!("The same as `{}`. {}", whole_key(table, main), main.description())
            }
            None => key.description().to_owned(),
        };
        if !description.is_empty() {
            entry["description"] = json!(description.trim_end());
        }
        merge(schema_at_key(schema, &whole_key(table, key)), entry);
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
