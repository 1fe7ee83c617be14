//! Finding the flags, settings and table keys that a rule in `[policy.allow]` covers. The rule's
//! values are parsed separately for each of them, according to its type.

use super::read::Rule;
use super::rows::comparable_number;
use crate::catalog::{Catalog, Index, Named};
use crate::config::Node;
use crate::declare::{Rule as ValueRule, Subject, Value};
use crate::report::{Diagnostic, Location, Problem, all_closest, did_you_mean};
use crate::source::Inputs;
use crate::source::config_layer::MaySet;
use crate::tables::{ANY_NAME, Allowed, TableInfo, TableKey, dotted, dotted_pattern, number_in};
use crate::text::{folded, is_same, quoted_key};

/// One thing that a rule covers, with the values that it allows there.
#[derive(Debug, Clone)]
pub(super) enum Target {
    /// A flag or a setting.
    Declared { index: Index, allowed: Allowed<Value> },
    /// The keys that match `pattern` in the table with the index `position`. `is_on_entries` is set
    /// if the rule lists the allowed entries of a table, and not allowed values.
    Table { position: usize, pattern: Vec<String>, allowed: Allowed<Node>, is_on_entries: bool },
}

impl Target {
    /// Whether the rule can supply a replacement for a value that it refuses.
    pub fn may_give_value(&self) -> bool {
        !matches!(
            self,
            Self::Declared { allowed: Allowed::Nothing, .. }
                | Self::Table { allowed: Allowed::Nothing, .. }
                | Self::Table { is_on_entries: true, .. }
        )
    }
}

/// A rule as it is written in `[policy.allow]`, before its key is matched to declarations.
pub(super) struct WrittenRule {
    pub names: Vec<String>,
    pub allowed: Allowed<Node>,
    pub place: Location,
}

/// Where a rule's key lies relative to a declared key.
enum Relation<'a> {
    /// The rule's key is the declared key, followed by these names (which may be none).
    AtOrBelow(&'a [String]),
    /// The rule's key is a table that contains the declared key. This is the name of the entry that
    /// leads to it.
    Above(&'a str),
    Unrelated,
}

/// What a rule has matched so far.
#[derive(Default)]
struct Matches {
    targets: Vec<Target>,
    /// The rule's description, which is set as soon as the rule matches anything. `targets` can
    /// still be empty then, if the rule lists every entry of a table and so forbids nothing.
    words: Option<String>,
    /// If the rule lists a table's entries, this holds the entries that the table really has.
    declared_entries: Vec<String>,
    /// Whether the user names the entries of that table, so that any name may be listed.
    takes_any_entry: bool,
}

impl WrittenRule {
    /// Matches the rule to the declarations. If it matches nothing, the `Err` is a warning and not
    /// an error, so the policy stays valid.
    pub fn into_rule(self, inputs: &Inputs) -> Result<Rule, Diagnostic> {
        if self.names.iter().any(|name| name != ANY_NAME && name.contains(ANY_NAME)) {
            return Err(self.invalid("use `*` only for a whole name, as in \"a.*.b\""));
        }
        let (catalog, name) = (&*inputs.catalog, dotted(&self.names));
        let (mut matches, mut key) = (Matches::default(), name.clone());
        if let Ok(named) = catalog.find(&name) {
            key = named.key(catalog.host()).unwrap_or_else(|_| named.name());
            self.add_declared(&named, &mut matches)?;
        } else {
            self.add_declared_by_pattern(catalog, &mut matches)?;
            for (position, table) in inputs.tables.all().iter().enumerate() {
                self.add_table(position, table, &mut matches)?;
            }
        }
        let warnings = self.unknown_entries(&matches);
        let Matches { targets, words, .. } = matches;
        let words = words.ok_or_else(|| self.no_match_warning(inputs))?;
        // In a typed table, names that differ in case or in `-` and `_` are different keys.
        let is_spelling_exact = targets.iter().any(|target| {
            matches!(target, Target::Table { position, .. } if inputs.tables.all()[*position].is_typed())
        });
        let key = if is_spelling_exact { key } else { folded(&key) };
        let alternative = match &self.allowed {
            Allowed::Range { .. } => Some("choose a value in that range"),
            Allowed::OneOf(values)
                if values.len() > 1 && targets.iter().all(Target::may_give_value) =>
            {
                Some("choose one of those")
            }
            _ => None,
        };
        Ok(Rule { key, words, alternative, place: self.place, targets, warnings })
    }

    /// Warns about each listed entry that the table does not have. A typo there forbids the entry
    /// that it was meant to allow.
    fn unknown_entries(&self, matches: &Matches) -> Vec<Diagnostic> {
        let declared = Vec::from_iter(matches.declared_entries.iter().map(String::as_str));
        if matches.takes_any_entry || declared.is_empty() {
            return Vec::new();
        }
        let mut warnings = Vec::new();
        for listed in self.entry_names().unwrap_or_default() {
            if declared.iter().any(|name| is_same(name, listed)) {
                continue;
            }
            let message = format!(
                "the rule for {} lists {}, which is no entry of that table",
                quoted_key(&self.name()),
                quoted_key(listed)
            );
            let mut meant = all_closest(listed, declared.iter().copied());
            meant.dedup();
            let fix = did_you_mean(&meant).unwrap_or("correct it, or remove it".to_owned());
            let warning = Diagnostic::warning(Problem::UnknownName, message);
            warnings.push(warning.at(self.place.clone()).with_fix(fix));
        }
        warnings
    }

    fn relation_to<'a>(&'a self, key: &[&'a str]) -> Relation<'a> {
        let agrees = |(part, name): (&String, &&str)| part == ANY_NAME || is_same(part, name);
        if !self.names.iter().zip(key).all(agrees) {
            return Relation::Unrelated;
        }
        match key.get(self.names.len()) {
            Some(entry) => Relation::Above(entry),
            None => Relation::AtOrBelow(&self.names[key.len()..]),
        }
    }

    /// Adds the flags and settings that the rule covers through `*`, or because it names a table
    /// that contains them.
    fn add_declared_by_pattern(
        &self,
        catalog: &Catalog,
        matches: &mut Matches,
    ) -> Result<(), Diagnostic> {
        for &index in &catalog.order {
            let named = catalog.named(index, true);
            let Ok(key) = named.key(catalog.host()) else { continue };
            match self.relation_to(&Vec::from_iter(key.split('.'))) {
                Relation::AtOrBelow([]) => self.add_declared(&named, matches)?,
                Relation::Above(entry) => {
                    let target = Target::Declared { index, allowed: Allowed::Nothing };
                    self.add_unless_listed(entry, target, matches)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Adds one flag or setting as a target, with the rule's values parsed as its type.
    fn add_declared(&self, named: &Named<'_>, matches: &mut Matches) -> Result<(), Diagnostic> {
        if !MaySet::Locks.allows(named.subject) {
            return Ok(());
        }
        let rule = named.subject.rule();
        let read = |node: &Node| match named.read_node(node) {
            Ok(Some(value)) => Ok(value),
            Ok(None) => Err(self.blank_value_error()),
            Err(error) => Err(self.invalid_value(&error)),
        };
        let allowed = match &self.allowed {
            Allowed::Nothing => Allowed::Nothing,
            Allowed::OneOf(nodes) => {
                Allowed::OneOf(nodes.iter().map(read).collect::<Result<_, _>>()?)
            }
            Allowed::Range { .. } if !is_number(named.subject) => {
                return Err(self.not_a_number_error());
            }
            Allowed::Range { min, max } => {
                let (mut min, max) =
                    (min.as_ref().map(read).transpose()?, max.as_ref().map(read).transpose()?);
                // For some settings 0 means "no limit", which counts as the largest value. As a
                // `min`, though, 0 is meant as "no minimum", so drop it.
                min.take_if(|min| comparable_number(rule, min).is_infinite());
                if let (Some(min), Some(max)) = (&min, &max) {
                    self.ensure_ordered(
                        comparable_number(rule, min),
                        comparable_number(rule, max),
                    )?;
                }
                Allowed::Range { min, max }
            }
        };
        matches.words = Some(describe(&allowed, |value| {
            let shown =
                if named.is_key { rule.inverted_for_opt_out(value.clone()) } else { value.clone() };
            shown.to_string()
        }));
        matches.targets.push(Target::Declared { index: named.index, allowed });
        Ok(())
    }

    /// Adds the keys of `table` that the rule covers, if there are any.
    fn add_table(
        &self,
        position: usize,
        table: &'static TableInfo,
        matches: &mut Matches,
    ) -> Result<(), Diagnostic> {
        let pattern = match self.relation_to(&Vec::from_iter(table.prefix())) {
            Relation::AtOrBelow(pattern) => pattern.to_vec(),
            Relation::Above(entry) => {
                let (pattern, allowed) = (Vec::new(), Allowed::Nothing);
                let target = Target::Table { position, pattern, allowed, is_on_entries: false };
                return self.add_unless_listed(entry, target, matches);
            }
            Relation::Unrelated => return Ok(()),
        };
        let keys = table.keys_named_by(&pattern);
        let Some(first) = keys.first() else { return Ok(()) };
        let is_on_entries = table.is_table_at(first);
        matches.words = Some(if is_on_entries {
            self.words_for_entries()?
        } else {
            // If any matched key is a secret, mask the rule's values in messages.
            let shown_as = keys.iter().find(|key| table.is_secret(key)).unwrap_or(first);
            describe(&self.allowed, |node| table.to_value(&mut shown_as.clone(), node).to_string())
        });
        for path in keys {
            if table.is_table_at(&path) {
                for listed in self.entry_names()? {
                    let entry = [&path[..], &[listed.to_owned()]].concat();
                    // Ask the table, since a listed name may be an alias of a declared entry.
                    if !table.keys_named_by(&entry).is_empty() {
                        matches.declared_entries.push(listed.to_owned());
                    }
                }
                let any_entry = [&path[..], &[ANY_NAME.to_owned()]].concat();
                for mut entry in table.keys_named_by(&any_entry) {
                    let name = entry.pop().unwrap_or_default();
                    matches.takes_any_entry |= name == ANY_NAME;
                    matches.declared_entries.push(name);
                }
            } else {
                self.check_values(&TableKey { position, table, path })?;
            }
        }
        let allowed = self.allowed.clone();
        matches.targets.push(Target::Table { position, pattern, allowed, is_on_entries });
        Ok(())
    }

    /// Checks that each value in the rule is valid for `key`, since any of them may be used as a
    /// replacement.
    fn check_values(&self, key: &TableKey) -> Result<(), Diagnostic> {
        let values = match &self.allowed {
            Allowed::Nothing => Vec::new(),
            Allowed::OneOf(values) => values.iter().collect(),
            Allowed::Range { min, max } => {
                let number = |bound: &Option<Node>, absent: f64| match bound {
                    Some(bound) => number_in(bound).ok_or_else(|| self.not_a_number_error()),
                    None => Ok(absent),
                };
                if !key.may_be_number() {
                    return Err(self.not_a_number_error());
                }
                self.ensure_ordered(number(min, f64::NEG_INFINITY)?, number(max, f64::INFINITY)?)?;
                min.iter().chain(max).collect()
            }
        };
        for value in values {
            // An untyped table reads a blank text as "not set".
            if !key.table.is_typed() && matches!(value, Node::Text(text) if text.trim().is_empty())
            {
                return Err(self.blank_value_error());
            }
            key.check(value).map_err(|error| self.invalid_value(&error))?;
        }
        Ok(())
    }

    /// Handles a rule that lists the allowed entries of a table. If `entry` is not listed, adds
    /// `target`, which forbids other sources to set it.
    fn add_unless_listed(
        &self,
        entry: &str,
        target: Target,
        matches: &mut Matches,
    ) -> Result<(), Diagnostic> {
        matches.words = Some(self.words_for_entries()?);
        matches.declared_entries.push(entry.to_owned());
        if !self.entry_names()?.iter().any(|name| is_same(name, entry)) {
            matches.targets.push(target);
        }
        Ok(())
    }

    /// The rule's list, read as the names of a table's entries.
    fn entry_names(&self) -> Result<Vec<&str>, Diagnostic> {
        let error = || self.invalid(r#"it is a table, so list its entries, as in ["a", "b"]"#);
        let mut names = Vec::new();
        match &self.allowed {
            Allowed::Nothing => {}
            Allowed::Range { .. } => return Err(error()),
            Allowed::OneOf(nodes) => {
                for node in nodes {
                    let Node::Text(name) = node else { return Err(error()) };
                    if name.contains(ANY_NAME) {
                        return Err(self.invalid("name each entry in full: a list has no patterns"));
                    }
                    names.push(name.as_str());
                }
            }
        }
        Ok(names)
    }

    fn words_for_entries(&self) -> Result<String, Diagnostic> {
        let names = Vec::from_iter(self.entry_names()?.into_iter().map(quoted_key));
        let table = quoted_key(&self.name());
        if names.is_empty() {
            return Ok(format!("lets nobody else set {table}"));
        }
        Ok(format!("allows only {} in {table}", join_list(names, "and")))
    }

    fn ensure_ordered(&self, min: f64, max: f64) -> Result<(), Diagnostic> {
        if min > max {
            return Err(self.invalid("make `min` no larger than `max`"));
        }
        Ok(())
    }

    fn name(&self) -> String {
        dotted_pattern(&self.names)
    }

    fn no_match_warning(&self, inputs: &Inputs) -> Diagnostic {
        let (catalog, name) = (&*inputs.catalog, self.name());
        let fix = match (inputs.tables.lookup(&name, catalog), catalog.find(&name)) {
            (Err(error), _) | (_, Err(error)) => error.fix().map(str::to_owned),
            _ => None,
        };
        let message = format!(
            "the rule for {} is not enforced: it names nothing that a policy can set",
            quoted_key(&name)
        );
        let warning = Diagnostic::warning(Problem::UnknownName, message).at(self.place.clone());
        warning.with_fix(fix.unwrap_or("remove it".to_owned()))
    }

    fn blank_value_error(&self) -> Diagnostic {
        self.invalid("give it no blank value; [] lets only the policy set it")
    }

    fn not_a_number_error(&self) -> Diagnostic {
        self.invalid(r#"a range is for numbers; otherwise list the values, as in ["a", "b"]"#)
    }

    fn invalid_value(&self, cause: &Diagnostic) -> Diagnostic {
        match cause.fix().and_then(|fix| fix.strip_prefix("set it to ")) {
            Some(accepted) => self.invalid(&format!("make each of its values {accepted}")),
            None => self.invalid(&format!("correct its values: {}", cause.message())),
        }
    }

    fn invalid(&self, fix: &str) -> Diagnostic {
        let message = format!("the rule for {} is not valid", quoted_key(&self.name()));
        Diagnostic::error(Problem::InvalidValue, message).at(self.place.clone()).with_fix(fix)
    }
}

fn is_number(subject: Subject<'_>) -> bool {
    matches!(
        subject.rule(),
        ValueRule::Integer(..)
            | ValueRule::TimeoutMs
            | ValueRule::Limit { .. }
            | ValueRule::Number
            | ValueRule::Duration
            | ValueRule::Size
    )
}

/// Describes a rule, such as "allows only 1 to 9". In a message this follows the policy's name.
fn describe<T>(allowed: &Allowed<T>, show: impl Fn(&T) -> String) -> String {
    match allowed {
        Allowed::Nothing => "lets nobody else set it".to_owned(),
        Allowed::OneOf(values) => {
            format!("allows only {}", join_list(values.iter().map(show).collect(), "or"))
        }
        Allowed::Range { min, max } => match (min.as_ref().map(&show), max.as_ref().map(&show)) {
            (Some(min), Some(max)) => format!("allows only {min} to {max}"),
            (Some(min), None) => format!("allows no less than {min}"),
            (None, Some(max)) => format!("allows no more than {max}"),
            (None, None) => "allows any value".to_owned(),
        },
    }
}

/// Joins `items` as in "a, b or c". A long list is shortened, since the message also gives the
/// rule's line.
fn join_list(mut items: Vec<String>, conjunction: &str) -> String {
    const MAX_LISTED: usize = 10;
    if items.len() > MAX_LISTED {
        let more = items.split_off(MAX_LISTED - 1).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => {
            format!("{} {conjunction} {last}", others.join(", "))
        }
        _ => items.concat(),
    }
}
