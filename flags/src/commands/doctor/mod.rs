//! `doctor`: every problem, with its fix.

mod files;
#[cfg(unix)]
mod permissions;

use std::cmp::Reverse;
use std::io::Write;

use jarvis_registry::{Diagnostic, Problem, Registry, Severity};

#[cfg(unix)]
pub(super) use self::permissions::exposed_keys;
use super::{Context, Failure, Outcome};
use crate::console::render;
use crate::wording::counted;

/// `more` is what the program has found out for itself. The gravest come first.
pub(super) fn findings(registry: &Registry, more: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut found: Vec<_> =
        registry.snapshot().check().into_iter().chain(more).map(as_finding).collect();
    found.extend(files::check(registry));
    found.extend(files::large_logs(registry));
    #[cfg(unix)]
    found.extend(permissions::check(registry));
    found.sort_by_key(|finding| Reverse(finding.severity()));
    found
}

pub(crate) fn run(context: &mut Context, more: Vec<Diagnostic>) -> Outcome {
    let found = findings(&context.registry, more);
    let problems = found.iter().filter(|finding| finding.severity() > Severity::Note).count();
    let console = &mut context.console;
    if context.json {
        console.json(&found)?;
    } else {
        found.iter().try_for_each(|finding| console.write_all(render(finding).as_bytes()))?;
        let verdict =
            if problems == 0 { "No problems".to_owned() } else { counted(problems, "problem") };
        writeln!(console, "{}{verdict} found.", if found.is_empty() { "" } else { "\n" })?;
    }
    if problems == 0 { Ok(()) } else { Err(Failure::No) }
}

/// One source beating another is how it is meant to work, and a clone must not change the exit code.
fn as_finding(diagnostic: Diagnostic) -> Diagnostic {
    if matches!(diagnostic.problem(), Problem::Overridden | Problem::Untrusted) {
        diagnostic.with_severity(Severity::Note)
    } else {
        diagnostic
    }
}
