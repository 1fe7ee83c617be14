//! A flag's value, with the reasons for it.

use std::sync::Arc;

use super::trail::Trail;
use crate::declare::{Flag, Stage};
use crate::report::{Diagnostic, FixKind, Problem};
use crate::source::{Layer, Source};

/// Whether a flag is on, and why.
#[derive(Debug, Clone, PartialEq)]
pub struct Explanation {
    flag: &'static Flag,
    enabled: bool,
    source: Source,
    trail: Arc<Trail<bool>>,
    /// What the sources will say about this flag after a restart. It is `Some` only while one of
    /// the required flags is waiting for a restart.
    trail_after_restart: Option<Arc<Trail<bool>>>,
}

impl Explanation {
    pub(crate) fn new(
        flag: &'static Flag,
        layers: Vec<Layer>,
        mut diagnostics: Vec<Diagnostic>,
    ) -> Self {
        diagnostics.extend(stage_warning(flag, &layers));
        Self::from_trail(flag, Arc::new(Trail::new(layers, diagnostics)))
    }

    fn from_trail(flag: &'static Flag, trail: Arc<Trail<bool>>) -> Self {
        let (enabled, source) = (trail.value() == Some(&true), trail.source());
        Self { flag, enabled, source, trail, trail_after_restart: None }
    }

    fn trail_after_restart(&self) -> &Arc<Trail<bool>> {
        self.trail_after_restart.as_ref().unwrap_or(&self.trail)
    }

    /// Keeps the previous load's value if changing the flag requires a restart. The exception is a
    /// source that takes effect at once, such as a missing prerequisite. It can still turn the flag
    /// off.
    pub(crate) fn carry_over(&mut self, previous: &Self) {
        if self.flag.restart_required()
            && self.enabled != previous.enabled
            && !self
                .layers()
                .iter()
                .any(|layer| layer.can_win && layer.source().info().is_immediate)
        {
            (self.enabled, self.source) = (previous.enabled, previous.source);
        }
    }

    pub(crate) fn set_after_restart(&mut self, after_restart: Self) {
        self.trail_after_restart = Some(after_restart.trail);
    }

    pub(crate) fn layers_after_restart(&self) -> &[Layer] {
        &self.trail_after_restart().layers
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

    /// The source that decided [`enabled`](Self::enabled).
    pub fn source(&self) -> Source {
        self.source
    }

    /// The value that the flag will have after a restart, or `None` if a restart would not change
    /// the value.
    pub fn pending(&self) -> Option<bool> {
        let value_after_restart = self.trail_after_restart().value() == Some(&true);
        if value_after_restart == self.enabled { None } else { Some(value_after_restart) }
    }

    /// The explanation that the flag would have after a restart.
    #[must_use]
    pub fn after_restart(&self) -> Self {
        Self::from_trail(self.flag, self.trail_after_restart().clone())
    }

    /// The flag's value in the user's config file, even if another source overrides that value.
    pub fn config_value(&self) -> Option<bool> {
        self.config_layer()?.value().copied()
    }

    /// Whether config.toml has an entry for the flag, even an entry that is not valid.
    #[doc(hidden)]
    pub fn is_in_config(&self) -> bool {
        self.config_layer().is_some_and(|layer| layer.has_entry)
    }

    /// Whether any source sets this flag by name, even if another source overrides that value. The
    /// master switch, roll-outs and defaults do not count.
    pub fn is_set(&self) -> bool {
        self.sources_that_set_it().next().is_some()
    }

    /// Whether a list of flags should show this flag. An internal flag is shown only if somebody
    /// has set it. A kill switch does not count as setting the flag, because a kill switch reaches
    /// every user, and most users have never heard of the flag.
    #[doc(hidden)]
    pub fn is_listed(&self) -> bool {
        self.flag.stage() != Stage::Internal
            || self.sources_that_set_it().any(|source| source != Source::KillSwitch)
    }

    fn sources_that_set_it(&self) -> impl Iterator<Item = Source> {
        let sources = self.layers().iter().filter(|layer| layer.has_entry).map(Layer::source);
        sources.filter(|&source| source.is_choice() && source != Source::MasterEnv)
    }

    /// The value and the source that the user's config file overrides, or would override. Only
    /// sources of lower precedence than that file count.
    #[doc(hidden)]
    pub fn without_config(&self) -> (bool, Source) {
        let mut weaker_layers =
            self.layers().iter().filter(|layer| Source::Config.beats(layer.source()));
        weaker_layers
            .find_map(|layer| Some((*layer.value()?, layer.source())))
            .unwrap_or((false, Source::Default))
    }

    fn config_layer(&self) -> Option<&Layer> {
        self.layers().iter().find(|layer| layer.source() == Source::Config)
    }

    /// One row for each source that was consulted, highest precedence first. The rows show what the
    /// sources say now, even if the flag is waiting for a restart.
    pub fn layers(&self) -> &[Layer] {
        &self.trail.layers
    }

    /// If the deciding source has lower precedence than the user's config file, returns a note that
    /// names the source and says how to override it. Returns `None` for the declared default.
    #[doc(hidden)]
    pub fn underlying(&self) -> Option<Diagnostic> {
        let layer = self.trail.winner().filter(|layer| Source::Config.beats(layer.source()))?;
        let advice = layer.advice.as_ref()?;
        let fix = advice.alternative.as_ref().unwrap_or(&advice.undo);
        Some(Diagnostic::note(Problem::Overridden, &advice.cause).with_fix(fix))
    }

    /// If the deciding source has higher precedence than the user's config file, returns a note
    /// that names the source and says how to remove its effect.
    pub fn overridden(&self) -> Option<&Diagnostic> {
        self.trail.overridden()
    }
}

/// A warning if somebody has turned on a deprecated or internal flag.
fn stage_warning(flag: &Flag, layers: &[Layer]) -> Option<Diagnostic> {
    let (problem, warning_text) = match flag.stage() {
        Stage::Deprecated => (Problem::Deprecated, "is deprecated, and will be removed"),
        Stage::Internal => (Problem::Internal, "is internal, and is not meant for general use"),
        _ => return None,
    };
    let deciding_layer = layers.iter().find(|layer| layer.can_win && layer.source().is_choice());
    let deciding_layer = deciding_layer.filter(|layer| layer.value() == Some(&true))?;
    let fix = match &deciding_layer.advice {
        Some(advice) if deciding_layer.source().beats(Source::Config) => &advice.undo,
        Some(advice) if let Some(toggle_advice) = &advice.alternative => toggle_advice,
        _ => "reset it, unless you need it",
    };
    let warning = Diagnostic::warning(problem, format!("the flag `{}` {warning_text}", flag.id()))
        .with_fix_of_kind(fix, FixKind::NamesOrigin);
    Some(match deciding_layer.location() {
        Some(place) => warning.at(place.clone()),
        None => warning,
    })
}
