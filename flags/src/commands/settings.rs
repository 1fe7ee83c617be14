//! `settings`.

use std::io::Write;

use jarvis_registry::__private::{SettingRow, Subject};
use jarvis_registry::{SettingExplanation, Snapshot, Value};

use super::flags::{self, write_layers};
use super::{Context, Failure, Outcome};
use crate::console::{BOLD, DIM, PLAIN};
use crate::table::Table;
use crate::wording::{setting_notes, setting_value};

pub(super) fn run(context: &mut Context, name: Option<&str>) -> Outcome {
    let snapshot = context.snapshot()?;
    snapshot.ensure_valid()?;
    context.report_warnings();
    let Some(name) = name else {
        return list(context, &snapshot);
    };
    let found = snapshot.catalog().find(name)?;
    match found.subject {
        Subject::Flag(flag) => {
            let state = snapshot.explain(flag).ok_or(Failure::No)?;
            if !context.json {
                return flags::write_explanation(context, state);
            }
            let row = SettingRow::of_flag(state, context.host());
            Ok(context.console.json(&row.with_layers(state.layers()))?)
        }
        Subject::Setting(setting) => {
            let state = snapshot.explain_setting(setting).ok_or(Failure::No)?;
            if context.json {
                return Ok(context.console.json(state)?);
            }
            explain(context, state, &found.name(), snapshot.get_by_name(name)?)
        }
    }
}

fn list(context: &mut Context, snapshot: &Snapshot) -> Outcome {
    let settings = snapshot.explain_all_settings().iter().map(|state| {
        (SettingRow::from(state), state.value().map(|value| setting_value(state.setting(), value)))
    });
    let flags = snapshot.explain_all().iter().filter(|state| state.is_listed());
    let flags = flags.map(|state| {
        (SettingRow::of_flag(state, context.host()), Some(state.enabled().to_string()))
    });
    let mut rows: Vec<_> = settings.chain(flags).collect();
    rows.sort_by(|(a, _), (b, _)| a.env.cmp(&b.env));
    if context.json {
        return Ok(context.console.json(&Vec::from_iter(rows.iter().map(|(row, _)| row)))?);
    }
    let mut table = Table::new(["VARIABLE", "SOURCE", "VALUE"]);
    for (row, value) in rows {
        let is_given = row.source.is_choice();
        let style = if is_given { BOLD } else { DIM };
        table.row([
            (row.env, if is_given { BOLD } else { PLAIN }),
            (row.source.to_string(), style),
            (value.unwrap_or("-".to_owned()), style),
        ]);
    }
    Ok(table.write(&mut context.console)?)
}

/// `value` has the sense of `name`.
fn explain(
    context: &mut Context,
    state: &SettingExplanation,
    name: &str,
    value: Option<Value>,
) -> Outcome {
    let (setting, file) = (state.setting(), context.host().config_file_name());
    let console = &mut context.console;
    let value = value.map_or("has no value".to_owned(), |value| format!("is {value}"));
    writeln!(console, "{BOLD}{name} {value}{BOLD:#} (source: {})", state.source())?;
    let is_key_of_opt_out = setting.is_opt_out() && name != setting.env();
    let (lead, accepts) = match is_key_of_opt_out {
        true => ("When false: ", "true or false".to_owned()),
        false => ("", setting.accepts()),
    };
    console.paragraph("", &format!("{lead}{}{}", setting.description(), setting_notes(setting)))?;
    console.paragraph("", &format!("Valid values: {accepts}."))?;
    if let Some(key) = setting.config_key() {
        writeln!(console, "Key in {file}: {key}")?;
    }
    writeln!(console)?;
    write_layers(console, state.layers(), |value| setting_value(setting, value))?;
    let is_notable = setting.config_key().is_some() || state.source().is_lock();
    flags::write_overridden(context, state.overridden().filter(|_| is_notable).as_ref())
}
