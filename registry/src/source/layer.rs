//! The trail: what each source said about a value.

use std::borrow::Cow;
use std::sync::Arc;

use serde::Serialize;

use super::{Credentials, Source};
use crate::declare::{Subject, Value};
use crate::environment::Reading;
use crate::report::{Diagnostic, Location, Problem};
use crate::tables::RuleText;

/// What one source said about a flag or a setting.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Layer<T = bool> {
    source: Source,
    value: Option<T>,
    location: Option<Location>,
    remark: Cow<'static, str>,
    /// Whether it would win, with no layer above it.
    #[serde(skip)]
    pub(crate) decides: bool,
    pub(crate) wins: bool,
    /// Whether the source has an entry, even one that is not valid.
    #[serde(skip)]
    pub(crate) has_entry: bool,
    /// Whether a rule of the policy does not allow its value. It then has that rule's advice.
    #[serde(skip)]
    is_refused: bool,
    /// Whether its file cannot be read now. A value is then the last good one.
    #[serde(skip)]
    pub(crate) is_unreadable: bool,
    /// Whether the start-up log has a line for it if it wins.
    #[serde(skip)]
    pub(crate) is_logged: bool,
    #[serde(skip)]
    pub(crate) credentials: Credentials,
    #[serde(skip)]
    pub(crate) advice: Option<Arc<Advice>>,
}

/// What to tell a user whose own choice a layer overrides.
#[derive(Debug, PartialEq)]
pub(crate) struct Advice {
    /// Completes "hidden by ...". A condition or a default hides nothing, and has none.
    pub name: Option<String>,
    /// Completes "the flag is still off: ...".
    pub cause: String,
    /// Completes "to change that, ...".
    pub undo: String,
    /// Another way, which is enough if this is the strongest layer.
    pub alternative: Option<String>,
    /// The parts of `undo`, if it has several.
    pub steps: Vec<String>,
}

impl Advice {
    pub fn condition(cause: String, undo: String) -> Self {
        Self { name: None, cause, undo, alternative: None, steps: Vec::new() }
    }

    pub fn in_steps(cause: String, steps: Vec<String>) -> Self {
        let condition = Self::condition(cause, steps.join(", and "));
        Self { steps, ..condition }
    }

    pub fn each_step(&self) -> impl Iterator<Item = &String> {
        self.steps.iter().chain(self.steps.is_empty().then_some(&self.undo))
    }

    pub fn for_key(name: &str, undo: String) -> Self {
        Self { name: Some(name.to_owned()), ..Self::condition(format!("{name} sets it"), undo) }
    }

    pub fn of_rule(rule: &RuleText) -> Self {
        let name = Some(rule.origin.name.clone());
        let alternative = rule.alternative.map(str::to_owned);
        Self { name, alternative, ..Self::condition(rule.cause(), rule.way_to_undo()) }
    }

    pub fn choice(name: String, subject: Subject<'_>, value: Option<&Value>, undo: String) -> Self {
        let cause = match (subject, value) {
            (Subject::Flag(_), Some(Value::Bool(true))) => format!("{name} keeps it on"),
            (Subject::Flag(_), _) => format!("{name} keeps it off"),
            (Subject::Setting(_), _) => format!("{name} sets it"),
        };
        Self { name: Some(name), cause, undo, alternative: None, steps: Vec::new() }
    }
}

pub(crate) fn winner<T>(layers: &[Layer<T>]) -> Option<&Layer<T>> {
    layers.iter().find(|layer| layer.wins)
}

/// Names the strongest layer that beats `source`, and every step that it takes to let `source` decide.
pub(crate) fn overridden<T>(layers: &[Layer<T>], source: Source) -> Option<Diagnostic> {
    // A rule that refuses the source's own value is the one obstacle that matters.
    let is_refused = |layer: &&Layer<T>| layer.source == source && layer.is_refused;
    let refused = layers.iter().find(is_refused);
    let stronger = layers.iter().filter(|layer| match refused {
        Some(refused) => std::ptr::eq(*layer, refused),
        None => layer.decides && layer.source.beats(source),
    });
    let mut advice = stronger.filter_map(|layer| layer.advice.as_deref()).peekable();
    let strongest = *advice.peek()?;
    let mut steps = Vec::new();
    for step in advice.flat_map(Advice::each_step) {
        steps.extend((!steps.contains(&step.as_str())).then_some(step.as_str()));
    }
    let mut fix = steps.join(", and ");
    fix.extend(strongest.alternative.iter().map(|alternative| format!(", or {alternative}")));
    Some(Diagnostic::note(Problem::Overridden, &strongest.cause).with_fix(fix))
}

impl<T> Layer<T> {
    /// A layer that decides if it has a value.
    pub(crate) fn new(
        source: Source,
        value: Option<T>,
        remark: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self {
            source,
            decides: value.is_some(),
            has_entry: value.is_some(),
            value,
            location: None,
            remark: remark.into(),
            wins: false,
            is_refused: false,
            is_unreadable: false,
            is_logged: source.info().is_logged,
            credentials: source.info().credentials,
            advice: None,
        }
    }

    /// A layer that settles the matter, even as "no value".
    pub(crate) fn deciding(
        source: Source,
        value: Option<T>,
        remark: impl Into<Cow<'static, str>>,
    ) -> Self {
        Self { decides: true, has_entry: true, ..Self::new(source, value, remark) }
    }

    /// The row of a policy's rule that lets a weaker source decide.
    pub(crate) fn of_rule(rule: &RuleText) -> Self {
        let remark = match &rule.contact {
            Some(contact) => format!("{} (contact: {contact})", rule.words),
            None => rule.words.clone(),
        };
        Self::new(Source::Policy, None, remark).at(rule.origin.whole())
    }

    /// The row of a policy's rule that gives the value. It is no entry, since nobody set that value.
    pub(crate) fn deciding_by_rule(rule: &RuleText, value: Option<T>) -> Self {
        let row = Self::deciding(Source::Policy, value, rule.words.clone()).at(rule.origin.whole());
        Self { has_entry: false, ..row }.with_advice(|_| Advice::of_rule(rule))
    }

    /// It keeps its value, so that an explanation shows what was asked for.
    pub(crate) fn refuse(&mut self, rule: &RuleText) {
        (self.decides, self.is_refused) = (false, true);
        self.remark = "not allowed by the policy".into();
        self.advice = Some(Arc::new(Advice::of_rule(rule)));
    }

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
        Self { decides: value.is_some(), value, remark: remark.into(), ..self }
    }

    pub(crate) fn with_remark_prefix(self, words: &str) -> Self {
        let separator = if self.remark.is_empty() { "" } else { ": " };
        Self { remark: format!("{words}{separator}{}", self.remark).into(), ..self }
    }

    /// `advice` is called only for a layer that decides.
    pub(crate) fn with_advice(mut self, advice: impl FnOnce(&Self) -> Advice) -> Self {
        self.advice = self.decides.then(|| Arc::new(advice(&self)));
        self
    }

    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Layer<U> {
        Layer {
            value: self.value.map(convert),
            source: self.source,
            location: self.location,
            remark: self.remark,
            decides: self.decides,
            wins: self.wins,
            has_entry: self.has_entry,
            is_refused: self.is_refused,
            is_unreadable: self.is_unreadable,
            is_logged: self.is_logged,
            credentials: self.credentials,
            advice: self.advice,
        }
    }

    pub(crate) fn value_mut(&mut self) -> Option<&mut T> {
        self.value.as_mut()
    }

    /// Which source this is.
    pub fn source(&self) -> Source {
        self.source
    }

    /// The value that it asked for, or `None` if it set none.
    pub fn value(&self) -> Option<&T> {
        self.value.as_ref()
    }

    /// Whether this is the layer that decided.
    pub fn wins(&self) -> bool {
        self.wins
    }

    /// Whether its value does not count because a rule of the policy does not list it.
    pub fn is_refused(&self) -> bool {
        self.is_refused
    }

    /// Whether somebody set a value here, and `winner` hides it with another.
    pub fn is_hidden_by(&self, winner: &Self) -> bool
    where
        T: PartialEq,
    {
        self.source.is_chosen() && self.value.is_some() && self.value != winner.value
    }

    /// The variable or the place in the file that it read.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }

    /// A few words on what it found, such as "not set". Empty when the value says it all.
    pub fn remark(&self) -> &str {
        &self.remark
    }
}
