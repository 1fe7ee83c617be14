//! `docs` and `schema`: what the declarations say, for people and for editors.

use std::io::Write;

use jarvis_registry::{Catalog, Flag, SettingInfo, Stage};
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

pub(super) fn schema(context: &mut Context) -> Outcome {
    let schema = config_schema(context.registry.catalog());
    Ok(context.console.json(&schema)?)
}

/// Other keys stay allowed everywhere, since the file is the host's.
fn config_schema(catalog: &Catalog) -> Json {
    let mut schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": format!("{} of {}", catalog.host().config_file_name(), catalog.host().name()),
        "type": "object",
    });
    let flags_table = catalog.host().flags_table_name();
    let mut describe = |key: &str, description: Json| {
        let place = key.split('.').fold(&mut schema, |table, name| {
            table["type"] = json!("object");
            &mut table["properties"][name]
        });
        *place = description;
    };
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
        }
    }
    schema
}
