//! `enable`, `disable` and `reset`.

use std::io::Write;

use jarvis_registry::{Diagnostic, Saved, Toggle};
use serde::Serialize;

use super::flags::FlagJson;
use super::{Context, Outcome};
use crate::console::BOLD;
use crate::wording::on_off;

#[derive(Serialize)]
struct SavedJson<'a> {
    #[serde(flatten)]
    flag: FlagJson,
    changed: bool,
    overridden: Option<&'a Diagnostic>,
}

pub(super) fn run(context: &mut Context, ids: &[String], toggle: Toggle) -> Outcome {
    let mut toggles = Vec::new();
    for id in ids {
        let entry = (context.find_flag(id)?, toggle);
        if !toggles.contains(&entry) {
            toggles.push(entry);
        }
    }
    context.require_config_file()?;
    let _logs = context.start_logs();
    let saved = context.registry.toggle_all(&toggles)?;
    context.report_warnings();
    reply(context, &saved)
}

pub(super) fn reply(context: &mut Context, saved: &[Saved]) -> Outcome {
    let console = &mut context.console;
    if context.json {
        let replies = saved.iter().map(|saved| SavedJson {
            flag: FlagJson::from(&saved.explanation.after_restart()),
            changed: saved.changed,
            overridden: saved.explanation.overridden(),
        });
        return Ok(console.json(&replies.collect::<Vec<_>>())?);
    }
    for saved in saved {
        let flag = saved.explanation.flag();
        let default = on_off(flag.default_enabled());
        let done = match (saved.toggle.config_value(), saved.changed) {
            (Some(value), true) => format!("turned {} in config.toml", on_off(value)),
            (Some(value), false) => format!("already {} in config.toml", on_off(value)),
            (None, true) => format!("removed from config.toml; its default is {default}"),
            (None, false) => format!("not in config.toml; its default is {default}"),
        };
        writeln!(console, "{BOLD}{}{BOLD:#}: {done}", flag.id())?;
        for caveat in caveats(saved, context.registry.catalog().host().name()) {
            console.paragraph("  ", &caveat)?;
        }
    }
    Ok(())
}

/// Whatever stands between what was saved and what the user will see.
fn caveats(saved: &Saved, host: &str) -> Vec<String> {
    let state = saved.explanation.after_restart();
    let flag = state.flag();
    let wanted = saved.toggle.config_value().unwrap_or(flag.default_enabled());
    let mut caveats = Vec::new();
    if let Some(overridden) = state.overridden() {
        let (now, cause) = (on_off(state.enabled()), overridden.message());
        if state.enabled() == wanted {
            caveats.push(format!("It is {now} whatever the file says: {cause}."));
        } else {
            caveats.push(format!("But it is still {now}: {cause}."));
            caveats.extend(
                overridden.fix().map(|fix| format!("To turn it {}, {fix}.", on_off(wanted))),
            );
        }
    }
    if let Some(needed) = flag.prerequisite().filter(|_| wanted) {
        caveats.push(format!("It needs {needed}."));
    }
    if flag.restart_required() {
        caveats.push(format!("A running {host} sees this only after a restart."));
    }
    caveats
}
