//! The `explain` command, which shows why a flag, a setting or a table's key has its value.

mod print;
mod search;

use jarvis_registry::__private::{SettingRow, Subject};
use jarvis_registry::KeyExplanation;

use self::search::find_or_suggest;
use super::{Context, Failure, Outcome};

/// Explains `name`, which is a flag's id, a config key or a variable.
pub(super) fn run(context: &mut Context, name: &str) -> Outcome {
    explain_name(context, name)?;
    let notes = context.registry.snapshot().hidden_project_keys(Some(name));
    context.print_notes(&notes)
}

fn explain_name(context: &mut Context, name: &str) -> Outcome {
    if let Some(state) = context.registry.snapshot().explain_key(name)? {
        return table_key(context, &state);
    }
    let flag = match context.find_flag(name) {
        Ok(flag) => flag,
        // `name` is not a flag's id, but it may still be a flag's variable or config key.
        Err(_) => match find_or_suggest(context, context.registry.catalog(), name)?.subject {
            Subject::Flag(flag) => context.find_flag(flag.id())?,
            Subject::Setting(_) => return as_setting(context, name),
        },
    };
    let snapshot = context.snapshot()?;
    context.console.errors.report_warnings(snapshot.diagnostics_about(Subject::Flag(flag)));
    let state = snapshot.explain(flag).ok_or(Failure::No)?;
    if context.json {
        return Ok(context.console.json(state)?);
    }
    print::flag(context, state)
}

/// Explains the setting called `name`. It may also be a flag, whose JSON then has the same fields
/// as a setting's.
pub(super) fn as_setting(context: &mut Context, name: &str) -> Outcome {
    let snapshot = context.snapshot()?;
    let found = find_or_suggest(context, snapshot.catalog(), name)?;
    context.console.errors.report_warnings(snapshot.diagnostics_about(found.subject));
    match found.subject {
        Subject::Flag(flag) => {
            let state = snapshot.explain(flag).ok_or(Failure::No)?;
            if context.json {
                let row = SettingRow::of_flag(state, context.host());
                return Ok(context.console.json(&row.with_layers(state.layers()))?);
            }
            print::flag(context, state)
        }
        Subject::Setting(setting) => {
            let state = snapshot.explain_setting(setting).ok_or(Failure::No)?;
            if context.json {
                return Ok(context.console.json(state)?);
            }
            print::setting(context, state, &found.name(), snapshot.get_by_name(name)?)
        }
    }
}

/// Explains one key of a table that the host has declared.
pub(super) fn table_key(context: &mut Context, state: &KeyExplanation) -> Outcome {
    let snapshot = context.snapshot()?;
    context.console.errors.report_warnings(snapshot.diagnostics_about_key(state));
    if context.json {
        return Ok(context.console.json(state)?);
    }
    print::table_key(context, state)
}
