//! Resolving every declaration, each after those that it depends on.

use std::sync::Arc;

use super::decide::{decide, show_replaced};
use super::endpoints::refused_endpoint;
use super::engine::Switch;
use super::review::review;
use super::sources::Query;
use super::{Explanation, KeyExplanation, Row, RunningEngine, Snapshot, TableState, winner};
use crate::declare::{Catalog, Declaration, Flag, expand_tilde};
use crate::load::{Assignments, Inputs, Layers, RuleTree, removed_variables};
use crate::model::{Diagnostic, Source, Value};

/// Resolves every flag, setting and table.
///
/// At a reload, `previous` is the previous snapshot. A flag that changes only at a restart keeps its
/// value from there. So does a `fatal` setting or a typed table whose new value is not valid.
pub(crate) fn resolve(
    inputs: Inputs,
    layers: Arc<Layers>,
    previous: Option<&Snapshot>,
) -> Snapshot {
    let catalog = &*inputs.catalog;
    let mut resolver = Resolver::new(&inputs, &layers);
    // The choice of engine and the flags depend on the switches, so those come first.
    for index in catalog.host().switches().filter_map(|name| catalog.index_of_variable(name)) {
        resolver.resolve(index, previous);
    }
    // A process cannot change its engine.
    resolver.engine = match previous {
        Some(previous) => previous.engine.clone(),
        None => Arc::new(resolver.select_engine()),
    };
    for &index in &catalog.order {
        resolver.resolve(index, previous);
    }
    let tables = catalog.table_indexes().map(|index| {
        let previous = previous.map(|previous| previous.table_at(index));
        Arc::new(TableState::resolve(index, &inputs, &layers, previous))
    });
    resolver.finish(tables.collect())
}

/// Resolves a few settings before the full resolution, as the roll-out settings must be. `variables`
/// names each by its variable. They must not depend on any flag or other setting.
#[cfg(feature = "rollout")]
pub(crate) fn resolve_early<const N: usize>(
    inputs: &Inputs,
    layers: &Arc<Layers>,
    variables: [Option<String>; N],
) -> [Option<KeyExplanation>; N] {
    let resolver = Resolver::new(inputs, layers);
    variables
        .map(|variable| Some(resolver.explain(inputs.catalog.index_of_variable(&variable?)?, &[])))
}

/// Resolves a session. A value is resolved again only if the session's overrides affect it, and the
/// others are shared with `parent`. `previous` is the session's previous snapshot.
pub(crate) fn resolve_session(
    parent: &Snapshot,
    session: Arc<Assignments>,
    previous: Option<&Snapshot>,
) -> Snapshot {
    let inputs = Inputs { session, ..parent.inputs.clone() };
    let catalog = &*inputs.catalog;
    let mut resolver = Resolver {
        inputs: &inputs,
        layers: &parent.layers,
        previous: None,
        simulates_restart: false,
        engine: parent.engine.clone(),
        resolved: parent.flags_and_settings().cloned().map(Some).collect(),
    };
    let mut is_affected = vec![false; catalog.order.len()];
    for &index in &catalog.order {
        let is_overridden = is_overridden(index, &inputs.session, catalog);
        if !is_overridden && !catalog.dependencies(index).any(|needed| is_affected[needed]) {
            continue;
        }
        is_affected[index] = true;
        // A flag may have a new value that is waiting for a restart, which a session must not apply
        // early. So a flag keeps the parent's value, unless the session changes the flag.
        let is_changed_flag = catalog.declaration(index).flag().is_some_and(|flag| {
            let mut requires = flag.requires().iter();
            is_overridden || requires.any(|needed| resolver.is_on(needed) != parent.is_on(needed))
        });
        resolver.resolve(index, if is_changed_flag { previous } else { previous.or(Some(parent)) });
    }
    let tables = parent.tables.iter().map(|table| {
        let previous = previous.map(|previous| previous.table_at(table.index));
        table.for_session(&inputs, previous)
    });
    resolver.finish(tables.collect())
}

/// Whether `session` sets the flag or setting at `index`, or a flag that implies it.
fn is_overridden(index: usize, session: &Assignments, catalog: &Catalog) -> bool {
    session.get(index).is_some()
        || catalog.impliers(index).any(|implier| is_overridden(implier, session, catalog))
}

pub(super) struct Resolver<'a> {
    pub inputs: &'a Inputs,
    pub layers: &'a Arc<Layers>,
    pub engine: Arc<RunningEngine>,
    /// The snapshot that the value being resolved had before.
    previous: Option<&'a Snapshot>,
    /// While this is true, `is_on` returns the value that a flag would have after a restart.
    simulates_restart: bool,
    /// The flags and settings that are resolved so far, by their indexes in the catalog.
    resolved: Vec<Option<KeyExplanation>>,
}

impl<'a> Resolver<'a> {
    fn new(inputs: &'a Inputs, layers: &'a Arc<Layers>) -> Self {
        Self {
            inputs,
            layers,
            previous: None,
            simulates_restart: false,
            engine: Arc::new(RunningEngine::default_of(inputs.host())),
            resolved: vec![None; inputs.catalog.order.len()],
        }
    }

    fn select_engine(&self) -> RunningEngine {
        let host = self.inputs.host();
        let switches = host.engines().iter().filter_map(|&engine| {
            let variable = engine.switch?;
            Some(Switch { engine, variable, row: winner(self.rows_of_switch(variable))?.clone() })
        });
        RunningEngine::select(host, self.inputs.options.engine, switches.collect())
    }

    fn resolve(&mut self, index: usize, previous: Option<&'a Snapshot>) {
        self.previous = previous;
        let previous = previous.map(|previous| previous.explanation_at(index));
        let mut explanation = self.explain(index, previous.map_or(&[], KeyExplanation::rows));
        if let Some(flag) = self.inputs.catalog.declaration(index).flag() {
            let waits_for_restart =
                |flag: &&Flag| self.of_flag(flag).is_some_and(KeyExplanation::is_pending);
            let may_be_held_on = previous.is_some() && explanation.source() == Source::Implied;
            if may_be_held_on || flag.requires().iter().any(waits_for_restart) {
                self.simulates_restart = true;
                explanation = explanation.with_rows_after_restart(self.explain(index, &[]));
                self.simulates_restart = false;
            }
            if let Some(previous) = previous.filter(|_| flag.restart_required()) {
                explanation = explanation.until_restart(previous);
            }
        }
        self.resolved[index] = Some(explanation);
    }

    fn explain(&self, index: usize, previous_rows: &[Row]) -> KeyExplanation {
        let catalog = &self.inputs.catalog;
        let (rows, mut diagnostics) = self.decided_rows(index, previous_rows, true);
        diagnostics.append(&mut review(&rows, &catalog.target(index)));
        KeyExplanation::new(catalog.clone(), index, Vec::new(), rows, diagnostics)
    }

    /// Collects every source's rows for one flag or setting, and decides among them.
    fn decided_rows(
        &self,
        index: usize,
        previous_rows: &[Row],
        checks_required_flags: bool,
    ) -> (Vec<Row>, Vec<Diagnostic>) {
        let catalog = &self.inputs.catalog;
        let mut query = Query {
            resolver: self,
            target: catalog.target(index),
            previous_rows,
            checks_required_flags,
            rows: Vec::with_capacity(8),
            diagnostics: Vec::new(),
        };
        query.ask_all();
        let Query { target, mut rows, mut diagnostics, .. } = query;
        for row in &mut rows {
            if let Some(Value::Path(path)) = &mut row.value
                && let Some(expanded) = expand_tilde(path.clone(), &self.inputs.options.environment)
            {
                *path = expanded;
            }
        }
        if target.declaration().flag().is_none() {
            // For a setting, the policy beats an unmet condition. Otherwise a user could avoid its
            // value by changing the engine, or by turning off a flag that the setting needs.
            rows.sort_by_key(|row| !row.source.is_lock());
        }
        let rules = self.layers.rules.on(index);
        decide(&mut rows, rules.into_iter().flat_map(RuleTree::own_rules));
        if let Some(rules) = rules {
            show_replaced(&mut rows, &rules.replaced);
            diagnostics.extend(refused_endpoint(&rows, &target));
        }
        (rows, diagnostics)
    }

    pub fn of_flag(&self, flag: &Flag) -> Option<&KeyExplanation> {
        self.resolved[self.inputs.catalog.index_of(flag)?].as_ref()
    }

    pub fn is_on(&self, flag: &Flag) -> bool {
        self.of_flag(flag).is_some_and(|explanation| {
            explanation.is_on() != (self.simulates_restart && explanation.is_pending())
        })
    }

    /// What the sources say of the flag at `index`, whether or not its required flags are on. Those
    /// need not be resolved yet.
    pub fn wish(&self, index: usize) -> Option<Row> {
        winner(&self.decided_rows(index, &[], false).0).cloned()
    }

    /// A flag that is turned on and implies the flag at `index`. Its declared default does not count,
    /// since the implied flag is then on by default too, and a roll-out may hold that back.
    pub fn implier_of(&self, index: usize) -> Option<&'static Flag> {
        let catalog = &self.inputs.catalog;
        let is_turned_on = |&implier: &usize| {
            let Some(wish) = self.wish(implier) else { return false };
            // A flag that stays on until a restart needs the implied flag for as long.
            let stays_on = self.previous.is_some_and(|previous| {
                let before = &previous.flags[implier];
                before.flag().restart_required()
                    && before.enabled()
                    && before.source() != Source::Default
            });
            (wish.is_on() && (wish.source != Source::Default || wish.origin.is_some()))
                || (stays_on && !self.simulates_restart && !wish.source.is_condition())
        };
        Some(catalog.flags()[catalog.impliers(index).find(is_turned_on)?])
    }

    /// The rows of `setting`. There are none if it belongs to another program.
    pub fn rows_of(&self, setting: &Declaration) -> &[Row] {
        self.rows_at(self.inputs.catalog.index_of_setting(setting))
    }

    /// The rows of the master switch or of an engine's switch.
    pub fn rows_of_switch(&self, variable: &str) -> &[Row] {
        self.rows_at(self.inputs.catalog.index_of_variable(variable))
    }

    fn rows_at(&self, index: Option<usize>) -> &[Row] {
        index.and_then(|index| self.resolved[index].as_ref()).map_or(&[], KeyExplanation::rows)
    }

    fn finish(self, tables: Vec<Arc<TableState>>) -> Snapshot {
        let (inputs, layers) = (self.inputs, self.layers);
        let mut resolved = self.resolved.into_iter().flatten();
        let flags = inputs.catalog.flags().iter().zip(resolved.by_ref());
        let flags =
            Vec::from_iter(flags.map(|(flag, explanation)| Explanation::new(flag, explanation)));
        let settings = Vec::from_iter(resolved);

        let mut diagnostics: Vec<Diagnostic> = layers.errors().into_iter().cloned().collect();
        diagnostics.extend_from_slice(&inputs.options.notices);
        diagnostics.extend(self.engine.warning.clone());
        for source in Source::all() {
            diagnostics.extend(layers.warnings(source).cloned());
            diagnostics.extend_from_slice(match (source, &inputs.rollout) {
                (Source::Session, _) => &inputs.session.warnings,
                (Source::CommandLine, _) => &inputs.options.command_line.warnings,
                (Source::Env, _) => &inputs.options.flag_list.warnings,
                (Source::Rollout, Some(status)) => &status.warnings,
                _ => &[],
            });
        }
        diagnostics.extend(flags.iter().flat_map(|flag| flag.diagnostics()).cloned());
        diagnostics.extend(inputs.host().folder_warnings(&inputs.options.environment));
        diagnostics.extend(removed_variables(inputs));
        diagnostics.extend(settings.iter().flat_map(KeyExplanation::diagnostics).cloned());
        diagnostics.extend(tables.iter().flat_map(|table| table.diagnostics()).cloned());
        Snapshot {
            diagnostics: diagnostics
                .into_iter()
                .map(|problem| inputs.with_variable_origin(problem))
                .collect(),
            inputs: inputs.clone(),
            layers: layers.clone(),
            engine: self.engine,
            flags,
            settings,
            tables,
        }
    }
}
