//! The `explain` command, which shows why a flag, a setting or a key of a config table has its
//! value.

mod print;
mod search;

use jarvis_registry::__private::{SettingRow, Subject};
use jarvis_registry::KeyExplanation;

use self::search::find_or_suggest;
use super::{Context, Failure, Outcome};

/// Explains `name`, which is a flag's id, a config key or an environment variable.
pub(super) fn run(context: &mut Context, name: &str) -> Outcome {
    explain_name(context, name)?;
    let notes = context.registry.snapshot().hidden_project_keys(Some(name));
    context.print_notes(&notes)
}

fn explain_name(context: &mut Context, name: &str) -> Outcome {
    if let Some(explanation) = context.registry.snapshot().explain_key(name)? {
        return table_key(context, &explanation);
    }
    let flag = match context.find_flag(name) {
        Ok(flag) => flag,
        // `name` is not a flag's id, but it may still be a flag's environment variable or config
        // key.
        Err(_) => match find_or_suggest(context, context.registry.catalog(), name)?.subject {
            Subject::Flag(flag) => context.find_flag(flag.id())?,
            Subject::Setting(_) => return as_setting(context, name),
        },
    };
    let snapshot = context.snapshot()?;
    context.console.errors.report_warnings(snapshot.diagnostics_about(Subject::Flag(flag)));
    let explanation = snapshot.explain(flag).ok_or(Failure::NegativeAnswer)?;
    if context.json {
        return Ok(context.console.json(explanation)?);
    }
    print::flag(context, explanation)
}

/// Explains the setting called `name`. Also accepts a flag, and then prints its JSON in the format
/// of a setting.
pub(super) fn as_setting(context: &mut Context, name: &str) -> Outcome {
    let snapshot = context.snapshot()?;
    let lookup = find_or_suggest(context, snapshot.catalog(), name)?;
    context.console.errors.report_warnings(snapshot.diagnostics_about(lookup.subject));
    match lookup.subject {
        Subject::Flag(flag) => {
            let explanation = snapshot.explain(flag).ok_or(Failure::NegativeAnswer)?;
            if context.json {
                let row = SettingRow::of_flag(explanation, context.host());
                return Ok(context.console.json(&row.with_layers(explanation.layers()))?);
            }
            print::flag(context, explanation)
        }
        Subject::Setting(setting) => {
            let explanation = snapshot.explain_setting(setting).ok_or(Failure::NegativeAnswer)?;
            if context.json {
                return Ok(context.console.json(explanation)?);
            }
            print::setting(context, explanation, &lookup.name(), snapshot.get_by_name(name)?)
        }
    }
}

/// Explains one key of a config table that the program has declared.
pub(super) fn table_key(context: &mut Context, explanation: &KeyExplanation) -> Outcome {
    let snapshot = context.snapshot()?;
    context.console.errors.report_warnings(snapshot.diagnostics_about_key(explanation));
    if context.json {
        return Ok(context.console.json(explanation)?);
    }
    print::table_key(context, explanation)
}
