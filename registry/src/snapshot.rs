//! Every value at one moment.

use crate::resolve::Inputs;
use crate::{Diagnostic, Engine, Explanation, Flag};

/// One consistent view of every value. It never changes, whatever happens to the file.
#[derive(Debug)]
pub struct Snapshot {
    pub(crate) inputs: Inputs,
    pub(crate) engine: &'static Engine,
    /// In the catalog's order.
    pub(crate) flags: Vec<Explanation>,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Snapshot {
    /// Whether `flag` is on. Another host's flag is off.
    pub fn enabled(&self, flag: &Flag) -> bool {
        self.explain(flag).is_some_and(Explanation::enabled)
    }

    /// Why `flag` is on or off, or `None` for another host's flag.
    pub fn explain(&self, flag: &Flag) -> Option<&Explanation> {
        self.flags.get(self.inputs.catalog.index_of(flag)?)
    }

    /// Every flag's explanation, sorted by id.
    pub fn explain_all(&self) -> &[Explanation] {
        &self.flags
    }

    /// The ids of the flags that are on, sorted.
    pub fn enabled_ids(&self) -> Vec<&'static str> {
        self.flags.iter().filter(|state| state.enabled()).map(|state| state.flag().id()).collect()
    }

    /// The running engine.
    pub fn engine(&self) -> &'static Engine {
        self.engine
    }

    /// Every problem with the environment and the file.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Why config.toml cannot be used. The values then come from the last file that could be, if any.
    pub fn config_error(&self) -> Option<&Diagnostic> {
        self.inputs.config_error.as_ref()
    }
}
