//! Deciding which engine runs. An engine's "switch" is the environment variable that selects it. The
//! switch is a setting, so a policy can lock it on or off.

use super::Row;
use crate::declare::{Engine, Host};
use crate::model::{Diagnostic, Problem, Source};

/// The engine that this process runs, and how it was chosen.
#[derive(Debug)]
pub(crate) struct RunningEngine {
    pub engine: &'static Engine,
    chosen_by: ChosenBy,
    switches: Vec<Switch>,
    /// A warning if the program asked for an engine that the policy does not allow.
    pub warning: Option<Diagnostic>,
}

#[derive(Debug)]
enum ChosenBy {
    Host,
    /// The switch at this position in `switches` is on.
    Switch(usize),
    Default,
}

/// An engine's switch, and the row that decided it.
#[derive(Debug)]
pub(super) struct Switch {
    pub engine: &'static Engine,
    pub variable: &'static str,
    pub row: Row,
}

impl Switch {
    fn is_locked(&self, on: bool) -> bool {
        self.row.source.is_lock() && self.row.is_on() == on
    }

    fn origin_name(&self) -> &str {
        self.row.origin.as_ref().map_or("", |origin| &origin.name)
    }

    /// How to undo what decided the switch, or `None` if it has its default.
    fn way_to_undo(&self) -> Option<String> {
        Some(self.row.origin.as_ref()?.way_to_undo(self.variable, self.row.location()))
    }
}

impl RunningEngine {
    pub(super) fn default_of(host: &Host) -> Self {
        let engine = host.engines()[0];
        Self { engine, chosen_by: ChosenBy::Default, switches: Vec::new(), warning: None }
    }

    /// Chooses the engine. A policy's lock comes first, then the program's own choice, then the
    /// first engine whose switch is on, and last the default engine.
    pub(super) fn select(
        host: &Host,
        requested: Option<&'static Engine>,
        switches: Vec<Switch>,
    ) -> Self {
        let locked_on = switches.iter().position(|switch| switch.is_locked(true));
        let mut running = Self::default_of(host);
        if let Some(position) =
            locked_on.or_else(|| switches.iter().position(|switch| switch.row.is_on()))
        {
            (running.engine, running.chosen_by) =
                (switches[position].engine, ChosenBy::Switch(position));
        }
        if let Some(requested) = requested {
            let locked_off = switches
                .iter()
                .find(|switch| switch.engine == requested && switch.is_locked(false));
            match locked_on.map(|position| &switches[position]).or(locked_off) {
                None => (running.engine, running.chosen_by) = (requested, ChosenBy::Host),
                Some(_) if requested == running.engine => {}
                Some(lock) => {
                    let (name, engine) = (lock.origin_name(), running.engine);
                    let message =
                        format!("{name} rules out the {requested} engine, so {engine} runs");
                    let warning = Diagnostic::warning(Problem::Overridden, message)
                        .with_fix(lock.way_to_undo().unwrap_or_default());
                    running.warning = Some(warning.about(lock.variable));
                }
            }
        }
        Self { switches, ..running }
    }

    /// Says which engine runs, as in "running legacy, by ACME_LEGACY".
    pub fn in_words(&self) -> String {
        match self.chosen_by {
            ChosenBy::Switch(position) => {
                format!("running {}, by {}", self.engine, self.switches[position].origin_name())
            }
            ChosenBy::Host | ChosenBy::Default => format!("running {}", self.engine),
        }
    }

    /// What the user must do to run one of the engines in `scope`.
    pub(super) fn how_to_switch_to(&self, scope: &[&Engine]) -> String {
        let switch_of =
            |engine: &Engine| self.switches.iter().find(|switch| switch.engine == engine);
        let how_to_turn_on = scope.iter().find_map(|engine| switch_of(engine)).map(|switch| {
            // If another source decides the switch, such as a policy, the variable might not help.
            let other_way = switch.way_to_undo().filter(|_| switch.row.source != Source::Env);
            other_way.unwrap_or_else(|| format!("set {}=1", switch.variable))
        });
        let is_locked_off =
            |engine: &&Engine| switch_of(engine).is_some_and(|switch| switch.is_locked(false));
        let steps = match self.chosen_by {
            ChosenBy::Switch(position) => [self.switches[position].way_to_undo(), how_to_turn_on],
            // The program's own choice overrides the switches. So they matter only if a policy has
            // locked off every engine in `scope`.
            ChosenBy::Host if !scope.iter().all(is_locked_off) => [None, None],
            ChosenBy::Host | ChosenBy::Default => [None, how_to_turn_on],
        };
        if steps == [None, None] {
            let names = Vec::from_iter(scope.iter().map(|engine| engine.name()));
            return format!("choose the {} engine", names.join(" or "));
        }
        Vec::from_iter(steps.into_iter().flatten()).join(", ")
    }
}
