//! [`Trail`]: the record of what every source said about one flag or setting.

use crate::report::Diagnostic;
use crate::source::{Layer, Source, overridden, winner};

#[derive(Debug, PartialEq)]
pub(super) struct Trail<T> {
    /// The sources' rows, highest precedence first.
    pub layers: Vec<Layer<T>>,
    /// A note that is set if a source above the user's config file decides the value.
    pub overridden: Option<Diagnostic>,
    /// The warnings and errors from reading this flag or setting.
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
