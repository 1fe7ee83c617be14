//! `enable`, `disable` and `reset`.

use std::io::Write;

use jarvis_registry::__private::{Destination, FlagRow};
use jarvis_registry::user_text::quoted;
use jarvis_registry::{Diagnostic, Location, Problem, Saved, Source, Toggle};
use serde::Serialize;

use super::flags::warn_of_plugin;
use super::{Context, Outcome};
use crate::console::BOLD;
use crate::wording::{in_backticks, on_off};

#[derive(Serialize)]
#[serde(untagged)]
enum SavedJson<'a> {
    Flag {
        #[serde(flatten)]
        flag: FlagRow,
        changed: bool,
        overridden: Option<&'a Diagnostic>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        followers: Vec<&'static str>,
    },
    Unknown {
        id: &'a str,
        changed: bool,
        unknown: bool,
    },
}

/// The reply would not be true while a file cannot be read.
pub(super) fn ensure_ready(context: &Context, file: Destination) -> Result<(), Diagnostic> {
    if file == Destination::User {
        context.require_config_file()?;
    }
    context.snapshot().map(drop)
}

/// The project's is named in full, since it may be in a directory far above.
pub(super) fn file_name(context: &Context, file: Destination) -> String {
    let snapshot = context.registry.snapshot();
    match (file, snapshot.project_to_edit()) {
        (Destination::User, _) => snapshot.config_name(),
        (Destination::Project, Some(project)) => Location::file(project.path()).to_string(),
        (Destination::Project, None) => "a project's file".to_owned(),
    }
}

pub(super) fn run(
    context: &mut Context,
    ids: &[String],
    toggle: Toggle,
    target: Destination,
) -> Outcome {
    let (mut toggles, mut unknown) = (Vec::new(), Vec::new());
    for id in ids {
        match context.find_flag(id) {
            Ok(flag) if toggles.contains(&(flag, toggle)) => {}
            Ok(flag) => toggles.push((flag, toggle)),
            Err(_) if toggle == Toggle::Reset && context.registry.has_flag_entry(target, id) => {
                unknown.extend((!unknown.contains(&id.as_str())).then_some(id.as_str()));
            }
            Err(error) => {
                warn_of_plugin(context, id);
                return Err(error.into());
            }
        }
    }
    ensure_ready(context, target)?;
    let _logs = context.start_logs();
    let saved = context.registry.toggle_in(target, &toggles, &unknown)?;
    context.report_warnings();
    reply(context, &saved, &unknown, target)
}

/// `unknown` are the keys that were removed although they are no flag's id.
pub(super) fn reply(
    context: &mut Context,
    saved: &[Saved],
    unknown: &[&str],
    target: Destination,
) -> Outcome {
    let (file, host) = (file_name(context, target), context.host().name());
    let console = &mut context.console;
    if context.json {
        let replies = saved.iter().map(|saved| SavedJson::Flag {
            flag: FlagRow::from(&saved.explanation.after_restart()),
            changed: saved.changed,
            overridden: saved.overridden.as_ref(),
            followers: saved.followers.iter().map(|flag| flag.id()).collect(),
        });
        let unknown =
            unknown.iter().map(|id| SavedJson::Unknown { id, changed: true, unknown: true });
        return Ok(console.json(&replies.chain(unknown).collect::<Vec<_>>())?);
    }
    for id in unknown {
        writeln!(
            console,
            "{BOLD}{}{BOLD:#}: removed from {file}; no flag has this id",
            quoted(id)
        )?;
    }
    for saved in saved {
        let state = saved.explanation.after_restart();
        let flag = state.flag();
        let (without, source) = match target {
            Destination::User => state.without_config(),
            Destination::Project => (state.enabled(), state.source()),
        };
        let then = match source {
            Source::Default => format!("its default is {}", on_off(without)),
            _ => format!("it is {} (source: {source})", on_off(without)),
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
        if state.enabled() == wanted && overridden.problem() == Problem::Untrusted {
            caveats.push(format!("But {cause}."));
        } else if state.enabled() == wanted {
            caveats.push(format!("It is {now} whatever the file says: {cause}."));
        } else {
            caveats.push(format!("But it is still {now}: {cause}."));
            caveats.extend(
                overridden.fix().map(|fix| format!("To turn it {}, {fix}.", on_off(wanted))),
            );
        }
    }
    if !saved.followers.is_empty() {
        let followers = in_backticks(saved.followers.iter().map(|flag| flag.id()));
        caveats.push(format!("Also {} now, because of it: {followers}.", on_off(state.enabled())));
    }
    if let Some(needed) = flag.prerequisite().filter(|_| wanted) {
        caveats.push(format!("It needs {needed}."));
    }
    if flag.restart_required() || saved.explanation.pending().is_some() {
        caveats.push(format!("A running {host} sees this only after a restart."));
    }
    caveats
}
