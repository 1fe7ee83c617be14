//! Checking the name, parameters and segments of one strategy in the roll-out rules. In Unleash's
//! format, a strategy selects the installations that get a flag, and a segment is a shared list of
//! conditions.

use std::mem;

use serde::Deserialize;
use unleash_types::client_features::Segment;

use super::json::Node;
use super::keys::{self, is_near_miss};
use super::property::is_id;
use super::{ReadSegment, Reader};
use crate::model::{Problem, all_closest, did_you_mean};
use crate::rollout::version;
use crate::text::quoted;

/// The strategies that the engine knows, each with its required parameters. A strategy that lacks a
/// required parameter never matches.
const STRATEGIES: [(&str, &[&str]); 8] = [
    ("default", &[]),
    ("flexibleRollout", &["rollout"]),
    ("gradualRolloutRandom", &["percentage"]),
    ("gradualRolloutUserId", &["percentage", "groupId"]),
    ("gradualRolloutSessionId", &["percentage", "groupId"]),
    ("userWithId", &["userIds"]),
    ("remoteAddress", &["IPs"]),
    ("applicationHostname", &["hostNames"]),
];

/// The parameter that names the property to hash, such as `userId`. The hash decides whether a
/// gradual roll-out includes an installation.
const STICKINESS: &str = "stickiness";
const USE_STABLE_ID: &str = "use `flexibleRollout` with the stickiness `userId`";

impl<'a> Reader<'a> {
    pub(super) fn check_strategy(&mut self, strategy: &'a Node<'a>) {
        self.check_keys(strategy, &keys::STRATEGY);
        // The engine has no key that disables a strategy, because an Unleash server simply omits
        // disabled strategies. So `disabled` and `enabled` do nothing in a hand-written file.
        for (key, value) in [("disabled", true), ("enabled", false)] {
            if let Some(entry) = strategy.get(key).filter(|entry| *entry.value == value) {
                let message =
                    format!("`{key}` is ignored in a strategy, so this one still applies");
                self.findings.mistake(entry, Problem::UnknownName, &message, "remove the strategy");
            }
        }
        if let Some((place, name)) = strategy.text("name") {
            self.check_name_and_parameters(strategy, place, name);
        }
        self.check_constraints(strategy);
        for reference in strategy.list("segments") {
            self.check_segment(reference);
        }
    }

    fn check_name_and_parameters(&mut self, strategy: &Node<'_>, place: &Node<'_>, name: &str) {
        let Some(&(_, required_parameters)) =
            STRATEGIES.iter().find(|(known_name, _)| *known_name == name)
        else {
            let names = STRATEGIES.map(|(known_name, _)| known_name);
            let message = format!("the strategy {} is unknown, so it never matches", quoted(name));
            let fix = did_you_mean(&all_closest(name, names))
                .unwrap_or_else(|| format!("the strategies are {}", names.join(", ")));
            return self.findings.mistake(place, Problem::UnknownName, &message, &fix);
        };
        match name {
            "gradualRolloutRandom" => self.warn_of_random(place),
            "remoteAddress" => self.check_property_name(place, name),
            _ => {}
        }

        let parameters = strategy.get("parameters");
        let misspelt_parameters = match parameters {
            Some(parameters) => self.check_parameters(parameters, name, required_parameters),
            None => Vec::new(),
        };
        for key in required_parameters.iter().filter(|key| !misspelt_parameters.contains(key)) {
            let value = parameters.and_then(|parameters| parameters.get(key));
            let message = format!("`{name}` never matches without the parameter `{key}`");
            let fix = "give it a value in quotes, in the strategy's `parameters`";
            match value {
                None => self.findings.mistake(place, Problem::Missing, &message, fix),
                Some(value) if !value.is_blank() || *key == "groupId" => {}
                Some(share) if is_percentage(key) => {
                    self.findings.mistake(share, Problem::Missing, &message, fix);
                }
                // Emptying a list of ids or names is a clear way to say "nobody".
                Some(list) => self.findings.warn(list, Problem::Missing, &message, fix),
            }
        }
        if is_share_by_id(strategy, name) {
            self.require_lasting_id();
        }
    }

    /// Checks the parameters that are given. Returns the correct name of each misspelt parameter,
    /// so that the caller does not also report that parameter as missing.
    fn check_parameters(
        &mut self,
        parameters: &Node<'_>,
        strategy: &str,
        required_parameters: &[&'static str],
    ) -> Vec<&'static str> {
        self.check_repeated_keys(parameters);
        let mut known_parameters = required_parameters.to_vec();
        if strategy == "flexibleRollout" {
            known_parameters.extend([STICKINESS, "groupId"]);
        }
        let mut misspelt_parameters = Vec::new();
        for (key, node) in &parameters.entries {
            let Some(text) = node.value.as_str() else {
                let message = format!("the parameter {} is not text", quoted(key));
                self.findings.mistake(node, Problem::InvalidValue, &message, "write it in quotes");
                continue;
            };
            if known_parameters.contains(key) {
                self.check_parameter(node, key, text);
                continue;
            }
            let message = format!("`{strategy}` ignores the parameter {}", quoted(key));
            let is_intended = |name: &&&str| {
                is_near_miss(key, name) || (is_percentage(key) && is_percentage(name))
            };
            if let Some(&intended_name) = known_parameters.iter().find(is_intended) {
                misspelt_parameters.push(intended_name);
                let fix = format!("did you mean `{intended_name}`?");
                self.findings.mistake(node, Problem::UnknownName, &message, &fix);
            } else if let Some(intended_strategy) = strategy_that_uses(key, text) {
                let fix =
                    format!("use the strategy `{intended_strategy}`, or remove the parameter");
                self.findings.mistake(node, Problem::UnknownName, &message, &fix);
            }
        }
        misspelt_parameters
    }

    fn check_parameter(&mut self, node: &Node<'_>, key: &str, text: &str) {
        if is_percentage(key) && !text.is_empty() && !matches!(text.parse::<u8>(), Ok(..=100)) {
            let message = format!("the share `{key}` is not a whole number from 0 to 100");
            let fix = "write only the number, as in \"25\"";
            self.findings.mistake(node, Problem::InvalidValue, &message, fix);
        }
        match key {
            STICKINESS => self.check_stickiness(node, text),
            "groupId" => self.check_quotable(node, text),
            _ => text.split(',').for_each(|item| self.check_quotable(node, item.trim())),
        }
    }

    fn check_stickiness(&mut self, node: &Node<'_>, text: &str) {
        match text {
            "default" => {}
            "random" | "currentTime" => self.warn_of_random(node),
            "os" | "arch" | "version" | "appName" => {
                let message = format!("all installations with one `{text}` land on the same side");
                self.findings.warn(node, Problem::InvalidValue, &message, USE_STABLE_ID);
            }
            _ if is_near_miss(text, "default") || is_near_miss(text, "random") => {
                let message = format!("the stickiness {} is unknown", quoted(text));
                self.findings.mistake(node, Problem::UnknownName, &message, USE_STABLE_ID);
            }
            _ => self.check_property_name(node, text),
        }
    }

    /// Warns about a strategy that decides at random each time, and not by the installation's id.
    fn warn_of_random(&mut self, place: &Node<'_>) {
        let message = "this draws anew at each fetch, so the flag would come and go";
        self.findings.warn(place, Problem::InvalidValue, message, USE_STABLE_ID);
    }

    fn check_segment(&mut self, reference: &Node<'_>) {
        let Some(id) = reference.value.as_i64() else { return };
        let Some(&node) = self.segment_nodes.get(&id).and_then(|nodes| nodes.last()) else {
            let message = format!("there is no segment {id}");
            let fix = "add it to the file's `segments`, or remove it from the strategy";
            return self.findings.mistake(reference, Problem::Missing, &message, fix);
        };
        self.pay_for_segment(reference, node);
        match self.segments.get(&id) {
            // The engine compiles the segment's patterns again for each strategy.
            Some(read) => {
                self.pay_for_patterns(reference, read.cost_of_patterns);
            }
            None => self.read_segment(id, node),
        }
        self.findings.lower_trust(self.segments[&id].trust.clone());
    }

    fn read_segment(&mut self, id: i64, node: &'a Node<'a>) {
        let outer_subject = mem::replace(&mut self.findings.subject, format!("segment {id}"));
        let spent_before = self.spent.on_patterns;
        let mut segment = Segment::deserialize(node.value).ok();
        let trust = self.trust_in(|reader| {
            if reader.segment_nodes[&id].len() > 1 {
                let message = "an earlier segment has the same id";
                reader.findings.mistake(node, Problem::Conflict, message, "give each its own id");
            }
            reader.check_keys(node, &keys::SEGMENT);
            reader.check_constraints(node);
        });
        self.findings.subject = outer_subject;
        if let Some(segment) = &mut segment {
            segment.constraints.iter_mut().for_each(version::redirect_to_semver);
        }
        let cost_of_patterns = self.spent.on_patterns - spent_before;
        self.segments.insert(id, ReadSegment { trust, segment, cost_of_patterns });
    }
}

fn is_percentage(parameter: &str) -> bool {
    matches!(parameter, "rollout" | "percentage")
}

/// Whether the strategy picks some installations, but not all, by their ids.
fn is_share_by_id(strategy: &Node<'_>, name: &str) -> bool {
    let parameter = |key: &str| strategy.value["parameters"][key].as_str();
    let is_sticky_by_id = parameter(STICKINESS).is_none_or(|name| name == "default" || is_id(name));
    let share = match name {
        "flexibleRollout" if is_sticky_by_id => parameter("rollout"),
        "gradualRolloutUserId" | "gradualRolloutSessionId" => parameter("percentage"),
        _ => None,
    };
    share.is_some_and(|share| matches!(share.parse::<u8>(), Ok(1..100)))
}

/// Finds the strategy that uses the parameter `key`, which the author probably meant. Returns
/// `None` for an empty value or 100 percent, since those express no restriction.
fn strategy_that_uses(key: &str, value: &str) -> Option<&'static str> {
    if value.is_empty() || (is_percentage(key) && value == "100") {
        return None;
    }
    if is_percentage(key) {
        return Some("flexibleRollout");
    }
    STRATEGIES
        .iter()
        .find(|(_, required_parameters)| *required_parameters == [key])
        .map(|&(name, _)| name)
}
