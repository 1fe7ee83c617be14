//! Resolution: a pure function of the catalog, the environment and the config.

mod check;
mod engine;
mod explanation;
mod flags;
mod setting_explanation;
mod settings;
mod snapshot;
mod variable;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use engine::RunningEngine;
pub use explanation::Explanation;
pub use setting_explanation::SettingExplanation;
pub use snapshot::Snapshot;

use crate::catalog::Catalog;
use crate::config::Document;
use crate::declare::{Engine, Prerequisite};
use crate::environment::{Environment, Reading};
use crate::report::{Diagnostic, Location};
use crate::source::{Layer, Source};

/// All that resolution reads.
#[derive(Debug, Clone)]
pub(crate) struct Inputs {
    pub catalog: Arc<Catalog>,
    pub environment: Arc<Environment>,
    pub home: Result<PathBuf, Diagnostic>,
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

    fn config_layer<T>(&self, reading: Reading<T>, place: Location) -> Layer<T> {
        match (&self.config_error, reading) {
            (Some(_), Reading::Unset) => {
                Layer::new(Source::Config, None, "cannot be read").at(place)
            }
            (_, reading) => Layer::read(Source::Config, reading, place),
        }
    }
}

/// `earlier` is the running process's last result, whose restart flags keep their values.
pub(crate) fn resolve(inputs: Inputs, earlier: Option<&Snapshot>) -> Snapshot {
    let mut diagnostics: Vec<_> =
        inputs.config_error.iter().chain(&inputs.notices).cloned().collect();
    let engine = RunningEngine::select(&inputs);
    let mut flags = flags::resolve(&inputs, &engine, &mut diagnostics);
    for (now, earlier) in flags.iter_mut().zip(earlier.map_or(&[][..], Snapshot::explain_all)) {
        now.carry_over(earlier);
    }
    let settings = settings::resolve(&inputs, &engine, &flags, earlier);
    diagnostics.extend(settings.iter().flat_map(|state| state.diagnostics.iter().cloned()));
    Snapshot { engine: engine.engine, flags, settings, diagnostics, inputs }
}
