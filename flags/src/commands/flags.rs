//! The `list` and `is-enabled` commands.

use jarvis_registry::{Diagnostic, Explanation, Problem};

use super::{Context, Failure, Outcome};
use crate::console::{BOLD, DIM, GREEN, PLAIN};
use crate::table::Table;
use crate::wording::{engine_names, on_off};

pub(super) fn list(context: &mut Context) -> Outcome {
    let snapshot = context.snapshot()?;
    context.report_warnings_and_start_failure();
    let explanations = snapshot.explain_all().iter().filter(|explanation| explanation.is_listed());
    if context.json {
        return Ok(context
            .console
            .json(&explanations.map(Explanation::summary).collect::<Vec<_>>())?);
    }
    let mut table = Table::new(["FLAG", "STATE", "SOURCE", "ENGINES", "STAGE", "DESCRIPTION"]);
    for explanation in explanations {
        let flag = explanation.flag();
        let overdue = if flag.is_overdue() { ",overdue" } else { "" };
        table.row([
            (flag.id().to_owned(), BOLD),
            (
                on_off(explanation.enabled()).to_owned(),
                if explanation.enabled() { GREEN } else { DIM },
            ),
            (explanation.source().to_string(), PLAIN),
            (engine_names(flag.engines()).join(","), PLAIN),
            (format!("{}{overdue}", flag.stage()), PLAIN),
            (flag.description() + &flag.notes(), PLAIN),
        ]);
    }
    if context.host().engines().len() == 1 {
        table.remove_column("ENGINES");
    }
    Ok(table.write(&mut context.console)?)
}

pub(super) fn is_enabled(context: &mut Context, id: &str) -> Outcome {
    let enabled = match context.find_flag(id) {
        Ok(flag) => {
            let snapshot = context.snapshot()?;
            let explanation = snapshot.explain(flag).ok_or(Failure::NegativeAnswer)?;
            context.console.errors.report_warnings(snapshot.diagnostics_about(explanation));
            explanation.enabled()
        }
        Err(error) => forgive_removed(context, id, error)?,
    };
    if context.json {
        context.console.json(&enabled)?;
    }
    if enabled { Ok(()) } else { Err(Failure::NegativeAnswer) }
}

/// Takes the `error` from looking up `name`. If it is about a removed flag, prints it as a warning,
/// and returns whether the feature is on now. A script must outlive the flags that it names.
pub(super) fn forgive_removed(
    context: &Context,
    name: &str,
    error: Diagnostic,
) -> Result<bool, Diagnostic> {
    match context.registry.catalog().value_of_removed(name) {
        Some(is_on) if error.problem() == Problem::Removed => {
            context.console.errors.report_warnings([&error]);
            Ok(is_on)
        }
        _ => Err(error),
    }
}
