//! The `explain` command, which shows why a flag, a setting or a key of a config table has its
//! value.

mod print;
mod search;

pub(super) use self::search::matches;
use super::{Context, Outcome};

/// Which JSON object a flag gets.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FlagObject {
    /// Its own, as in `list`.
    Flag,
    /// The one that every key has, as in `settings`.
    Key,
}

/// Explains `name`, which is a flag's id, a config key or an environment variable.
pub(super) fn run(context: &mut Context, name: &str, flag_object: FlagObject) -> Outcome {
    let snapshot = context.snapshot()?;
    let explanation = context
        .explain(&snapshot, name)
        .map_err(|error| search::with_matches(context, error, name))?;
    context.console.errors.report_warnings(snapshot.diagnostics_about(&explanation));
    match explanation.declaration().flag().and_then(|flag| snapshot.explain(flag)) {
        Some(flag) if !context.json => print::flag(context, flag)?,
        Some(flag) if flag_object == FlagObject::Flag => context.console.json(flag)?,
        _ if context.json => context.console.json(&explanation)?,
        _ => print::key(context, &explanation)?,
    }
    context.print_notes(&snapshot.hidden_project_keys(Some(name)))
}
