//! What has been found in the rules, and where.

use std::path::Path;
use std::sync::Arc;

use super::json::Node;
use crate::report::{Diagnostic, Location, Problem, Severity};

#[derive(Default)]
pub(super) struct Findings {
    /// The feature or the segment that is being checked. Unleash serves all on one line, so a place
    /// alone would tell a reader little.
    pub subject: String,
    /// Each with its offset in the file.
    list: Vec<(usize, Diagnostic)>,
    problems: usize,
}

impl Findings {
    pub fn warn(&mut self, node: &Node<'_>, problem: Problem, message: &str, fix: &str) {
        self.problems += 1;
        let warning = Diagnostic::warning(problem, format!("{}: {message}", self.subject));
        self.list.push((node.offset, warning.with_fix(fix)));
    }

    pub fn note(&mut self, node: &Node<'_>, problem: Problem, message: &str, fix: &str) {
        let note = Diagnostic::note(problem, format!("{}: {message}", self.subject));
        self.list.push((node.offset, note.with_fix(fix)));
    }

    /// How many are more than notes.
    pub fn problems(&self) -> usize {
        self.problems
    }

    /// Gives each its line and column in `text`, which is read only once.
    pub fn in_order(mut self, path: &Path, text: &str) -> Vec<Diagnostic> {
        self.list.sort_by_key(|(offset, found)| (*offset, found.severity() == Severity::Note));
        let path = Arc::<Path>::from(path);
        let (mut position, mut line, mut column) = (0, 1, 1);
        let mut findings = Vec::new();
        for (offset, finding) in self.list {
            for c in text[position..offset].chars() {
                (line, column) = if c == '\n' { (line + 1, 1) } else { (line, column + 1) };
            }
            position = offset;
            findings.push(finding.at(Location::in_file(path.clone(), Some(line), Some(column))));
        }
        findings
    }
}
