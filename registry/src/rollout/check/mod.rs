//! Checking a file of roll-out rules before it is published. The rules are in Unleash's format,
//! which calls the rule for one flag a "feature".
//!
//! The mistakes come from the `reader`, which a running program uses too. This module adds what only
//! the author needs to hear, such as a misspelt flag name, and simulates the rules' effect.

mod effects;
mod simulation;

use std::path::Path;

pub(crate) use self::simulation::made_up_context;
use super::decider::Decider;
use super::fetch::MAX_BYTES;
use super::names::{self, NameMatch};
use super::reader::Machine;
use super::rules::Rules;
use crate::declare::Catalog;
use crate::files::read_limited;
use crate::load::Context;
use crate::model::{Diagnostic, Location, Problem};
use crate::resolve::Simulation;

/// The program and the installations that a file of rules is checked against.
pub(crate) struct Audience<'a> {
    pub catalog: &'a Catalog,
    /// Each flag's value without any rules, in the catalog's order.
    pub defaults: Vec<bool>,
    /// The properties that constraints test. Each simulated installation gets its own id, unless
    /// the properties include `userId` or `sessionId`.
    pub context: Context,
    /// Whether the `version` there is that of the program which the rules are for.
    pub has_true_version: bool,
}

/// Checks the rules in the file at `path`. Returns the findings in file order, and a simulation of
/// the rules' effect. The simulation is `None` if the file cannot be parsed as rules, or if
/// they need a version.
pub(crate) fn check_file(
    path: &Path,
    audience: &Audience<'_>,
) -> (Vec<Diagnostic>, Option<Simulation>) {
    let bytes = match read_limited(path, MAX_BYTES) {
        Ok(bytes) => bytes.unwrap_or_default(),
        Err(error) => return (vec![unusable_file_error(path, &error.to_string(), None)], None),
    };
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let rules = match Rules::parse(bytes) {
        Ok(rules) => rules,
        Err(cause) => {
            let syntax_error = serde_json::from_slice::<serde_json::Value>(bytes).err();
            return (vec![unusable_file_error(path, &cause, syntax_error)], None);
        }
    };
    // A feature with a misspelt name is read too, so that one run shows all its mistakes.
    let mut misspelt_names = Vec::from_iter(rules.features().map(|(name, _)| name));
    misspelt_names
        .retain(|name| matches!(names::look_up(name, audience.catalog), NameMatch::Misspelt(_)));
    let machine = Machine { context: &audience.context, has_lasting_id: true };
    let decider = Decider::new(&rules, audience.catalog, machine, &misspelt_names);

    let root = rules.root();
    let unanswered = effects::test_of_version(&root).filter(|_| !audience.has_true_version);
    let simulation =
        if unanswered.is_none() { Some(simulation::run(&decider, audience)) } else { None };
    let mut findings = decider.reading.findings;
    effects::check(&root, audience, &mut findings);
    if let Some(constraint) = unanswered {
        findings.subject = "`version`".to_owned();
        let message = "the rules test it, and none is given, so their effect is not known";
        findings.warn(
            constraint,
            Problem::Missing,
            message,
            "name a release after the file, as in version=1.4.0",
        );
    }
    (findings.into_diagnostics(path, &rules.text), simulation)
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
