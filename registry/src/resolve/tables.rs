//! Resolving a table: merging what each source gives it, and reading that as the host's type.

use std::sync::Arc;

use crate::config::{Node, Origin, Place};
use crate::report::{Diagnostic, Problem};
use crate::source::{Inputs, Source, Sources, TableQuery};
use crate::tables::{Merged, Part, TableInfo, TypedValue};

#[derive(Debug)]
pub(crate) struct TableState {
    pub table: &'static TableInfo,
    /// Those in force, the strongest first. While there is an error, some are last good versions.
    pub parts: Vec<Part>,
    pub merged: Merged,
    /// `None` for an untyped table, and for one that has never been valid.
    pub value: Option<TypedValue>,
    /// Why the sources, as they are now, do not fit the type.
    pub error: Option<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

pub(super) fn resolve(
    position: usize,
    inputs: &Inputs,
    sources: &Sources,
    earlier: Option<&TableState>,
) -> TableState {
    let table = inputs.tables.all()[position];
    let files = Vec::from_iter(sources.layers().filter_map(|layer| layer.part(position, table)));
    let query = TableQuery { position, table, inputs, files: &files };
    let mut parts =
        Vec::from_iter(sources.iter().flat_map(|(_, source)| source.table_parts(&query)));
    parts.extend(files);
    parts.sort_by_key(|part| part.origin.source);

    let mut state = TableState::keeping_last_good(table, parts, inputs, earlier);
    for policy in sources.layers().filter(|layer| layer.source().is_lock()) {
        state.warnings.extend(policy.unread_typed_keys(position, &state.merged, inputs));
    }
    state.warn_of_overridden(inputs.options.command_line.table_keys(position));
    state
}

/// A session that overrides nothing in a table shares its parent's.
pub(super) fn resolve_session(
    position: usize,
    parent: &Arc<TableState>,
    inputs: &Inputs,
    earlier: Option<&TableState>,
) -> Arc<TableState> {
    let own = inputs.session.table_parts(position, Source::Session);
    if own.is_empty() {
        return parent.clone();
    }
    let mut parts = [parent.parts.clone(), own].concat();
    parts.sort_by_key(|part| part.origin.source);
    let mut state = TableState::keeping_last_good(parent.table, parts, inputs, earlier);
    state.error = state.error.or_else(|| parent.error.clone());
    state.warnings = parent.warnings.clone();
    state.warn_of_overridden(inputs.session.table_keys(position));
    Arc::new(state)
}

impl TableState {
    pub fn new(
        table: &'static TableInfo,
        parts: Vec<Part>,
        inputs: &Inputs,
        earlier: Option<&Self>,
    ) -> Self {
        let whole = Origin {
            place: Place::Whole(inputs.config.document.whole_file()),
            ..Source::Config.origin()
        };
        let merged = Merged::new(table, &parts, Arc::new(whole));
        // The type need not be comparable, so the trees are compared.
        let unchanged = earlier
            .filter(|earlier| earlier.value.is_some() && earlier.merged.has_same_values(&merged));
        let (value, error) =
            match unchanged.map_or_else(|| merged.read(table), |same| Ok(same.value.clone())) {
                Ok(value) => (value, None),
                Err(error) => (None, Some(error)),
            };
        Self { table, parts, merged, value, error, warnings: Vec::new() }
    }

    /// No invalid value is dropped. So if `parts` do not fit the type, a running process merges the
    /// last good version of as few of them as it must.
    fn keeping_last_good(
        table: &'static TableInfo,
        parts: Vec<Part>,
        inputs: &Inputs,
        earlier: Option<&Self>,
    ) -> Self {
        let state = Self::new(table, parts, inputs, earlier);
        let Some(earlier) =
            earlier.filter(|earlier| state.error.is_some() && earlier.value.is_some())
        else {
            return state;
        };
        let versions = pair_up(&earlier.parts, &state.parts);
        let with_old = |old: &[usize]| {
            let chosen = versions
                .iter()
                .enumerate()
                .filter_map(|(index, own)| if old.contains(&index) { own.old } else { own.new });
            Self::new(table, chosen.cloned().collect(), inputs, Some(earlier))
        };
        let mut old =
            Vec::from_iter((0..versions.len()).filter(|&index| versions[index].has_changed()));

        // Usually one file is at fault. The weakest is tried first, so that a new lock arrives.
        let with_one_old =
            old.iter().rev().map(|&index| with_old(&[index])).find(|own| own.error.is_none());
        let kept = with_one_old.unwrap_or_else(|| {
            for index in old.clone() {
                let fewer = Vec::from_iter(old.iter().copied().filter(|&other| other != index));
                if with_old(&fewer).error.is_none() {
                    old = fewer;
                }
            }
            with_old(&old)
        });
        Self { error: state.error, ..kept }
    }

    /// Whoever gave a value just now expects it to apply.
    fn warn_of_overridden<'a>(&mut self, given: impl Iterator<Item = (&'a [String], &'a Node)>) {
        for (path, node) in given {
            let Some(found) = self.table.find(self.merged.root(), path) else { continue };
            let Some(origin) =
                found.origin().filter(|origin| origin.is_lock && found.raw() != Some(node))
            else {
                continue;
            };
            let message = format!(
                "the value given for `{}` is overridden: {} sets it",
                self.table.full_key(path),
                origin.name
            );
            let warning = Diagnostic::warning(Problem::Overridden, message);
            self.warnings.push(warning.with_fix(origin.way_to_undo(&found.location())));
        }
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.error.iter().chain(&self.warnings).chain(self.merged.notes_about(&[]))
    }
}

/// One part before a reload and after it. A file that appeared or went has only one.
struct Versions<'a> {
    old: Option<&'a Part>,
    new: Option<&'a Part>,
}

impl Versions<'_> {
    fn has_changed(&self) -> bool {
        self.old.and_then(|part| part.item.as_ref()) != self.new.and_then(|part| part.item.as_ref())
    }
}

/// The strongest first, as both lists are.
fn pair_up<'a>(old: &'a [Part], new: &'a [Part]) -> Vec<Versions<'a>> {
    let is_same =
        |a: &Origin, b: &Origin| (a.source, &a.name, a.whole()) == (b.source, &b.name, b.whole());
    let mut versions =
        Vec::from_iter(new.iter().map(|part| Versions { old: None, new: Some(part) }));
    let mut next = 0;
    for part in old {
        let same = versions[next..]
            .iter()
            .position(|own| own.new.is_some_and(|new| is_same(&new.origin, &part.origin)));
        match same {
            Some(offset) => {
                next += offset;
                versions[next].old = Some(part);
            }
            None => versions.insert(next, Versions { old: Some(part), new: None }),
        }
        next += 1;
    }
    versions.sort_by_key(|own| own.new.or(own.old).map(|part| part.origin.source));
    versions
}
