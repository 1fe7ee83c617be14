//! Merging the parts of a table. Tables merge key by key, and any other value replaces the weaker
//! ones.
//!
//! To explain a key, the same merge runs again along the key's path. It then keeps the values that
//! do not count, each with its reason, and makes a row of every one.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::candidate::{Candidate, Entry, by_key, rule_out};
use super::other_names::may_have_other_names;
use super::weigh::{EntryList, RuleScope};
use crate::declare::{KeyId, Shape, TableInfo, Target};
use crate::load::{Part, Rule, RuleTree};
use crate::model::{Diagnostic, Location, Origin};
use crate::resolve::{Row, Status};
use crate::toml::{Item, Node, Table};
use crate::typed::Wanted;

/// Which keys a merge explains.
#[derive(Clone, Copy)]
pub(super) enum Focus<'a> {
    NoKey,
    /// The key at this path. Nothing beside the path is merged.
    Key(&'a [String]),
    /// Every key that some part sets, unless it is a table with keys that count.
    AllKeys,
}

/// The rows of one key, and its merged value.
pub(super) struct Explained {
    pub path: Vec<String>,
    pub rows: Vec<Row>,
    pub merged: Option<Item>,
}

/// A value that a policy's rule refused or replaced.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub path: Vec<String>,
    pub location: Location,
    pub rule: Arc<Rule>,
    /// Whether the key was left without a value.
    pub is_removal: bool,
}

/// The entries of one merged table.
struct MergedEntries {
    valid: Vec<(Arc<str>, Item)>,
    /// The values that would have won, but are not valid or are refused endpoints.
    ignored: Vec<(Arc<str>, Item)>,
}

/// The state of one merge.
pub(super) struct Merger<'a> {
    /// The key that is being merged.
    pub target: Target<'a>,
    pub table: &'static TableInfo,
    pub parts: &'a [Part],
    focus: Focus<'a>,
    /// The keys that keep their last good values. The first `held_count` parts supply those.
    pub held_paths: &'a BTreeSet<Vec<String>>,
    pub held_count: usize,
    /// The ranks of the parts that unset a key.
    pub unsetting_ranks: Vec<u32>,
    /// The origins of the parts, and then those of the rules that have supplied a value.
    pub origins: Vec<Arc<Origin>>,
    pub rule_ranks: HashMap<*const Rule, u32>,
    /// How many values have been taken out by a rule or an override so far.
    removal_count: usize,
    pub refusals: Vec<Refusal>,
    /// Notes on the entries and the secrets that were left out, each with the entry's path.
    pub notes: Vec<(Vec<String>, Diagnostic)>,
    pub explained: Vec<Explained>,
    /// The values in the current tables that have been merged under their keys' main names.
    pub moved: Vec<&'a Item>,
}

impl<'a> Merger<'a> {
    pub fn new(
        target: Target<'a>,
        table: &'static TableInfo,
        parts: &'a [Part],
        (held_paths, held_count): (&'a BTreeSet<Vec<String>>, usize),
        focus: Focus<'a>,
    ) -> Self {
        let unsetting_parts = (0..).zip(parts).filter(|(_, part)| part.unsets.is_some());
        Self {
            target,
            table,
            parts,
            focus,
            held_paths,
            held_count,
            unsetting_ranks: unsetting_parts.map(|(rank, _)| rank).collect(),
            origins: parts.iter().map(|part| part.origin.clone()).collect(),
            rule_ranks: HashMap::new(),
            removal_count: 0,
            refusals: Vec::new(),
            notes: Vec::new(),
            explained: Vec::new(),
            moved: Vec::new(),
        }
    }

    /// Merges all the parts. Returns `None` if none of them sets anything that counts.
    pub fn run(&mut self, rules: Option<&'a RuleTree>) -> Option<Item> {
        let parts = (0..).zip(self.parts);
        let candidates =
            parts.filter_map(|(rank, part)| Some(Candidate::new(rank, part.item.as_ref()?)));
        self.merge(&mut candidates.collect(), self.table.shape(), &RuleScope::of(rules))
    }

    pub fn origin(&self, candidate: &Candidate<'_>) -> &Arc<Origin> {
        &self.origins[candidate.rank as usize]
    }

    /// Whether the current key may have to be explained.
    pub fn is_in_focus(&self) -> bool {
        match self.focus {
            Focus::NoKey => false,
            Focus::Key(path) => path.len() == self.target.path.len(),
            Focus::AllKeys => true,
        }
    }

    /// If the merge is on its way to one key, the next name on that way.
    pub fn next_name_in_focus(&self) -> Option<&'a str> {
        match self.focus {
            Focus::Key(path) => path.get(self.target.path.len()).map(String::as_str),
            Focus::NoKey | Focus::AllKeys => None,
        }
    }

    /// Whether a key below the current one will be explained.
    pub fn explains_below(&self) -> bool {
        matches!(self.focus, Focus::AllKeys) || self.next_name_in_focus().is_some()
    }

    /// Whether nothing but precedence decides below the current key, and nobody asks why.
    fn is_plain(&self, rules: &RuleScope<'_>) -> bool {
        rules.is_empty() && !self.has_overrules() && !self.explains_below()
    }

    /// Whether any key is unset by an override, or keeps its last good value.
    pub fn has_overrules(&self) -> bool {
        !self.unsetting_ranks.is_empty() || !self.held_paths.is_empty()
    }

    /// Merges the values that the parts have for the current key, strongest first. Returns `None` if
    /// the key is to be left out.
    fn merge(
        &mut self,
        candidates: &mut Vec<Candidate<'a>>,
        shape: &Shape,
        rules: &RuleScope<'a>,
    ) -> Option<Item> {
        let no_rules = RuleScope::default();
        let rules = if self.held_paths.contains(&self.target.path) { &no_rules } else { rules };
        let rows = self.weigh(candidates, shape, rules);
        let strongest = candidates.iter().find(|candidate| candidate.counts());
        let is_table = strongest.is_some_and(Candidate::is_table);
        let blank =
            || candidates.iter().find(|candidate| matches!(candidate.status, Status::Unset));
        let mut merged = strongest.or_else(blank).filter(|_| !is_table).map(Candidate::to_item);
        if strongest.is_none() && candidates.iter().any(Candidate::was_taken_out) {
            self.removal_count += 1;
        }
        self.record_refusals(candidates, strongest.is_none());
        if is_table || self.next_name_in_focus().is_some() {
            merged = merged.or(self.merge_tables(candidates, shape, rules));
        }
        let has_keys =
            is_table && candidates.iter().any(|own| own.counts() && own.entries().next().is_some());
        if self.is_in_focus() && !(has_keys && matches!(self.focus, Focus::AllKeys)) {
            self.record_rows(rows, candidates, is_table, merged.as_ref());
        }
        merged
    }

    fn record_refusals(&mut self, candidates: &[Candidate<'a>], is_removal: bool) {
        for candidate in candidates {
            if let Status::Refused(rule) = &candidate.status {
                let location = self.origin(candidate).locate(candidate.item.key.start);
                let path = self.target.path.clone();
                self.refusals.push(Refusal { path, location, rule: rule.clone(), is_removal });
            }
        }
    }

    fn record_rows(
        &mut self,
        mut rows: Vec<Row>,
        candidates: &[Candidate<'a>],
        is_table: bool,
        merged: Option<&Item>,
    ) {
        // A table was chosen, but nothing is left of it.
        if is_table && merged.is_none() {
            let note = candidates.iter().find_map(|candidate| match &candidate.status {
                Status::LeftOut(note) => note.clone(),
                _ => None,
            });
            for row in rows.iter_mut().filter(|row| row.has_answer()) {
                row.status = Status::LeftOut(note.clone());
            }
        }
        self.explained.push(Explained {
            path: self.target.path.clone(),
            rows,
            merged: merged.cloned(),
        });
    }

    /// Merges the candidates that are tables, key by key.
    fn merge_tables(
        &mut self,
        tables: &mut [Candidate<'a>],
        shape: &Shape,
        rules: &RuleScope<'a>,
    ) -> Option<Item> {
        // A value that is not a table hides everything that is weaker. An enum is written as a table
        // with one key, which names the variant, and so does another variant.
        let variant = |table: &Candidate<'a>| match shape.wanted() {
            Wanted::Enum(_) => table.entries().next().map(|entry| shape.id_of(entry.name)),
            _ => None,
        };
        let strongest_variant = tables.iter().find(|table| table.counts()).and_then(variant);
        let hides_the_rest = |own: &Candidate<'a>| {
            own.counts() && (!own.is_table() || variant(own) != strongest_variant)
        };
        if let Some(position) = tables.iter().position(hides_the_rest) {
            rule_out(&mut tables[position..], || Status::LeftOut(None), |_| true);
        }
        if self.table.patterns().is_entry(&self.target.path) {
            self.keep_one_definition(tables, shape, rules);
        }

        let is_in_play = |table: &&Candidate<'a>| table.counts() || table.except_for.is_some();
        let strongest = tables.iter().find(is_in_play);
        if let Some(only) = strongest
            && tables.iter().filter(is_in_play).count() == 1
            && only.withholds_secrets.is_none()
            && self.is_plain(rules)
            && !self.table.patterns().has_entries_below(&self.target.path)
            && self.moved.is_empty()
            && !may_have_other_names(only.item, shape)
        {
            return Some(only.to_item());
        }
        let removals_before = self.removal_count;
        let moved_before = self.moved.len();
        let table = self.merge_entries(tables, shape, rules);
        self.moved.truncate(moved_before);
        // A table that was emptied goes too. But if a rule only lists its entries, a Rust type may
        // require that it exists.
        let must_stay = self.table.is_typed() && rules.lists_entries();
        if table.is_empty() && self.removal_count > removals_before && !must_stay {
            return None;
        }
        let strongest = strongest?;
        Some(Item { origin: Some(strongest.rank), ..strongest.item.with_value(Node::Table(table)) })
    }

    fn merge_entries(
        &mut self,
        tables: &[Candidate<'a>],
        shape: &Shape,
        rules: &RuleScope<'a>,
    ) -> Table {
        let keeps_all = self.explains_below();
        let tables =
            tables.iter().filter(|table| keeps_all || table.counts() || table.except_for.is_some());
        let wanted_name = self.next_name_in_focus();
        let lists = rules.lists_of_entries(shape);
        let gathered = self.gather_other_names(tables.clone(), shape, (rules, &lists));
        let mut all_entries = match wanted_name {
            // Only a typed table has aliases, which no search by spelling finds.
            Some(name) if !self.table.is_typed() => {
                by_key(tables.flat_map(|table| table.entries_like(name)), shape)
            }
            _ => by_key(tables.flat_map(Candidate::entries), shape),
        };
        if !self.moved.is_empty() {
            let is_moved = |item| self.moved.iter().any(|&own| std::ptr::eq(own, item));
            all_entries.retain(|(_, entry)| !is_moved(entry.candidate.item));
        }
        let mut merged =
            MergedEntries { valid: Vec::with_capacity(all_entries.len()), ignored: Vec::new() };
        for key in gathered {
            if wanted_name.is_none_or(|name| shape.id_of(name) == shape.id_of(key.name)) {
                self.merge_key(key.name.into(), key.candidates, shape, &key.rules, &mut merged);
                if wanted_name.is_some() {
                    return Table::default();
                }
            }
        }
        if let Some(name) = wanted_name {
            all_entries.retain(|(id, _)| *id == shape.id_of(name));
            let spellings = self
                .split_twins(&all_entries)
                .unwrap_or_else(|| vec![(name, entries_of(&all_entries))]);
            let position =
                spellings.iter().position(|(spelling, _)| *spelling == name).unwrap_or(0);
            let (name, entries) = &spellings[position];
            self.merge_entry(name, entries, shape, (rules, &lists), &mut merged);
            return Table::default();
        }

        let is_plain = self.is_plain(rules);
        for same_key in all_entries.chunk_by(|a, b| a.0 == b.0) {
            let (strongest, weakest) = (&same_key[0].1, &same_key[same_key.len() - 1].1);
            if let Some(spellings) = self.split_twins(same_key) {
                for (name, entries) in spellings {
                    self.merge_entry(name, &entries, shape, (rules, &lists), &mut merged);
                }
            } else if is_plain && strongest.candidate.plainly_wins() {
                let key_order = weakest.candidate.key_order();
                merged.valid.push((
                    strongest.name.clone(),
                    Item { key_order, ..strongest.candidate.to_item() },
                ));
            } else {
                self.merge_entry(
                    strongest.name,
                    &entries_of(same_key),
                    shape,
                    (rules, &lists),
                    &mut merged,
                );
            }
        }
        Table::from(merged.valid).with_ignored(merged.ignored)
    }

    /// Merges the `entries` called `name`. The result goes to `merged`.
    fn merge_entry(
        &mut self,
        name: &str,
        entries: &[Entry<'a>],
        shape: &Shape,
        (rules, lists): (&RuleScope<'a>, &[EntryList<'a>]),
        merged: &mut MergedEntries,
    ) {
        let mut candidates = Vec::from_iter(entries.iter().map(|entry| entry.candidate.clone()));
        let own_rules = self.enter(name, &mut candidates, shape, (rules, lists));
        let written = entries.iter().find(|entry| **entry.name == *name);
        let shared_name = written.map_or_else(|| name.into(), |entry| entry.name.clone());
        self.merge_key(shared_name, candidates, shape, &own_rules, merged);
    }

    /// Merges the `candidates` for the key `name` of a table with `shape`. The `rules` are the key's.
    fn merge_key(
        &mut self,
        mut name: Arc<str>,
        mut candidates: Vec<Candidate<'a>>,
        shape: &Shape,
        rules: &RuleScope<'a>,
        merged: &mut MergedEntries,
    ) {
        let key_order = candidates.last().map_or(0, Candidate::key_order);
        let shape = shape.child_or_unknown(&name);
        self.target.path.push(name.to_string());
        let item = self.merge(&mut candidates, &shape, rules);
        self.target.path.pop();

        let is_endpoint = shape.declaration().is_some_and(|key| key.chooses_endpoint);
        let is_ignored = |own: &&Candidate<'a>| match own.status {
            Status::Invalid => true,
            Status::Refused(_) => is_endpoint,
            _ => false,
        };
        if let Some(ignored) = candidates.iter().take_while(|own| !own.counts()).find(is_ignored) {
            merged.ignored.push((name.clone(), ignored.to_item()));
        }
        let winner = candidates.iter().find(|candidate| candidate.counts());
        if let Some(stand_in) = winner.and_then(|own| own.other_name).filter(|key| key.is_stand_in)
        {
            name = stand_in.pattern().rsplit('.').next().unwrap_or_default().into();
        }
        merged.valid.extend(item.map(|item| (name, Item { key_order, ..item })));
    }

    /// If one part has a key under several names, returns each name with the entries that it gets.
    ///
    /// Two entries of one file never merge, or one's key could get the other's URL. A typed table then
    /// reports the duplicate. A policy's entry joins every spelling, or a second spelling would escape
    /// its locks.
    fn split_twins(
        &self,
        same_key: &[(KeyId<'a>, Entry<'a>)],
    ) -> Option<Vec<(&'a str, Vec<Entry<'a>>)>> {
        let is_same_part =
            |a: &(_, Entry<'a>), b: &(_, Entry<'a>)| a.1.candidate.rank == b.1.candidate.rank;
        if !same_key.windows(2).any(|pair| is_same_part(&pair[0], &pair[1])) {
            return None;
        }
        let names = BTreeSet::from_iter(same_key.iter().map(|(_, entry)| &**entry.name));
        let entries_for = |name: &'a str| {
            let entries = same_key.chunk_by(is_same_part).filter_map(|in_one_part| {
                let exact = in_one_part.iter().find(|(_, entry)| **entry.name == *name);
                let is_lock = self.origin(&in_one_part[0].1.candidate).source.is_lock();
                Some(exact.or(in_one_part.first().filter(|_| is_lock))?.1.clone())
            });
            (name, entries.collect())
        };
        Some(names.into_iter().map(entries_for).collect())
    }
}

fn entries_of<'a>(same_key: &[(KeyId<'a>, Entry<'a>)]) -> Vec<Entry<'a>> {
    same_key.iter().map(|(_, entry)| entry.clone()).collect()
}

impl Candidate<'_> {
    /// Whether this is a single value that wins if it is the strongest and no rule applies.
    fn plainly_wins(&self) -> bool {
        self.counts()
            && !self.is_table()
            && !self.item.value.is_blank()
            && self.withholds_secrets.is_none()
    }

    fn was_taken_out(&self) -> bool {
        matches!(self.status, Status::Refused(_) | Status::LeftOut(_))
    }
}
