//! [`Row`]: one line of an explanation, which shows what one source said about one key.
//!
//! A "stronger" row has higher precedence, and a "weaker" row has lower precedence. A row holds
//! facts only. Its words are made when somebody asks for them.

use std::sync::Arc;

use super::{RunningEngine, Step};
use crate::declare::{Declaration, Engine, Flag, Host, Prerequisite, Stage, TableKey};
use crate::load::RolloutStatus;
use crate::load::Rule;
use crate::model::{Diagnostic, Location, Origin, Source, Value};

/// What one source said about a flag, a setting or a key of a table, and whether it decided the
/// value.
#[derive(Debug, Clone)]
pub struct Row {
    pub(crate) source: Source,
    /// Where the value is from. A row that is worked out, such as a condition's, has none.
    pub(crate) origin: Option<Arc<Origin>>,
    pub(crate) location: Option<Location>,
    pub(crate) value: Option<Value>,
    pub(crate) status: Status,
    pub(crate) reason: Reason,
    /// The name that a table's key has in the source, unless that is its main name.
    pub(crate) other_name: Option<&'static TableKey>,
}

#[derive(Debug, Clone)]
pub(crate) enum Status {
    /// The source has no answer.
    Unset,
    /// The source's file is not read, since the user has not trusted it.
    Untrusted,
    /// The source's file cannot be read, and had no answer when it last could be.
    Unreadable,
    Invalid,
    /// A `false` that is the same as no answer, as in the master switch.
    Neutral,
    /// The source has an answer, which may be that there is no value. Every answer has this status
    /// until `decide` finds the one that wins.
    Hidden,
    Wins,
    Refused(Arc<Rule>),
    /// The merge of a table left the value out. The note says why, if that is not plain.
    LeftOut(Option<Diagnostic>),
}

/// Why a row says what it says.
#[derive(Debug, Clone)]
pub(crate) enum Reason {
    /// Its origin says so, or else the declaration.
    Given,
    /// The value is not valid, so it counts as opting out.
    OptedOutInDoubt,
    /// The value is not valid, so the last good one stays.
    LastGoodValue,
    /// The origin is an override that unsets the key.
    Unsets,
    /// The declaration is for these engines.
    Engine(Arc<RunningEngine>, &'static [&'static Engine]),
    Prerequisite(&'static Prerequisite),
    /// A setting needs this flag.
    NeedsFlag(&'static Flag),
    NeedsSetting(&'static Declaration),
    /// A flag requires this one. While it is off, the steps say how to turn it on.
    Requires(&'static Flag, Vec<Step>),
    /// A flag implies this one, which is off only until then.
    Implies(&'static Flag),
    /// The flag that is turned on and implies this one, if there is one.
    ImpliedBy(Option<&'static Flag>),
    /// The row is an entry in the host's list of flags.
    Listed,
    /// The row of the master switch's own setting that counts, if one does.
    MasterSwitch(Option<Box<Row>>),
    /// The master switch does not apply to a flag at this stage.
    Stage(Stage),
    /// The publisher's rules, and the flag that they are asked about.
    Remote(Arc<RolloutStatus>, &'static Flag, &'static Host),
    Fallback(&'static Declaration),
    /// A policy's rule on this key's value.
    Rule(Arc<Rule>),
    /// A policy's rule on the entries of this table, or of one above the key.
    TableRule(Arc<Rule>),
    /// A rule that does not count, since a later file of its policy has another.
    ReplacedRule(Arc<Rule>),
}

impl Row {
    /// A row without an answer.
    pub(crate) fn new(source: Source, reason: Reason) -> Self {
        Self {
            source,
            origin: None,
            location: None,
            value: None,
            status: Status::Unset,
            reason,
            other_name: None,
        }
    }

    /// A row without an answer, at the whole of `origin`.
    pub(crate) fn of(origin: &Arc<Origin>) -> Self {
        let location =
            if origin.source.is_override() { None } else { Some(origin.location.clone()) };
        Self { origin: Some(origin.clone()), location, ..Self::new(origin.source, Reason::Given) }
    }

    /// Gives the row an answer. With `None`, the answer is that there is no value, whatever weaker
    /// sources say.
    pub(crate) fn answering(self, value: Option<Value>) -> Self {
        Self { value, status: Status::Hidden, ..self }
    }

    pub(crate) fn at(self, location: Location) -> Self {
        Self { location: Some(location), ..self }
    }

    pub(crate) fn with_status(self, status: Status) -> Self {
        Self { status, ..self }
    }

    pub(crate) fn because(self, reason: Reason) -> Self {
        Self { reason, ..self }
    }

    /// Whether this row would win if no stronger row did.
    pub(crate) fn has_answer(&self) -> bool {
        matches!(self.status, Status::Hidden | Status::Wins)
    }

    /// Whether the source itself holds a value, valid or not.
    pub(crate) fn has_entry(&self) -> bool {
        !matches!(self.status, Status::Unset | Status::Untrusted | Status::Unreadable)
            && self.rule().is_none()
    }

    /// Whether the source may hold a value that could not be read.
    pub(crate) fn is_in_doubt(&self) -> bool {
        matches!(self.status, Status::Invalid | Status::Unreadable)
    }

    pub(crate) fn is_on(&self) -> bool {
        self.value == Some(Value::Bool(true))
    }

    pub(crate) fn is_from_list(&self) -> bool {
        matches!(self.reason, Reason::Listed)
    }

    /// The rule, if this is a rule's row.
    pub(crate) fn rule(&self) -> Option<&Arc<Rule>> {
        match &self.reason {
            Reason::Rule(rule) | Reason::TableRule(rule) => Some(rule),
            _ => None,
        }
    }

    /// Whether the start-up log reports this row when it wins.
    pub(crate) fn is_logged(&self) -> bool {
        match (&self.reason, &self.origin) {
            (Reason::Fallback(_), _) | (_, None) => self.source.is_logged(),
            (_, Some(origin)) => origin.is_logged(),
        }
    }

    /// The source that this row is about.
    pub fn source(&self) -> Source {
        self.source
    }

    /// The value that the source gave, or `None` if the source gave no value.
    pub fn value(&self) -> Option<&Value> {
        self.value.as_ref()
    }

    /// Whether this row decided the final value.
    pub fn wins(&self) -> bool {
        matches!(self.status, Status::Wins)
    }

    /// The pattern of the [name](crate::TableKey::same_as) under which the source gave a table's key,
    /// unless that is the key's main name.
    pub fn other_name(&self) -> Option<&'static str> {
        self.other_name.map(TableKey::pattern)
    }

    /// Whether the value is ignored because a policy's rule does not allow it.
    pub fn is_refused(&self) -> bool {
        matches!(self.status, Status::Refused(_))
    }

    /// Whether this row has a value that a user, an administrator or the publisher chose, and
    /// `winner` has another.
    pub fn is_hidden_by(&self, winner: &Self) -> bool {
        self.is_chosen() && self.value.is_some() && self.value != winner.value
    }

    pub(crate) fn is_chosen(&self) -> bool {
        self.source.is_choice() || matches!(self.source, Source::Implied | Source::Rollout)
    }

    /// The environment variable, or the place in a file, that the source read.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }
}

/// The row that decided the value.
pub(crate) fn winner(rows: &[Row]) -> Option<&Row> {
    rows.iter().find(|row| row.wins())
}

/// The row that would decide a flag if every flag that it requires were on.
pub(crate) fn own_choice(rows: &[Row]) -> Option<&Row> {
    rows.iter().find(|row| row.has_answer() && row.source != Source::Dependency)
}
