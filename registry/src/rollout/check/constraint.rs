//! Checking that each constraint in the roll-out rules can match at least one installation. A
//! constraint is a condition on one property of the installation's "context", such as its `os` or
//! `version`. Test values are run through Unleash's own engine, so the result is the same as in a
//! running program.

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
use crate::rollout::decider::CompiledFeatures;
use crate::rollout::features::Features;
use crate::text::quoted;

/// The context properties that every installation has. The engine itself adds `currentTime`.
const BUILT_IN_PROPERTIES: [&str; 7] =
    ["userId", "sessionId", "version", "os", "arch", "appName", "currentTime"];

/// The kind of value that an operator compares a property with.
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

/// A constraint that has valid JSON keys and a known operator.
struct Constraint<'a> {
    node: &'a Node<'a>,
    /// The context property that the constraint tests.
    name: &'a str,
    operator: &'a str,
    operand: Operand,
}

impl<'a> Checker<'a> {
    /// Checks each constraint of `owner`, which is a strategy or a segment. The owner matches only
    /// if all its constraints match, so this method also warns about constraints that contradict
    /// each other.
    pub(super) fn check_constraints(&mut self, owner: &'a Node<'a>) {
        let mut valid_by_property = HashMap::<&str, Vec<_>>::new();
        for node in owner.list("constraints") {
            let warnings_before = self.findings.warning_count();
            if let Some(constraint) = self.check_constraint(node)
                && self.findings.warning_count() == warnings_before
            {
                valid_by_property.entry(constraint.name).or_default().push(constraint);
            }
        }
        for (name, constraints) in valid_by_property {
            if let [_, .., last] = &constraints[..]
                && exclude_each_other(name, &constraints)
            {
                let message =
                    format!("no `{name}` matches both this and the constraints before it");
                let fix =
                    "all of them must match: list the values in one, or use a strategy for each";
                self.findings.warn(last.node, Problem::Conflict, &message, fix);
            }
        }
    }

    /// Warns if installations have no context property called `name`.
    pub(super) fn check_property_name(&mut self, place: &Node<'_>, name: &str) {
        let context_names = self.audience.context.keys().map(String::as_str);
        let mut known_names = BUILT_IN_PROPERTIES.to_vec();
        known_names.extend(context_names.filter(|name| !BUILT_IN_PROPERTIES.contains(name)));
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
        self.findings.warn(place, Problem::UnknownName, &message, &fix);
    }

    fn check_constraint(&mut self, node: &'a Node<'a>) -> Option<Constraint<'a>> {
        let warnings_before = self.findings.warning_count();
        self.check_keys(node, &keys::CONSTRAINT);
        let has_valid_keys = self.findings.warning_count() == warnings_before;
        let name = node.text("contextName");
        if let Some((place, name)) = name {
            self.check_property_name(place, name);
        }
        let (place, operator) = node.text("operator")?;
        let Some(&(_, operand)) =
            OPERATORS.iter().find(|(operator_name, _)| *operator_name == operator)
        else {
            let names = OPERATORS.map(|(operator_name, _)| operator_name);
            let message = format!("the operator {} is unknown", quoted(operator));
            let fix = did_you_mean(&all_closest(operator, names))
                .unwrap_or_else(|| format!("the operators are {}", names.join(", ")));
            self.findings.warn(place, Problem::UnknownName, &message, &fix);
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
        let non_blank = |key| node.get(key).filter(|value| !value.is_blank());
        let Some(operand_node) = non_blank(key) else {
            let (place, message) = match non_blank(other_key) {
                Some(misplaced_value) => {
                    (misplaced_value, format!("`{operator}` reads `{key}`, not `{other_key}`"))
                }
                None => (node, format!("`{operator}` has no `{key}` to compare with")),
            };
            return self.findings.warn(place, Problem::Missing, &message, &format!("write {form}"));
        };
        if let Some(suggested_operators) = better_operators(name, operand) {
            let message = format!("`{operator}` cannot compare `{name}`");
            let fix = format!("use {suggested_operators}");
            return self.findings.warn(
                &node.entries["operator"],
                Problem::InvalidValue,
                &message,
                &fix,
            );
        }
        if matches!(operator, "IN" | "NOT_IN")
            && let Some(case_option) =
                node.get("caseInsensitive").filter(|case_option| *case_option.value == true)
        {
            let message = format!("`{operator}` ignores `caseInsensitive`");
            let fix = "list each spelling that should match";
            self.findings.note(case_option, Problem::InvalidValue, &message, fix);
        }

        let values =
            if takes_list { &operand_node.items[..] } else { std::slice::from_ref(operand_node) };
        for value in values {
            let text = value.value.as_str().unwrap_or_default();
            if let Some((message, fix)) = self.mistake_in_value(constraint, text) {
                self.findings.warn(value, Problem::InvalidValue, &message, &fix);
            }
        }
        // A rule may list several programs, so only one of the values has to name this program.
        if name == "appName"
            && let Some(app_name) = self.audience.context.get(name)
            && operator == "IN"
            && node.value["inverted"] != true
            && !values.iter().any(|value| value.value == app_name)
        {
            let fix = format!("this program's is {}", quoted(app_name));
            let message = "none of these is this program's `appName`";
            self.findings.warn(operand_node, Problem::InvalidValue, message, &fix);
        }
    }

    /// Checks one of the constraint's values. Returns a message and a fix if the value is wrong.
    fn mistake_in_value(
        &self,
        constraint: &Constraint<'_>,
        text: &str,
    ) -> Option<(String, String)> {
        let &Constraint { name, operator, operand, .. } = constraint;
        if let Some(form) = expected_form_if_invalid(operand, text) {
            return Some((
                format!("this value does not suit `{operator}`"),
                format!("write {form}"),
            ));
        }
        if let Some(platforms) = Platforms::of(name) {
            let single_value_constraint = json!({
                "contextName": name,
                "operator": if operator == "NOT_IN" { "IN" } else { operator },
                "caseInsensitive": constraint.node.value["caseInsensitive"] == true,
                "value": text,
                "values": [text],
            });
            if !matches_any(&[&single_value_constraint], name, platforms.names()) {
                let message = format!("no installation's `{name}` matches this value");
                return Some((message, platforms.suggestion(text)));
            }
        }
        let is_version = |text: &str| Version::parse(text).is_ok();
        if name == "version"
            && matches!(operator, "IN" | "NOT_IN")
            && self.audience.context.get(name).is_none_or(|version| is_version(version))
            && !is_version(text)
        {
            let message =
                format!("`{operator}` compares whole texts, and this is no whole version");
            return Some((message, "write one such as \"1.4.0\", or use `SEMVER_GTE`".to_owned()));
        }
        None
    }
}

/// The operators to suggest if `operand` does not suit the property `name`.
fn better_operators(name: &str, operand: Operand) -> Option<&'static str> {
    let is_text = matches!(operand, Operand::Texts | Operand::Pattern);
    match name {
        "version" if !is_text && operand != Operand::Version => Some("one such as `SEMVER_GTE`"),
        "currentTime" if operand != Operand::Date => Some("`DATE_AFTER` or `DATE_BEFORE`"),
        "os" | "arch" | "appName" if !is_text => Some("`IN` or `NOT_IN`"),
        _ => None,
    }
}

/// Returns `None` if `text` is a valid operand of this kind, or else a description of the valid
/// form.
fn expected_form_if_invalid(operand: Operand, text: &str) -> Option<&'static str> {
    let engine_accepts = |operator: &str, value: &str, property_value: &str| {
        let probe = json!({ "contextName": "probe", "operator": operator, "value": value });
        matches_any(&[&probe], "probe", [property_value])
    };
    let (is_valid, form) = match operand {
        Operand::Texts => (text == text.trim(), "it without the spaces around it"),
        Operand::Ranges => (
            text.parse::<IpNet>().is_ok() || text.parse::<IpAddr>().is_ok(),
            "an address, or a range such as \"10.0.0.0/8\"",
        ),
        // The engine reports no error for an invalid pattern, which simply never matches. A valid
        // pattern with `|` appended matches everything, so a match shows that the pattern is valid.
        Operand::Pattern => (
            engine_accepts("REGEX", &format!("{text}|"), ""),
            "a regular expression without look-around or back-references",
        ),
        Operand::Number => (
            text.parse::<f64>().is_ok() && engine_accepts("NUM_EQ", text, text),
            "a number, such as \"2\"",
        ),
        // The engine's `NUM_EQ` also compares dates, so a valid date equals itself. A plain number
        // does too, so require a colon as well.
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

/// Whether `constraints` contradict each other, so that the property `name` can never meet them
/// all. Returns `false` if that is too hard to decide.
fn exclude_each_other(name: &str, constraints: &[Constraint<'_>]) -> bool {
    const MAX_CONSTRAINTS: usize = 20;
    let constraints_json =
        Vec::from_iter(constraints.iter().map(|constraint| constraint.node.value));
    if constraints_json.len() > MAX_CONSTRAINTS {
        return false;
    }
    if let Some(platforms) = Platforms::of(name) {
        return !matches_any(&constraints_json, name, platforms.names());
    }
    // If there is an `IN` constraint, only the values in its list need to be tried.
    if let Some(list) =
        constraints_json.iter().find(|json| json["operator"] == "IN" && json["inverted"] != true)
    {
        let values = list["values"].as_array().into_iter().flatten();
        return !matches_any(&constraints_json, name, values.filter_map(Value::as_str));
    }
    // For version ranges, it is enough to try 0.0.0, each bound, and the patch release after each
    // bound. If the ranges overlap, the overlap includes one of these releases.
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
    !matches_any(&constraints_json, name, releases.iter().map(String::as_str))
}

/// Tries each of `values` as the property `name`. Returns whether any value meets all the
/// `constraints`.
fn matches_any<'v>(
    constraints: &[&Value],
    name: &str,
    values: impl IntoIterator<Item = &'v str>,
) -> bool {
    let strategy = json!({ "name": "default", "constraints": constraints });
    let features = [json!({ "name": "probe", "enabled": true, "strategies": [strategy] })];
    let compiled = CompiledFeatures::new(&Features::new(&features, &[]), &["probe"]);
    values.into_iter().any(|value| {
        compiled.evaluate(&Context::from([(name.to_owned(), value.to_owned())])) == [Ok(true)]
    })
}
