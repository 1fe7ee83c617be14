//! Merging the values that several sources give a table. Each config file, environment variable or
//! override contributes one "part". Tables are merged key by key. For any other value, the part
//! with the highest precedence (the "strongest") wins.

use std::sync::Arc;

use super::shape::{KeyId, Shape, Wanted};
use super::values::retain_leaves;
use super::{Part, TableInfo};
use crate::config::{ConfigValue, Item, Node, Origin, Table};
use crate::report::{Diagnostic, Location, Problem};
use crate::text::quoted_key;

/// A note about the entry at `path`.
#[derive(Debug)]
pub(super) struct EntryNote {
    pub path: Vec<String>,
    pub note: Diagnostic,
}

/// One part's value at the key that is being merged.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    /// The part's index in the list of parts. 0 has the highest precedence.
    rank: u32,
    item: &'a Item,
}

impl<'a> Candidate<'a> {
    fn entries(self) -> impl ExactSizeIterator<Item = (&'a Arc<str>, Self)> {
        let entries = self.item.value.as_table().map_or(&[][..], Table::shared_entries);
        entries.iter().map(move |(name, item)| (name, Self { item, ..self }))
    }

    /// A number for ordering the keys of the merged table. Keys from weaker parts come first, and
    /// the keys of one part keep their file order, as if the files were read one after another.
    fn key_order(self) -> u32 {
        // The low bits hold the key's offset in its file, which is at most 8 MiB long. The high
        // bits hold the part's strength, so that weaker parts sort first.
        const OFFSET_BITS: u32 = 23;
        let strength = (u32::MAX >> OFFSET_BITS).saturating_sub(self.rank);
        strength << OFFSET_BITS | self.item.key.start as u32
    }

    /// Copies the value and records its part as the copy's origin. The copy is cheap, since a
    /// table's entries are reference-counted.
    fn to_item(self) -> Item {
        Item { origin: Some(self.rank), ..self.item.clone() }
    }
}

/// The state of one merge.
pub(super) struct Merger<'a> {
    table: &'a TableInfo,
    parts: &'a [Part],
    /// The key that is being merged.
    path: Vec<String>,
    /// Notes about the entries and secrets that were left out.
    pub notes: Vec<EntryNote>,
    /// Notes about the entries that a source redefined.
    pub redefinitions: Vec<EntryNote>,
}

impl<'a> Merger<'a> {
    pub fn new(table: &'a TableInfo, parts: &'a [Part]) -> Self {
        Self { table, parts, path: Vec::new(), notes: Vec::new(), redefinitions: Vec::new() }
    }

    /// Merges all the parts. Returns `None` if no part sets the table.
    pub fn merge_parts(&mut self) -> Option<Item> {
        let mut candidates = Vec::new();
        for (rank, part) in (0..).zip(self.parts) {
            if let Some(item) = &part.item {
                candidates.push(Candidate { rank, item });
            }
        }
        if candidates.is_empty() {
            return None;
        }
        self.merge(candidates, self.table.shape())
    }

    fn origin(&self, candidate: Candidate<'_>) -> &Arc<Origin> {
        &self.parts[candidate.rank as usize].origin
    }

    /// Merges the values that the parts have for the key at `self.path`. There is at least one
    /// candidate, and the strongest comes first. Returns `None` if the key is to be left out.
    fn merge(&mut self, mut candidates: Vec<Candidate<'_>>, shape: &Shape) -> Option<Item> {
        if !self.table.is_typed() {
            // As with settings, a blank value counts as not set, so a weaker value applies. A
            // policy is the exception: its blank value hides the weaker values.
            let is_unset = |candidate: &Candidate<'_>| {
                matches!(&candidate.item.value, Node::Text(text) if text.trim().is_empty())
                    && !self.origin(*candidate).is_lock
            };
            if !candidates.iter().all(is_unset) {
                candidates.retain(|candidate| !is_unset(candidate));
            }
        }
        // A value that is not a table hides everything that is weaker.
        let is_table = |candidate: &&Candidate<'_>| candidate.item.value.as_table().is_some();
        let table_count = candidates.iter().take_while(is_table).count();
        if table_count == 0 {
            return Some(candidates[0].to_item());
        }
        candidates.truncate(table_count);
        if let Wanted::Enum(_) = shape.wanted() {
            keep_strongest_variant(&mut candidates, shape);
        }
        if self.table.rules().is_entry(&self.path) {
            let kept_parts = self.keep_one_definition(candidates, shape)?;
            let kept_parts = kept_parts.iter().map(|(rank, item)| Candidate { rank: *rank, item });
            return Some(self.merge_tables(&Vec::from_iter(kept_parts), shape));
        }
        Some(self.merge_tables(&candidates, shape))
    }

    /// Merges candidates that are all tables, key by key.
    fn merge_tables(&mut self, tables: &[Candidate<'_>], shape: &Shape) -> Item {
        let has_entries_below = self.table.rules().has_entries_below(&self.path);
        if tables.len() == 1 && !has_entries_below {
            return tables[0].to_item();
        }
        let mut all_entries =
            Vec::with_capacity(tables.iter().map(|table| table.entries().len()).sum());
        for table in tables {
            all_entries
                .extend(table.entries().map(|(name, value)| (shape.id_of(name), name, value)));
        }
        all_entries.sort_by(|a, b| a.0.cmp(&b.0));

        let mut entries = Vec::with_capacity(all_entries.len());
        for same_key in all_entries.chunk_by(|a, b| a.0 == b.0) {
            if has_twin_entries(same_key, shape) {
                entries.extend(self.merge_twins(same_key, shape));
                continue;
            }
            let (_, name, strongest) = &same_key[0];
            let other_entries = &same_key[1..];
            let (_, _, weakest) = &same_key[same_key.len() - 1];
            let key_order = weakest.key_order();
            let mut add =
                |name: &Arc<str>, item| entries.push((name.clone(), Item { key_order, ..item }));

            // If one file sets a key under two names, keep both entries unmerged. A typed table
            // then reports the duplicate. An untyped table prefers the entry with the exact
            // spelling.
            let duplicate_count = other_entries
                .iter()
                .take_while(|(_, _, candidate)| candidate.rank == strongest.rank)
                .count();
            let keeps_duplicates = self.table.is_typed() || duplicate_count == other_entries.len();
            let (duplicate_entries, weaker_entries) =
                other_entries.split_at(if keeps_duplicates { duplicate_count } else { 0 });
            for (_, name, duplicate) in duplicate_entries {
                add(name, duplicate.to_item());
            }

            let may_fall_back_if_blank = !self.table.is_typed() && !other_entries.is_empty();
            if strongest.item.value.as_table().is_none() && !may_fall_back_if_blank {
                add(name, strongest.to_item());
                continue;
            }
            let candidates = [*strongest]
                .into_iter()
                .chain(weaker_entries.iter().map(|&(_, _, candidate)| candidate));
            self.path.push(name.to_string());
            let merged = self.merge(candidates.collect(), &shape.child_or_unknown(name));
            self.path.pop();
            if let Some(item) = merged {
                add(name, item);
            }
        }
        Item {
            origin: Some(tables[0].rank),
            ..tables[0].item.with_value(Node::Table(entries.into()))
        }
    }

    /// Merges entries whose names differ only in spelling, where one file has several of them. Each
    /// spelling stays an entry of its own, so that one's key never gets the other's URL. A policy's
    /// entry joins every spelling, or a second spelling would escape its locks.
    fn merge_twins(&mut self, same_key: &[Named<'_>], shape: &Shape) -> Vec<(Arc<str>, Item)> {
        let mut spellings = Vec::from_iter(same_key.iter().map(|(_, name, _)| *name));
        spellings.sort();
        spellings.dedup();
        let mut entries = Vec::new();
        for spelling in spellings {
            let mut candidates = Vec::new();
            for in_one_part in same_key.chunk_by(|a, b| a.2.rank == b.2.rank) {
                let first = in_one_part[0].2;
                match in_one_part.binary_search_by(|(_, name, _)| (*name).cmp(spelling)) {
                    Ok(position) => candidates.push(in_one_part[position].2),
                    Err(_) if self.origin(first).is_lock => candidates.push(first),
                    Err(_) => {}
                }
            }
            self.path.push(spelling.to_string());
            let merged = self.merge(candidates, &shape.child_or_unknown(spelling));
            self.path.pop();
            entries.extend(merged.map(|item| (spelling.clone(), item)));
        }
        entries
    }

    /// Chooses the parts that count for an entry with defining keys. A defining key gives the entry
    /// its identity, as `url` or `command` does for a server.
    ///
    /// The strongest part that changes a defining key defines the entry. Weaker sources are
    /// dropped, and stronger parts only add to the entry. Stored secrets are dropped unless the
    /// defining source is trusted with them. Returns each remaining part's rank and value, or
    /// `None` if no part defines the entry.
    fn keep_one_definition(
        &mut self,
        mut parts: Vec<Candidate<'_>>,
        shape: &Shape,
    ) -> Option<Vec<(u32, Item)>> {
        let rules = self.table.rules();
        let (mut defining_part, mut definition) = (None, Vec::new());
        for &part in parts.iter().rev() {
            let keys = part.entries().filter(|(name, _)| rules.defines(&self.path, name));
            let keys =
                Vec::from_iter(keys.map(|(name, value)| (&**name, shape.id_of(name), value.item)));
            let is_unchanged = |(_, id, value): &(_, _, _)| {
                definition.iter().any(|(_, old_id, old_value)| (old_id, old_value) == (id, value))
            };
            // A policy also redefines the entry if it sets fewer defining keys than the weaker
            // definition. Otherwise a user could copy the policy's `url` and add a `command`.
            let is_policy_with_fewer_keys =
                self.origin(part).is_lock && (1..definition.len()).contains(&keys.len());
            if is_policy_with_fewer_keys || !keys.iter().all(is_unchanged) {
                (defining_part, definition) = (Some(part), keys);
            }
        }
        let Some(defining_part) = defining_part else {
            if self.path.is_empty() {
                return Some(parts.iter().map(|part| (part.rank, part.item.clone())).collect());
            }
            let keys = rules.defining_keys(&self.path).join("` or `");
            let message = format!("{} has no `{keys}`, and is left out", self.quoted_path());
            self.add_note(
                Problem::Missing,
                message,
                parts[0],
                "add that key, if you want the entry",
            );
            return None;
        };
        let (origin, count) = (self.origin(defining_part).clone(), parts.len());
        parts.retain(|&part| {
            part.rank <= defining_part.rank || self.origin(part).is_same_source_as(&origin)
        });
        if parts.len() < count {
            let keys = Vec::from_iter(definition.iter().map(|(name, _, _)| *name)).join("` and `");
            let message = format!(
                "{} defines {}, so weaker sources do not count for it",
                origin.name,
                self.quoted_path()
            );
            let note = Diagnostic::note(Problem::Overridden, message).with_fix(format!(
                "give the entry the same `{keys}` in your file, and define it by nothing else"
            ));
            self.redefinitions.push(EntryNote { path: self.path.clone(), note });
        }

        let mut kept_parts = Vec::new();
        for part in parts {
            if self.origin(part).may_send_secrets_to(&origin) {
                kept_parts.push((part.rank, part.item.clone()));
                continue;
            }
            let (part_origin, mut has_secret) = (self.origin(part).clone(), false);
            let value = ConfigValue::from_origin(part.item, &part_origin);
            let item = retain_leaves(value, &mut self.path.clone(), &mut |path, leaf| {
                let is_secret = !self.table.secrets_in(path, leaf).is_empty();
                has_secret |= is_secret;
                !is_secret
            });
            kept_parts.extend(item.map(|item| (part.rank, item)));
            if has_secret {
                let message = format!(
                    "{} does not get its stored secrets, since {} defines it",
                    self.quoted_path(),
                    origin.name
                );
                self.add_note(
                    Problem::Overridden,
                    message,
                    part,
                    "give the secrets in the same way, or define the entry in your own file",
                );
            }
        }
        Some(kept_parts)
    }

    fn quoted_path(&self) -> String {
        quoted_key(&self.table.full_key(&self.path))
    }

    fn add_note(&mut self, problem: Problem, message: String, part: Candidate<'_>, fix: &str) {
        let place: Location = self.origin(part).locate(part.item);
        let note = Diagnostic::note(problem, message).at(place).with_fix(fix);
        self.notes.push(EntryNote { path: self.path.clone(), note });
    }
}

/// A candidate with its name as written, and the id that all spellings of that name share.
type Named<'a> = (KeyId<'a>, &'a Arc<str>, Candidate<'a>);

/// Whether one part has two tables under spellings of one name that the user chose.
fn has_twin_entries(same_key: &[Named<'_>], shape: &Shape) -> bool {
    let is_table = |(_, _, candidate): &Named<'_>| candidate.item.value.as_table().is_some();
    let are_twins =
        |pair: &[Named<'_>]| pair[0].2.rank == pair[1].2.rank && pair.iter().all(is_table);
    same_key.windows(2).any(are_twins)
        && !shape.names().into_iter().any(|field| shape.id_of(field) == same_key[0].0)
}

/// An enum is written as a table with one key, which names the variant. Different variants cannot
/// be merged. This function therefore cuts the list where the variant first changes.
fn keep_strongest_variant(tables: &mut Vec<Candidate<'_>>, shape: &Shape) {
    let mut variants =
        tables.iter().map(|table| table.entries().next().map(|(name, _)| shape.id_of(name)));
    let strongest = variants.next().flatten();
    let count = 1 + variants.take_while(|variant| *variant == strongest).count();
    tables.truncate(count);
}
