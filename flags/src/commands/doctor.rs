//! The `doctor` command, which lists every problem with its fix.

use std::cmp::Reverse;
use std::io::{self, Write};

use jarvis_registry::{ByteSize, Diagnostic, Problem, Registry, Severity};

use super::{Context, Failure, Outcome};
use crate::console::{Console, render};
use crate::wording::counted;

/// Runs all checks, and returns their findings with the errors first. The result includes
/// `host_findings`, which come from the program that embeds this command.
pub(super) fn findings(registry: &Registry, host_findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut findings: Vec<_> = registry
        .snapshot()
        .check()
        .into_iter()
        .chain(host_findings)
        .map(downgrade_if_expected)
        .collect();
    findings.extend(registry.snapshot().hidden_project_keys(None));
    findings.extend(registry.check_permissions());
    findings.extend(large_logs_note(registry));
    findings.sort_by_key(|finding| Reverse(finding.severity()));
    findings
}

fn large_logs_note(registry: &Registry) -> Option<Diagnostic> {
    let size = ByteSize(registry.stored_logs().bytes());
    if size <= ByteSize::gib(1) {
        return None;
    }
    let command = registry.catalog().host().command_line("log prune --older-than 30d");
    let note = Diagnostic::note(Problem::Io, format!("the logs take {size}"));
    Some(note.with_fix(format!("run `{command}`")))
}

pub(crate) fn run(context: &mut Context, host_findings: Vec<Diagnostic>) -> Outcome {
    let findings = findings(&context.registry, host_findings);
    let written = if context.json {
        context.console.json(&findings)
    } else {
        write_findings(&mut context.console, &findings)
    };
    // A closed pipe counts as success, so problems must take priority over a write error.
    if count_problems(&findings) > 0 { Err(Failure::NegativeAnswer) } else { Ok(written?) }
}

/// Prints each finding with its fix, and then a line that counts the findings.
pub(super) fn write_findings(console: &mut Console, findings: &[Diagnostic]) -> io::Result<()> {
    findings.iter().try_for_each(|finding| console.write_all(render(finding).as_bytes()))?;
    let (problems, gap) = (count_problems(findings), if findings.is_empty() { "" } else { "\n" });
    writeln!(console, "{gap}{}", summary(problems, findings.len() - problems))
}

fn count_problems(findings: &[Diagnostic]) -> usize {
    findings.iter().filter(|finding| finding.severity() > Severity::Note).count()
}

/// The last line of the output. The line mentions any notes, because a note may be just what the
/// user is looking for.
fn summary(problems: usize, notes: usize) -> String {
    match (problems, notes) {
        (0, 0) => "No problems found.".to_owned(),
        (0, _) => format!("No errors or warnings, but see the {} above.", counted(notes, "note")),
        (_, 0) => format!("{} found.", counted(problems, "problem")),
        _ => format!("{} found, and {}.", counted(problems, "problem"), counted(notes, "note")),
    }
}

/// Turns a warning into a note if the situation is normal: one source of a value overrides another,
/// or a project is not trusted yet. A note does not change the exit code.
fn downgrade_if_expected(diagnostic: Diagnostic) -> Diagnostic {
    if matches!(diagnostic.problem(), Problem::Overridden | Problem::Untrusted) {
        diagnostic.with_severity(Severity::Note)
    } else {
        diagnostic
    }
}
