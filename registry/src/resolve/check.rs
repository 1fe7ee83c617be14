//! The answers to "I set it and nothing happened" that resolution alone does not give.

use super::Snapshot;
use crate::report::{Diagnostic, Location, Problem, Severity, all_closest, is_typo};
use crate::source::{Advice, EntryKind, Layer, winner};
use crate::text::quoted;

/// A shorter key, such as `model`, may well mean something else in another table.
const SHORTEST_DISTINCTIVE_KEY: usize = 9;

impl Snapshot {
    /// All of [`diagnostics`](Self::diagnostics), and what takes longer to find: the host's own
    /// checks, misspelt names, and notes on values that have no effect.
    pub fn check(&self) -> Vec<Diagnostic> {
        let mut found = self.diagnostics.clone();
        found.extend(
            self.host_findings().into_iter().filter(|finding| !self.diagnostics.contains(finding)),
        );
        let mut general = self.unknown_variables();
        general.extend(self.misspelt_keys());
        for state in &self.flags {
            general.extend(ignored_values(state.flag().id(), state.layers()));
        }
        for state in &self.settings {
            general.extend(ignored_values(
                state.setting().config_key().unwrap_or_default(),
                state.layers(),
            ));
        }
        // What has been said of a place already is the more particular.
        general.retain(|finding| {
            !found.iter().any(|earlier| earlier.location() == finding.location())
        });
        found.extend(general.into_iter().map(|finding| self.inputs.naming_origin(finding)));
        found.extend(
            self.rollout().into_iter().flat_map(|status| status.findings(self.catalog().host())),
        );
        found
    }

    /// Whether the host can start.
    ///
    /// # Errors
    /// The first invalid value that is fatal, or the first error of the host's own checks.
    /// A broken config.toml is not fatal.
    pub fn ensure_valid(&self) -> Result<(), Diagnostic> {
        let own = self.settings.iter().flat_map(|state| state.diagnostics().iter().cloned());
        own.chain(self.host_findings())
            .find(|found| found.severity() == Severity::Error)
            .map_or(Ok(()), Err)
    }

    fn host_findings(&self) -> Vec<Diagnostic> {
        self.catalog().host().check.map(|check| check(self)).unwrap_or_default()
    }

    fn unknown_variables(&self) -> Vec<Diagnostic> {
        let (catalog, environment) = (self.catalog(), self.environment());
        let Some(prefix) = catalog.host().variable_prefix else {
            return Vec::new();
        };
        let flags = catalog.flags().iter().map(|flag| (flag.env(), flag.former_env()));
        let (current, former): (Vec<_>, Vec<_>) =
            flags.chain(catalog.settings().map(|info| (info.env(), info.former_env()))).unzip();
        let is_known = |name: &str| {
            current.contains(&name)
                || former.iter().any(|names| names.contains(&name))
                || catalog.removed_flags.iter().any(|removed| removed.env == Some(name))
        };
        // The prefix and the next word, such as ACME_LOG.
        let family =
            |name: &str| Some(name.get(prefix.len()..)?.split('_').next()?.to_ascii_uppercase());

        let names = environment.iter().filter_map(|(name, _)| name.to_str());
        let ours = names.filter(|name| {
            name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
        });
        let unknown = ours.filter(|name| !is_known(name) && environment.is_set(name));
        let findings = unknown.map(|name| {
            let warning = Diagnostic::warning(Problem::UnknownName, "nothing reads this variable");
            let advice = catalog.host().advice_for(name).map(str::to_owned);
            let suggestion = || {
                let meant = all_closest(name, current.iter().copied());
                (!meant.is_empty()).then(|| format!("did you mean {}?", meant.join(" or ")))
            };
            let finding = match advice.or_else(suggestion) {
                Some(fix) => warning.with_fix(fix),
                None if current.iter().any(|known| family(known) == family(name)) => {
                    warning.with_fix("unset it, or correct its name")
                }
                None => warning
                    .with_severity(Severity::Note)
                    .with_fix("unset it, unless another program needs it"),
            };
            finding.at(Location::variable(name.to_owned()))
        });
        findings.collect()
    }

    /// The file holds much that is not ours, so only a near miss of a key that is absent counts.
    fn misspelt_keys(&self) -> Vec<Diagnostic> {
        let keys: Vec<_> = self.catalog().settings().filter_map(|info| info.config_key()).collect();
        let uses =
            |name: &str| keys.iter().filter(|key| key.split('.').any(|part| part == name)).count();
        let root = self.config();
        let our_tables = keys.iter().filter_map(|key| root.get(key.split_once('.')?.0));
        let our_tables: Vec<_> = our_tables.chain([root]).collect();

        let mut findings = Vec::new();
        for key in &keys {
            let Err((table, absent)) =
                key.split('.').try_fold(root, |table, name| table.get(name).ok_or((table, name)))
            else {
                continue;
            };
            let typos =
                table.entries().filter(|(typed, _)| is_typo(typed, absent) && uses(typed) == 0);
            let typos =
                typos.map(|(typed, value)| (typed, value, format!("did you mean `{absent}`?")));
            // A line added at the end of the file lands in whichever table is last.
            let (home, name) = key
                .rsplit_once('.')
                .map_or(("above the first table".to_owned(), *key), |(table, name)| {
                    (format!("under [{table}]"), name)
                });
            let is_distinctive = name.len() >= SHORTEST_DISTINCTIVE_KEY && uses(name) == 1;
            let strays = our_tables
                .iter()
                .filter(|_| is_distinctive)
                .filter_map(|table| Some((name, table.get(name)?, format!("move it {home}"))));
            for (typed, value, fix) in typos.chain(strays) {
                let warning = Diagnostic::warning(
                    Problem::UnknownName,
                    format!("no setting reads {} here", quoted(typed)),
                );
                let warning = warning.at(value.location()).with_fix(fix);
                findings.extend((!findings.contains(&warning)).then_some(warning));
            }
        }
        findings
    }
}

/// A note for each variable or key that says something other than the layer that wins.
fn ignored_values<T: PartialEq>(key: &str, layers: &[Layer<T>]) -> Vec<Diagnostic> {
    let Some(winner) = winner(layers) else {
        return Vec::new();
    };
    let losers = layers.iter().filter(|layer| !layer.wins() && layer.value().is_some());
    let notes = losers.filter_map(|layer| {
        let (subject, owner) = match layer.source().meaning().entry? {
            EntryKind::Variable => ("this variable".to_owned(), "the variable"),
            EntryKind::Key => (format!("`{key}`"), "the file"),
        };
        let note = match winner.advice.as_deref() {
            Some(Advice { name: Some(_), .. }) if layer.value() == winner.value() => return None,
            Some(Advice { name: Some(name), undo, .. }) => {
                Diagnostic::note(Problem::Overridden, format!("{subject} is hidden by {name}"))
                    .with_fix(format!("{undo} to let {owner} decide"))
            }
            _ => Diagnostic::note(
                Problem::Overridden,
                format!("{subject} is ignored: it {}", winner.remark()),
            ),
        };
        Some(note.at(layer.location()?.clone()))
    });
    notes.collect()
}
