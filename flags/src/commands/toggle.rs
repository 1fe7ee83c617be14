//! The `enable`, `disable` and `reset` commands, for the user's config file or a project's config
//! file.

use std::io::Write;

use jarvis_registry::Destination;
use jarvis_registry::user_text::quoted;
use jarvis_registry::{Diagnostic, Location, Problem, Saved, Source, Toggle};
use serde::Serialize;

use super::flags::forgive_removed;
use super::{Context, Outcome};
use crate::console::BOLD;
use crate::wording::{in_backticks, on_off};

#[derive(Serialize)]
#[serde(untagged)]
enum ReplyJson<'a, Summary> {
    Flag {
        #[serde(flatten)]
        flag: Summary,
        changed: bool,
        overridden: Option<&'a Diagnostic>,
        /// The flags that require the saved flag and changed with it.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        followers: Vec<&'static str>,
    },
    Unknown {
        id: &'a str,
        changed: bool,
        unknown: bool,
    },
}

/// Fails if there is no file to save to. Also fails if a config file cannot be read, because the
/// command could then not tell the user which value applies after the save.
pub(super) fn ensure_can_save(
    context: &Context,
    destination: Destination,
) -> Result<(), Diagnostic> {
    if destination == Destination::User {
        context.require_config_file()?;
    }
    context.snapshot()?;
    Ok(())
}

/// Returns the destination file's name, for messages. A project's file gets its full path, because
/// it may be above the current directory.
pub(super) fn file_name(context: &Context, destination: Destination) -> String {
    let snapshot = context.registry.snapshot();
    match (destination, snapshot.project_to_edit()) {
        (Destination::User, _) => snapshot.config_name(),
        (_, Some(project)) => Location::file(project.path_of(destination.source())).to_string(),
        (_, None) => "a project's file".to_owned(),
    }
}

pub(super) fn run(
    context: &mut Context,
    ids: &[String],
    toggle: Toggle,
    destination: Destination,
) -> Outcome {
    let (mut toggles, mut unknown_ids) = (Vec::new(), Vec::new());
    for id in ids {
        match context.find_flag(id) {
            Ok(flag) if toggles.contains(&(flag, toggle)) => {}
            Ok(flag) => toggles.push((flag, toggle)),
            Err(_)
                if toggle == Toggle::Reset && context.registry.has_flag_entry(destination, id) =>
            {
                // The file has an entry for a flag that was removed or is misspelt.
                if !unknown_ids.contains(&id.as_str()) {
                    unknown_ids.push(id.as_str());
                }
            }
            Err(error) => _ = forgive_removed(context, id, error)?,
        }
    }
    if toggles.is_empty() && unknown_ids.is_empty() {
        return reply(context, &[], &[], destination);
    }
    ensure_can_save(context, destination)?;
    let _logs = context.start_logs();
    let saved = context.registry.toggle_in(destination, &toggles, &unknown_ids)?;
    // The reply itself says which flags stay off, or went off, for want of another.
    context.report_warnings_except(Some(Problem::Off));
    reply(context, &saved, &unknown_ids, destination)
}

/// Tells the user what was saved. `unknown_ids` are the undeclared ids that `reset` removed.
pub(super) fn reply(
    context: &mut Context,
    saved: &[Saved],
    unknown_ids: &[&str],
    destination: Destination,
) -> Outcome {
    let (file, program_name) = (file_name(context, destination), context.host().name());
    let console = &mut context.console;
    if context.json {
        let replies = saved.iter().map(|saved| ReplyJson::Flag {
            flag: saved.explanation.after_restart().summary(),
            changed: saved.changed,
            overridden: saved.overridden.as_ref(),
            followers: saved.followers.iter().map(|flag| flag.id()).collect(),
        });
        let unknown_replies =
            unknown_ids.iter().map(|id| ReplyJson::Unknown { id, changed: true, unknown: true });
        return Ok(console.json(&replies.chain(unknown_replies).collect::<Vec<_>>())?);
    }
    if saved.is_empty() && unknown_ids.is_empty() {
        writeln!(console, "Nothing was changed.")?;
    }
    for id in unknown_ids {
        writeln!(
            console,
            "{BOLD}{}{BOLD:#}: removed from {file}; no flag has this id",
            quoted(id)
        )?;
    }
    for saved in saved {
        let explanation = saved.explanation.after_restart();
        let flag = explanation.flag();
        let (value_after_reset, source) = match destination {
            Destination::User => explanation.without_config(),
            Destination::Project | Destination::Local => {
                (explanation.enabled(), explanation.source())
            }
        };
        let reset_description = match source {
            Source::Default => format!("its default is {}", on_off(value_after_reset)),
            _ => format!("it is {} (source: {source})", on_off(value_after_reset)),
        };
        let result = match (saved.toggle.config_value(), saved.changed) {
            (Some(value), true) => format!("turned {} in {file}", on_off(value)),
            (Some(value), false) => format!("already {} in {file}", on_off(value)),
            (None, true) => format!("removed from {file}; {reset_description}"),
            (None, false) => format!("not in {file}; {reset_description}"),
        };
        let wanted_value = saved.toggle.config_value().unwrap_or(value_after_reset);
        match saved.overridden.as_ref().filter(|_| explanation.enabled() != wanted_value) {
            None => writeln!(console, "{BOLD}{}{BOLD:#}: {result}", flag.id())?,
            // What applies comes first, since many read only the first line.
            Some(overridden) => {
                let (value, cause) = (on_off(explanation.enabled()), overridden.message());
                writeln!(console, "{BOLD}{}{BOLD:#}: still {value}, because {cause}", flag.id())?;
                let in_file = match saved.toggle.config_value() {
                    Some(value) => format!("It is saved as {} in {file}.", on_off(value)),
                    None => format!("It is not in {file} now."),
                };
                console.paragraph("  ", &in_file)?;
            }
        }
        for caveat in caveats(saved, wanted_value, program_name) {
            console.paragraph("  ", &caveat)?;
        }
    }
    Ok(())
}

/// Returns extra sentences about a saved flag. For example, an environment variable may override
/// the saved value, or the program may need a restart. `wanted_value` is the value that the user
/// asked for.
fn caveats(saved: &Saved, wanted_value: bool, program_name: &str) -> Vec<String> {
    let explanation = saved.explanation.after_restart();
    let flag = explanation.flag();
    let mut caveats = Vec::new();
    if let Some(overridden) = &saved.overridden {
        let (effective_value, cause) = (on_off(explanation.enabled()), overridden.message());
        if explanation.enabled() == wanted_value && overridden.problem() == Problem::Untrusted {
            caveats.push(format!("But {cause}."));
        } else if explanation.enabled() == wanted_value {
            caveats.push(format!("It is {effective_value} whatever the file says: {cause}."));
        } else if let Some(fix) = overridden.fix() {
            caveats.push(format!("To turn it {}, {fix}.", on_off(wanted_value)));
        }
    }
    if !saved.followers.is_empty() {
        let followers = in_backticks(saved.followers.iter().map(|flag| flag.id()));
        caveats.push(format!(
            "Also {} now, because of it: {followers}.",
            on_off(explanation.enabled())
        ));
    }
    if wanted_value && let Some(prerequisite) = flag.prerequisite() {
        caveats.push(format!("It needs {prerequisite}."));
    }
    // A restart does not help while a stronger source overrides the saved value.
    let takes_effect = explanation.enabled() == wanted_value;
    if takes_effect && (flag.restart_required() || saved.explanation.pending().is_some()) {
        caveats.push(format!("A running {program_name} sees this only after a restart."));
    }
    caveats
}
