//! Merging what the sources give a table. Tables merge by key, and anything else replaces.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::deserializer::ValueDeserializer;
use super::error::ReadError;
use super::key::dotted;
use super::shape::{Shape, Wanted};
use super::values::retain_leaves;
use super::{TableInfo, TypedValue};
use crate::config::{ConfigValue, Item, Node, Origin, Table};
use crate::report::{Diagnostic, Location, Problem};
use crate::text::quoted_key;

/// What one layer, variable or override gives a table.
#[derive(Debug, Clone)]
pub(crate) struct Part {
    pub origin: Arc<Origin>,
    /// `None` for a layer that has nothing at the table's key.
    pub item: Option<Item>,
    /// For an override that unsets a key: its path. Of the weaker parts only defaults count there.
    pub unsets: Option<Vec<String>>,
}

impl Part {
    pub fn new(origin: Arc<Origin>, item: Option<Item>) -> Self {
        Self { origin, item, unsets: None }
    }

    pub fn root(&self) -> Option<ConfigValue<'_>> {
        Some(ConfigValue::from_origin(self.item.as_ref()?, &self.origin))
    }
}

#[derive(Debug)]
pub(crate) struct Merged {
    root: Item,
    is_absent: bool,
    /// Each item's `origin` is a position here.
    origins: Vec<Arc<Origin>>,
    /// Stands for the table as a whole, which no one file holds.
    whole: Arc<Origin>,
    /// About entries and secrets that were left out.
    notes: Vec<EntryNote>,
    /// About entries that a source started anew. That is no fault, so only explanations say it.
    restarts: Vec<EntryNote>,
}

#[derive(Debug)]
struct EntryNote {
    path: Vec<String>,
    note: Diagnostic,
}

/// The notes on the entries at, above or below `path`.
fn about<'a>(notes: &'a [EntryNote], path: &[String]) -> impl Iterator<Item = &'a Diagnostic> {
    let is_about = |own: &&EntryNote| own.path.starts_with(path) || path.starts_with(&own.path);
    notes.iter().filter(is_about).map(|own| &own.note)
}

impl Merged {
    /// `parts` has the strongest first.
    pub fn new(table: &TableInfo, parts: &[Part], whole: Arc<Origin>) -> Self {
        let mut candidates = Vec::new();
        for (rank, part) in (0..).zip(parts) {
            candidates.extend(part.item.as_ref().map(|item| Candidate { rank, item }));
        }
        let mut merger =
            Merger { table, parts, path: Vec::new(), notes: Vec::new(), restarts: Vec::new() };
        let root =
            if candidates.is_empty() { None } else { merger.merge(candidates, table.shape()) };
        Self {
            is_absent: root.is_none(),
            root: root.unwrap_or_else(|| Item::new(Node::Table(Table::default()))),
            origins: parts.iter().map(|part| part.origin.clone()).collect(),
            whole,
            notes: merger.notes,
            restarts: merger.restarts,
        }
    }

    /// One part as it is, with no entry left out.
    pub(super) fn unmerged(part: &Part) -> Self {
        let root = part.item.clone().unwrap_or_else(|| Item::new(Node::Table(Table::default())));
        Self {
            root,
            is_absent: false,
            origins: Vec::new(),
            whole: part.origin.clone(),
            notes: Vec::new(),
            restarts: Vec::new(),
        }
    }

    /// The note on the entry at, above or below `path` that is left out since nothing defines it.
    pub fn undefined_entry_with(&self, path: &[String]) -> Option<&Diagnostic> {
        self.notes_about(path).find(|note| note.problem() == Problem::Missing)
    }

    pub fn notes_about(&self, path: &[String]) -> impl Iterator<Item = &Diagnostic> {
        about(&self.notes, path)
    }

    /// Why weaker sources do not count for the entry at, above or below `path`.
    pub fn restart_of(&self, path: &[String]) -> Option<&Diagnostic> {
        about(&self.restarts, path).next()
    }

    pub fn root(&self) -> ConfigValue<'_> {
        ConfigValue::merged(&self.root, &self.origins, &self.whole)
    }

    /// Whether the two have the same values, wherever those come from.
    pub fn has_same_values(&self, other: &Self) -> bool {
        self.is_absent == other.is_absent && self.root == other.root
    }

    /// `Ok(None)` for an untyped table.
    pub fn read(&self, table: &TableInfo) -> Result<Option<TypedValue>, Diagnostic> {
        self.try_read(table).map_err(|error| error.report(table, self))
    }

    pub(super) fn try_read(&self, table: &TableInfo) -> Result<Option<TypedValue>, ReadError> {
        table.typed.map(|(read, _)| read(self.deserializer())).transpose()
    }

    /// Like [`read`](Self::read), as a type other than the table's own.
    pub fn read_as<T: DeserializeOwned>(&self, table: &TableInfo) -> Result<T, Diagnostic> {
        T::deserialize(self.deserializer()).map_err(|error| error.report(table, self))
    }

    fn deserializer(&self) -> ValueDeserializer<'_> {
        ValueDeserializer { node: &self.root.value, is_absent: self.is_absent, spoilt: None }
    }
}

impl TableInfo {
    /// The value at `path` below `root`, under any name that means the same key.
    pub(crate) fn find<'a>(
        &self,
        root: ConfigValue<'a>,
        path: &[String],
    ) -> Option<ConfigValue<'a>> {
        let (mut value, mut shape) = (root, self.shape().clone());
        for name in path {
            value = entry(value, name, &shape)?.1;
            shape = shape.child_or_unknown(name);
        }
        Some(value)
    }

    /// `path`, with the names that `root` already has for its keys.
    pub(crate) fn as_spelt_in(
        &self,
        root: Option<ConfigValue<'_>>,
        path: &[String],
    ) -> Vec<String> {
        let (mut value, mut shape, mut spelt) = (root, self.shape().clone(), Vec::new());
        for name in path {
            let found = value.and_then(|table| entry(table, name, &shape));
            spelt.push(found.map_or(name.as_str(), |(own, _)| own).to_owned());
            (value, shape) = (found.map(|(_, inner)| inner), shape.child_or_unknown(name));
        }
        spelt
    }

    /// The key that a user types for `path`.
    pub(crate) fn full_key(&self, path: &[String]) -> String {
        dotted(self.prefix().map(str::to_owned).chain(path.iter().cloned()))
    }
}

fn entry<'a>(
    table: ConfigValue<'a>,
    name: &str,
    shape: &Shape,
) -> Option<(&'a str, ConfigValue<'a>)> {
    let id = shape.id_of(name);
    let mut spellings = table.spellings(name).filter(|(own, _)| shape.id_of(own) == id);
    let mut aliases = shape.names().into_iter().filter(|alias| shape.id_of(alias) == id);
    table
        .exact_entry(name)
        .or_else(|| spellings.next())
        .or_else(|| aliases.find_map(|alias| table.exact_entry(alias)))
}

/// One part's value at the key that is being merged.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    /// The part's position. The strongest is 0.
    rank: u32,
    item: &'a Item,
}

impl<'a> Candidate<'a> {
    fn entries(self) -> impl ExactSizeIterator<Item = (&'a Arc<str>, Self)> {
        let entries = self.item.value.as_table().map_or(&[][..], Table::shared_entries);
        entries.iter().map(move |(name, item)| (name, Self { item, ..self }))
    }

    /// A key keeps the place that the weakest part gives it, as if the parts were read in turn.
    fn position(self) -> u32 {
        // A file has at most 8 MiB, so an offset takes 23 bits.
        const OFFSET_BITS: u32 = 23;
        let weakness = (u32::MAX >> OFFSET_BITS).saturating_sub(self.rank);
        weakness << OFFSET_BITS | self.item.key.start as u32
    }

    /// A table shares its entries with the copy, so this is cheap.
    fn to_item(self) -> Item {
        Item { origin: Some(self.rank), ..self.item.clone() }
    }
}

struct Merger<'a> {
    table: &'a TableInfo,
    parts: &'a [Part],
    path: Vec<String>,
    notes: Vec<EntryNote>,
    restarts: Vec<EntryNote>,
}

impl Merger<'_> {
    fn origin(&self, candidate: Candidate<'_>) -> &Arc<Origin> {
        &self.parts[candidate.rank as usize].origin
    }

    /// `candidates` has the strongest first, and at least one. `None` leaves the key out.
    fn merge(&mut self, mut candidates: Vec<Candidate<'_>>, shape: &Shape) -> Option<Item> {
        if !self.table.is_typed() {
            // As for a setting, blank is unset, and only a policy's blank hides what is below it.
            let is_unset = |own: &Candidate<'_>| {
                matches!(&own.item.value, Node::Text(text) if text.trim().is_empty())
                    && !self.origin(*own).is_lock
            };
            if !candidates.iter().all(is_unset) {
                candidates.retain(|own| !is_unset(own));
            }
        }
        let tables =
            candidates.iter().take_while(|own| own.item.value.as_table().is_some()).count();
        if tables == 0 {
            return Some(candidates[0].to_item());
        }
        candidates.truncate(tables);
        if let Wanted::Enum(_) = shape.wanted() {
            keep_strongest_variant(&mut candidates, shape);
        }
        if self.table.rules().is_entry(&self.path) {
            let kept = self.keep_one_definition(candidates, shape)?;
            let kept = kept.iter().map(|(rank, item)| Candidate { rank: *rank, item });
            return Some(self.merge_tables(&Vec::from_iter(kept), shape));
        }
        Some(self.merge_tables(&candidates, shape))
    }

    fn merge_tables(&mut self, tables: &[Candidate<'_>], shape: &Shape) -> Item {
        let has_entries_below = self.table.rules().has_entries_below(&self.path);
        if tables.len() == 1 && !has_entries_below {
            return tables[0].to_item();
        }
        let mut all = Vec::with_capacity(tables.iter().map(|table| table.entries().len()).sum());
        for table in tables {
            all.extend(table.entries().map(|(name, value)| (shape.id_of(name), name, value)));
        }
        all.sort_by(|a, b| a.0.cmp(&b.0));

        let mut entries = Vec::with_capacity(all.len());
        for same in all.chunk_by(|a, b| a.0 == b.0) {
            let ((_, name, strongest), others) = (&same[0], &same[1..]);
            let position = same[same.len() - 1].2.position();
            let mut add =
                |name: &Arc<str>, item| entries.push((name.clone(), Item { position, ..item }));

            // One file's two names for a key stay apart. A type refuses them, and an untyped table's
            // reader takes the exact one.
            let twins = others.iter().take_while(|own| own.2.rank == strongest.rank).count();
            let apart = if self.table.is_typed() || twins == others.len() { twins } else { 0 };
            others[..apart].iter().for_each(|(_, name, own)| add(name, own.to_item()));

            let may_be_blank = !self.table.is_typed() && !others.is_empty();
            if strongest.item.value.as_table().is_none() && !may_be_blank {
                add(name, strongest.to_item());
                continue;
            }
            let candidates =
                [*strongest].into_iter().chain(others[apart..].iter().map(|own| own.2));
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

    /// A part that changes a defining key starts the entry anew, and stronger parts only patch it.
    fn keep_one_definition(
        &mut self,
        mut parts: Vec<Candidate<'_>>,
        shape: &Shape,
    ) -> Option<Vec<(u32, Item)>> {
        let rules = self.table.rules();
        let (mut definer, mut definition) = (None, Vec::new());
        for &part in parts.iter().rev() {
            let keys = part.entries().filter(|(name, _)| rules.defines(&self.path, name));
            let keys =
                Vec::from_iter(keys.map(|(name, own)| (&**name, shape.id_of(name), own.item)));
            let is_known = |(_, id, value): &(_, _, _)| {
                definition.iter().any(|(_, own_id, own)| (own_id, own) == (id, value))
            };
            // Copying a policy's `url` must not let the user keep a `command` beside it.
            let is_partial_lock =
                self.origin(part).is_lock && (1..definition.len()).contains(&keys.len());
            if is_partial_lock || !keys.iter().all(is_known) {
                (definer, definition) = (Some(part), keys);
            }
        }
        let Some(definer) = definer else {
            if self.path.is_empty() {
                return Some(parts.iter().map(|part| (part.rank, part.item.clone())).collect());
            }
            let keys = rules.defining_keys(&self.path).join("` or `");
            let message = format!("{} has no `{keys}`, and is left out", self.name());
            self.note(Problem::Missing, message, parts[0], "add that key, if you want the entry");
            return None;
        };
        let (origin, count) = (self.origin(definer).clone(), parts.len());
        parts.retain(|&part| {
            part.rank <= definer.rank || self.origin(part).is_same_source_as(&origin)
        });
        if parts.len() < count {
            let keys = Vec::from_iter(definition.iter().map(|(name, _, _)| *name)).join("` and `");
            let message = format!(
                "{} defines {}, so weaker sources do not count for it",
                origin.name,
                self.name()
            );
            let note = Diagnostic::note(Problem::Overridden, message).with_fix(format!(
                "give the entry the same `{keys}` in your file, and define it by nothing else"
            ));
            self.restarts.push(EntryNote { path: self.path.clone(), note });
        }

        let mut kept = Vec::new();
        for part in parts {
            if self.origin(part).may_send_secrets_to(&origin) {
                kept.push((part.rank, part.item.clone()));
                continue;
            }
            let (own, mut has_secret) = (self.origin(part).clone(), false);
            let value = ConfigValue::from_origin(part.item, &own);
            let item = retain_leaves(value, &mut self.path.clone(), &mut |path, leaf| {
                let is_secret = !self.table.secrets_in(path, leaf).is_empty();
                has_secret |= is_secret;
                !is_secret
            });
            kept.extend(item.map(|item| (part.rank, item)));
            if has_secret {
                let message = format!(
                    "{} does not get its stored secrets, since {} defines it",
                    self.name(),
                    origin.name
                );
                self.note(
                    Problem::Overridden,
                    message,
                    part,
                    "give the secrets in the same way, or define the entry in your own file",
                );
            }
        }
        Some(kept)
    }

    fn name(&self) -> String {
        quoted_key(&self.table.full_key(&self.path))
    }

    fn note(&mut self, problem: Problem, message: String, part: Candidate<'_>, fix: &str) {
        let place: Location = self.origin(part).locate(part.item);
        let note = Diagnostic::note(problem, message).at(place).with_fix(fix);
        self.notes.push(EntryNote { path: self.path.clone(), note });
    }
}

/// An enum is a table with one key, so two variants cannot be merged.
fn keep_strongest_variant(tables: &mut Vec<Candidate<'_>>, shape: &Shape) {
    let mut variants =
        tables.iter().map(|table| table.entries().next().map(|(name, _)| shape.id_of(name)));
    let strongest = variants.next().flatten();
    let count = 1 + variants.take_while(|variant| *variant == strongest).count();
    tables.truncate(count);
}
