//! Resolving a table. Each file, variable or override that sets it supplies a [`Part`]. The parts
//! are merged, and the result is read as the table's Rust type, if it has one.

mod candidate;
mod definition;
mod explaining;
mod last_valid;
mod merger;
mod other_names;
mod weigh;

use std::collections::BTreeSet;
use std::sync::Arc;

use self::merger::{Focus, Merger, Refusal};
use super::review::review;
use crate::declare::{Catalog, ErasedValue, TableInfo, Target};
use crate::load::{Allowed, Assignments, Inputs, Layers, Part, RuleTree, table_variables};
use crate::model::{ANY_NAME, Diagnostic, Origin, Problem, Source};
use crate::text::quoted_key;
use crate::toml::{ConfigValue, Item, Node, Table, for_each_leaf};

/// One resolved table in a snapshot.
#[derive(Debug)]
pub(crate) struct TableState {
    pub index: usize,
    pub table: &'static TableInfo,
    pub input: MergeInput,
    /// The merged value, or `None` if nothing sets the table.
    merged: Option<Item>,
    /// An item's `origin` is an index into this list.
    origins: Vec<Arc<Origin>>,
    /// The origin that messages give for the table itself, which may span several files.
    whole_table_origin: Arc<Origin>,
    refusals: Vec<Refusal>,
    /// Notes on the entries and the secrets that the merge left out, each with the entry's path.
    notes: Vec<(Vec<String>, Diagnostic)>,
    /// The deserialized value. It is `None` if the table has no Rust type, or if no load so far
    /// could deserialize the table.
    pub value: Option<ErasedValue>,
    /// Why what the sources say now cannot be deserialized.
    pub error: Option<Diagnostic>,
    /// The path of the value that `error` is about, up to the first array.
    error_path: Vec<String>,
    warnings: Vec<Diagnostic>,
}

/// All that decides the merge of one table.
#[derive(Debug, Clone)]
pub(crate) struct MergeInput {
    catalog: Arc<Catalog>,
    /// The layers whose rules apply, or `None` to leave the rules out.
    pub rules_from: Option<Arc<Layers>>,
    /// Strongest first. While the table has an error, some are their origin's last valid version.
    pub parts: Vec<Part>,
    /// The keys that keep their last good values, whatever the parts say.
    held_paths: BTreeSet<Vec<String>>,
    /// Those values, each under the origin that it had.
    held_parts: Vec<Part>,
}

impl MergeInput {
    /// Puts `parts` in the place of all that `source` gave.
    pub fn replace(&mut self, source: Source, parts: impl IntoIterator<Item = Part>) {
        self.parts.retain(|part| part.origin.source != source);
        self.parts.extend(parts);
        self.parts.sort_by_key(|part| part.origin.source.rank());
    }

    fn rules(&self, index: usize) -> Option<&RuleTree> {
        self.rules_from.as_ref()?.rules.on(index)
    }

    /// Runs a merge, and gives its state and its result to `finish`.
    fn merge<T>(
        &self,
        index: usize,
        table: &'static TableInfo,
        focus: Focus<'_>,
        finish: impl FnOnce(Merger<'_>, Option<Item>) -> T,
    ) -> T {
        let all_parts;
        let parts = if self.held_parts.is_empty() {
            &self.parts
        } else {
            all_parts = [&self.held_parts[..], &self.parts].concat();
            &all_parts
        };
        let held = (&self.held_paths, self.held_parts.len());
        let mut merger = Merger::new(self.catalog.target(index), table, parts, held, focus);
        let merged = merger.run(self.rules(index));
        finish(merger, merged)
    }
}

impl TableState {
    pub(super) fn resolve(
        index: usize,
        inputs: &Inputs,
        layers: &Arc<Layers>,
        previous: Option<&Self>,
    ) -> Self {
        let mut warnings = Vec::new();
        let file_parts = Vec::from_iter(layers.in_force().iter().map(|layer| layer.part(index)));
        let variables = table_variables(index, &file_parts, inputs, &mut warnings);
        let mut input = MergeInput {
            catalog: inputs.catalog.clone(),
            rules_from: Some(layers.clone()),
            parts: file_parts,
            held_paths: BTreeSet::new(),
            held_parts: Vec::new(),
        };
        input.replace(Source::Env, variables);
        input.replace(Source::CommandLine, inputs.options.command_line.parts(index));

        let mut state = Self::new_or_last_valid(index, input, inputs, previous);
        warnings.extend(state.unseen_defaults());
        if let Some(merged) = &state.merged {
            let policies = layers.of(Source::Policy).iter();
            warnings.extend(
                policies.flat_map(|policy| policy.unused_typed_keys(&state.target(), merged)),
            );
        }
        warnings.extend(state.overrides_without_effect(&inputs.options.command_line));
        state.warnings = warnings;
        state
    }

    /// The table for a session. It is shared with the parent unless the session overrides a key.
    pub(super) fn for_session(
        self: &Arc<Self>,
        inputs: &Inputs,
        previous: Option<&Self>,
    ) -> Arc<Self> {
        let session_parts = inputs.session.parts(self.index);
        if session_parts.is_empty() {
            return self.clone();
        }
        let mut input = self.input.clone();
        input.replace(Source::Session, session_parts);
        let mut state = Self::new_or_last_valid(self.index, input, inputs, previous);
        state.error = state.error.or_else(|| self.error.clone());
        state.warnings =
            [self.warnings.clone(), state.overrides_without_effect(&inputs.session)].concat();
        Arc::new(state)
    }

    /// Merges `input`, and deserializes the result unless it is that of `previous`.
    pub fn new(index: usize, input: MergeInput, inputs: &Inputs, previous: Option<&Self>) -> Self {
        let table = inputs.catalog.declaration(index).table().expect("the index is a table's");
        let whole_table_origin = Arc::new(Origin {
            location: inputs.config.document.whole_file(),
            ..Origin::given(Source::Config)
        });
        let (merged, origins, refusals, notes) =
            input.merge(index, table, Focus::NoKey, |merger, merged| {
                (merged, merger.origins, merger.refusals, merger.notes)
            });
        let mut state = Self {
            index,
            table,
            input,
            merged,
            origins,
            whole_table_origin,
            refusals,
            notes,
            value: None,
            error: None,
            error_path: Vec::new(),
            warnings: Vec::new(),
        };
        // The trees are compared, since the host's type need not implement `PartialEq`.
        match previous
            .filter(|previous| previous.value.is_some() && previous.has_same_values(&state))
        {
            Some(unchanged) => state.value = unchanged.value.clone(),
            None => match table.deserialize(state.node(), None) {
                Ok(value) => state.value = value,
                Err(error) => {
                    state.error_path = error.path();
                    state.error =
                        Some(state.with_refusal(table.describe_error(&error, state.root())));
                }
            },
        }
        state
    }

    pub fn target(&self) -> Target<'_> {
        self.input.catalog.target(self.index)
    }

    /// Whether any of the parts that `is_asked` accepts has a value at `path`, even a refused one.
    pub fn is_written(&self, path: &[String], is_asked: impl Fn(&Origin) -> bool) -> bool {
        let parts = self.input.parts.iter().filter(|part| is_asked(&part.origin));
        parts.filter_map(Part::root).any(|root| self.table.find(root, path).is_some())
    }

    /// The merged value, in which each value knows where it came from.
    pub fn root(&self) -> ConfigValue<'_> {
        static EMPTY: std::sync::LazyLock<Item> =
            std::sync::LazyLock::new(|| Item::new(Node::Table(Table::default())));
        ConfigValue::merged(
            self.merged.as_ref().unwrap_or(&EMPTY),
            &self.origins,
            &self.whole_table_origin,
        )
    }

    pub fn item(&self) -> Option<&Item> {
        self.merged.as_ref()
    }

    pub fn node(&self) -> Option<&Node> {
        self.merged.as_ref().map(|item| &item.value)
    }

    /// Whether both tables have the same values, wherever they are from.
    pub fn has_same_values(&self, other: &Self) -> bool {
        self.merged == other.merged
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.error.iter().chain(&self.warnings).chain(self.notes.iter().map(|(_, note)| note))
    }

    fn is_related(&self, path: &[String], other: &[String]) -> bool {
        self.table.is_start_of(path, other) || self.table.is_start_of(other, path)
    }

    /// The note on an entry at, above or below `path` that was left out for want of a defining key.
    /// There is none if a rule has refused something there, which is then the better explanation.
    pub fn undefined_entry_at(&self, path: &[String]) -> Option<&Diagnostic> {
        let is_about_path = |(own, note): &&(Vec<String>, Diagnostic)| {
            note.problem() == Problem::Missing && self.is_related(own, path)
        };
        let (_, note) = self.notes.iter().find(is_about_path)?;
        if self.explain(path).rule().is_some() || self.has_rule_on_defining_key(path) {
            None
        } else {
            Some(note)
        }
    }

    fn has_rule_on_defining_key(&self, path: &[String]) -> bool {
        let keys = self.table.patterns().defining_keys(path);
        keys.into_iter()
            .any(|key| self.explain(&[path, &[key.to_owned()]].concat()).rule().is_some())
    }

    /// Says so if a rule took out the key that `error` misses. The error would otherwise puzzle a user
    /// who can see the key in the file.
    fn with_refusal(&self, error: Diagnostic) -> Diagnostic {
        match self.refusal_behind_error() {
            Some(Refusal { location, rule, .. }) if error.problem() == Problem::Missing => {
                let fix = error.fix().unwrap_or_default();
                let fix = format!(
                    "{fix}; the value at {location} does not count, since {}",
                    rule.cause()
                );
                error.with_fix(fix)
            }
            _ => error,
        }
    }

    /// A removal by a rule inside the value that `error` is about.
    fn refusal_behind_error(&self) -> Option<&Refusal> {
        let mut removals = self.refusals.iter().filter(|refusal| refusal.is_removal);
        removals.find(|refusal| self.table.is_start_of(&self.error_path, &refusal.path))
    }

    /// A warning for each rule that cannot be fully enforced. If no source sets the rule's key, serde
    /// supplies a default after the merge, which the rule cannot check.
    fn unseen_defaults(&self) -> Vec<Diagnostic> {
        let Some(tree) = self.input.rules(self.index).filter(|_| self.table.is_typed()) else {
            return Vec::new();
        };
        let mut warnings = Vec::new();
        for (pattern, rule) in tree.with_patterns() {
            let is_on_value =
                self.table.shape().at(&pattern).is_some_and(|shape| !shape.is_table());
            let always_sets = |part: &Part| {
                (part.origin.source == Source::Default || !rule.binds(&part.origin))
                    && part.root().and_then(|root| self.table.find(root, &pattern)).is_some()
            };
            // A `*` also covers the entries that users add, for which no part can have a default.
            let has_default = !pattern.iter().any(|name| name == ANY_NAME)
                && self.input.parts.iter().any(always_sets);
            if is_on_value && !has_default && !matches!(rule.allowed, Allowed::Nothing) {
                let key = self.table.full_key(&pattern).as_pattern();
                let message = format!(
                    "the rule for {} does not bind the program's own default",
                    quoted_key(&key)
                );
                let warning = Diagnostic::warning(Problem::Missing, message).with_fix(
                    "check that default, or lock the key; the program's author can give it as a named default",
                );
                warnings.push(warning.at(rule.origin.location.clone()).about(key));
            }
        }
        warnings
    }

    fn overrides_without_effect(&self, overrides: &Assignments) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for part in overrides.parts(self.index) {
            let Some(root) = part.root() else { continue };
            for_each_leaf(root, &mut Vec::new(), &mut |path, _| {
                let explanation = self.explain(path);
                for warning in review(explanation.rows(), &explanation.target()) {
                    if !warnings.contains(&warning) {
                        warnings.push(warning);
                    }
                }
            });
        }
        warnings
    }
}
