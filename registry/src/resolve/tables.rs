//! Resolving a table: merging what each source gives it, and reading that as the host's type.

use std::sync::Arc;

use crate::config::{Node, Origin, Place};
use crate::report::{Diagnostic, Problem, Severity};
use crate::source::{Inputs, Source, Sources, TableQuery};
use crate::tables::{Merged, Narrowed, Part, Refusal, TableInfo, TableLimit, TypedValue};
use crate::text::quoted_key;

#[derive(Debug)]
pub(crate) struct TableState {
    pub table: &'static TableInfo,
    /// Those in force, the strongest first. While there is an error, some are last good versions.
    pub parts: Vec<Part>,
    /// The policy's rules, which were applied to `parts` before the merge.
    pub limits: Arc<[TableLimit]>,
    pub refusals: Vec<Refusal>,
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

    let limits = sources.policy.limits.for_table(position).into();
    let mut state = TableState::keeping_last_good(table, parts, &limits, inputs, earlier);
    state.warn_of_unseen_defaults();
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
    let mut state =
        TableState::keeping_last_good(parent.table, parts, &parent.limits, inputs, earlier);
    state.error = state.error.or_else(|| parent.error.clone());
    state.warnings = parent.warnings.clone();
    state.warn_of_overridden(inputs.session.table_keys(position));
    Arc::new(state)
}

impl TableState {
    pub fn new(
        table: &'static TableInfo,
        parts: Vec<Part>,
        limits: &Arc<[TableLimit]>,
        inputs: &Inputs,
        earlier: Option<&Self>,
    ) -> Self {
        let whole = Origin {
            place: Place::Whole(inputs.config.document.whole_file()),
            ..Source::Config.origin()
        };
        let Narrowed { parts: narrowed, refusals } = Narrowed::new(table, &parts, limits);
        let merged = Merged::new(table, &narrowed, Arc::new(whole));
        // The type need not be comparable, so the trees are compared.
        let unchanged = earlier
            .filter(|earlier| earlier.value.is_some() && earlier.merged.has_same_values(&merged));
        let (value, error) =
            match unchanged.map_or_else(|| merged.read(table), |same| Ok(same.value.clone())) {
                Ok(value) => (value, None),
                Err(error) => (None, Some(naming_rule(error, &refusals))),
            };
        let limits = limits.clone();
        Self { table, parts, limits, refusals, merged, value, error, warnings: Vec::new() }
    }

    /// No invalid value is dropped. So if `parts` do not fit the type, a running process merges the
    /// last good version of as few of them as it must.
    fn keeping_last_good(
        table: &'static TableInfo,
        parts: Vec<Part>,
        limits: &Arc<[TableLimit]>,
        inputs: &Inputs,
        earlier: Option<&Self>,
    ) -> Self {
        let state = Self::new(table, parts, limits, inputs, earlier);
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
            Self::new(table, chosen.cloned().collect(), limits, inputs, Some(earlier))
        };
        let mut old =
            Vec::from_iter((0..versions.len()).filter(|&index| versions[index].has_changed()));

        // Usually one file is at fault. The weakest is tried first, so that a new lock arrives.
        let with_one_old =
            old.iter().rev().map(|&index| with_old(&[index])).find(|own| own.error.is_none());
        let mut kept = with_one_old.unwrap_or_else(|| {
            for index in old.clone() {
                let fewer = Vec::from_iter(old.iter().copied().filter(|&other| other != index));
                if with_old(&fewer).error.is_none() {
                    old = fewer;
                }
            }
            with_old(&old)
        });
        // A new rule may take a key that the type needs from every version of a file.
        if kept.error.is_some() {
            kept = Self::new(table, earlier.parts.clone(), &earlier.limits, inputs, Some(earlier));
        }
        Self { error: state.error, ..kept }
    }

    /// A rule cannot judge the value that serde gives a key which no source sets.
    fn warn_of_unseen_defaults(&mut self) {
        for limit in self.limits.iter() {
            if self.table.has_unseen_default(limit, &self.parts) {
                let name = quoted_key(&self.table.full_pattern(&limit.pattern));
                let message =
                    format!("the rule for {name} does not bind the program's own default");
                let warning = Diagnostic::warning(Problem::Missing, message).with_fix(
                    "check that default, or lock the key; the program's author can give it as a named default",
                );
                self.warnings.push(warning.at(limit.text.origin.whole()));
            }
        }
    }

    /// The refusals of the key at `path`, of a table above it, and of the keys below it.
    pub fn refusals_about(&self, path: &[String]) -> impl Iterator<Item = &Refusal> {
        let key = self.table.in_one_spelling(path);
        self.refusals.iter().filter(move |refusal| refusal.is_about(&key))
    }

    /// For `doctor`: a note on each value that a rule refuses.
    pub fn refusal_notes(&self) -> impl Iterator<Item = Diagnostic> {
        // An override has had a warning already.
        let stored = self.refusals.iter().filter(|refusal| !is_of_override(refusal));
        stored.map(|refusal| self.note_on(refusal))
    }

    pub fn note_on(&self, refusal: &Refusal) -> Diagnostic {
        let name = quoted_key(&self.table.full_key(&refusal.path));
        let message = format!("{name} has no effect: {}", refusal.rule.cause());
        let note = Diagnostic::note(Problem::Overridden, message).at(refusal.location.clone());
        note.with_fix(refusal.rule.way_to_undo())
    }

    /// Whoever gave a value just now expects it to apply.
    fn warn_of_overridden<'a>(&mut self, given: impl Iterator<Item = (&'a [String], &'a Node)>) {
        for (path, node) in given {
            let refusal = self.refusals_about(path).find(|refusal| is_of_override(refusal));
            if let Some(note) = refusal.map(|refusal| self.note_on(refusal)) {
                self.warnings.push(note.with_severity(Severity::Warning));
                continue;
            }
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

fn is_of_override(refusal: &Refusal) -> bool {
    matches!(Source::ORDER[refusal.origin.source], Source::Session | Source::CommandLine)
}

/// A key may be missing only because a rule took it out, which the user cannot see in the file.
fn naming_rule(error: Diagnostic, refusals: &[Refusal]) -> Diagnostic {
    match refusals.first() {
        Some(Refusal { location, rule, .. }) if error.problem() == Problem::Missing => {
            let fix = format!(
                "{}; the value at {location} does not count, since {}",
                error.fix().unwrap_or_default(),
                rule.cause()
            );
            error.with_fix(fix)
        }
        _ => error,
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
