//! `doctor`: every problem, with its fix.

mod files;
#[cfg(unix)]
mod permissions;

use std::cmp::Reverse;
use std::io::{self, Write};

use jarvis_registry::{Diagnostic, Problem, Registry, Severity};

#[cfg(unix)]
pub(super) use self::permissions::exposed_keys;
use super::{Context, Failure, Outcome};
use crate::console::{Console, render};
use crate::wording::counted;

/// `more` is what the program has found out for itself. Errors come first.
pub(super) fn findings(registry: &Registry, more: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut found: Vec<_> =
        registry.snapshot().check().into_iter().chain(more).map(as_finding).collect();
    found.extend(registry.snapshot().hidden_project_keys(None));
    found.extend(files::check(registry));
    found.extend(files::large_logs(registry));
    #[cfg(unix)]
    found.extend(permissions::check(registry));
    found.sort_by_key(|finding| Reverse(finding.severity()));
    found
}

pub(crate) fn run(context: &mut Context, more: Vec<Diagnostic>) -> Outcome {
    let found = findings(&context.registry, more);
    if context.json {
        context.console.json(&found)?;
    } else {
        write_findings(&mut context.console, &found)?;
    }
    if count_problems(&found) == 0 { Ok(()) } else { Err(Failure::No) }
}

/// Each with its fix, and then a line that sums them up.
pub(super) fn write_findings(console: &mut Console, found: &[Diagnostic]) -> io::Result<()> {
    found.iter().try_for_each(|finding| console.write_all(render(finding).as_bytes()))?;
    let (problems, gap) = (count_problems(found), if found.is_empty() { "" } else { "\n" });
    writeln!(console, "{gap}{}", summary(problems, found.len() - problems))
}

fn count_problems(found: &[Diagnostic]) -> usize {
    found.iter().filter(|finding| finding.severity() > Severity::Note).count()
}

/// A note may be the very thing that the user is looking for, so this never says that all is well.
fn summary(problems: usize, notes: usize) -> String {
    match (problems, notes) {
        (0, 0) => "No problems found.".to_owned(),
        (0, _) => format!("No errors or warnings, but see the {} above.", counted(notes, "note")),
        (_, 0) => format!("{} found.", counted(problems, "problem")),
        _ => format!("{} found, and {}.", counted(problems, "problem"), counted(notes, "note")),
    }
}

/// One source beating another is how it is meant to work, and a clone must not change the exit code.
fn as_finding(diagnostic: Diagnostic) -> Diagnostic {
    if matches!(diagnostic.problem(), Problem::Overridden | Problem::Untrusted) {
        diagnostic.with_severity(Severity::Note)
    } else {
        diagnostic
    }
}
