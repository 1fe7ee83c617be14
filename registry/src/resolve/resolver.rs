//! The resolver, which handles flags and settings in the same way. The resolver asks each source in
//! order of precedence. Each source adds rows ([`Layer`]s) to the value's explanation, and the
//! first row that gives a value wins.

use std::sync::Arc;

use super::{Explanation, SettingExplanation, Snapshot, TableState, tables};
use crate::catalog::Index;
use crate::declare::{Flag, SettingInfo, Value, expand_tilde};
use crate::report::Diagnostic;
use crate::source::{
    Assignments, Inputs, Layer, Query, Resolved, RunningEngine, Sources, removed_variables,
};

/// Resolves every flag, setting and table.
///
/// At a reload, `previous` is the previous snapshot. A flag that changes only at a restart keeps
/// its previous value. A setting that is declared `fatal` also keeps its previous value if the new
/// value is not valid.
pub(crate) fn resolve(inputs: Inputs, sources: Sources, previous: Option<&Snapshot>) -> Snapshot {
    let catalog = &*inputs.catalog;
    let mut resolver = Resolver::new(&inputs, &sources);
    // First resolve the switches, which are the settings that select an engine or turn on all
    // experimental flags. The choice of engine and the flags depend on the switches.
    for index in catalog.host().switches().filter_map(|name| catalog.index_of_variable(name)) {
        resolver.resolve_setting(index, previous);
    }
    // A process cannot change its engine.
    resolver.engine = match previous {
        Some(previous) => previous.engine.clone(),
        None => Arc::new(RunningEngine::select(&inputs, &resolver)),
    };
    for &index in &catalog.order {
        match index {
            Index::Flag(index) => resolver.resolve_flag(index, previous),
            Index::Setting(index) => resolver.resolve_setting(index, previous),
        }
    }
    let tables = (0..inputs.tables.all().len()).map(|position| {
        let previous = previous.map(|previous| &*previous.tables[position]);
        Arc::new(tables::resolve(position, &inputs, &sources, previous))
    });
    resolver.finish(tables.collect())
}

/// Resolves a few settings before the full resolution. `variables` names each setting by its
/// environment variable. These settings must not depend on any flag or other setting. The roll-out
/// settings are read in this way.
#[cfg(feature = "rollout")]
pub(crate) fn resolve_early<const N: usize>(
    inputs: &Inputs,
    sources: &Sources,
    variables: [Option<String>; N],
) -> [Option<SettingExplanation>; N] {
    let mut resolver = Resolver::new(inputs, sources);
    variables.map(|variable| {
        let index = inputs.catalog.index_of_variable(&variable?)?;
        resolver.resolve_setting(index, None);
        resolver.settings[index].take()
    })
}

/// Resolves a session. This function resolves a value again only if the session's overrides affect
/// it. The other values are shared with `parent`, so a session is cheap. `previous` is the
/// session's previous snapshot.
pub(crate) fn resolve_session(
    parent: &Snapshot,
    session: Arc<Assignments>,
    previous: Option<&Snapshot>,
) -> Snapshot {
    let inputs = Inputs { session, ..parent.inputs.clone() };
    let (catalog, sources) = (&*inputs.catalog, parent.sources.for_session(&inputs));
    let mut resolver = Resolver {
        inputs: &inputs,
        sources: &sources,
        simulates_restart: false,
        engine: parent.engine.clone(),
        flags: parent.flags.iter().cloned().map(Some).collect(),
        settings: parent.settings.iter().cloned().map(Some).collect(),
    };
    let mut affected_indexes = Vec::new();
    for &index in &catalog.order {
        if inputs.session.get(index).is_some()
            || catalog.dependencies(index).any(|needed| affected_indexes.contains(&needed))
        {
            affected_indexes.push(index);
            match index {
                Index::Flag(position) => {
                    // A flag may have a new value that is waiting for a restart. A session must not
                    // apply that value early. So the flag keeps the parent's value, unless the
                    // session changes the flag.
                    let mut requires = catalog.flags()[position].requires().iter();
                    let is_changed = inputs.session.get(index).is_some()
                        || requires.any(|needed| resolver.is_on(needed) != parent.enabled(needed));
                    let previous = if is_changed { previous } else { previous.or(Some(parent)) };
                    resolver.resolve_flag(position, previous);
                }
                Index::Setting(index) => {
                    // If the value of a `fatal` setting is not valid, the session uses the parent's
                    // last valid value.
                    resolver.resolve_setting(index, previous.or(Some(parent)))
                }
            }
        }
    }
    let tables = parent.tables.iter().enumerate().map(|(position, table)| {
        let previous = previous.map(|previous| &*previous.tables[position]);
        tables::resolve_session(position, table, &inputs, previous)
    });
    resolver.finish(tables.collect())
}

struct Resolver<'a> {
    inputs: &'a Inputs,
    sources: &'a Sources,
    /// While this is true, `is_on` returns the value that a flag would have after a restart.
    simulates_restart: bool,
    engine: Arc<RunningEngine>,
    flags: Vec<Option<Explanation>>,
    settings: Vec<Option<SettingExplanation>>,
}

impl<'a> Resolver<'a> {
    fn new(inputs: &'a Inputs, sources: &'a Sources) -> Self {
        let catalog = &inputs.catalog;
        Self {
            inputs,
            sources,
            simulates_restart: false,
            engine: Arc::new(RunningEngine::default_of(catalog.host())),
            flags: vec![None; catalog.flags().len()],
            settings: vec![None; catalog.settings.len()],
        }
    }

    /// Collects every source's rows for one flag or setting, applies the policy's rules, and marks
    /// the winning row.
    fn ask_sources(
        &self,
        index: Index,
        previous: &[Layer<Value>],
    ) -> (Vec<Layer<Value>>, Vec<Diagnostic>) {
        let mut query = Query {
            subject: self.inputs.catalog.subject(index),
            index,
            inputs: self.inputs,
            engine: &self.engine,
            resolved: self,
            previous_layers: previous,
            layers: Vec::with_capacity(8),
            diagnostics: Vec::new(),
        };
        self.sources.read_all(&mut query);
        for value in query.layers.iter_mut().filter_map(Layer::value_mut) {
            if let Value::Path(path) = value
                && let Some(expanded) = expand_tilde(path.clone(), &self.inputs.options.environment)
            {
                *path = expanded;
            }
        }
        if query.subject.setting().is_some() {
            // For a setting, the policy's rows take precedence over unmet conditions. Otherwise a
            // user could avoid the policy's value by changing the engine, or by turning off a flag
            // that the setting needs.
            query.layers.sort_by_key(|layer| !layer.source().is_lock());
        }
        self.sources.policy.limits.narrow(&mut query);
        if let Some(winning_layer) = query.layers.iter_mut().find(|layer| layer.can_win) {
            winning_layer.wins = true;
        }
        for layer in &query.layers {
            if (layer.can_win || layer.is_refused())
                && let Some(warning) = self.sources.reader(layer.source()).review(layer, &query)
            {
                query.diagnostics.push(warning);
            }
        }
        (query.layers, query.diagnostics)
    }

    fn resolve_flag(&mut self, index: usize, previous: Option<&Snapshot>) {
        let mut explanation = self.explain_flag(index);
        let waits_for_restart =
            |flag: &Flag| self.flag(flag).is_some_and(|required| required.pending().is_some());
        if explanation.flag().requires().iter().any(|required| waits_for_restart(required)) {
            self.simulates_restart = true;
            explanation.set_after_restart(self.explain_flag(index));
            self.simulates_restart = false;
        }
        if let Some(previous) = previous {
            explanation.carry_over(&previous.flags[index]);
        }
        self.flags[index] = Some(explanation);
    }

    fn explain_flag(&self, index: usize) -> Explanation {
        let (layers, diagnostics) = self.ask_sources(Index::Flag(index), &[]);
        let layers = layers.into_iter().map(|layer| layer.map(|value| value == Value::Bool(true)));
        Explanation::new(self.inputs.catalog.flags()[index], layers.collect(), diagnostics)
    }

    fn flag(&self, flag: &Flag) -> Option<&Explanation> {
        self.flags[self.inputs.catalog.index_of(flag)?].as_ref()
    }

    fn resolve_setting(&mut self, index: usize, previous: Option<&Snapshot>) {
        let previous = previous.map_or(&[][..], |previous| previous.settings[index].layers());
        let (layers, diagnostics) = self.ask_sources(Index::Setting(index), previous);
        let setting = self.inputs.catalog.settings[index].clone();
        self.settings[index] = Some(SettingExplanation::new(setting, layers, diagnostics));
    }

    fn layers_of_setting_at(&self, index: Option<usize>) -> &[Layer<Value>] {
        index
            .and_then(|index| self.settings[index].as_ref())
            .map_or(&[], SettingExplanation::layers)
    }

    fn finish(self, tables: Vec<Arc<TableState>>) -> Snapshot {
        let flags: Vec<_> = self.flags.into_iter().flatten().collect();
        let settings: Vec<_> = self.settings.into_iter().flatten().collect();
        let readers = || self.sources.iter().map(|(_, reader)| reader);
        let diagnostics = (readers().flat_map(|source| source.all_errors()))
            .chain(&self.inputs.options.notices)
            .chain(&self.engine.warning)
            .chain(readers().flat_map(|source| source.all_warnings()))
            .chain(flags.iter().flat_map(Explanation::diagnostics))
            .cloned()
            .chain(self.inputs.host().folder_warnings(&self.inputs.options.environment))
            .chain(removed_variables(self.inputs))
            .chain(settings.iter().flat_map(SettingExplanation::diagnostics).cloned())
            .chain(tables.iter().flat_map(|table| table.diagnostics()).cloned())
            .map(|diagnostic| self.inputs.with_variable_origin(diagnostic))
            .collect();
        let (inputs, sources) = (self.inputs.clone(), self.sources.clone());
        Snapshot { inputs, sources, engine: self.engine, flags, settings, tables, diagnostics }
    }
}

impl Resolved for Resolver<'_> {
    fn is_on(&self, flag: &Flag) -> bool {
        let Some(explanation) = self.flag(flag) else { return false };
        match explanation.pending() {
            Some(after_restart) if self.simulates_restart => after_restart,
            _ => explanation.enabled(),
        }
    }

    fn layers_of_flag(&self, flag: &Flag) -> &[Layer] {
        self.flag(flag).map_or(&[], Explanation::layers_after_restart)
    }

    fn layers_of(&self, setting: &SettingInfo) -> &[Layer<Value>] {
        self.layers_of_setting_at(self.inputs.catalog.index_of_setting(setting))
    }

    fn layers_of_switch(&self, variable: &str) -> &[Layer<Value>] {
        self.layers_of_setting_at(self.inputs.catalog.index_of_variable(variable))
    }
}
