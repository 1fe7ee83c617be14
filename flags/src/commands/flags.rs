//! `list`, `explain` and `is-enabled`.

use std::io::{self, Write};

use jarvis_registry::__private::{FlagRow, Subject};
use jarvis_registry::{Diagnostic, Explanation, Layer, RolloutStatus, Source};

use super::{Context, Failure, Outcome, settings, table_keys};
use crate::console::{BOLD, Console, DIM, GREEN, PLAIN, render};
use crate::table::Table;
use crate::wording::{engine_names, layer_detail, on_off};

pub(super) fn write_layers<T>(
    console: &mut Console,
    layers: &[Layer<T>],
    show: impl Fn(&T) -> String,
) -> io::Result<()> {
    let mut table = Table::new(["SOURCE", "VALUE", "DETAIL"]);
    for layer in layers {
        let (says, style) = match (layer.value().map(&show), layer.wins()) {
            (value, true) => (format!("{} (wins)", value.as_deref().unwrap_or("no value")), BOLD),
            (Some(value), false) => (value, PLAIN),
            (None, false) => ("-".to_owned(), DIM),
        };
        table
            .row([layer.source().to_string(), says, layer_detail(layer)].map(|cell| (cell, style)));
    }
    table.write(console)
}

pub(super) fn list(context: &mut Context) -> Outcome {
    let snapshot = context.snapshot()?;
    context.report_warnings();
    let states = snapshot.explain_all().iter().filter(|state| state.is_listed());
    if context.json {
        return Ok(context.console.json(&states.map(FlagRow::from).collect::<Vec<_>>())?);
    }
    let mut table = Table::new(["FLAG", "STATE", "SOURCE", "ENGINES", "DESCRIPTION"]);
    for state in states {
        let flag = state.flag();
        table.row([
            (flag.id().to_owned(), BOLD),
            (on_off(state.enabled()).to_owned(), if state.enabled() { GREEN } else { DIM }),
            (state.source().to_string(), PLAIN),
            (engine_names(flag.engines()).join(","), PLAIN),
            (flag.summary(), PLAIN),
        ]);
    }
    Ok(table.write(&mut context.console)?)
}

/// `name` is a flag's id, or any other name of a flag or a setting.
pub(super) fn explain(context: &mut Context, name: &str) -> Outcome {
    explain_value(context, name)?;
    write_notes(context, &context.registry.snapshot().hidden_project_keys(Some(name)))
}

/// They go to stderr if stdout is for JSON.
pub(super) fn write_notes(context: &mut Context, notes: &[Diagnostic]) -> Outcome {
    if context.json {
        notes.iter().for_each(|note| context.console.errors.report(note));
    } else if !notes.is_empty() {
        write!(context.console, "\n{}", String::from_iter(notes.iter().map(render)))?;
    }
    Ok(())
}

fn explain_value(context: &mut Context, name: &str) -> Outcome {
    if let Some(state) = context.registry.snapshot().explain_key(name)? {
        return table_keys::explain(context, &state);
    }
    let flag = match context.find_flag(name) {
        Ok(flag) => flag,
        Err(_) => match settings::find(context, context.registry.catalog(), name)?.subject {
            Subject::Flag(flag) => context.find_flag(flag.id())?,
            Subject::Setting(_) => return settings::explain_name(context, name),
        },
    };
    let snapshot = context.snapshot()?;
    context.console.errors.report_warnings(snapshot.diagnostics_about(Subject::Flag(flag)));
    let state = snapshot.explain(flag).ok_or(Failure::No)?;
    if context.json {
        return Ok(context.console.json(state)?);
    }
    write_explanation(context, state)
}

pub(super) fn write_explanation(context: &mut Context, state: &Explanation) -> Outcome {
    let (flag, console) = (state.flag(), &mut context.console);
    writeln!(
        console,
        "{BOLD}{} is {}{BOLD:#} (source: {})",
        flag.id(),
        on_off(state.enabled()),
        state.source()
    )?;
    console.paragraph("", &format!("{}: {}\n", flag.title(), flag.summary()))?;
    write_layers(console, state.layers(), |&value| on_off(value).to_owned())?;
    let snapshot = context.registry.snapshot();
    if matches!(state.source(), Source::Rollout | Source::KillSwitch)
        && let Some(time) = snapshot.rollout().and_then(|status| status.last_success)
    {
        writeln!(console, "\nThe rules were fetched {}.", RolloutStatus::ago(time))?;
    }
    if let Some(cause) = state.underlying() {
        let file = snapshot.config_name();
        let (other, fix) =
            (on_off(!state.after_restart().enabled()), cause.fix().unwrap_or_default());
        console.paragraph(
            "",
            &format!(
                "\n{file} does not set it, so {}.\nTo turn it {other}, {fix}.",
                cause.message()
            ),
        )?;
    }
    write_overridden(context, state.overridden())
}

pub(super) fn write_overridden(context: &mut Context, overridden: Option<&Diagnostic>) -> Outcome {
    if let Some(overridden) = overridden {
        let (cause, fix) = (overridden.message(), overridden.fix().unwrap_or_default());
        let file = context.registry.snapshot().config_name();
        context
            .console
            .paragraph("", &format!("\n{file} is ignored: {cause}.\nTo unlock it, {fix}."))?;
    }
    Ok(())
}

/// For a name that nothing has: says which manifest may have declared it, and why that is left out.
pub(super) fn warn_of_plugin(context: &Context, name: &str) {
    let catalog = context.registry.catalog();
    if catalog.find(name).is_err() {
        context.console.errors.report_warnings(catalog.warnings_about_plugin(name));
    }
}

pub(super) fn is_enabled(context: &mut Context, id: &str) -> Outcome {
    let flag = context.find_flag(id).inspect_err(|_| warn_of_plugin(context, id))?;
    let snapshot = context.snapshot()?;
    context.console.errors.report_warnings(snapshot.diagnostics_about(Subject::Flag(flag)));
    let enabled = snapshot.enabled(flag);
    if context.json {
        context.console.json(&enabled)?;
    }
    if enabled { Ok(()) } else { Err(Failure::No) }
}
