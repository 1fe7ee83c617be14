//! The latest warnings and errors in the sessions' logs.

use jarvis_registry::logs::{LogReader, level_of};
use jarvis_registry::{Diagnostic, Registry};
use serde::Serialize;
use tracing::Level;

use super::identity::without_user_field;

const MAX_LINES: usize = 30;
/// Only this many of the latest sessions are read. A user may have thousands of sessions, and a log
/// with few warnings has to be read in full.
const MAX_SESSIONS: usize = 50;

#[derive(Serialize)]
pub(super) struct SessionLine {
    pub session: String,
    pub line: String,
}

/// Returns the latest warnings and errors, the oldest first. If a log cannot be read, the error is
/// added to `findings`.
pub(super) fn latest_problems(
    registry: &Registry,
    findings: &mut Vec<Diagnostic>,
) -> Vec<SessionLine> {
    let is_problem = |line: &str| level_of(line).is_some_and(|level| level <= Level::WARN);
    let all_logs = registry.stored_logs();
    let sessions =
        all_logs.logs().iter().rev().filter_map(|log| Some((log.session()?, log.path())));
    let mut problem_lines = Vec::new();
    for (session, path) in sessions.take(MAX_SESSIONS) {
        match LogReader::new(path).last_lines(MAX_LINES, is_problem) {
            Ok(lines) => problem_lines.extend(lines.iter().map(|line| SessionLine {
                session: session.to_owned(),
                line: without_user_field(line),
            })),
            Err(error) => findings.push(error),
        }
    }
    problem_lines.sort_by(|a, b| time_of(&a.line).cmp(time_of(&b.line)));
    problem_lines.split_off(problem_lines.len().saturating_sub(MAX_LINES))
}

fn time_of(line: &str) -> &str {
    line.split_once(' ').map_or(line, |(time, _)| time)
}
