//! [`Trail`]: the record of what every source said about one flag or setting.

use std::sync::OnceLock;

use crate::report::Diagnostic;
use crate::source::{Layer, Source, overridden, winner};

#[derive(Debug)]
pub(super) struct Trail<T> {
    /// The sources' rows, highest precedence first.
    pub layers: Vec<Layer<T>>,
    /// The result of [`overridden`](Self::overridden). It is computed on first use, since most runs
    /// never ask for it.
    overridden: OnceLock<Option<Diagnostic>>,
    /// The warnings and errors from reading this flag or setting.
    pub diagnostics: Vec<Diagnostic>,
}

impl<T> Trail<T> {
    pub fn new(layers: Vec<Layer<T>>, diagnostics: Vec<Diagnostic>) -> Self {
        Self { layers, overridden: OnceLock::new(), diagnostics }
    }

    /// A note that says what overrides the user's config file, or `None` if nothing does.
    pub fn overridden(&self) -> Option<&Diagnostic> {
        self.overridden.get_or_init(|| overridden(&self.layers, Source::Config)).as_ref()
    }

    /// Replaces the result of [`overridden`](Self::overridden). Use this method when the cause does
    /// not appear in the rows.
    pub fn set_overridden(&mut self, cause: Option<Diagnostic>) {
        self.overridden = OnceLock::from(cause);
    }

    pub fn winner(&self) -> Option<&Layer<T>> {
        winner(&self.layers)
    }

    pub fn value(&self) -> Option<&T> {
        self.winner()?.value()
    }

    pub fn source(&self) -> Source {
        self.winner().map_or(Source::Default, Layer::source)
    }

    /// Whether a policy sets the value directly, as opposed to through a rule.
    pub fn is_locked(&self) -> bool {
        self.winner().is_some_and(|row| row.source().is_lock() && row.has_entry)
    }
}

impl<T: PartialEq> PartialEq for Trail<T> {
    fn eq(&self, other: &Self) -> bool {
        self.layers == other.layers
            && self.diagnostics == other.diagnostics
            && self.overridden() == other.overridden()
    }
}
