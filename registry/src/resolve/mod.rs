//! Resolution: a pure function of the catalog, the environment and the config.

mod engine;
mod flags;

use std::sync::Arc;

pub(crate) use engine::RunningEngine;

use crate::config::Document;
use crate::{Catalog, Diagnostic, Engine, Environment, Prerequisite, Snapshot};

/// All that resolution reads.
#[derive(Debug, Clone)]
pub(crate) struct Inputs {
    pub catalog: Arc<Catalog>,
    pub environment: Arc<Environment>,
    /// Set when the host chose the engine itself.
    pub engine: Option<&'static Engine>,
    pub unmet: Vec<&'static Prerequisite>,
    /// The last config that parsed.
    pub config: Arc<Document>,
    /// Why the file, as it is now, cannot be used.
    pub config_error: Option<Diagnostic>,
    /// Problems found at start-up, outside resolution.
    pub notices: Vec<Diagnostic>,
}

impl Inputs {
    pub fn set_prerequisite(&mut self, prerequisite: &'static Prerequisite, met: bool) {
        self.unmet.retain(|&other| other != prerequisite);
        self.unmet.extend((!met).then_some(prerequisite));
    }
}

pub(crate) fn resolve(inputs: Inputs) -> Snapshot {
    let mut diagnostics: Vec<_> =
        inputs.config_error.iter().chain(&inputs.notices).cloned().collect();
    let engine = RunningEngine::select(&inputs, &mut diagnostics);
    let flags = flags::resolve(&inputs, &engine, &mut diagnostics);
    Snapshot { engine: engine.engine, flags, diagnostics, inputs }
}
