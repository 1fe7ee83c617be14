//! The names of the context's properties, such as `os`, as constraints and stickiness use them.

use super::json::Node;
use super::keys::is_near_miss;
use super::{Reader, Trust};
use crate::load::NO_LASTING_ID;
use crate::model::{Problem, all_closest, did_you_mean};
use crate::text::{is_same_name, quoted};

/// The context properties that every installation has. The engine itself adds `currentTime`.
const BUILT_IN_PROPERTIES: [&str; 7] =
    ["userId", "sessionId", "version", "os", "arch", "appName", "currentTime"];

pub(super) fn is_id(property: &str) -> bool {
    matches!(property, "userId" | "sessionId")
}

impl Reader<'_> {
    /// A misspelt name is a mistake. Any other name that this machine lacks is an ordinary "no",
    /// since other machines may have it.
    pub(super) fn check_property_name(&mut self, place: &Node<'_>, name: &str) {
        let context_names = self.machine.context.keys().map(String::as_str);
        let mut known_names = BUILT_IN_PROPERTIES.to_vec();
        known_names.extend(context_names.filter(|name| !BUILT_IN_PROPERTIES.contains(name)));
        self.check_quotable(place, name);
        if known_names.contains(&name) {
            return;
        }
        let message = format!("nothing gives the context a value for {}", quoted(name));
        let fix = did_you_mean(&all_closest(name, known_names.iter().copied())).unwrap_or_else(|| {
            format!(
                "use one of {}; or if `[rollout.context]` or the program gives it, pass it to this check as NAME=VALUE",
                known_names.join(", ")
            )
        });
        let name = name.trim();
        if name.is_empty()
            || known_names.iter().any(|known| is_same_name(name, known))
            || BUILT_IN_PROPERTIES.iter().any(|built_in| is_near_miss(name, built_in))
        {
            self.findings.mistake(place, Problem::UnknownName, &message, &fix);
        } else {
            self.findings.warn(place, Problem::UnknownName, &message, &fix);
        }
    }

    /// The engine pastes names and parameters between quotes in a language of its own, and does not
    /// escape them. What followed the end of those quotes would be read as a rule.
    pub(super) fn check_quotable(&mut self, place: &Node<'_>, text: &str) {
        if text.contains('"') || text.ends_with('\\') {
            let message = "a name or a parameter has a `\"`, or ends in `\\`";
            self.findings.mistake(place, Problem::InvalidValue, message, "remove that character");
        }
    }

    /// Marks the part that is being read as one that divides installations by their ids. With an id
    /// that changes at each start, such a part would turn a flag on and off from run to run.
    pub(super) fn require_lasting_id(&mut self) {
        if !self.machine.has_lasting_id {
            self.findings.lower_trust(Trust::Nothing(NO_LASTING_ID.to_owned()));
        }
    }
}
