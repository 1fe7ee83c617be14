//! A stand-in for an agent's engine. It calls no model, and only says what each turn would offer one.

use std::fmt;

use jarvis_engines::{model, persistence, search, session, subagent, tools, tower};
use jarvis_registry::{Diagnostic, Registry, Snapshot};

const MCP_TOOLS: [&str; 2] = ["mcp.issues", "mcp.calendar"];

/// One conversation.
#[derive(Default)]
pub struct Conversation {
    turns: usize,
    is_in_tower_mode: bool,
}

/// What the model gets for one turn.
pub struct Turn {
    tools: Vec<&'static str>,
    subagent_model: String,
    history: &'static str,
    search: &'static str,
    writes_title: bool,
}

impl Conversation {
    /// The command `/tower`. Its error tells the user why the mode is off, and how to turn it on.
    pub fn enter_tower_mode(&mut self, registry: &Registry) -> Result<(), Diagnostic> {
        registry.require(&tower::TOWER)?;
        self.is_in_tower_mode = true;
        Ok(())
    }

    pub fn take_turn(&mut self, registry: &Registry) -> Turn {
        // One snapshot serves the whole turn, so that a reload cannot change a flag in its middle.
        let flags = registry.snapshot();
        let has_read_model = flags.enabled(&persistence::PERSISTENCE_MINIDB_READMODEL);
        let has_worker = flags.enabled(&search::SEARCH_WORKER);
        let turn = Turn {
            tools: self.tools(&flags),
            subagent_model: subagent_model(&flags),
            history: if has_read_model { "from the read model" } else { "replayed from the log" },
            search: if has_worker { "on a worker" } else { "on the main thread" },
            writes_title: self.turns == 0 && flags.enabled(&session::AUTO_SESSION_TITLE),
        };
        self.turns += 1;
        tracing::info!(engine = %flags.engine(), number = self.turns, tools = turn.tools.len(), "turn");
        turn
    }

    fn tools(&self, flags: &Snapshot) -> Vec<&'static str> {
        let mut offered = vec!["Read", "Edit", "Search", "Agent"];
        if flags.enabled(&subagent::SUBAGENT_FORK) {
            offered.push("Fork");
        }
        if flags.enabled(&tools::TOOL_SELECT) {
            offered.push("SelectTools");
        } else {
            offered.extend(MCP_TOOLS);
        }
        if self.is_in_tower_mode {
            offered.push("Tower");
        }
        offered
    }
}

fn subagent_model(flags: &Snapshot) -> String {
    if !flags.enabled(&model::SECONDARY_MODEL) {
        return "the main model".to_owned();
    }
    flags.get(&model::SECONDARY_ALIAS).unwrap_or("the secondary model".to_owned())
}

impl fmt::Display for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tools, subagent_model, history, search, writes_title } = self;
        writeln!(f, "Tools: {}.", tools.join(", "))?;
        write!(f, "History {history}; search {search}; subagents use {subagent_model}.")?;
        if *writes_title { write!(f, " A model writes the title.") } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use jarvis_engines::HOST;

    use super::*;

    fn first_turn(registry: &Registry) -> Turn {
        let mut conversation = Conversation::default();
        if let Err(error) = conversation.enter_tower_mode(registry) {
            assert!(error.fix().is_some());
        }
        conversation.take_turn(registry)
    }

    #[test]
    fn a_turn_offers_each_tool_once_with_any_flags() {
        Registry::builder(&HOST).explore(|registry| {
            let tools = first_turn(registry).tools;
            assert_eq!(HashSet::<_>::from_iter(&tools).len(), tools.len(), "{tools:?}");
        });
    }

    #[test]
    fn every_flag_changes_what_a_turn_offers() {
        let mut turns = HashSet::new();
        let exploration = Registry::builder(&HOST).explore(|registry| {
            turns.insert((registry.snapshot().engine().name(), first_turn(registry).to_string()));
        });
        assert!(exploration.is_complete() && exploration.flags_read().len() == 7, "{exploration}");
        assert_eq!(turns.len(), exploration.runs());
    }
}
