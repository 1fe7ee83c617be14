//! Constraints: whether each can match at all. The engine itself is asked, so that the answer is the
//! one that installations will get.

use std::collections::HashMap;
use std::net::IpAddr;

use ipnet::IpNet;
use semver::Version;
use serde_json::{Value, json};

use super::json::Node;
use super::platforms::Platforms;
use super::{Checker, keys};
use crate::decisions::Context;
use crate::report::{Problem, all_closest, did_you_mean};
use crate::rollout::decider::Compiled;
use crate::rollout::features::Features;
use crate::text::quoted;

/// The names that every installation gives. The engine adds the last.
const BUILT_IN: [&str; 7] =
    ["userId", "sessionId", "version", "os", "arch", "appName", "currentTime"];

/// What an operator compares with.
#[derive(Clone, Copy, PartialEq)]
enum Operand {
    Texts,
    Ranges,
    Pattern,
    Number,
    Date,
    Version,
}

const OPERATORS: [(&str, Operand); 19] = [
    ("IN", Operand::Texts),
    ("NOT_IN", Operand::Texts),
    ("STR_CONTAINS", Operand::Texts),
    ("STR_STARTS_WITH", Operand::Texts),
    ("STR_ENDS_WITH", Operand::Texts),
    ("IN_CIDR", Operand::Ranges),
    ("REGEX", Operand::Pattern),
    ("NUM_EQ", Operand::Number),
    ("NUM_GT", Operand::Number),
    ("NUM_GTE", Operand::Number),
    ("NUM_LT", Operand::Number),
    ("NUM_LTE", Operand::Number),
    ("DATE_AFTER", Operand::Date),
    ("DATE_BEFORE", Operand::Date),
    ("SEMVER_EQ", Operand::Version),
    ("SEMVER_GT", Operand::Version),
    ("SEMVER_GTE", Operand::Version),
    ("SEMVER_LT", Operand::Version),
    ("SEMVER_LTE", Operand::Version),
];

/// A constraint whose keys are valid.
struct Constraint<'a> {
    node: &'a Node<'a>,
    name: &'a str,
    operator: &'a str,
    operand: Operand,
}

impl<'a> Checker<'a> {
    /// `holder` is a strategy or a segment, which takes all its constraints to match.
    pub(super) fn check_constraints(&mut self, holder: &'a Node<'a>) {
        let mut valid_by_name = HashMap::<&str, Vec<_>>::new();
        for node in holder.list("constraints") {
            let problems_before = self.found.problems();
            if let Some(constraint) = self.check_constraint(node)
                && self.found.problems() == problems_before
            {
                valid_by_name.entry(constraint.name).or_default().push(constraint);
            }
        }
        for (name, constraints) in valid_by_name {
            if let [_, .., last] = &constraints[..]
                && exclude_each_other(name, &constraints)
            {
                let message =
                    format!("no `{name}` matches both this and the constraints before it");
                let fix =
                    "all of them must match: list the values in one, or use a strategy for each";
                self.found.warn(last.node, Problem::Conflict, &message, fix);
            }
        }
    }

    pub(super) fn check_context_name(&mut self, place: &Node<'_>, name: &str) {
        let given = self.audience.context.keys().map(String::as_str);
        let mut known = BUILT_IN.to_vec();
        known.extend(given.filter(|name| !BUILT_IN.contains(name)));
        if known.contains(&name) {
            return;
        }
        let message = format!("nothing gives the context a value for {}", quoted(name));
        let fix = did_you_mean(&all_closest(name, known.iter().copied())).unwrap_or_else(|| {
            format!(
                "use one of {}; or if `[rollout.context]` or the program gives it, pass it to this check as NAME=VALUE",
                known.join(", ")
            )
        });
        self.found.warn(place, Problem::UnknownName, &message, &fix);
    }

    fn check_constraint(&mut self, node: &'a Node<'a>) -> Option<Constraint<'a>> {
        let problems_before = self.found.problems();
        self.check_keys(node, &keys::CONSTRAINT);
        let has_valid_keys = self.found.problems() == problems_before;
        let name = node.text("contextName");
        if let Some((place, name)) = name {
            self.check_context_name(place, name);
        }
        let (place, operator) = node.text("operator")?;
        let Some(&(_, operand)) = OPERATORS.iter().find(|(known, _)| *known == operator) else {
            let names = OPERATORS.map(|(known, _)| known);
            let message = format!("the operator {} is unknown", quoted(operator));
            let fix = did_you_mean(&all_closest(operator, names))
                .unwrap_or_else(|| format!("the operators are {}", names.join(", ")));
            self.found.warn(place, Problem::UnknownName, &message, &fix);
            return None;
        };
        if !has_valid_keys {
            return None;
        }
        let constraint = Constraint { node, name: name?.1, operator, operand };
        self.check_operand(&constraint);
        Some(constraint)
    }

    fn check_operand(&mut self, constraint: &Constraint<'_>) {
        let &Constraint { node, name, operator, operand } = constraint;
        let takes_list = matches!(operand, Operand::Texts | Operand::Ranges);
        let (key, other_key, form) = if takes_list {
            ("values", "value", "a list, as in \"values\": [\"a\", \"b\"]")
        } else {
            ("value", "values", "one text, as in \"value\": \"...\"")
        };
        let written = |key| node.get(key).filter(|value| !value.is_blank());
        let Some(operand_node) = written(key) else {
            let (place, message) = match written(other_key) {
                Some(other) => (other, format!("`{operator}` reads `{key}`, not `{other_key}`")),
                None => (node, format!("`{operator}` has no `{key}` to compare with")),
            };
            return self.found.warn(place, Problem::Missing, &message, &format!("write {form}"));
        };
        if let Some(fitting) = operators_for(name, operand) {
            let message = format!("`{operator}` cannot compare `{name}`");
            let fix = format!("use {fitting}");
            return self.found.warn(
                &node.entries["operator"],
                Problem::InvalidValue,
                &message,
                &fix,
            );
        }
        if matches!(operator, "IN" | "NOT_IN")
            && let Some(switch) = node.get("caseInsensitive").filter(|own| *own.value == true)
        {
            let message = format!("`{operator}` ignores `caseInsensitive`");
            let fix = "list each spelling that should match";
            self.found.note(switch, Problem::InvalidValue, &message, fix);
        }

        let values =
            if takes_list { &operand_node.items[..] } else { std::slice::from_ref(operand_node) };
        for value in values {
            let text = value.value.as_str().unwrap_or_default();
            if let Some((message, fix)) = self.mistake_in_value(constraint, text) {
                self.found.warn(value, Problem::InvalidValue, &message, &fix);
            }
        }
        // One server may hold a rule for several programs, so any one value is enough.
        if name == "appName"
            && let Some(own) = self.audience.context.get(name)
            && operator == "IN"
            && node.value["inverted"] != true
            && !values.iter().any(|value| value.value == own)
        {
            let fix = format!("this program's is {}", quoted(own));
            let message = "none of these is this program's `appName`";
            self.found.warn(operand_node, Problem::InvalidValue, message, &fix);
        }
    }

    /// What is wrong with one of the constraint's values, and the fix.
    fn mistake_in_value(
        &self,
        constraint: &Constraint<'_>,
        text: &str,
    ) -> Option<(String, String)> {
        let &Constraint { name, operator, operand, .. } = constraint;
        if let Some(form) = form_that_is_missed(operand, text) {
            return Some((
                format!("this value does not suit `{operator}`"),
                format!("write {form}"),
            ));
        }
        if let Some(platforms) = Platforms::of(name) {
            let alone = json!({
                "contextName": name,
                "operator": if operator == "NOT_IN" { "IN" } else { operator },
                "caseInsensitive": constraint.node.value["caseInsensitive"] == true,
                "value": text,
                "values": [text],
            });
            if !matches_any(&[&alone], name, platforms.names()) {
                let message = format!("no installation's `{name}` matches this value");
                return Some((message, platforms.suggestion(text)));
            }
        }
        let is_version = |text: &str| Version::parse(text).is_ok();
        if name == "version"
            && matches!(operator, "IN" | "NOT_IN")
            && self.audience.context.get(name).is_none_or(|own| is_version(own))
            && !is_version(text)
        {
            let message =
                format!("`{operator}` compares whole texts, and this is no whole version");
            return Some((message, "write one such as \"1.4.0\", or use `SEMVER_GTE`".to_owned()));
        }
        None
    }
}

/// The operators to use instead, if none that takes `operand` can match what `name` holds.
fn operators_for(name: &str, operand: Operand) -> Option<&'static str> {
    let is_text = matches!(operand, Operand::Texts | Operand::Pattern);
    match name {
        "version" if !is_text && operand != Operand::Version => Some("one such as `SEMVER_GTE`"),
        "currentTime" if operand != Operand::Date => Some("`DATE_AFTER` or `DATE_BEFORE`"),
        "os" | "arch" | "appName" if !is_text => Some("`IN` or `NOT_IN`"),
        _ => None,
    }
}

/// How to write a value of that kind, unless `text` is one.
fn form_that_is_missed(operand: Operand, text: &str) -> Option<&'static str> {
    let engine_accepts = |operator: &str, value: &str, given: &str| {
        let probe = json!({ "contextName": "probe", "operator": operator, "value": value });
        matches_any(&[&probe], "probe", [given])
    };
    let (is_valid, form) = match operand {
        Operand::Texts => (text == text.trim(), "it without the spaces around it"),
        Operand::Ranges => (
            text.parse::<IpNet>().is_ok() || text.parse::<IpAddr>().is_ok(),
            "an address, or a range such as \"10.0.0.0/8\"",
        ),
        // The engine gives an invalid pattern no error. With `|` added, a valid one matches anything.
        Operand::Pattern => (
            engine_accepts("REGEX", &format!("{text}|"), ""),
            "a regular expression without look-around or back-references",
        ),
        Operand::Number => (
            text.parse::<f64>().is_ok() && engine_accepts("NUM_EQ", text, text),
            "a number, such as \"2\"",
        ),
        // The engine tells a date from a number by its form, and has no operator for an equal date.
        Operand::Date => (
            text.contains(':') && engine_accepts("NUM_EQ", text, text),
            "a date with its time and zone, such as \"2030-01-31T09:00:00Z\"",
        ),
        Operand::Version => (
            Version::parse(text).is_ok(),
            "three numbers and nothing before them, such as \"1.4.0\"",
        ),
    };
    if is_valid { None } else { Some(form) }
}

/// Whether no value of `name` can meet all of `constraints`. It is false where that is hard to tell.
fn exclude_each_other(name: &str, constraints: &[Constraint<'_>]) -> bool {
    const MAX_CONSTRAINTS: usize = 20;
    let all = Vec::from_iter(constraints.iter().map(|own| own.node.value));
    if all.len() > MAX_CONSTRAINTS {
        return false;
    }
    if let Some(platforms) = Platforms::of(name) {
        return !matches_any(&all, name, platforms.names());
    }
    // Whatever meets an `IN` is in its list.
    if let Some(list) = all.iter().find(|own| own["operator"] == "IN" && own["inverted"] != true) {
        let values = list["values"].as_array().into_iter().flatten();
        return !matches_any(&all, name, values.filter_map(Value::as_str));
    }
    // If any release meets some bounds, then the first release, a bound or the one after a bound does.
    let mut releases = vec![Version::new(0, 0, 0).to_string()];
    for constraint in constraints {
        let bound = constraint.node.value["value"].as_str().map(Version::parse);
        match bound {
            Some(Ok(bound)) if constraint.operand == Operand::Version && bound.pre.is_empty() => {
                let next = Version::new(bound.major, bound.minor, bound.patch.saturating_add(1));
                releases.extend([bound.to_string(), next.to_string()]);
            }
            _ => return false,
        }
    }
    !matches_any(&all, name, releases.iter().map(String::as_str))
}

/// Whether one of `values`, as the context's `name`, meets all of `constraints`.
fn matches_any<'v>(
    constraints: &[&Value],
    name: &str,
    values: impl IntoIterator<Item = &'v str>,
) -> bool {
    let strategy = json!({ "name": "default", "constraints": constraints });
    let features = [json!({ "name": "probe", "enabled": true, "strategies": [strategy] })];
    let compiled = Compiled::new(&Features::new(&features, &[]), &["probe"]);
    values.into_iter().any(|value| {
        compiled.evaluate(&Context::from([(name.to_owned(), value.to_owned())])) == [Ok(true)]
    })
}
