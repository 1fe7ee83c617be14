//! A flag's value, with the reasons for it.

use std::sync::Arc;

use crate::declare::{Flag, Stage};
use crate::report::{Diagnostic, Problem};
use crate::source::{Layer, Source, overridden, winner};

/// Whether a flag is on, and why.
#[derive(Debug, Clone, PartialEq)]
pub struct Explanation {
    flag: &'static Flag,
    enabled: bool,
    source: Source,
    trail: Arc<Trail>,
    /// Set while a flag that this one requires is waiting for a restart.
    trail_after_restart: Option<Arc<Trail>>,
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
        mut diagnostics: Vec<Diagnostic>,
    ) -> Self {
        diagnostics.extend(stage_warning(flag, &layers));
        let (enabled, source) = winning_value(&layers);
        let overridden = overridden(&layers, Source::Config);
        Self {
            flag,
            enabled,
            source,
            trail_after_restart: None,
            trail: Arc::new(Trail { layers, overridden, diagnostics }),
        }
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

    pub(crate) fn set_after_restart(&mut self, then: Self) {
        self.trail_after_restart = Some(then.trail);
    }

    pub(crate) fn layers_after_restart(&self) -> &[Layer] {
        &self.trail_after_restart.as_ref().unwrap_or(&self.trail).layers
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
        Some(winning_value(self.layers_after_restart()).0).filter(|&next| next != self.enabled)
    }

    /// The explanation that a process started now would give.
    #[must_use]
    pub fn after_restart(&self) -> Self {
        let (enabled, source) = winning_value(self.layers_after_restart());
        let trail = self.trail_after_restart.as_ref().unwrap_or(&self.trail).clone();
        Self { flag: self.flag, enabled, source, trail, trail_after_restart: None }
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

    /// Whether somebody has set this flag itself, whether or not that decides it.
    pub fn is_set(&self) -> bool {
        self.layers().iter().any(|layer| {
            layer.has_entry && layer.source().is_choice() && layer.source() != Source::MasterEnv
        })
    }

    /// Whether a list should show it: an internal flag is left out unless it is set.
    #[doc(hidden)]
    pub fn is_listed(&self) -> bool {
        self.flag.stage() != Stage::Internal || self.is_set()
    }

    /// The value and the source that config.toml takes the place of.
    #[doc(hidden)]
    pub fn without_config(&self) -> (bool, Source) {
        let mut weaker = self.layers().iter().filter(|layer| Source::Config.beats(layer.source()));
        weaker
            .find_map(|layer| Some((*layer.value()?, layer.source())))
            .unwrap_or((false, Source::Default))
    }

    fn config_layer(&self) -> Option<&Layer> {
        self.layers().iter().find(|layer| layer.source() == Source::Config)
    }

    /// What every source says now, the strongest first.
    pub fn layers(&self) -> &[Layer] {
        &self.trail.layers
    }

    /// If something weaker than config.toml decides the flag, and that is not its declaration: what
    /// it is, and how to choose otherwise.
    #[doc(hidden)]
    pub fn underlying(&self) -> Option<Diagnostic> {
        let layer = winner(self.layers()).filter(|layer| Source::Config.beats(layer.source()))?;
        let advice = layer.advice.as_ref()?;
        Some(Diagnostic::note(Problem::Overridden, &advice.cause).with_fix(&advice.undo))
    }

    /// If something stronger than config.toml decides the flag: what it is, and how to undo that.
    pub fn overridden(&self) -> Option<&Diagnostic> {
        self.trail.overridden.as_ref()
    }
}

/// What the layers say now, whether or not it is in effect yet.
fn winning_value(layers: &[Layer]) -> (bool, Source) {
    winner(layers)
        .map_or((false, Source::Default), |layer| (layer.value() == Some(&true), layer.source()))
}

/// For whoever turns on a flag that is not meant for them.
fn stage_warning(flag: &Flag, layers: &[Layer]) -> Option<Diagnostic> {
    let (problem, state) = match flag.stage() {
        Stage::Deprecated => (Problem::Deprecated, "is deprecated, and will be removed"),
        Stage::Internal => (Problem::Internal, "is internal, and is not meant for general use"),
        _ => return None,
    };
    let choice = layers.iter().find(|layer| layer.decides && layer.source().is_choice());
    let choice = choice.filter(|layer| layer.value() == Some(&true))?;
    let fix = choice.advice.as_ref().map_or("reset it, unless you need it", |advice| &advice.undo);
    let warning =
        Diagnostic::warning(problem, format!("the flag `{}` {state}", flag.id())).with_fix(fix);
    Some(match choice.location() {
        Some(place) => warning.at(place.clone()),
        None => warning,
    })
}
