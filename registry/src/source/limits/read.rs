//! Reading the table `[policy]` of one policy file. The table has three keys. `contact` says whom
//! to ask, `stages` limits which flags users may turn on, and `allow` limits values.

use super::rule::AllowRule;
use super::written::WrittenRule;
use crate::config::{ConfigValue, Item, Node};
use crate::declare::Stage;
use crate::report::{Diagnostic, Location, Problem, all_closest, did_you_mean};
use crate::source::Inputs;
use crate::tables::{Allowed, dotted_pattern, parse_key};
use crate::text::{is_same_name, needs_escape, quoted, quoted_key};

pub(in crate::source) const POLICY_TABLE: &str = "policy";
pub(in crate::source) const POLICY_KEYS: [&str; 3] = ["contact", "stages", "allow"];

const MAX_CONTACT_LEN: usize = 200;

/// What one file's `[policy]` says.
#[derive(Debug, Clone, Default)]
pub(crate) struct PolicyTable {
    /// Whom users should ask about the policy.
    pub contact: Option<String>,
    pub(super) stages: Option<Stages>,
    pub(super) allow: Vec<AllowRule>,
}

/// The rule `policy.stages`: users may turn on only the flags in the `allowed` stages.
#[derive(Debug, Clone)]
pub(super) struct Stages {
    pub allowed: Vec<Stage>,
    pub description: String,
    pub place: Location,
}

impl PolicyTable {
    /// Reads one key of `[policy]`. `name` is one of [`POLICY_KEYS`], in any spelling. Returns the
    /// problems in the key's value, in file order.
    pub(in crate::source) fn read(
        &mut self,
        name: &str,
        value: ConfigValue<'_>,
        inputs: &Inputs,
    ) -> Vec<Diagnostic> {
        if is_same_name(name, "contact") {
            Vec::from_iter(self.read_contact(value).err())
        } else if is_same_name(name, "stages") {
            Vec::from_iter(self.read_stages(value).err())
        } else {
            self.read_allow(value, inputs)
        }
    }

    fn read_contact(&mut self, value: ConfigValue<'_>) -> Result<(), Diagnostic> {
        let text = value.text().unwrap_or_default();
        if !value.is_text() || text.chars().count() > MAX_CONTACT_LEN || text.contains(needs_escape)
        {
            let fix =
                format!("set it to one line in quotes, of at most {MAX_CONTACT_LEN} characters");
            return Err(invalid("`policy.contact`", value, fix));
        }
        self.contact = value.text().map(str::to_owned);
        Ok(())
    }

    fn read_stages(&mut self, value: ConfigValue<'_>) -> Result<(), Diagnostic> {
        let names = Stage::ALL.map(Stage::name);
        let error = |place: ConfigValue<'_>| {
            let suggestion =
                place.text().and_then(|typed| did_you_mean(&all_closest(typed, names)));
            let fix = format!(r#"set it to an array such as ["stable"], of {}"#, names.join(", "));
            let may_suggest = !value.is_text();
            invalid(
                "`policy.stages`",
                place,
                if may_suggest { suggestion.unwrap_or(fix) } else { fix },
            )
        };
        if !matches!(value.node(), Some(Node::Array(_))) {
            return Err(error(value));
        }
        let mut allowed = Vec::new();
        for item in value.items() {
            let is_named =
                |stage: &Stage| item.text().is_some_and(|name| is_same_name(name, stage.name()));
            allowed.push(Stage::ALL.into_iter().find(is_named).ok_or_else(|| error(item))?);
        }
        let description = match Vec::from_iter(allowed.iter().map(|stage| stage.name())) {
            names if names.is_empty() => "lets no flag be turned on".to_owned(),
            names => format!("lets only {} flags be turned on", names.join(" and ")),
        };
        self.stages = Some(Stages { allowed, description, place: value.location() });
        Ok(())
    }

    fn read_allow(&mut self, table: ConfigValue<'_>, inputs: &Inputs) -> Vec<Diagnostic> {
        if table.table().is_none() {
            let fix = "write a line [policy.allow] above the rules";
            return vec![invalid("`policy.allow`", table, fix)];
        }
        let mut entries = Vec::new();
        for (name, value) in table.entries() {
            // A rule's dotted key can be written in two ways. A quoted key (`"a.b" = ...`) is one
            // name, and must be split here. An unquoted key has already been split into nested
            // tables by the TOML parser.
            let names = parse_key(name).unwrap_or_else(|| vec![name.to_owned()]);
            find_rules(names, value, &mut entries);
        }
        entries.sort_by_key(|(_, value)| value.offset());

        let mut problems = Vec::new();
        for (names, value) in entries {
            let written_rule = parse_allowed(&names, value).map(|allowed| WrittenRule {
                names,
                allowed,
                place: value.location(),
            });
            match written_rule.and_then(|written_rule| written_rule.into_rule(inputs)) {
                Ok(rule) => {
                    problems.extend_from_slice(&rule.warnings);
                    self.allow.push(rule);
                }
                Err(problem) => problems.push(problem),
            }
        }
        problems
    }
}

/// Adds to `rules` each rule at or below `value`, with its full path.
fn find_rules<'a>(
    names: Vec<String>,
    value: ConfigValue<'a>,
    rules: &mut Vec<(Vec<String>, ConfigValue<'a>)>,
) {
    if !contains_rules(value) {
        return rules.push((names, value));
    }
    for (name, inner) in value.entries() {
        find_rules([&names[..], &[name.to_owned()]].concat(), inner, rules);
    }
}

/// Whether `value` is a table of further rules, as opposed to a rule. A range is a table too, but
/// counts as a rule. We recognise a range by its scalar `min` or `max`.
fn contains_rules(value: ConfigValue<'_>) -> bool {
    let is_bound = |(name, inner): (&str, ConfigValue<'_>)| {
        let is_scalar = !matches!(inner.node(), Some(Node::Array(_) | Node::Table(_)));
        is_scalar && (is_same_name(name, "min") || is_same_name(name, "max"))
    };
    value.entries().next().is_some() && !value.entries().any(is_bound)
}

/// Parses a rule's value, which is a list or a range.
fn parse_allowed(names: &[String], value: ConfigValue<'_>) -> Result<Allowed<Node>, Diagnostic> {
    let rule = format!("the rule for {}", quoted_key(&dotted_pattern(names)));
    let node = |item: &Item| item.value.clone();
    match value.node() {
        Some(Node::Array(items)) if items.is_empty() => Ok(Allowed::Nothing),
        Some(Node::Array(items)) => Ok(Allowed::OneOf(items.iter().map(node).collect())),
        Some(Node::Table(table)) if !table.is_empty() => {
            let mut names = value.entries().map(|(name, _)| name);
            if let Some(unknown_name) =
                names.find(|name| !is_same_name(name, "min") && !is_same_name(name, "max"))
            {
                let fix =
                    format!("a range has only `min` and `max`, so remove {}", quoted(unknown_name));
                return Err(invalid(&rule, value, fix));
            }
            Ok(Allowed::Range { min: table.get("min").map(node), max: table.get("max").map(node) })
        }
        _ => Err(invalid(
            &rule,
            value,
            r#"set it to a list, as in ["a", "b"], or to a range, as in { min = 1, max = 9 }"#,
        )),
    }
}

fn invalid(what: &str, value: ConfigValue<'_>, fix: impl Into<String>) -> Diagnostic {
    let error = Diagnostic::error(Problem::InvalidValue, format!("{what} is not valid"));
    error.at(value.location()).with_fix(fix.into())
}
