//! [`Layer`]: one row in the explanation of a value. A row shows what one source said. The comments
//! say "row" for a `Layer`, because a `ConfigLayer` is something else: a config file.
//!
//! A "stronger" row has higher precedence, and a "weaker" row has lower precedence. A "policy rule"
//! does not set a value, but limits the values that weaker sources may set.

use std::borrow::Cow;
use std::sync::Arc;

use serde::Serialize;

use super::{CredentialRules, Source};
use crate::declare::{Subject, Value};
use crate::environment::Reading;
use crate::report::{Diagnostic, Location, Problem};
use crate::tables::RuleText;

/// One row in the explanation of a flag or a setting: what one source said about the flag or
/// setting, and whether that source decided the value.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Layer<T = bool> {
    source: Source,
    value: Option<T>,
    location: Option<Location>,
    remark: Cow<'static, str>,
    /// Whether this row would win if no stronger row did.
    #[serde(skip)]
    pub(crate) can_win: bool,
    pub(crate) wins: bool,
    /// Whether the source holds a value, valid or not.
    #[serde(skip)]
    pub(crate) has_entry: bool,
    /// Whether a policy rule forbids this row's value. If so, `advice` is about that rule.
    #[serde(skip)]
    is_refused: bool,
    /// Whether the source's file cannot be read now. If so, `value` is from the last successful
    /// read.
    #[serde(skip)]
    pub(crate) is_unreadable: bool,
    /// Whether the start-up log reports this row when it wins.
    #[serde(skip)]
    pub(crate) is_logged: bool,
    #[serde(skip)]
    pub(crate) credential_rules: CredentialRules,
    #[serde(skip)]
    pub(crate) advice: Option<Arc<Advice>>,
}

/// Phrases for messages. They say why a row overrides the user's choice, and what the user can do.
#[derive(Debug, PartialEq)]
pub(crate) struct Advice {
    /// The overriding source's name, as in "hidden by NAME". Messages never use that phrase for an
    /// unmet condition or a default, so these have `None`.
    pub name: Option<String>,
    /// The reason, as in "the flag is still off: CAUSE".
    pub cause: String,
    /// What to do, as in "to change that, UNDO".
    pub undo: String,
    /// Another thing that the user could do. It is offered only for the strongest overriding row.
    pub alternative: Option<String>,
    /// The separate steps of `undo`. It is empty if `undo` is a single step.
    pub steps: Vec<String>,
}

impl Advice {
    /// Advice without a `name`, for an unmet condition or a default.
    pub fn condition(cause: String, undo: String) -> Self {
        Self { name: None, cause, undo, alternative: None, steps: Vec::new() }
    }

    /// Advice for an unmet condition that takes several steps to meet.
    pub fn in_steps(cause: String, steps: Vec<String>) -> Self {
        let condition = Self::condition(cause, steps.join(", and "));
        Self { steps, ..condition }
    }

    pub fn each_step(&self) -> impl Iterator<Item = &String> {
        if self.steps.is_empty() {
            std::slice::from_ref(&self.undo).iter()
        } else {
            self.steps.iter()
        }
    }

    /// Advice for a key inside a declared table. `name` is the name of the source that sets the
    /// key.
    pub fn for_key(name: &str, undo: String) -> Self {
        Self { name: Some(name.to_owned()), ..Self::condition(format!("{name} sets it"), undo) }
    }

    /// Advice for a value that a policy rule refuses or replaces.
    pub fn of_rule(rule: &RuleText) -> Self {
        let name = Some(rule.origin.name.clone());
        let alternative = rule.alternative.map(str::to_owned);
        Self { name, alternative, ..Self::condition(rule.cause(), rule.way_to_undo()) }
    }

    /// Advice for a source that sets `subject` to `value`. `name` is the source's name.
    pub fn choice(name: String, subject: Subject<'_>, value: Option<&Value>, undo: String) -> Self {
        let effect = match (subject, value) {
            (Subject::Flag(_), Some(Value::Bool(true))) => "keeps it on",
            (Subject::Flag(_), _) => "keeps it off",
            (Subject::Setting(_), _) => "sets it",
        };
        let cause = [&name, effect].join(" ");
        Self { name: Some(name), cause, undo, alternative: None, steps: Vec::new() }
    }
}

/// The row that decided the value.
pub(crate) fn winner<T>(layers: &[Layer<T>]) -> Option<&Layer<T>> {
    layers.iter().find(|layer| layer.wins)
}

/// If something overrides `source`, returns a note that names the strongest overriding row. The
/// note's fix lists every step that is needed for `source` to decide.
pub(crate) fn overridden<T>(layers: &[Layer<T>], source: Source) -> Option<Diagnostic> {
    // If a policy rule forbids the source's own value, report only the rule. Removing the stronger
    // rows would not help.
    let is_refused = |layer: &&Layer<T>| layer.source == source && layer.is_refused;
    let refused = layers.iter().find(is_refused);
    let stronger = layers.iter().filter(|layer| match refused {
        Some(refused) => std::ptr::eq(*layer, refused),
        None => layer.can_win && layer.source.beats(source),
    });
    let mut advice = stronger.filter_map(|layer| layer.advice.as_deref()).peekable();
    let strongest = *advice.peek()?;
    let mut steps = Vec::new();
    for step in advice.flat_map(Advice::each_step) {
        if !steps.contains(&step.as_str()) {
            steps.push(step.as_str());
        }
    }
    let mut fix = steps.join(", and ");
    if let Some(alternative) = &strongest.alternative {
        fix += &format!(", or {alternative}");
    }
    Some(Diagnostic::note(Problem::Overridden, &strongest.cause).with_fix(fix))
}

impl<T> Layer<T> {
    /// A row that can win only if it has a value.
    pub(crate) fn new(
        source: Source,
        value: Option<T>,
        remark: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self {
            source,
            can_win: value.is_some(),
            has_entry: value.is_some(),
            value,
            location: None,
            remark: remark.into(),
            wins: false,
            is_refused: false,
            is_unreadable: false,
            is_logged: source.info().is_logged,
            credential_rules: source.info().credential_rules,
            advice: None,
        }
    }

    /// A row that can win even without a value. The setting then has no value, whatever weaker
    /// sources say.
    pub(crate) fn deciding(
        source: Source,
        value: Option<T>,
        remark: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self { can_win: true, has_entry: true, ..Self::new(source, value, remark) }
    }

    /// The row for a policy rule that only restricts the value, and leaves the choice to a weaker
    /// source.
    pub(crate) fn of_rule(rule: &RuleText) -> Self {
        let remark = match &rule.contact {
            Some(contact) => format!("{} (contact: {contact})", rule.words),
            None => rule.words.clone(),
        };
        Self::new(Source::Policy, None, remark).at(rule.origin.whole())
    }

    /// The row for a policy rule that supplies the value. The row's `has_entry` is false, since
    /// nobody set that value directly.
    pub(crate) fn deciding_by_rule(rule: &RuleText, value: Option<T>) -> Self {
        let row = Self::deciding(Source::Policy, value, rule.words.clone()).at(rule.origin.whole());
        Self { has_entry: false, ..row }.with_advice(|_| Advice::of_rule(rule))
    }

    /// Marks the row's value as forbidden by `rule`. The value stays in the row, so that an
    /// explanation shows what was asked for.
    pub(crate) fn refuse(&mut self, rule: &RuleText) {
        (self.can_win, self.is_refused) = (false, true);
        self.remark = "not allowed by the policy".into();
        self.advice = Some(Arc::new(Advice::of_rule(rule)));
    }

    /// Builds a row from the source's `reading` of `location`. The reading may be valid, invalid or
    /// unset.
    pub(crate) fn read(source: Source, reading: Reading<T>, location: Location) -> Self {
        let remark = match reading {
            Reading::Unset => "not set",
            Reading::Invalid => "not valid, so ignored",
            Reading::Neutral => "false, the same as not set",
            Reading::Valid(_) => "",
        };
        let has_entry = !matches!(reading, Reading::Unset);
        Self { has_entry, ..Self::new(source, reading.valid(), remark).at(location) }
    }

    pub(crate) fn at(self, location: Location) -> Self {
        Self { location: Some(location), ..self }
    }

    pub(crate) fn with_value_and_remark(
        self,
        value: Option<T>,
        remark: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self { can_win: value.is_some(), value, remark: remark.into(), ..self }
    }

    pub(crate) fn with_remark_prefix(self, words: &str) -> Self {
        let separator = if self.remark.is_empty() { "" } else { ": " };
        Self { remark: format!("{words}{separator}{}", self.remark).into(), ..self }
    }

    /// Adds advice to the row if the row can win. Otherwise `advice` is not called.
    pub(crate) fn with_advice(mut self, advice: impl FnOnce(&Self) -> Advice) -> Self {
        self.advice = if self.can_win { Some(Arc::new(advice(&self))) } else { None };
        self
    }

    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Layer<U> {
        Layer {
            value: self.value.map(convert),
            source: self.source,
            location: self.location,
            remark: self.remark,
            can_win: self.can_win,
            wins: self.wins,
            has_entry: self.has_entry,
            is_refused: self.is_refused,
            is_unreadable: self.is_unreadable,
            is_logged: self.is_logged,
            credential_rules: self.credential_rules,
            advice: self.advice,
        }
    }

    pub(crate) fn value_mut(&mut self) -> Option<&mut T> {
        self.value.as_mut()
    }

    /// The source that this row is about.
    pub fn source(&self) -> Source {
        self.source
    }

    /// The value that the source gave, or `None` if the source gave no value.
    pub fn value(&self) -> Option<&T> {
        self.value.as_ref()
    }

    /// Whether this row decided the final value.
    pub fn wins(&self) -> bool {
        self.wins
    }

    /// Whether the value is ignored because a policy rule does not allow it.
    pub fn is_refused(&self) -> bool {
        self.is_refused
    }

    /// Whether this row has a value that somebody chose, and `winner` has a different value.
    #[doc(hidden)]
    pub fn is_hidden_by(&self, winner: &Self) -> bool
    where
        T: PartialEq,
    {
        self.source.is_explicit_or_rollout() && self.value.is_some() && self.value != winner.value
    }

    /// The environment variable, or the place in a file, that the source read.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }

    /// A short comment on what the source found, such as "not set". It is empty if there is nothing
    /// to add to the value.
    pub fn remark(&self) -> &str {
        &self.remark
    }
}
