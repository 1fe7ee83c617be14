//! `enable`, `disable` and `reset`.

use std::io::Write;

use jarvis_registry::{Diagnostic, Location, Saved, Toggle};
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

/// The file that a command saves to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    User,
    Project,
}

impl Target {
    /// The project's is named in full, since it may be in a directory far above.
    pub fn name(self, context: &Context) -> String {
        match (self, context.registry.snapshot().project()) {
            (Self::User, _) => context.host().config_file_name().to_owned(),
            (Self::Project, Some(project)) => Location::file(project.path()).to_string(),
            (Self::Project, None) => "a project's file".to_owned(),
        }
    }
}

pub(super) fn run(
    context: &mut Context,
    ids: &[String],
    toggle: Toggle,
    target: Target,
) -> Outcome {
    let mut toggles = Vec::new();
    for id in ids {
        let entry = (context.find_flag(id)?, toggle);
        if !toggles.contains(&entry) {
            toggles.push(entry);
        }
    }
    if target == Target::User {
        context.require_config_file()?;
    }
    context.snapshot()?;
    let _logs = context.start_logs();
    let saved = match target {
        Target::User => context.registry.toggle_all(&toggles)?,
        Target::Project => context.registry.toggle_in_project(&toggles)?,
    };
    context.report_warnings();
    reply(context, &saved, target)
}

pub(super) fn reply(context: &mut Context, saved: &[Saved], target: Target) -> Outcome {
    let (file, host) = (target.name(context), context.host().name());
    let console = &mut context.console;
    if context.json {
        let replies = saved.iter().map(|saved| SavedJson {
            flag: FlagJson::from(&saved.explanation.after_restart()),
            changed: saved.changed,
            overridden: saved.overridden.as_ref(),
        });
        return Ok(console.json(&replies.collect::<Vec<_>>())?);
    }
    for saved in saved {
        let state = saved.explanation.after_restart();
        let flag = state.flag();
        // Below the user's file there is only the default.
        let without = if target == Target::User { flag.default_enabled() } else { state.enabled() };
        let then = match target {
            Target::User => format!("its default is {}", on_off(without)),
            Target::Project => format!("it is {} (source: {})", on_off(without), state.source()),
        };
        let done = match (saved.toggle.config_value(), saved.changed) {
            (Some(value), true) => format!("turned {} in {file}", on_off(value)),
            (Some(value), false) => format!("already {} in {file}", on_off(value)),
            (None, true) => format!("removed from {file}; {then}"),
            (None, false) => format!("not in {file}; {then}"),
        };
        writeln!(console, "{BOLD}{}{BOLD:#}: {done}", flag.id())?;
        for caveat in caveats(saved, saved.toggle.config_value().unwrap_or(without), host) {
            console.paragraph("  ", &caveat)?;
        }
    }
    Ok(())
}

/// Whatever stands between what was saved and what the user will see.
fn caveats(saved: &Saved, wanted: bool, host: &str) -> Vec<String> {
    let state = saved.explanation.after_restart();
    let flag = state.flag();
    let mut caveats = Vec::new();
    if let Some(overridden) = &saved.overridden {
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
