//! Finding the flags, settings and table keys that a rule in `[policy.allow]` covers.
//!
//! If the rule's key names a value, the rule lists the allowed values. If the key names a table,
//! the rule lists the allowed "entries", which are the names directly inside that table.

use std::sync::Arc;

use super::rule::PlacedRule;
use super::written::WrittenRule;
use super::{Allowed, Rule};
use crate::declare::{Catalog, TableInfo, Target, is_from_plugin};
use crate::load::layer::MaySet;
use crate::model::{ANY_NAME, Diagnostic, Location, Problem, all_closest, did_you_mean};
use crate::text::{folded, is_same_name, key_parts, quoted_key};

/// A valid entry of `[policy.allow]`.
#[derive(Debug, Clone)]
pub(super) struct AllowRule {
    /// The key that it covers, in a form that all its spellings share.
    pub key: String,
    pub location: Location,
    pub placed: Vec<PlacedRule>,
}

/// What a rule has matched so far.
#[derive(Default)]
struct Matches {
    placed: Vec<PlacedRule>,
    /// If the rule lists a table's entries, the entries that the table really has. A rule that lists
    /// them all forbids nothing, and so may have only these.
    declared_entries: Vec<String>,
    /// Whether users choose the names of the table's entries, so that any name may be listed.
    takes_any_entry: bool,
}

impl Matches {
    fn is_empty(&self) -> bool {
        self.placed.is_empty() && self.declared_entries.is_empty()
    }

    fn add(&mut self, target: &Target<'_>, rule: Rule) {
        self.add_under(None, target, rule);
    }

    fn add_under(&mut self, other_name: Option<&'static str>, target: &Target<'_>, rule: Rule) {
        self.placed.push(PlacedRule { other_name, ..PlacedRule::new(target, Arc::new(rule)) });
    }
}

impl WrittenRule {
    /// Matches the rule to the declarations. Mistakes that do not stop it from being enforced go to
    /// `warnings`. If it matches nothing, the `Err` is only a warning too.
    pub fn into_rule(
        self,
        catalog: &Catalog,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<AllowRule, Diagnostic> {
        if self.key.iter().any(|name| name != ANY_NAME && name.contains(ANY_NAME)) {
            return Err(self.invalid("use `*` only for a whole name, as in \"a.*.b\""));
        }
        let (mut matches, mut key) = (Matches::default(), self.key.to_string());
        // Users write manifests, so a plugin's flag gets a name only if nothing else has it.
        let named = catalog.find_flag_or_setting(&key);
        if named.as_ref().is_none_or(is_from_plugin) {
            for index in 0..catalog.table_indexes().end {
                self.match_key_of(&catalog.target(index), &mut matches)?;
            }
        }
        if let Some(target) = named.filter(|_| matches.is_empty()) {
            let other_variables = target.declaration().also_env();
            let other_name = other_variables.iter().copied().find(|name| is_same_name(name, &key));
            key = other_name.map_or_else(|| target.key_or_variable(), str::to_owned);
            self.add_value(&target, &mut matches)?;
            for placed in &mut matches.placed {
                placed.other_name = other_name;
            }
        }
        if matches.is_empty() {
            return Err(self.no_match_warning(catalog));
        }
        warnings.extend(self.unknown_entries(&matches, catalog));
        // In a typed table, names that differ in case or in `-` and `_` are different keys.
        let is_spelling_exact = matches.placed.iter().any(|placed| {
            catalog.declaration(placed.index).table().is_some_and(TableInfo::is_typed)
        });
        let key = if is_spelling_exact { key } else { folded(&key) };
        Ok(AllowRule { key, location: self.origin.location.clone(), placed: matches.placed })
    }

    /// Adds what the rule covers of one declaration, directly, through `*` or through a table above.
    fn match_key_of(&self, target: &Target<'_>, matches: &mut Matches) -> Result<(), Diagnostic> {
        let Some(declared) = target.declaration().config_key() else { return Ok(()) };
        let mut rest = &self.key[..];
        for declared_name in key_parts(declared).filter(|name| !name.is_empty()) {
            let [name, after @ ..] = rest else {
                // The rule is on a table above the declaration, and lists that table's entries.
                matches.declared_entries.push(declared_name.to_owned());
                if !self.entry_names()?.iter().any(|name| is_same_name(name, declared_name)) {
                    matches.add(target, self.on_entries(false)?);
                }
                return Ok(());
            };
            if name != ANY_NAME && !is_same_name(name, declared_name) {
                return Ok(());
            }
            rest = after;
        }
        match target.table() {
            Some(table) => self.add_table_keys(target, table, rest, matches),
            None if rest.is_empty() => self.add_value(target, matches),
            None => Ok(()),
        }
    }

    fn add_value(&self, target: &Target<'_>, matches: &mut Matches) -> Result<(), Diagnostic> {
        if MaySet::Locks.allows(target.declaration()) {
            matches.add(target, self.on_value(target)?);
        }
        Ok(())
    }

    fn add_table_keys(
        &self,
        target: &Target<'_>,
        table: &TableInfo,
        pattern: &[String],
        matches: &mut Matches,
    ) -> Result<(), Diagnostic> {
        for path in table.keys_named_by(pattern) {
            let target = target.at(&path);
            let Some(shape) = target.shape().filter(|shape| shape.is_table()) else {
                self.add_table_value(&target, table, pattern, matches)?;
                continue;
            };
            matches.add(&target, self.on_entries(true)?);
            matches.takes_any_entry |= shape.child(ANY_NAME).is_some();
            matches.declared_entries.extend(shape.names().into_iter().map(str::to_owned));
        }
        Ok(())
    }

    /// A rule on any name of a key binds that key. But `"env.*" = []` is about what is written in one
    /// table, and leaves alone the keys that merely have another name there. And `[]` on a stand-in
    /// forbids only that way to give the key.
    fn add_table_value(
        &self,
        target: &Target<'_>,
        table: &TableInfo,
        pattern: &[String],
        matches: &mut Matches,
    ) -> Result<(), Diagnostic> {
        let closes = matches!(self.allowed, Allowed::Nothing);
        let closes_table = closes && pattern.last().is_some_and(|name| name == ANY_NAME);
        let Some(member) = table.group_at(&target.path).filter(|_| !closes_table) else {
            return self.add_value(target, matches);
        };
        let main = target.at(&member.main_path());
        let stand_in = Some(member.name.key).filter(|key| key.is_stand_in);
        if closes && stand_in.is_some() {
            return self.add_value(target, matches);
        }
        let rule = self.on_value(if stand_in.is_some() { target } else { &main })?;
        let other_name = if member.name.is_main() { None } else { Some(member.name.key.pattern()) };
        matches.add_under(other_name, &main, Rule { stand_in, ..rule });
        Ok(())
    }

    /// Warns if the rule lists an entry that the table does not have. Such a typo would forbid the
    /// intended entry.
    fn unknown_entries(&self, matches: &Matches, catalog: &Catalog) -> Vec<Diagnostic> {
        let declared_names = Vec::from_iter(matches.declared_entries.iter().map(String::as_str));
        if matches.takes_any_entry || declared_names.is_empty() {
            return Vec::new();
        }
        let mut warnings = Vec::new();
        for listed_name in self.entry_names().unwrap_or_default() {
            if declared_names.iter().any(|name| is_same_name(name, listed_name)) {
                continue;
            }
            if let Some(removed) = catalog.find_removed(&self.key.child(listed_name).to_string()) {
                warnings.push(self.locate(removed.warning("take it off the list")));
                continue;
            }
            let message = format!(
                "the rule for {} lists {}, which is no entry of that table",
                quoted_key(&self.key.as_pattern()),
                quoted_key(listed_name)
            );
            let mut suggestions = all_closest(listed_name, declared_names.iter().copied());
            suggestions.dedup();
            let fix = did_you_mean(&suggestions).unwrap_or("correct it, or remove it".to_owned());
            warnings.push(
                self.locate(Diagnostic::warning(Problem::UnknownName, message).with_fix(fix)),
            );
        }
        warnings
    }

    fn no_match_warning(&self, catalog: &Catalog) -> Diagnostic {
        let name = self.key.as_pattern();
        if let Some(removed) = catalog.find_removed(&name) {
            return self.locate(removed.warning("remove the rule"));
        }
        let message = format!(
            "the rule for {} is not enforced: it names nothing that a policy can set",
            quoted_key(&name)
        );
        let warning =
            self.locate(Diagnostic::warning(Problem::UnknownName, message).with_fix("remove it"));
        match catalog.find(&name) {
            Ok(_) => warning,
            Err(unknown_name) => warning.with_advice_of(&unknown_name),
        }
    }
}
