//! `settings`.

use std::io::Write;

use jarvis_registry::{Explanation, Host, SettingExplanation, Source, Value};
use serde::Serialize;

use super::flags::{self, WithLayers, write_layers};
use super::{Context, Failure, Outcome};
use crate::console::{BOLD, DIM, PLAIN};
use crate::table::Table;
use crate::wording::{engine_names, setting_notes, summary};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    env: String,
    config_key: Option<String>,
    value: Option<Value>,
    source: Source,
    default: Option<Value>,
    engines: Vec<&'static str>,
    secret: bool,
    description: String,
}

impl From<&SettingExplanation> for Row {
    fn from(state: &SettingExplanation) -> Self {
        let setting = state.setting();
        Self {
            env: setting.env().to_owned(),
            config_key: setting.config_key().map(str::to_owned),
            value: state.value().cloned(),
            source: state.source(),
            default: setting.default_value(),
            engines: engine_names(setting.engines()),
            secret: setting.is_secret(),
            description: setting.description(),
        }
    }
}

/// Flags' variables are listed too, so that one command shows every variable.
impl Row {
    fn of_flag(state: &Explanation, host: &Host) -> Self {
        let flag = state.flag();
        Self {
            env: flag.env().to_owned(),
            config_key: Some(format!("{}.{}", host.flags_table_name(), flag.id())),
            value: Some(Value::Bool(state.enabled())),
            source: state.source(),
            default: Some(Value::Bool(flag.default_enabled())),
            engines: engine_names(flag.engines()),
            secret: false,
            description: summary(flag),
        }
    }
}

pub(super) fn run(context: &mut Context, name: Option<&str>) -> Outcome {
    let (snapshot, host) = (context.snapshot()?, context.host());
    snapshot.ensure_valid()?;
    context.report_warnings();
    let Some(name) = name else {
        let rows = snapshot.explain_all_settings().iter().map(Row::from);
        let mut rows: Vec<_> = rows
            .chain(snapshot.explain_all().iter().map(|state| Row::of_flag(state, host)))
            .collect();
        rows.sort_by(|a, b| a.env.cmp(&b.env));
        return list(context, &rows);
    };

    let names_flag = |state: &&Explanation| {
        let row = Row::of_flag(state, host);
        [Some(row.env), row.config_key]
            .into_iter()
            .flatten()
            .any(|known| known.eq_ignore_ascii_case(name))
    };
    match snapshot.explain_all().iter().find(names_flag) {
        Some(state) if context.json => {
            Ok(context.console.json(&WithLayers::new(Row::of_flag(state, host), state.layers()))?)
        }
        Some(state) => flags::write_explanation(context, state),
        None => {
            let setting = snapshot.catalog().find_setting(name)?;
            explain(context, snapshot.explain_setting(setting).ok_or(Failure::No)?)
        }
    }
}

fn list(context: &mut Context, rows: &[Row]) -> Outcome {
    if context.json {
        return Ok(context.console.json(&rows)?);
    }
    let mut table = Table::new(["VARIABLE", "SOURCE", "VALUE"]);
    for row in rows {
        let is_given = row.source.is_choice();
        let value = row.value.as_ref().map_or("-".to_owned(), Value::to_string);
        let style = if is_given { BOLD } else { DIM };
        table.row([
            (row.env.clone(), if is_given { BOLD } else { PLAIN }),
            (row.source.to_string(), style),
            (value, style),
        ]);
    }
    Ok(table.write(&mut context.console)?)
}

fn explain(context: &mut Context, state: &SettingExplanation) -> Outcome {
    let file = context.host().config_file_name();
    let console = &mut context.console;
    if context.json {
        return Ok(console.json(&WithLayers::new(Row::from(state), state.layers()))?);
    }
    let setting = state.setting();
    let value = state.value().map_or("has no value".to_owned(), |value| format!("is {value}"));
    writeln!(console, "{BOLD}{} {value}{BOLD:#} (source: {})", setting.env(), state.source())?;
    console.paragraph("", &format!("{}{}", setting.description(), setting_notes(setting)))?;
    console.paragraph("", &format!("Valid values: {}.", setting.accepts()))?;
    if let Some(key) = setting.config_key() {
        writeln!(console, "Key in {file}: {key}")?;
    }
    writeln!(console)?;
    write_layers(console, state.layers(), Value::to_string)?;
    let is_notable = setting.config_key().is_some() || state.source().is_lock();
    flags::write_overridden(context, state.overridden().filter(|_| is_notable).as_ref())
}
