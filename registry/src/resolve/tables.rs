//! Resolving a table. Each file, environment variable or override that sets the table supplies a
//! [`Part`]. The parts are merged, and the result is deserialized as the table's Rust type.

use std::sync::Arc;

use crate::config::{Node, Origin, Place};
use crate::report::{Diagnostic, Problem, Severity};
use crate::source::{Inputs, Source, Sources, TableQuery};
use crate::tables::{ErasedValue, Merged, Narrowed, Part, Refusal, TableInfo, TableLimit};
use crate::text::quoted_key;

/// One resolved table in a snapshot.
#[derive(Debug)]
pub(crate) struct TableState {
    pub table: &'static TableInfo,
    /// The parts that are in force, highest precedence first. While `error` is set, some sources
    /// supply their last valid part instead of their current one.
    pub parts: Vec<Part>,
    /// The policy's rules for this table. The rules remove forbidden values from `parts` before the
    /// merge.
    pub limits: Arc<[TableLimit]>,
    /// The values that the policy's rules removed or replaced.
    pub refusals: Vec<Refusal>,
    pub merged: Merged,
    /// The deserialized value. It is `None` if the table has no Rust type, or if no load so far
    /// could deserialize the table.
    pub value: Option<ErasedValue>,
    /// Why the current contents of the sources cannot be deserialized.
    pub error: Option<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

pub(super) fn resolve(
    position: usize,
    inputs: &Inputs,
    sources: &Sources,
    previous: Option<&TableState>,
) -> TableState {
    let table = inputs.tables.all()[position];
    let file_parts =
        Vec::from_iter(sources.layers().filter_map(|layer| layer.part(position, table)));
    let query = TableQuery { position, table, inputs, files: &file_parts };
    let mut parts =
        Vec::from_iter(sources.iter().flat_map(|(_, source)| source.table_parts(&query)));
    parts.extend(file_parts);
    parts.sort_by_key(|part| part.origin.source_rank);

    let limits = sources.policy.limits.for_table(position).into();
    let mut state = TableState::new_or_last_valid(table, parts, &limits, inputs, previous);
    state.warn_of_unseen_defaults();
    for policy in sources.layers().filter(|layer| layer.source().is_lock()) {
        state.warnings.extend(policy.unused_typed_keys(position, &state.merged, inputs));
    }
    state.warn_of_blocked_overrides(inputs.options.command_line.table_keys(position));
    state
}

/// Resolves a table for a session. If the session overrides no key of the table, the parent's state
/// is shared.
pub(super) fn resolve_session(
    position: usize,
    parent: &Arc<TableState>,
    inputs: &Inputs,
    previous: Option<&TableState>,
) -> Arc<TableState> {
    let session_parts = inputs.session.table_parts(position, Source::Session);
    if session_parts.is_empty() {
        return parent.clone();
    }
    let mut parts = [parent.parts.clone(), session_parts].concat();
    parts.sort_by_key(|part| part.origin.source_rank);
    let mut state =
        TableState::new_or_last_valid(parent.table, parts, &parent.limits, inputs, previous);
    state.error = state.error.or_else(|| parent.error.clone());
    state.warnings = parent.warnings.clone();
    state.warn_of_blocked_overrides(inputs.session.table_keys(position));
    Arc::new(state)
}

impl TableState {
    pub fn new(
        table: &'static TableInfo,
        parts: Vec<Part>,
        limits: &Arc<[TableLimit]>,
        inputs: &Inputs,
        previous: Option<&Self>,
    ) -> Self {
        let whole_table_origin = Origin {
            place: Place::Whole(inputs.config.document.whole_file()),
            ..Source::Config.origin()
        };
        let Narrowed { parts: allowed_parts, refusals } = Narrowed::new(table, &parts, limits);
        let merged = Merged::new(table, &allowed_parts, Arc::new(whole_table_origin));
        // If the merged values have not changed, reuse the previous result. The TOML values are
        // compared, since the host's type need not implement `PartialEq`.
        let unchanged = previous.filter(|previous| {
            previous.value.is_some() && previous.merged.has_same_values(&merged)
        });
        let (value, error) =
            match unchanged.map_or_else(|| merged.read(table), |state| Ok(state.value.clone())) {
                Ok(value) => (value, None),
                Err(error) => (None, Some(explain_missing_key(error, &refusals))),
            };
        let limits = limits.clone();
        Self { table, parts, limits, refusals, merged, value, error, warnings: Vec::new() }
    }

    /// Warns about each policy rule that cannot be fully enforced. If no source sets the rule's
    /// key, serde supplies a default, and the rule cannot check that default.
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

    /// The refusals that concern the key at `path`: those at, above or below that path.
    pub fn refusals_about(&self, path: &[String]) -> impl Iterator<Item = &Refusal> {
        let key = self.table.canonical_path(path);
        self.refusals.iter().filter(move |refusal| refusal.is_about(&key))
    }

    /// A note on each value that a policy rule refuses, for `doctor`.
    pub fn refusal_notes(&self) -> impl Iterator<Item = Diagnostic> {
        // Skip the refused overrides. `warn_of_blocked_overrides` has already reported them.
        let unreported_refusals = self.refusals.iter().filter(|refusal| !is_from_override(refusal));
        unreported_refusals.map(|refusal| self.note_on(refusal))
    }

    /// A note that tells the user that the refused value has no effect.
    pub fn note_on(&self, refusal: &Refusal) -> Diagnostic {
        let name = quoted_key(&self.table.full_key(&refusal.path));
        let message = format!("{name} has no effect: {}", refusal.rule.cause());
        let note = Diagnostic::note(Problem::Overridden, message).at(refusal.location.clone());
        note.with_fix(refusal.rule.way_to_undo())
    }

    /// Warns about each of `overrides` that a policy refuses or replaces. The user asked for the
    /// override explicitly, and expects it to apply.
    fn warn_of_blocked_overrides<'a>(
        &mut self,
        overrides: impl Iterator<Item = (&'a [String], &'a Node)>,
    ) {
        for (path, node) in overrides {
            let refusal = self.refusals_about(path).find(|refusal| is_from_override(refusal));
            if let Some(note) = refusal.map(|refusal| self.note_on(refusal)) {
                self.warnings.push(note.with_severity(Severity::Warning));
                continue;
            }
            let Some(merged_value) = self.table.find(self.merged.root(), path) else { continue };
            let Some(origin) = merged_value
                .origin()
                .filter(|origin| origin.is_lock && merged_value.node() != Some(node))
            else {
                continue;
            };
            let message = format!(
                "the value given for `{}` is overridden: {} sets it",
                self.table.full_key(path),
                origin.name
            );
            let warning = Diagnostic::warning(Problem::Overridden, message);
            self.warnings.push(warning.with_fix(origin.way_to_undo(&merged_value.location())));
        }
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.error.iter().chain(&self.warnings).chain(self.merged.notes_about(&[]))
    }
}

fn is_from_override(refusal: &Refusal) -> bool {
    matches!(Source::ORDER[refusal.origin.source_rank], Source::Session | Source::CommandLine)
}

/// Extends the fix of a "missing key" error to say that a policy rule removed a value. Otherwise
/// the error would puzzle a user who can see the key in the file.
fn explain_missing_key(error: Diagnostic, refusals: &[Refusal]) -> Diagnostic {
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
