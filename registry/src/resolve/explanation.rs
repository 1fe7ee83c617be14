//! A flag's value, with the reasons for it.

use crate::declare::Flag;
use crate::report::Diagnostic;
use crate::source::{Layer, Source, pick_winner};

/// Whether a flag is on, and why.
#[derive(Debug, Clone, PartialEq)]
pub struct Explanation {
    flag: &'static Flag,
    enabled: bool,
    source: Source,
    layers: Vec<Layer>,
    overridden: Option<Diagnostic>,
}

impl Explanation {
    pub(crate) fn new(
        flag: &'static Flag,
        mut layers: Vec<Layer>,
        overridden: Option<Diagnostic>,
    ) -> Self {
        pick_winner(&mut layers);
        let mut explanation =
            Self { flag, enabled: false, source: Source::Default, layers, overridden };
        (explanation.enabled, explanation.source) = explanation.verdict();
        explanation
    }

    /// What the layers say now, whether or not it is in effect yet.
    fn verdict(&self) -> (bool, Source) {
        let winner = self.layers.iter().find(|layer| layer.wins());
        let spoken = winner.and_then(|layer| Some((*layer.value()?, layer.source())));
        spoken.unwrap_or((self.flag.default_enabled(), Source::Default))
    }

    /// Keeps a restart flag at the value that it has had since start-up. A missing prerequisite
    /// cannot wait for a restart, since the feature does not work without it.
    pub(crate) fn carry_over(&mut self, earlier: &Self) {
        if self.flag.restart_required()
            && self.enabled != earlier.enabled
            && self.source != Source::Prerequisite
        {
            (self.enabled, self.source) = (earlier.enabled, earlier.source);
        }
    }

    /// The flag that is explained.
    pub fn flag(&self) -> &'static Flag {
        self.flag
    }

    /// Whether the flag is on in this process.
    pub fn enabled(&self) -> bool {
        self.enabled
    }

    /// The layer that decided [`enabled`](Self::enabled).
    pub fn source(&self) -> Source {
        self.source
    }

    /// The value after a restart, if that differs from the present one.
    pub fn pending(&self) -> Option<bool> {
        Some(self.verdict().0).filter(|&next| next != self.enabled)
    }

    /// The explanation that a process started now would give.
    #[must_use]
    pub fn after_restart(&self) -> Self {
        Self::new(self.flag, self.layers.clone(), self.overridden.clone())
    }

    /// What config.toml says, whether or not it wins.
    pub fn config_value(&self) -> Option<bool> {
        self.layers.iter().find(|layer| layer.source() == Source::Config)?.value().copied()
    }

    /// What every layer says now, the strongest first.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// If something stronger than config.toml decides the flag: what it is, and how to free the flag.
    pub fn overridden(&self) -> Option<&Diagnostic> {
        self.overridden.as_ref()
    }
}
