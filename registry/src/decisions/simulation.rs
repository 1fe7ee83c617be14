//! What a file of rules would decide, if it were published.

use std::collections::BTreeMap;

use serde::Serialize;

/// What some rules would do to made-up installations, whose users have set nothing. They differ only
/// in their ids, which are the same in every run.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Simulation {
    /// How many installations were made up.
    pub installations: u32,
    /// What the rules saw of each, apart from its id.
    pub context: BTreeMap<String, String>,
    /// One for each flag, sorted by id.
    pub flags: Vec<FlagShare>,
}

/// One flag in a [`Simulation`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FlagShare {
    /// The flag's id.
    pub flag: String,
    /// The share that would have it on, from 0 to 100. That follows from its default, its rule, its
    /// kill and the flags that it requires, for an engine that has it.
    pub percent_on: f64,
    /// Whether its kill reaches any of them.
    pub killed: bool,
    /// The share that its kill reaches, from 0 to 100.
    pub percent_killed: f64,
}
