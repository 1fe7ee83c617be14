//! [`Explanation`]: a flag's view of its explanation.

use std::ops::Deref;

use super::{KeyExplanation, Row};
use crate::declare::{Flag, Stage};
use crate::model::{Diagnostic, Problem, Source, Value};

/// Whether a flag is on, and why. It has every method of [`KeyExplanation`], such as
/// [`source`](KeyExplanation::source) and [`rows`](KeyExplanation::rows).
#[derive(Debug, Clone)]
pub struct Explanation {
    flag: &'static Flag,
    key: KeyExplanation,
}

impl Deref for Explanation {
    type Target = KeyExplanation;

    fn deref(&self) -> &KeyExplanation {
        &self.key
    }
}

impl Explanation {
    pub(super) fn new(flag: &'static Flag, key: KeyExplanation) -> Self {
        Self { flag, key }
    }

    /// The flag that is explained.
    pub fn flag(&self) -> &'static Flag {
        self.flag
    }

    /// Whether the flag is on in this process.
    pub fn enabled(&self) -> bool {
        self.is_on()
    }

    /// The value that the flag will have after a restart, or `None` if a restart would not change
    /// it.
    pub fn pending(&self) -> Option<bool> {
        if self.is_pending() { Some(!self.enabled()) } else { None }
    }

    /// The explanation that the flag would have after a restart.
    #[must_use]
    pub fn after_restart(&self) -> Self {
        Self::new(self.flag, self.key.after_restart())
    }

    /// The flag's value in the user's config file, even if another source overrides it.
    pub fn config_value(&self) -> Option<bool> {
        self.value_in(Source::Config)
    }

    /// Whether the user's config file has an entry for the flag, even one that is not valid.
    pub fn is_in_config(&self) -> bool {
        self.has_entry_in(Source::Config)
    }

    /// The flag's value in `source`, even if another source overrides it.
    pub fn value_in(&self, source: Source) -> Option<bool> {
        Some(*self.entry_in(source)?.value()? == Value::Bool(true))
    }

    /// Whether `source` has an entry for the flag, even one that is not valid.
    pub fn has_entry_in(&self, source: Source) -> bool {
        self.entry_in(source).is_some()
    }

    fn entry_in(&self, source: Source) -> Option<&Row> {
        self.rows().iter().find(|row| row.source == source && row.has_entry())
    }

    /// Whether any source sets this flag by name, even if another source overrides that value. The
    /// master switch, roll-outs and defaults do not count.
    pub fn is_set(&self) -> bool {
        self.sources_that_set_it().next().is_some()
    }

    /// Whether a list of flags should show this flag. An internal flag is shown only if somebody
    /// has set it. A kill switch does not count, because it reaches every user, and most have never
    /// heard of the flag.
    pub fn is_listed(&self) -> bool {
        self.flag.stage() != Stage::Internal
            || self.sources_that_set_it().any(|source| source != Source::KillSwitch)
    }

    fn sources_that_set_it(&self) -> impl Iterator<Item = Source> {
        let sources = self.rows().iter().filter(|row| row.has_entry()).map(Row::source);
        sources.filter(|&source| source.is_choice() && source != Source::MasterEnv)
    }

    /// The value and the source that the user's config file overrides, or would override.
    pub fn without_config(&self) -> (bool, Source) {
        self.below(Source::Config)
    }

    /// The value and the source that `source` overrides, or would override.
    pub fn below(&self, source: Source) -> (bool, Source) {
        let mut weaker_rows = self.rows().iter().filter(|row| source.beats(row.source));
        let row = weaker_rows.find(|row| row.value.is_some());
        row.map_or((false, Source::Default), |row| (row.is_on(), row.source))
    }

    /// If the deciding source is weaker than the user's config file, returns a note that names the
    /// source and says how to override it. Returns `None` for the declared default.
    pub fn underlying(&self) -> Option<Diagnostic> {
        let row = self.winner().filter(|row| Source::Config.beats(row.source))?;
        let advice = row.advice(&self.target())?;
        let fix = advice.alternative.clone().unwrap_or_else(|| advice.undo());
        Some(Diagnostic::note(Problem::Overridden, &advice.cause).with_fix(fix))
    }
}
