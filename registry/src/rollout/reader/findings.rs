//! What is wrong with the rules: each finding with its place in the file, and what a mistake means
//! for the result.

use std::path::Path;
use std::sync::Arc;

use super::json::Node;
use crate::model::{Diagnostic, Location, Problem, Severity};

/// A file can hold millions of mistakes, and a list of them all would fill the memory.
const MAX_FINDINGS: usize = 10_000;

/// Which results of a part of the rules can be believed. The text is the first reason for doubt.
#[derive(Clone, Default, PartialEq)]
pub(in crate::rollout) enum Trust {
    #[default]
    Full,
    /// One of several alternatives, such as a strategy, is left out. So "on" is right whatever that
    /// alternative meant, but "off" may be wrong.
    OnlyOn(String),
    Nothing(String),
}

#[derive(Default)]
pub(in crate::rollout) struct Findings {
    /// The name of the feature or segment that is being read. Each message starts with this name.
    /// Unleash serves the whole file as one line, so a line number alone would not help.
    pub subject: String,
    /// The trust in the part that is being read.
    pub(super) trust: Trust,
    /// Each finding with its byte offset in the file.
    list: Vec<(usize, Diagnostic)>,
}

impl Findings {
    /// Reports something that leaves the author's meaning unclear. The part that is being read then
    /// decides nothing.
    pub(super) fn mistake(&mut self, node: &Node<'_>, problem: Problem, message: &str, fix: &str) {
        self.warn(node, problem, message, fix);
        self.lower_trust(Trust::Nothing(message.to_owned()));
    }

    /// Reports something that is understood and followed, but that is unlikely to be wanted.
    pub fn warn(&mut self, node: &Node<'_>, problem: Problem, message: &str, fix: &str) {
        let warning = Diagnostic::warning(problem, format!("{}: {message}", self.subject));
        self.add(node, warning.with_fix(fix));
    }

    pub fn note(&mut self, node: &Node<'_>, problem: Problem, message: &str, fix: &str) {
        let note = Diagnostic::note(problem, format!("{}: {message}", self.subject));
        self.add(node, note.with_fix(fix));
    }

    fn add(&mut self, node: &Node<'_>, finding: Diagnostic) {
        if self.list.len() < MAX_FINDINGS {
            self.list.push((node.offset, finding));
        }
    }

    pub(super) fn lower_trust(&mut self, trust: Trust) {
        if let (Trust::Full, _) | (Trust::OnlyOn(_), Trust::Nothing(_)) = (&self.trust, &trust) {
            self.trust = trust;
        }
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
