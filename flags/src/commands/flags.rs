//! The `list` and `is-enabled` commands.

use jarvis_registry::Explanation;

use super::{Context, Failure, Outcome};
use crate::console::{BOLD, DIM, GREEN, PLAIN};
use crate::table::Table;
use crate::wording::{engine_names, on_off};

pub(super) fn list(context: &mut Context) -> Outcome {
    let snapshot = context.snapshot()?;
    context.report_warnings();
    let explanations = snapshot.explain_all().iter().filter(|explanation| explanation.is_listed());
    if context.json {
        return Ok(context
            .console
            .json(&explanations.map(Explanation::summary).collect::<Vec<_>>())?);
    }
    let mut table = Table::new(["FLAG", "STATE", "SOURCE", "ENGINES", "DESCRIPTION"]);
    for explanation in explanations {
        let flag = explanation.flag();
        table.row([
            (flag.id().to_owned(), BOLD),
            (
                on_off(explanation.enabled()).to_owned(),
                if explanation.enabled() { GREEN } else { DIM },
            ),
            (explanation.source().to_string(), PLAIN),
            (engine_names(flag.engines()).join(","), PLAIN),
            (flag.summary(), PLAIN),
        ]);
    }
    Ok(table.write(&mut context.console)?)
}

pub(super) fn is_enabled(context: &mut Context, id: &str) -> Outcome {
    let flag = context.find_flag(id)?;
    let snapshot = context.snapshot()?;
    let explanation = snapshot.explain(flag).ok_or(Failure::NegativeAnswer)?;
    context.console.errors.report_warnings(snapshot.diagnostics_about(explanation));
    let enabled = explanation.enabled();
    if context.json {
        context.console.json(&enabled)?;
    }
    if enabled { Ok(()) } else { Err(Failure::NegativeAnswer) }
}
