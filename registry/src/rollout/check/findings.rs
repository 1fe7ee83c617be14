//! The warnings and notes from checking the rules, each with its place in the file.

use std::path::Path;
use std::sync::Arc;

use super::json::Node;
use crate::report::{Diagnostic, Location, Problem, Severity};

#[derive(Default)]
pub(super) struct Findings {
    /// The name of the feature or segment that is being checked. Each message starts with this
    /// name. Unleash serves the whole file as one line, so a line number alone would not help.
    pub subject: String,
    /// Each finding with its byte offset in the file.
    list: Vec<(usize, Diagnostic)>,
    warning_count: usize,
}

impl Findings {
    pub fn warn(&mut self, node: &Node<'_>, problem: Problem, message: &str, fix: &str) {
        self.warning_count += 1;
        let warning = Diagnostic::warning(problem, format!("{}: {message}", self.subject));
        self.list.push((node.offset, warning.with_fix(fix)));
    }

    pub fn note(&mut self, node: &Node<'_>, problem: Problem, message: &str, fix: &str) {
        let note = Diagnostic::note(problem, format!("{}: {message}", self.subject));
        self.list.push((node.offset, note.with_fix(fix)));
    }

    /// How many warnings there are so far. Notes are not counted.
    pub fn warning_count(&self) -> usize {
        self.warning_count
    }

    /// Returns the findings in file order, each with its line and column in `text`. Sorting the
    /// findings first means that `text` is scanned only once.
    pub fn into_diagnostics(mut self, path: &Path, text: &str) -> Vec<Diagnostic> {
        self.list.sort_by_key(|(offset, finding)| (*offset, finding.severity() == Severity::Note));
        let path = Arc::<Path>::from(path);
        let (mut scanned_to, mut line, mut column) = (0, 1, 1);
        let mut findings = Vec::new();
        for (offset, finding) in self.list {
            for c in text[scanned_to..offset].chars() {
                (line, column) = if c == '\n' { (line + 1, 1) } else { (line, column + 1) };
            }
            scanned_to = offset;
            findings.push(finding.at(Location::in_file(path.clone(), Some(line), Some(column))));
        }
        findings
    }
}
