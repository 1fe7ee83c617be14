//! Checking a file of roll-out rules before it is published. The rules are in Unleash's format,
//! which calls the rule for one flag a "feature".
//!
//! Unleash's engine accepts nearly any file, and treats a feature that it cannot understand as off.
//! In a running program, the module `rollout::features` detects such features and ignores them.
//! This module goes further: it reports the line and column of each mistake, and also finds
//! mistakes that a running program cannot notice, such as a misspelt flag name.

mod constraint;
mod feature;
mod findings;
mod json;
mod keys;
mod names;
mod platforms;
mod simulation;
mod strategy;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use self::findings::Findings;
use self::json::Node;
pub(crate) use self::simulation::made_up_context;
use super::features::Features;
use super::fetch::MAX_BYTES;
use super::rules::Rules;
use crate::catalog::Catalog;
use crate::decisions::{Context, Simulation};
use crate::files::read_limited;
use crate::report::{Diagnostic, Location, Problem};

/// The program and the installations that a file of rules is checked against.
pub(crate) struct Audience<'a> {
    pub catalog: &'a Catalog,
    /// Each flag's value without any rules, in the catalog's order.
    pub defaults: Vec<bool>,
    /// The properties that constraints test. Each simulated installation gets its own id, unless
    /// the properties include `userId` or `sessionId`.
    pub context: Context,
}

/// Checks the rules in the file at `path`. Returns the findings in file order, and a simulation of
/// the rules' effect. The simulation is `None` if the file cannot be parsed as rules.
pub(crate) fn check_file(
    path: &Path,
    audience: &Audience<'_>,
) -> (Vec<Diagnostic>, Option<Simulation>) {
    let bytes = match read_limited(path, MAX_BYTES) {
        Ok(bytes) => bytes.unwrap_or_default(),
        Err(error) => return (vec![unusable_file_error(path, &error.to_string(), None)], None),
    };
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let json = serde_json::from_slice(bytes);
    let rules = match Rules::parse(bytes) {
        Ok(rules) => rules,
        Err(cause) => return (vec![unusable_file_error(path, &cause, json.err())], None),
    };
    let (text, json) = (String::from_utf8_lossy(bytes), json.unwrap_or_default());
    let root = Node::root(&text, &json);

    let mut checker = Checker {
        audience,
        runtime_features: rules.features(),
        features: HashMap::new(),
        segments: HashMap::new(),
        checked_offsets: HashSet::new(),
        findings: Findings::default(),
    };
    checker.check_all(&root);
    (checker.findings.into_diagnostics(path, &text), Some(simulation::run(&rules, audience)))
}

fn unusable_file_error(
    path: &Path,
    cause: &str,
    syntax_error: Option<serde_json::Error>,
) -> Diagnostic {
    let (place, fix) = match syntax_error {
        Some(error) => {
            let (line, column) = (error.line() as u32, error.column().max(1) as u32);
            (Location::in_file(path.into(), Some(line), Some(column)), "correct the JSON there")
        }
        None => (Location::file(path), "use what Unleash serves at /api/client/features"),
    };
    Diagnostic::error(Problem::Fetch, format!("these rules cannot be used: {cause}"))
        .at(place)
        .with_fix(fix)
}

/// The state of one check. Its methods are spread over this folder, with one file for each part of
/// the rules.
struct Checker<'a> {
    audience: &'a Audience<'a>,
    /// The features in the form that a running program uses.
    runtime_features: Features<'a>,
    /// The features by name. If a name is repeated, the last feature wins, as in a running program.
    features: HashMap<&'a str, &'a Node<'a>>,
    /// The segments by id. If an id is repeated, the last segment wins.
    segments: HashMap<i64, &'a Node<'a>>,
    /// The file offsets of the features and segments that have been checked. Many features may
    /// share a parent or a segment. We report its mistakes only once.
    checked_offsets: HashSet<usize>,
    findings: Findings,
}
