//! Finding the targets of a rule in `[policy.allow]`: the flags, settings and table keys that the
//! rule covers.
//!
//! If the rule's key names a value, the rule lists the allowed values. If the key names a table,
//! the rule lists the allowed "entries", which are the names directly inside that table.

use super::rule::{AllowRule, Target};
use super::wording::{describe, describe_entries};
use super::written::WrittenRule;
use crate::catalog::{Catalog, Named};
use crate::report::{Diagnostic, Problem, all_closest, did_you_mean};
use crate::source::Inputs;
use crate::source::config_layer::MaySet;
use crate::tables::{ANY_NAME, Allowed, TableInfo, TableKey, dotted};
use crate::text::{folded, is_same_name, quoted_key};

/// Where a rule's key lies relative to a declared key.
enum Relation<'a> {
    /// The rule's key starts with the declared key. The slice holds the remaining names, if any.
    AtOrBelow(&'a [String]),
    /// The declared key starts with the rule's key. The string is the next name: `b` for the rule
    /// `a` and the declared key `a.b.c`.
    Above(&'a str),
    Unrelated,
}

/// What a rule has matched so far.
#[derive(Default)]
struct Matches {
    targets: Vec<Target>,
    /// The rule's description for messages. It is set as soon as the rule matches anything, even if
    /// `targets` stays empty. A rule that lists every entry of a table forbids nothing, and so has
    /// no targets.
    description: Option<String>,
    /// If the rule lists a table's entries, this field holds the entries that the table really has.
    declared_entries: Vec<String>,
    /// Whether users choose the names of the table's entries, so that any name may be listed.
    takes_any_entry: bool,
}

impl WrittenRule {
    /// Matches the rule to the declarations. If the rule matches nothing, the `Err` is only a
    /// warning, and the policy stays valid.
    pub fn into_rule(self, inputs: &Inputs) -> Result<AllowRule, Diagnostic> {
        if self.names.iter().any(|name| name != ANY_NAME && name.contains(ANY_NAME)) {
            return Err(self.invalid("use `*` only for a whole name, as in \"a.*.b\""));
        }
        let (catalog, name) = (&*inputs.catalog, dotted(&self.names));
        let (mut matches, mut key) = (Matches::default(), name.clone());
        // Users write manifests, so a plugin's flag gets a name only if nothing else has it.
        let named = catalog.lookup(&name);
        if named.as_ref().is_none_or(Named::is_from_plugin) {
            self.add_declared_by_pattern(catalog, &mut matches)?;
            for (position, table) in inputs.tables.all().iter().enumerate() {
                self.add_table(position, table, &mut matches)?;
            }
        }
        if let Some(named) = named.filter(|_| matches.description.is_none()) {
            key = named.key(catalog.host()).unwrap_or_else(|_| named.name());
            self.add_declared(&named, &mut matches)?;
        }
        let warnings = self.unknown_entries(&matches);
        let Matches { targets, description, .. } = matches;
        let description = description.ok_or_else(|| self.no_match_warning(inputs))?;
        // In a typed table, names that differ in case or in `-` and `_` are different keys.
        let is_spelling_exact = targets.iter().any(|target| {
            matches!(target, Target::Table { position, .. } if inputs.tables.all()[*position].is_typed())
        });
        let key = if is_spelling_exact { key } else { folded(&key) };
        let alternative = match &self.allowed {
            Allowed::Range { .. } => Some("choose a value in that range"),
            Allowed::OneOf(values)
                if values.len() > 1 && targets.iter().all(Target::may_supply_replacement) =>
            {
                Some("choose one of those")
            }
            _ => None,
        };
        Ok(AllowRule { key, description, alternative, place: self.place, targets, warnings })
    }

    /// Warns if the rule lists an entry that the table does not have. Such a typo would forbid the
    /// intended entry.
    fn unknown_entries(&self, matches: &Matches) -> Vec<Diagnostic> {
        let declared_names = Vec::from_iter(matches.declared_entries.iter().map(String::as_str));
        if matches.takes_any_entry || declared_names.is_empty() {
            return Vec::new();
        }
        let mut warnings = Vec::new();
        for listed_name in self.entry_names().unwrap_or_default() {
            if declared_names.iter().any(|name| is_same_name(name, listed_name)) {
                continue;
            }
            let message = format!(
                "the rule for {} lists {}, which is no entry of that table",
                quoted_key(&self.name()),
                quoted_key(listed_name)
            );
            let mut suggestions = all_closest(listed_name, declared_names.iter().copied());
            suggestions.dedup();
            let fix = did_you_mean(&suggestions).unwrap_or("correct it, or remove it".to_owned());
            let warning = Diagnostic::warning(Problem::UnknownName, message);
            warnings.push(warning.at(self.place.clone()).with_fix(fix));
        }
        warnings
    }

    fn relation_to<'a>(&'a self, key: &[&'a str]) -> Relation<'a> {
        let is_match =
            |(part, name): (&String, &&str)| part == ANY_NAME || is_same_name(part, name);
        if !self.names.iter().zip(key).all(is_match) {
            return Relation::Unrelated;
        }
        match key.get(self.names.len()) {
            Some(entry) => Relation::Above(entry),
            None => Relation::AtOrBelow(&self.names[key.len()..]),
        }
    }

    /// Adds the flags and settings that the rule covers indirectly: through `*`, or through a
    /// parent table.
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

    /// Adds one flag or setting as a target, with the rule's values parsed as the target's type.
    fn add_declared(&self, named: &Named<'_>, matches: &mut Matches) -> Result<(), Diagnostic> {
        if !MaySet::Locks.allows(named.subject) {
            return Ok(());
        }
        let allowed = self.parse_values(named)?;
        let rule = named.subject.rule();
        matches.description = Some(describe(&allowed, |value| {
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
        let pattern = match self.relation_to(&Vec::from_iter(table.key_segments())) {
            Relation::AtOrBelow(pattern) => pattern.to_vec(),
            Relation::Above(entry) => {
                let (pattern, allowed) = (Vec::new(), Allowed::Nothing);
                let target = Target::Table { position, pattern, allowed, lists_entry_names: false };
                return self.add_unless_listed(entry, target, matches);
            }
            Relation::Unrelated => return Ok(()),
        };
        let keys = table.keys_named_by(&pattern);
        let Some(first_key) = keys.first() else { return Ok(()) };
        let lists_entry_names = table.is_table_at(first_key);
        matches.description = Some(if lists_entry_names {
            describe_entries(&self.name(), &self.entry_names()?)
        } else {
            // If any matched key is a secret, mask the rule's values in messages.
            let key_for_display = keys.iter().find(|key| table.is_secret(key)).unwrap_or(first_key);
            describe(&self.allowed, |node| {
                table.to_value(&mut key_for_display.clone(), node).to_string()
            })
        });
        for path in keys {
            if table.is_table_at(&path) {
                for listed_name in self.entry_names()? {
                    let entry = [&path[..], &[listed_name.to_owned()]].concat();
                    // Ask the table, since a listed name may be an alias of a declared entry.
                    if !table.keys_named_by(&entry).is_empty() {
                        matches.declared_entries.push(listed_name.to_owned());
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
        matches.targets.push(Target::Table { position, pattern, allowed, lists_entry_names });
        Ok(())
    }

    /// Handles a rule that lists the allowed entries of a table. If `entry` is not listed, adds
    /// `target`, so that other sources cannot set the entry.
    fn add_unless_listed(
        &self,
        entry: &str,
        target: Target,
        matches: &mut Matches,
    ) -> Result<(), Diagnostic> {
        matches.description = Some(describe_entries(&self.name(), &self.entry_names()?));
        matches.declared_entries.push(entry.to_owned());
        if !self.entry_names()?.iter().any(|name| is_same_name(name, entry)) {
            matches.targets.push(target);
        }
        Ok(())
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
}
