//! Which engine runs, and what that means for a declaration's scope.

use super::Inputs;
use crate::declare::Engine;
use crate::environment::Reading;
use crate::source::{Layer, Source};

pub(crate) struct RunningEngine {
    pub engine: &'static Engine,
    chosen_by: Choice,
}

enum Choice {
    Host,
    Variable(&'static str),
    Default,
}

impl RunningEngine {
    pub fn select(inputs: &Inputs) -> Self {
        let engines = inputs.catalog.host().engines();
        let mut running = Self { engine: engines[0], chosen_by: Choice::Default };
        // Backwards, so that the first switch wins.
        for &engine in engines.iter().rev() {
            if let Some(variable) = engine.switch
                && inputs.environment.switch(variable) == Reading::Valid(true)
            {
                running = Self { engine, chosen_by: Choice::Variable(variable) };
            }
        }
        inputs.engine.map_or(running, |engine| Self { engine, chosen_by: Choice::Host })
    }

    pub fn is_in(&self, scope: &[&Engine]) -> bool {
        scope.contains(&self.engine)
    }

    /// The layer that says `outside` when the running engine is not in `scope`.
    pub fn layer<T>(&self, scope: &[&Engine], outside: Option<T>) -> Layer<T> {
        let running = match self.chosen_by {
            Choice::Variable(variable) => format!("running {}, by {variable}", self.engine),
            Choice::Host | Choice::Default => format!("running {}", self.engine),
        };
        if self.is_in(scope) {
            Layer::new(Source::Engine, None, running)
        } else {
            Layer::deciding(
                Source::Engine,
                outside,
                format!("needs the {} engine; {running}", either(scope)),
            )
        }
    }

    pub fn mismatch(&self, scope: &[&Engine]) -> String {
        format!("it needs the {} engine, and {} is running", either(scope), self.engine)
    }

    /// How to get to an engine in `scope`.
    pub fn way_into(&self, scope: &[&Engine]) -> String {
        match (&self.chosen_by, scope.iter().find_map(|engine| engine.switch)) {
            (Choice::Variable(current), Some(wanted)) => format!("unset {current}, set {wanted}=1"),
            (Choice::Variable(current), None) => format!("unset {current}"),
            (Choice::Default, Some(wanted)) => format!("set {wanted}=1"),
            _ => format!("choose the {} engine", either(scope)),
        }
    }
}

fn either(engines: &[&Engine]) -> String {
    engines.iter().map(|engine| engine.name()).collect::<Vec<_>>().join(" or ")
}
