//! Checking that each constraint in the roll-out rules can match at least one installation. A
//! constraint is a condition on one property of the installation's "context", such as its `os` or
//! `version`. Test values are run through Unleash's own engine, so the result is the same as in a
//! running program.

use std::collections::{BTreeMap, HashSet};
use std::net::IpAddr;

use ipnet::IpNet;
use semver::Version;
use serde_json::json;

use super::json::Node;
use super::platforms::Platforms;
use super::probe::{exclude_each_other, matches_any};
use super::property::is_id;
use super::{Reader, Trust, keys};
use crate::model::{Problem, all_closest, did_you_mean};
use crate::text::quoted;

/// A list with this many wrong values has made its point, and the rest of it is not checked.
const MAX_WRONG_VALUES: usize = 20;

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

impl<'a> Reader<'a> {
    /// Checks each constraint of `owner`, which is a strategy or a segment. The owner matches only
    /// if all its constraints match, so this method also looks for constraints that contradict
    /// each other.
    pub(super) fn check_constraints(&mut self, owner: &'a Node<'a>) {
        let mut sound_by_property = BTreeMap::<&str, Vec<_>>::new();
        for node in owner.list("constraints") {
            let trust = self.trust_in(|reader| reader.check_constraint(node));
            if let (Trust::Full, Some((_, name))) = (&trust, node.text("contextName")) {
                sound_by_property.entry(name).or_default().push(node);
            }
            self.findings.lower_trust(trust);
        }
        for (name, constraints) in sound_by_property {
            if let [_, .., last] = &constraints[..]
                && exclude_each_other(name, &constraints)
            {
                let message =
                    format!("no `{name}` matches both this and the constraints before it");
                let fix =
                    "all of them must match: list the values in one, or use a strategy for each";
                self.findings.mistake(last, Problem::Conflict, &message, fix);
            }
        }
    }

    fn check_constraint(&mut self, node: &'a Node<'a>) {
        self.check_keys(node, &keys::CONSTRAINT);
        let has_valid_keys = self.findings.trust == Trust::Full;
        let name = node.text("contextName");
        if let Some((place, name)) = name {
            self.check_property_name(place, name);
        }
        let Some((place, operator)) = node.text("operator") else { return };
        let Some(&(_, operand)) =
            OPERATORS.iter().find(|(operator_name, _)| *operator_name == operator)
        else {
            let names = OPERATORS.map(|(operator_name, _)| operator_name);
            let message = format!("the operator {} is unknown", quoted(operator));
            let fix = did_you_mean(&all_closest(operator, names))
                .unwrap_or_else(|| format!("the operators are {}", names.join(", ")));
            return self.findings.mistake(place, Problem::UnknownName, &message, &fix);
        };
        if let Some((_, name)) = name.filter(|_| has_valid_keys) {
            if is_id(name) && !matches!(operator, "IN" | "NOT_IN") {
                self.require_lasting_id();
            }
            self.check_operand(&Constraint { node, name, operator, operand });
        }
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
            let fix = format!("write {form}");
            if let Some(misplaced) = non_blank(other_key) {
                let message = format!("`{operator}` reads `{key}`, not `{other_key}`");
                return self.findings.mistake(misplaced, Problem::Missing, &message, &fix);
            }
            let message = format!("`{operator}` has no `{key}` to compare with");
            // Unleash defines what an empty list means for these two operators.
            if matches!(operator, "IN" | "NOT_IN") && node.get(key).is_some() {
                return self.findings.warn(node, Problem::Missing, &message, &fix);
            }
            return self.findings.mistake(node, Problem::Missing, &message, &fix);
        };
        if let Some(suggested_operators) = self.better_operators(name, operand) {
            let message = format!("`{operator}` cannot compare `{name}`");
            let fix = format!("use {suggested_operators}");
            let place = &node.entries["operator"];
            return self.findings.mistake(place, Problem::InvalidValue, &message, &fix);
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
        self.check_values(constraint, values);
        // A rule may list several programs, so only one of the values has to name this program.
        if name == "appName"
            && let Some(app_name) = self.machine.context.get(name)
            && operator == "IN"
            && node.value["inverted"] != true
            && !values.iter().any(|value| value.value == app_name)
        {
            let fix = format!("this program's is {}", quoted(app_name));
            let message = "none of these is this program's `appName`";
            self.findings.warn(operand_node, Problem::InvalidValue, message, &fix);
        }
    }

    fn check_values(&mut self, constraint: &Constraint<'_>, values: &[Node<'_>]) {
        let &Constraint { node, operator, operand, .. } = constraint;
        // A wrong value in such a list matches nobody, and the other values still mean what they say.
        let lists_alternatives = matches!(operand, Operand::Texts | Operand::Ranges)
            && operator != "NOT_IN"
            && node.value["inverted"] != true;
        let (mut wrong_values, mut seen_values) = (0, HashSet::new());
        for value in values {
            let text = value.value.as_str().unwrap_or_default();
            if text.ends_with('\\') {
                // The engine would take the quote after the value for a part of it.
                let (message, fix) =
                    ("a value ends in `\\`", "remove it; in a pattern, write `\\x5c`");
                return self.findings.mistake(value, Problem::InvalidValue, message, fix);
            }
            let ignores_case = node.value["caseInsensitive"] == true;
            if operand == Operand::Pattern && !self.check_pattern(value, text, ignores_case) {
                return;
            }
            if wrong_values < MAX_WRONG_VALUES
                && seen_values.insert(text)
                && let Some((message, fix)) = self.mistake_in_value(constraint, text)
            {
                wrong_values += 1;
                if lists_alternatives {
                    self.findings.warn(value, Problem::InvalidValue, &message, &fix);
                    self.findings.lower_trust(Trust::OnlyOn(message));
                } else {
                    self.findings.mistake(value, Problem::InvalidValue, &message, &fix);
                }
            }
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
            return Some((format!("a value does not suit `{operator}`"), format!("write {form}")));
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
                let message = format!("no installation's `{name}` matches a value");
                return Some((message, platforms.suggestion(text)));
            }
        }
        let is_version = |text: &str| Version::parse(text).is_ok();
        if name == "version"
            && matches!(operator, "IN" | "NOT_IN")
            && self.machine.context.get(name).is_some_and(|version| is_version(version))
            && !is_version(text)
        {
            let message =
                format!("`{operator}` compares whole texts, and a value is no whole version");
            return Some((message, "write one such as \"1.4.0\", or use `SEMVER_GTE`".to_owned()));
        }
        None
    }

    /// The operators to suggest if `operand` does not suit the property `name`.
    fn better_operators(&self, name: &str, operand: Operand) -> Option<&'static str> {
        let is_text = matches!(operand, Operand::Texts | Operand::Pattern);
        let is_number =
            self.machine.context.get(name).is_some_and(|own| own.parse::<f64>().is_ok());
        match name {
            "version" if operand == Operand::Number && is_number => None,
            "version" if !is_text && operand != Operand::Version => {
                Some("one such as `SEMVER_GTE`")
            }
            "currentTime" if operand != Operand::Date => Some("`DATE_AFTER` or `DATE_BEFORE`"),
            "os" | "arch" | "appName" if !is_text => Some("`IN` or `NOT_IN`"),
            _ => None,
        }
    }
}

/// Returns `None` if `text` is a valid operand of this kind, or else a description of the valid
/// form.
fn expected_form_if_invalid(operand: Operand, text: &str) -> Option<&'static str> {
    // The engine pastes a number or a date into its own language as it is, so it must see no other
    // characters. Its `NUM_EQ` compares both kinds, so a valid one equals itself.
    let engine_accepts = || {
        let probe = json!({ "contextName": "probe", "operator": "NUM_EQ", "value": text });
        text.chars().all(|c| c.is_ascii_digit() || "+-.:eETZ".contains(c))
            && matches_any(&[&probe], "probe", [text])
    };
    let (is_valid, form) = match operand {
        Operand::Texts => (text == text.trim(), "it without the spaces around it"),
        Operand::Ranges => (
            text.parse::<IpNet>().is_ok() || text.parse::<IpAddr>().is_ok(),
            "an address, or a range such as \"10.0.0.0/8\"",
        ),
        // `check_pattern` has compiled it.
        Operand::Pattern => return None,
        Operand::Number => {
            (text.parse::<f64>().is_ok() && engine_accepts(), "a number, such as \"2\"")
        }
        Operand::Date => (
            text.contains(':') && engine_accepts(),
            "a date with its time and zone, such as \"2030-01-31T09:00:00Z\"",
        ),
        Operand::Version => (
            Version::parse(text).is_ok(),
            "three numbers and nothing before them, such as \"1.4.0\"",
        ),
    };
    if is_valid { None } else { Some(form) }
}
