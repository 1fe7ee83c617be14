//! What every source said about one flag or setting.

use crate::report::Diagnostic;
use crate::source::{Layer, Source, overridden, winner};

#[derive(Debug, PartialEq)]
pub(super) struct Trail<T> {
    /// The strongest first.
    pub layers: Vec<Layer<T>>,
    /// Set if something stronger than the user's file decides.
    pub overridden: Option<Diagnostic>,
    /// The warnings and errors that reading it raised.
    pub diagnostics: Vec<Diagnostic>,
}

impl<T> Trail<T> {
    pub fn new(layers: Vec<Layer<T>>, diagnostics: Vec<Diagnostic>) -> Self {
        Self { overridden: overridden(&layers, Source::Config), layers, diagnostics }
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
}
