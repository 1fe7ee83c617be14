//! Merging what the sources give a table. Tables merge by key, and anything else replaces.

use std::sync::Arc;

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
}

impl Part {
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
    pub notes: Vec<Diagnostic>,
    /// The path of each entry that nothing defines, with the position of its note.
    undefined: Vec<(Vec<String>, usize)>,
}

impl Merged {
    /// `parts` has the strongest first.
    pub fn new(table: &TableInfo, parts: &[Part], whole: Arc<Origin>) -> Self {
        let mut candidates = Vec::new();
        for (rank, part) in (0..).zip(parts) {
            candidates.extend(part.item.as_ref().map(|item| Candidate { rank, item }));
        }
        let mut merger =
            Merger { table, parts, path: Vec::new(), notes: Vec::new(), undefined: Vec::new() };
        let root =
            if candidates.is_empty() { None } else { merger.merge(candidates, table.shape()) };
        Self {
            is_absent: root.is_none(),
            root: root.unwrap_or_else(|| Item::new(Node::Table(Table::default()))),
            origins: parts.iter().map(|part| part.origin.clone()).collect(),
            whole,
            notes: merger.notes,
            undefined: merger.undefined,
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
            undefined: Vec::new(),
        }
    }

    /// The note on the entry at, above or below `path` that is left out since nothing defines it.
    pub fn undefined_entry_with(&self, path: &[String]) -> Option<&Diagnostic> {
        let (_, position) = self
            .undefined
            .iter()
            .find(|(own, _)| own.starts_with(path) || path.starts_with(own))?;
        self.notes.get(*position)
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
        let value =
            ValueDeserializer { node: &self.root.value, is_absent: self.is_absent, spoilt: None };
        table.typed.map(|(read, _)| read(value)).transpose()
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
    fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let entries = self.item.value.as_table().into_iter().flat_map(Table::iter);
        entries.map(move |(name, item)| (name, Self { item, ..self }))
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
    notes: Vec<Diagnostic>,
    undefined: Vec<(Vec<String>, usize)>,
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
        let all = tables.iter().flat_map(|table| table.entries());
        let mut all = Vec::from_iter(all.map(|(name, value)| (shape.id_of(name), name, value)));
        all.sort_by(|a, b| a.0.cmp(&b.0));

        let mut entries = Vec::new();
        for same in all.chunk_by(|a, b| a.0 == b.0) {
            let (_, name, strongest) = same[0];
            // A key keeps the place that the weakest part gives it, as if the parts were read in turn.
            let (_, _, weakest) = same[same.len() - 1];
            let position = (std::cmp::Reverse(weakest.rank), weakest.item.key.start);
            let twins = Vec::from_iter(same[1..].iter().filter(|own| own.2.rank == strongest.rank));
            // One file's two names for a key stay apart. A type refuses them, and an untyped table's
            // reader takes the exact one.
            let stay_apart = self.table.is_typed() || twins.len() + 1 == same.len();
            if stay_apart {
                entries.extend(
                    twins
                        .iter()
                        .map(|(_, name, own)| (position, (*name).to_owned(), own.to_item())),
                );
            }
            let merged = if strongest.item.value.as_table().is_none() && same.len() == 1 {
                Some(strongest.to_item())
            } else {
                let others = same[1..]
                    .iter()
                    .map(|own| own.2)
                    .filter(|own| !stay_apart || own.rank != strongest.rank);
                self.path.push(name.to_owned());
                let merged = self.merge(
                    [strongest].into_iter().chain(others).collect(),
                    &shape.child_or_unknown(name),
                );
                self.path.pop();
                merged
            };
            entries.extend(merged.map(|item| (position, name.to_owned(), item)));
        }
        entries.sort_by_key(|entry| entry.0);
        let table =
            Table::in_order(entries.into_iter().map(|(_, name, item)| (name, item)).collect());
        Item { origin: Some(tables[0].rank), ..tables[0].item.with_value(Node::Table(table)) }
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
            let keys = Vec::from_iter(keys.map(|(name, own)| (shape.id_of(name), own.item)));
            // Copying a policy's `url` must not let the user keep a `command` beside it.
            let is_partial_lock =
                self.origin(part).is_lock && (1..definition.len()).contains(&keys.len());
            if is_partial_lock || keys.iter().any(|key| !definition.contains(key)) {
                (definer, definition) = (Some(part), keys);
            }
        }
        let Some(definer) = definer else {
            if self.path.is_empty() {
                return Some(parts.iter().map(|part| (part.rank, part.item.clone())).collect());
            }
            let keys = rules.defining_keys(&self.path).join("` or `");
            let message = format!("{} is left out, since it has no `{keys}`", self.name());
            self.undefined.push((self.path.clone(), self.notes.len()));
            self.note(Problem::Missing, message, parts[0], "add that key, if you want the entry");
            return None;
        };
        let origin = self.origin(definer).clone();
        parts.retain(|&part| {
            part.rank <= definer.rank || self.origin(part).is_same_source_as(&origin)
        });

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
        self.notes.push(Diagnostic::note(problem, message).at(place).with_fix(fix));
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
