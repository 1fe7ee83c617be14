//! The `doctor` command, which lists every problem with its fix.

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

/// Runs all checks, and returns their findings with the errors first. `host_findings` come from the
/// host's own checks, and are included.
pub(super) fn findings(registry: &Registry, host_findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut found: Vec<_> = registry
        .snapshot()
        .check()
        .into_iter()
        .chain(host_findings)
        .map(downgrade_if_expected)
        .collect();
    found.extend(registry.snapshot().hidden_project_keys(None));
    found.extend(files::check(registry));
    found.extend(files::large_logs(registry));
    #[cfg(unix)]
    found.extend(permissions::check(registry));
    found.sort_by_key(|finding| Reverse(finding.severity()));
    found
}

pub(crate) fn run(context: &mut Context, host_findings: Vec<Diagnostic>) -> Outcome {
    let found = findings(&context.registry, host_findings);
    if context.json {
        context.console.json(&found)?;
    } else {
        write_findings(&mut context.console, &found)?;
    }
    if count_problems(&found) == 0 { Ok(()) } else { Err(Failure::No) }
}

/// Prints each finding with its fix, and then a line that counts them.
pub(super) fn write_findings(console: &mut Console, found: &[Diagnostic]) -> io::Result<()> {
    found.iter().try_for_each(|finding| console.write_all(render(finding).as_bytes()))?;
    let (problems, gap) = (count_problems(found), if found.is_empty() { "" } else { "\n" });
    writeln!(console, "{gap}{}", summary(problems, found.len() - problems))
}

fn count_problems(found: &[Diagnostic]) -> usize {
    found.iter().filter(|finding| finding.severity() > Severity::Note).count()
}

/// The last line of the output. If there are notes it points to them, because a note may be just
/// what the user is looking for.
fn summary(problems: usize, notes: usize) -> String {
    match (problems, notes) {
        (0, 0) => "No problems found.".to_owned(),
        (0, _) => format!("No errors or warnings, but see the {} above.", counted(notes, "note")),
        (_, 0) => format!("{} found.", counted(problems, "problem")),
        _ => format!("{} found, and {}.", counted(problems, "problem"), counted(notes, "note")),
    }
}

/// Turns two kinds of warning into notes, which do not change the exit code. It is normal that one
/// source overrides another, and that a freshly cloned project is not trusted yet.
fn downgrade_if_expected(diagnostic: Diagnostic) -> Diagnostic {
    if matches!(diagnostic.problem(), Problem::Overridden | Problem::Untrusted) {
        diagnostic.with_severity(Severity::Note)
    } else {
        diagnostic
    }
}
