//! A flag's value, with the reasons for it.

use std::sync::Arc;

use crate::declare::Flag;
use crate::report::Diagnostic;
use crate::source::{Layer, Source, overridden, winner};

/// Whether a flag is on, and why.
#[derive(Debug, Clone, PartialEq)]
pub struct Explanation {
    flag: &'static Flag,
    enabled: bool,
    source: Source,
    trail: Arc<Trail>,
}

#[derive(Debug, PartialEq)]
struct Trail {
    layers: Vec<Layer>,
    overridden: Option<Diagnostic>,
    diagnostics: Vec<Diagnostic>,
}

impl Explanation {
    pub(crate) fn new(
        flag: &'static Flag,
        layers: Vec<Layer>,
        diagnostics: Vec<Diagnostic>,
    ) -> Self {
        let (enabled, source) = verdict(&layers);
        let overridden = overridden(&layers, Source::Config);
        Self { flag, enabled, source, trail: Arc::new(Trail { layers, overridden, diagnostics }) }
    }

    /// Keeps a restart flag at the value that it has had since start-up.
    pub(crate) fn carry_over(&mut self, earlier: &Self) {
        if self.flag.restart_required()
            && self.enabled != earlier.enabled
            && !self
                .layers()
                .iter()
                .any(|layer| layer.decides && layer.source().meaning().is_immediate)
        {
            (self.enabled, self.source) = (earlier.enabled, earlier.source);
        }
    }

    pub(crate) fn diagnostics(&self) -> &[Diagnostic] {
        &self.trail.diagnostics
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
        Some(verdict(self.layers()).0).filter(|&next| next != self.enabled)
    }

    /// The explanation that a process started now would give.
    #[must_use]
    pub fn after_restart(&self) -> Self {
        let (enabled, source) = verdict(self.layers());
        Self { enabled, source, ..self.clone() }
    }

    /// What config.toml says, whether or not it wins.
    pub fn config_value(&self) -> Option<bool> {
        self.config_layer()?.value().copied()
    }

    /// Whether config.toml has an entry for the flag, even one that is not valid.
    #[doc(hidden)]
    pub fn is_in_config(&self) -> bool {
        self.config_layer().is_some_and(|layer| layer.has_entry)
    }

    fn config_layer(&self) -> Option<&Layer> {
        self.layers().iter().find(|layer| layer.source() == Source::Config)
    }

    /// What every source says now, the strongest first.
    pub fn layers(&self) -> &[Layer] {
        &self.trail.layers
    }

    /// If something stronger than config.toml decides the flag: what it is, and how to undo that.
    pub fn overridden(&self) -> Option<&Diagnostic> {
        self.trail.overridden.as_ref()
    }
}

/// What the layers say now, whether or not it is in effect yet.
fn verdict(layers: &[Layer]) -> (bool, Source) {
    winner(layers)
        .map_or((false, Source::Default), |layer| (layer.value() == Some(&true), layer.source()))
}
