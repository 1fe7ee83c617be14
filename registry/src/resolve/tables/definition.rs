//! Keeping two definitions of one entry apart. A "defining key" gives an entry its identity, as `url`
//! or `command` does for a server.

use std::sync::Arc;

use super::candidate::{Candidate, Entry, by_key, rule_out};
use super::merger::Merger;
use super::weigh::RuleScope;
use crate::declare::{KeyId, Shape};
use crate::model::{Diagnostic, Origin, Problem};
use crate::resolve::Status;
use crate::text::quoted_key;
use crate::toml::ConfigValue;

type DefiningKey<'a> = (KeyId<'a>, Entry<'a>);

impl<'a> Merger<'a> {
    /// Chooses the parts that count for an entry with defining keys.
    ///
    /// The strongest part that changes a defining key defines the entry. Weaker sources are left out,
    /// and stronger ones only add to it. Stored secrets are left out unless the defining source is
    /// trusted with them. An entry that nobody defines is left out whole.
    pub fn keep_one_definition(
        &mut self,
        tables: &mut [Candidate<'a>],
        shape: &Shape,
        rules: &RuleScope<'a>,
    ) {
        let keys = self.defining_keys(tables, shape, rules);
        let definition = self.definition_among(tables, &keys);
        let from_rule =
            keys.iter().find(|(_, key)| key.candidate.rank as usize >= self.parts.len());
        if let Some(key) = from_rule {
            let rule_origin = self.origin(&key.1.candidate).clone();
            let is_bound = |origin: &Origin| {
                !origin.source.is_lock() || origin.policy_rank > rule_origin.policy_rank
            };
            if definition.first().is_none_or(|(_, own)| is_bound(self.origin(&own.candidate))) {
                let note = self.redefinition_note(&rule_origin, &[key]);
                for table in
                    tables.iter_mut().filter(|table| table.counts() && is_bound(self.origin(table)))
                {
                    let own_name = table
                        .entries()
                        .map(|entry| &**entry.name)
                        .find(|name| shape.id_of(name) == key.0);
                    table.except_for = own_name;
                    table.status = Status::LeftOut(Some(note.clone()));
                }
                return;
            }
        }
        let Some((_, first_key)) = definition.first() else {
            return self.leave_out_undefined(tables);
        };
        let (rank, origin) = (first_key.candidate.rank, self.origin(&first_key.candidate).clone());
        let is_redefined = |table: &Candidate<'a>| {
            table.rank > rank && !self.origin(table).is_same_source_as(&origin)
        };
        rule_out(
            tables,
            || Status::LeftOut(Some(self.redefinition_note(&origin, &definition))),
            is_redefined,
        );
        for table in tables.iter_mut().filter(|table| table.counts()) {
            let owner = self.origin(table);
            let is_approved = |key: &&DefiningKey<'a>| {
                self.is_repeated_for(owner, key, &keys)
                    || rules.for_entry(key.1.name, shape, false).has_list_for(owner)
            };
            let may_have_secrets = owner.may_send_secrets_to(&origin)
                && (owner.approves_of(&origin) || definition.iter().all(is_approved));
            if !may_have_secrets {
                self.withhold_secrets(table, &origin);
            }
        }
    }

    /// Whether a source that `owner` stands behind gives the same value as `key`.
    fn is_repeated_for(
        &self,
        owner: &Origin,
        (id, key): &DefiningKey<'a>,
        keys: &[DefiningKey<'a>],
    ) -> bool {
        keys.iter().any(|(other_id, other)| {
            other_id == id
                && other.candidate.item == key.candidate.item
                && owner.approves_of(self.origin(&other.candidate))
        })
    }

    /// The defining keys of `tables` that count, and any that a rule supplies.
    fn defining_keys(
        &mut self,
        tables: &[Candidate<'a>],
        shape: &Shape,
        rules: &RuleScope<'a>,
    ) -> Vec<DefiningKey<'a>> {
        let entries = tables.iter().filter(|table| table.counts()).flat_map(Candidate::entries);
        let patterns = self.table.patterns();
        let is_defining = |entry: &Entry<'a>| {
            entry.candidate.counts() && patterns.defines(&self.target.path, entry.name)
        };
        let keys = by_key(entries.filter(is_defining), shape);
        if rules.is_empty() && !self.has_overrules() {
            return keys;
        }
        let mut counting_keys = Vec::new();
        for same_key in keys.chunk_by(|a, b| a.0 == b.0) {
            let name = same_key[0].1.name;
            let mut candidates =
                Vec::from_iter(same_key.iter().map(|(_, entry)| entry.candidate.clone()));
            self.target.path.push(name.to_string());
            self.weigh(
                &mut candidates,
                &shape.child_or_unknown(name),
                &rules.for_entry(name, shape, false),
            );
            self.target.path.pop();
            candidates.retain(Candidate::counts);
            counting_keys.extend(
                candidates
                    .into_iter()
                    .map(|candidate| (shape.id_of(name), Entry { name, candidate })),
            );
        }
        counting_keys
    }

    /// The defining keys of the part that defines the entry. There are none if no part does.
    fn definition_among<'k>(
        &self,
        tables: &[Candidate<'a>],
        keys: &'k [DefiningKey<'a>],
    ) -> Vec<&'k DefiningKey<'a>> {
        let mut definition: Vec<&DefiningKey<'a>> = Vec::new();
        for table in tables.iter().rev() {
            let own_keys = || keys.iter().filter(|(_, key)| key.candidate.rank == table.rank);
            let is_unchanged = |(id, key): &DefiningKey<'a>| {
                definition
                    .iter()
                    .any(|(old_id, old)| old_id == id && old.candidate.item == key.candidate.item)
            };
            // A policy also redefines the entry if it sets fewer defining keys than the weaker
            // definition. Otherwise a user could copy the policy's `url` and add a `command`.
            let is_policy_with_fewer_keys = self.origin(table).source.is_lock()
                && (1..definition.len()).contains(&own_keys().count());
            if is_policy_with_fewer_keys || !own_keys().all(is_unchanged) {
                definition = own_keys().collect();
            }
        }
        definition
    }

    fn leave_out_undefined(&mut self, tables: &mut [Candidate<'a>]) {
        let strongest = tables.iter().find(|table| table.counts());
        let Some(strongest) = strongest.filter(|_| !self.target.path.is_empty()) else { return };
        let keys = self.table.patterns().defining_keys(&self.target.path).join("` or `");
        let message =
            format!("{} has no `{keys}`, and is left out", quoted_key(&self.target.name()));
        let note = Diagnostic::note(Problem::Missing, message)
            .with_fix("add that key, if you want the entry");
        let note = self.add_note(note, strongest);
        rule_out(tables, || Status::LeftOut(Some(note.clone())), |_| true);
    }

    fn withhold_secrets(&mut self, table: &mut Candidate<'a>, defined_by: &Arc<Origin>) {
        if self.table.secrets_in(&self.target.path, ConfigValue::detached(table.item)).is_empty() {
            return;
        }
        let entry = quoted_key(&self.target.name());
        let message = format!(
            "{entry} does not get its stored secrets, since {} defines it",
            defined_by.name
        );
        let fix = if self.origin(table).source.is_lock() {
            "ask your administrator to define the entry in the policy"
        } else {
            "give the secrets in the same way, or define the entry in your own file"
        };
        let note = Diagnostic::note(Problem::Overridden, message).with_fix(fix);
        table.withholds_secrets = Some(self.add_note(note, table));
    }

    /// A redefinition is normal, so this note appears only in explanations.
    fn redefinition_note(&self, origin: &Origin, keys: &[&DefiningKey<'a>]) -> Diagnostic {
        let entry = quoted_key(&self.target.name());
        let keys = Vec::from_iter(keys.iter().map(|(_, key)| &**key.name)).join("` and `");
        let message =
            format!("{} defines {entry}, so weaker sources do not count for it", origin.name);
        Diagnostic::note(Problem::Overridden, message).with_fix(format!(
            "give the entry the same `{keys}` in your file, and define it by nothing else"
        ))
    }

    fn add_note(&mut self, note: Diagnostic, table: &Candidate<'a>) -> Diagnostic {
        let note =
            note.at(self.origin(table).locate(table.item.key.start)).about(self.target.name());
        self.notes.push((self.target.path.clone(), note.clone()));
        note
    }
}
