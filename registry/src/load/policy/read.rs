//! Reading the table `[policy]` of one policy file. The table has three keys. `contact` says whom
//! to ask, `stages` limits which flags users may turn on, and `allow` limits values.

use std::sync::Arc;

use super::targets::AllowRule;
use super::written::WrittenRule;
use super::{Allowed, Rule};
use crate::declare::{Catalog, Stage, Type};
use crate::model::{Diagnostic, Key, Origin, Problem, Value, all_closest, did_you_mean};
use crate::text::{is_same_name, needs_escape, quoted, quoted_key};
use crate::toml::{ConfigFile, ConfigValue, Item, Node, parse_key};

pub(in crate::load) const POLICY_TABLE: &str = "policy";
pub(in crate::load) const POLICY_KEYS: [&str; 3] = ["contact", "stages", "allow"];

const MAX_CONTACT_LEN: usize = 200;

/// What one file's `[policy]` says.
#[derive(Debug, Clone, Default)]
pub(crate) struct PolicyTable {
    /// The stages of the flags that users may turn on, and the rule that keeps any other flag off.
    pub(super) stages: Option<(Vec<Stage>, Arc<Rule>)>,
    pub(super) allow: Vec<AllowRule>,
}

/// Whom users should ask about the policy in `file`. It is read first, since every message about the
/// policy gives it.
pub(super) fn contact_in(file: &ConfigFile, catalog: &Catalog) -> Option<String> {
    let value = ConfigValue::root(&file.document).find([POLICY_TABLE, "contact"].into_iter())?;
    let is_setting =
        catalog.keys.child(POLICY_TABLE).is_some_and(|table| table.child("contact").is_some());
    if is_setting || check_contact(value).is_err() { None } else { value.text().map(str::to_owned) }
}

fn check_contact(value: ConfigValue<'_>) -> Result<(), Diagnostic> {
    let text = value.text().unwrap_or_default();
    if !value.is_text() || text.chars().count() > MAX_CONTACT_LEN || text.contains(needs_escape) {
        let fix = format!("set it to one line in quotes, of at most {MAX_CONTACT_LEN} characters");
        return Err(invalid("`policy.contact`", value, fix));
    }
    Ok(())
}

/// The origin of the rule that is written at `value` in `policy`.
fn origin_of_rule(policy: &Origin, value: ConfigValue<'_>) -> Arc<Origin> {
    Arc::new(Origin { location: value.location(), line_ends: None, label: None, ..policy.clone() })
}

impl PolicyTable {
    /// Reads one key of `[policy]`. `name` is one of [`POLICY_KEYS`], in any spelling. Returns the
    /// problems in the key's value, in file order.
    pub(in crate::load) fn read(
        &mut self,
        name: &str,
        value: ConfigValue<'_>,
        policy: &Origin,
        catalog: &Catalog,
    ) -> Vec<Diagnostic> {
        if is_same_name(name, "contact") {
            Vec::from_iter(check_contact(value).err())
        } else if is_same_name(name, "stages") {
            Vec::from_iter(self.read_stages(value, policy).err())
        } else {
            self.read_allow(value, policy, catalog)
        }
    }

    fn read_stages(&mut self, value: ConfigValue<'_>, policy: &Origin) -> Result<(), Diagnostic> {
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
        let words = match Vec::from_iter(allowed.iter().map(|stage| stage.name())) {
            names if names.is_empty() => "lets no flag be turned on".to_owned(),
            names => format!("lets only {} flags be turned on", names.join(" and ")),
        };
        let rule = Rule {
            allowed: Allowed::OneOf(vec![Value::Bool(false)]),
            items: Vec::new(),
            value_type: Some(Type::Boolean),
            is_unset_unlimited: false,
            guards_endpoint: false,
            stand_in: None,
            words,
            alternative: None,
            origin: origin_of_rule(policy, value),
        };
        self.stages = Some((allowed, Arc::new(rule)));
        Ok(())
    }

    fn read_allow(
        &mut self,
        table: ConfigValue<'_>,
        policy: &Origin,
        catalog: &Catalog,
    ) -> Vec<Diagnostic> {
        if table.table().is_none() {
            let fix = "write a line [policy.allow] above the rules";
            return vec![invalid("`policy.allow`", table, fix)];
        }
        let mut entries = Vec::new();
        for (name, value) in table.entries() {
            // A rule's dotted key can be written in two ways. A quoted key (`"a.b" = ...`) is one
            // name, and must be split here. An unquoted key has already been split into nested
            // tables by the TOML parser.
            let names = parse_key(name).unwrap_or_else(|| Key::from_iter([name]));
            find_rules(names, value, &mut entries);
        }
        entries.sort_by_key(|(_, value)| value.offset());

        let mut problems = Vec::new();
        for (names, value) in entries {
            let origin = origin_of_rule(policy, value);
            let written = parse_allowed(&names, value).map(|allowed| WrittenRule {
                key: names,
                allowed,
                origin,
            });
            match written.and_then(|written| written.into_rule(catalog, &mut problems)) {
                Ok(rule) => self.allow.push(rule),
                Err(problem) => problems.push(problem),
            }
        }
        problems
    }
}

/// Adds to `rules` each rule at or below `value`, with its full path.
fn find_rules<'a>(names: Key, value: ConfigValue<'a>, rules: &mut Vec<(Key, ConfigValue<'a>)>) {
    if !contains_rules(value) {
        return rules.push((names, value));
    }
    for (name, inner) in value.entries() {
        find_rules(names.child(name), inner, rules);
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
fn parse_allowed(names: &Key, value: ConfigValue<'_>) -> Result<Allowed<Item>, Diagnostic> {
    let rule = format!("the rule for {}", quoted_key(&names.as_pattern()));
    match value.node() {
        Some(Node::Array(items)) if items.is_empty() => Ok(Allowed::Nothing),
        Some(Node::Array(items)) => Ok(Allowed::OneOf(items.to_vec())),
        Some(Node::Table(table)) if !table.is_empty() => {
            let mut names = value.entries().map(|(name, _)| name);
            if let Some(unknown_name) =
                names.find(|name| !is_same_name(name, "min") && !is_same_name(name, "max"))
            {
                let fix =
                    format!("a range has only `min` and `max`, so remove {}", quoted(unknown_name));
                return Err(invalid(&rule, value, fix));
            }
            Ok(Allowed::Range { min: table.get("min").cloned(), max: table.get("max").cloned() })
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
