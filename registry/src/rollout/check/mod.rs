//! Checking a file of rules before it is published.
//!
//! The engine accepts nearly anything, and calls off what it cannot make sense of. `features` decides
//! which features a running program trusts. This folder finds the exact place of each such mistake,
//! and of those that no program could notice, such as a misspelt name.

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

/// What a file of rules is checked against.
pub(crate) struct Audience<'a> {
    pub catalog: &'a Catalog,
    /// Each flag's value without any rules, in the catalog's order.
    pub defaults: Vec<bool>,
    /// What the rules see. Without a `userId`, each made-up installation gets its own.
    pub context: Context,
}

/// The findings are in the order of the file. There is no simulation of a file that is not rules.
pub(crate) fn check_file(
    path: &Path,
    audience: &Audience<'_>,
) -> (Vec<Diagnostic>, Option<Simulation>) {
    let bytes = match read_limited(path, MAX_BYTES) {
        Ok(bytes) => bytes.unwrap_or_default(),
        Err(error) => return (vec![not_rules(path, &error.to_string(), None)], None),
    };
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let json = serde_json::from_slice(bytes);
    let rules = match Rules::parse(bytes) {
        Ok(rules) => rules,
        Err(cause) => return (vec![not_rules(path, &cause, json.err())], None),
    };
    let (text, json) = (String::from_utf8_lossy(bytes), json.unwrap_or_default());
    let root = Node::root(&text, &json);

    let mut checker = Checker {
        audience,
        reader: rules.features(),
        features: HashMap::new(),
        segments: HashMap::new(),
        seen: HashSet::new(),
        found: Findings::default(),
    };
    checker.check_all(&root);
    (checker.found.in_order(path, &text), Some(simulation::run(&rules, audience)))
}

fn not_rules(path: &Path, cause: &str, syntax: Option<serde_json::Error>) -> Diagnostic {
    let (place, fix) = match syntax {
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

/// Each of this folder's files adds the methods for one part of the rules.
struct Checker<'a> {
    audience: &'a Audience<'a>,
    /// What a running program makes of the same rules.
    reader: Features<'a>,
    /// Of two with one name or id, these have the later, as the reader does.
    features: HashMap<&'a str, &'a Node<'a>>,
    segments: HashMap<i64, &'a Node<'a>>,
    /// The offsets of the features and segments that have been checked, since many may share one.
    seen: HashSet<usize>,
    found: Findings,
}
