//! What a file of roll-out rules would decide if the file were published.

use std::collections::BTreeMap;

use serde::Serialize;

/// What a file of rules would do to a set of simulated installations.
///
/// The installations have no settings of their own, and differ only in their ids. Every run uses
/// the same ids, so the result is repeatable.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Simulation {
    /// The number of simulated installations.
    pub installations: u32,
    /// The properties that all the installations share, with secrets masked. The id is not listed,
    /// because each installation has a different id.
    pub context: BTreeMap<String, String>,
    /// The result for each flag, sorted by id.
    pub flags: Vec<FlagShare>,
}

/// The result for one flag in a [`Simulation`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FlagShare {
    /// The flag's id.
    pub flag: String,
    /// The percentage of installations that would have the flag on, from 0 to 100. It takes into
    /// account the flag's default, its roll-out rule, its kill switch and the flags that it
    /// requires. The simulation assumes that the running engine supports the flag.
    pub percent_on: f64,
    /// Whether the flag's kill switch applies to any of the installations.
    pub killed: bool,
    /// The percentage of installations to which the flag's kill switch applies, from 0 to 100.
    pub percent_killed: f64,
}
