//! Selecting the diagnostics that may explain one value.
//!
//! Those are about its variable or key, a misspelling of it, what it depends on, a manifest that
//! may declare it, or an untrusted file that could set it. A command that asks for one name prints
//! only these.

use crate::declare::Catalog;
use crate::model::{Diagnostic, Source};
use crate::resolve::{KeyExplanation, Snapshot};
use crate::text::is_same_name;

impl Snapshot {
    /// The [`diagnostics`](Self::diagnostics) that may explain a value: those [about](Diagnostic::key)
    /// its key or about what it depends on, and those about a whole source that could set it.
    pub fn diagnostics_about(&self, explanation: &KeyExplanation) -> Vec<&Diagnostic> {
        if self.diagnostics().is_empty() {
            return Vec::new();
        }
        let (catalog, target) = (self.catalog(), explanation.target());
        let mut keys = vec![target.key_or_variable()];
        let mut sources = Vec::from_iter(explanation.rows().iter().map(|row| row.source()));
        let mut others: Vec<&Diagnostic> = self.layers.errors();
        if target.table().is_some() {
            // One error makes the whole table unreadable.
            others.extend(&self.table_at(target.index).error);
        }
        for index in influences(catalog, target.index) {
            let declaration = catalog.declaration(index);
            keys.push(declaration.key_or_variable().to_owned());
            sources.extend(self.explanation_at(index).rows().iter().map(|row| row.source()));
            others.extend(
                declaration
                    .flag()
                    .into_iter()
                    .flat_map(|flag| catalog.warnings_about_plugin(flag.id())),
            );
        }
        for source in sources {
            match (source, self.rollout()) {
                (Source::Rollout, Some(status)) => others.extend(&status.warnings),
                _ => others.extend(self.layers.warnings_about_whole(source)),
            }
        }
        let is_related = |diagnostic: &&Diagnostic| {
            others.contains(diagnostic)
                || diagnostic.key().is_some_and(|own| keys.iter().any(|key| are_nested(key, own)))
        };
        self.diagnostics().iter().filter(is_related).collect()
    }
}

/// The flag or setting at `index`, and all that can change its value. Some of those are named by no
/// declaration: the home, the engines' switches, the master switch and the roll-out options.
fn influences(catalog: &Catalog, index: usize) -> Vec<usize> {
    let host = catalog.host();
    let find = |variable: &str| catalog.index_of_variable(variable);
    let mut found = Vec::from_iter(host.home.and_then(|home| find(home.variable)));
    let mut to_visit = Vec::new();
    if catalog.declaration(index).table().is_none() {
        to_visit.push(index);
        to_visit.extend(host.engines().iter().filter_map(|engine| find(engine.switch?)));
    }
    while let Some(index) = to_visit.pop() {
        if found.contains(&index) {
            continue;
        }
        found.push(index);
        to_visit.extend(catalog.dependencies(index));
        if let Some(flag) = catalog.declaration(index).flag() {
            to_visit.extend(catalog.impliers(index));
            to_visit.extend(host.master_switch.and_then(find));
            let rollout_options = host.rollout_options.iter().filter(|_| flag.is_remote());
            to_visit.extend(
                rollout_options.filter_map(|option| find(&option.variable(host.rollout_prefix)?)),
            );
        }
    }
    found
}

/// Whether one dotted key is the other, or lies inside it.
fn are_nested(first: &str, second: &str) -> bool {
    let is_same = |(a, b): (&str, &str)| is_same_name(a, b) || a == "*" || b == "*";
    first.split('.').zip(second.split('.')).all(is_same)
}
