//! `docs` and `schema`: what the declarations say, for people and for editors.

use std::collections::BTreeMap;
use std::io::Write;

use jarvis_registry::{
    Diagnostic, Flag, Problem, SettingInfo, Snapshot, Stage, TableInfo, ValueKind,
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
    page += &table(
        ["Flag", "Variable", "Default", "Stage", "Engines", "Description"],
        catalog.flags().iter().map(|flag| flag_row(flag)),
    );
    page += "\n## Settings\n\nThe variable beats the config key, which beats the default. Blank is unset, and an invalid \
             value is ignored with a warning unless its row calls it fatal.\n\n";
    page += &table(
        ["Variable", "Config key", "Default", "Valid values", "Engines", "Description"],
        catalog.settings().map(setting_row),
    );
    let snapshot = context.registry.snapshot();
    if !snapshot.declared_tables().is_empty() {
        page += "\n## Tables\n\nEvery source can set their keys, and `*` is any name.\n\n";
        let rows = snapshot.declared_tables().iter().map(|table| table_row(table));
        page += &table(["Keys", "Variables", "A project may set", "Description"], rows);
    }
    Ok(context.console.write_all(page.as_bytes())?)
}

fn table<const N: usize>(headings: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let lines = rows
        .map(|cells| format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | ")));
    format!("| {} |\n{}|\n", headings.join(" | "), "|---".repeat(N)) + &lines.collect::<String>()
}

fn flag_row(flag: &Flag) -> [String; 6] {
    let mut description = flag.summary();
    if !flag.is_for_projects() {
        description += " A project may not set it.";
    }
    let former = [flag.former_ids(), flag.former_env()].concat();
    if !former.is_empty() {
        description += &format!(" Formerly {}.", in_backticks(former));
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

fn setting_row(setting: &SettingInfo) -> [String; 6] {
    // With no variable the row is about the key, and an opt-out's key says the opposite.
    let (lead, accepts) = if setting.is_opt_out() && setting.variable().is_none() {
        ("When false: ", "true or false".to_owned())
    } else {
        ("", setting.accepts())
    };
    [
        in_backticks(setting.variable()),
        in_backticks(setting.config_key()),
        in_backticks(setting.default_value().map(|value| setting.value_for_name(value))),
        accepts,
        engine_names(setting.engines()).join(", "),
        format!("{lead}{}{}", setting.description(), setting_notes(setting)),
    ]
}

fn table_row(table: &TableInfo) -> [String; 4] {
    let keys = match table.config_key() {
        _ if !table.known_keys().is_empty() => keys_by_parent(table),
        "" => "the rest of the file".to_owned(),
        key => in_backticks([key]),
    };
    [
        keys,
        in_backticks(table.env_prefix().map(|prefix| format!("{prefix}*"))),
        in_backticks(table.project_keys()),
        table.description(),
    ]
}

/// A line for each table that holds known keys.
fn keys_by_parent(table: &TableInfo) -> String {
    let mut by_parent: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (key, kind) in table.known_keys() {
        if *kind != ValueKind::UserFileOnly {
            let full = [table.config_key(), key].join(".");
            let (parent, name) = full.trim_end_matches(".*").rsplit_once('.').unwrap_or_default();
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

/// Other keys stay allowed everywhere, since the file is the host's.
fn config_schema(snapshot: &Snapshot) -> Result<Json, Diagnostic> {
    let catalog = snapshot.catalog();
    let mut schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": format!("{} of {}", catalog.host().config_file_name(), catalog.host().name()),
        "type": "object",
    });
    let flags_table = catalog.host().flags_table_name();
    for table in snapshot.declared_tables() {
        add_table(&mut schema, table)?;
    }
    let mut describe =
        |key: &str, description: Json| merge(place_of(&mut schema, key), description);
    for flag in catalog.flags() {
        let mut entry = json!({ "type": "boolean", "title": flag.title(), "description": flag.summary(), "default": flag.default_enabled(), "x-stage": flag.stage() });
        if flag.stage() == Stage::Deprecated {
            entry["deprecated"] = json!(true);
        }
        describe(&format!("{flags_table}.{}", flag.id()), entry);
        for former in flag.former_ids() {
            let entry = json!({ "type": "boolean", "deprecated": true, "description": format!("Now `{}`.", flag.id()) });
            describe(&format!("{flags_table}.{former}"), entry);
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
            for former in setting.former_config() {
                describe(
                    former,
                    json!({ "deprecated": true, "description": format!("Now `{key}`.") }),
                );
            }
        }
    }
    for flag in catalog.flags() {
        let entry = &mut schema["properties"][flags_table]["properties"][flag.id()];
        let key = format!("{flags_table}.{}", flag.id());
        let has_table = snapshot.declared_tables().iter().any(|table| table.config_key() == key);
        if has_table || entry.get("properties").is_some() {
            entry["type"] = json!(["boolean", "object"]);
            entry["properties"]["enabled"] = json!({ "type": "boolean" });
        }
    }
    allow_other_keys(&mut schema);
    Ok(schema)
}

/// JSON Schema allows other keys unless it says otherwise, but tombi warns of them unless it says so.
fn allow_other_keys(schema: &mut Json) {
    let Json::Object(keywords) = schema else { return };
    let is_table = keywords.contains_key("properties")
        || keywords.get("type").is_some_and(|kind| kind == "object");
    if is_table && !keywords.contains_key("unevaluatedProperties") {
        keywords.entry("additionalProperties").or_insert(json!(true));
    }
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties" | "patternProperties" | "definitions" | "$defs", Json::Object(named)) => {
                named.values_mut().for_each(allow_other_keys)
            }
            ("allOf" | "anyOf" | "oneOf", Json::Array(schemas)) => {
                schemas.iter_mut().for_each(allow_other_keys)
            }
            ("additionalProperties" | "items", inner) => allow_other_keys(inner),
            _ => {}
        }
    }
}

fn place_of<'a>(schema: &'a mut Json, key: &str) -> &'a mut Json {
    key.split('.').filter(|name| !name.is_empty()).fold(schema, |table, name| {
        merge(table, json!({ "type": "object" }));
        &mut table["properties"][name]
    })
}

/// A setting may lie inside a table's own schema, so what is there already stays.
fn merge(schema: &mut Json, more: Json) {
    match (schema, more) {
        (Json::Object(schema), Json::Object(more)) => schema.extend(more),
        (schema, more) => *schema = more,
    }
}

fn add_table(schema: &mut Json, table: &TableInfo) -> Result<(), Diagnostic> {
    let Some(text) = table.schema() else { return Ok(()) };
    let Ok(Json::Object(mut own)) = serde_json::from_str(&text) else {
        let message =
            format!("the `schema` of table `{}` is not a JSON object", table.config_key());
        return Err(
            Diagnostic::error(Problem::Declaration, message).with_fix("correct the declaration")
        );
    };
    // References start from the top of the whole schema.
    for name in ["definitions", "$defs"] {
        if let Some(definitions) = own.remove(name) {
            merge(&mut schema[name], definitions);
        }
    }
    // One file need not have every key, since other layers may set them.
    for name in ["$schema", "title", "required"] {
        own.remove(name);
    }
    merge(place_of(schema, table.config_key()), Json::Object(own));
    Ok(())
}
