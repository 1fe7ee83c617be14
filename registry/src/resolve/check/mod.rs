//! The slower checks behind `doctor`. They find out why something that the user has set has no
//! effect.

mod locks;
mod values;
mod variables;

use std::collections::HashSet;

use super::Snapshot;
use crate::report::{Diagnostic, Location, Severity};

impl Snapshot {
    /// Runs every check, as `doctor` does. The result has all the
    /// [`diagnostics`](Self::diagnostics), and also findings that take longer: the host's own
    /// checks, misspelt and misplaced names, and values that have no effect.
    ///
    /// If an unknown flag turns out to be a misplaced setting, its warning is replaced by a more
    /// exact one.
    pub fn check(&self) -> Vec<Diagnostic> {
        let host = self.catalog().host();
        let mut found = self.diagnostics.clone();
        let mut in_layers = Vec::new();
        for layer in self.layers() {
            in_layers.extend(layer.check(&self.inputs, &mut found));
            for (position, table) in self.tables.iter().enumerate() {
                in_layers.extend(layer.unread_typed_keys(position, &table.merged, &self.inputs));
            }
        }

        in_layers.extend(self.tables.iter().flat_map(|table| table.refusal_notes()));

        let mut host_checks = Vec::from_iter(host.check.into_iter().chain(host.doctor_check));
        // Skip the host's checks if a table has never been valid. They may read that table, which
        // would panic.
        if self.tables.iter().any(|state| state.table.is_typed() && state.value.is_none()) {
            host_checks.clear();
        }
        let findings =
            host_checks.into_iter().flat_map(|check| check(self)).chain(values::shell_syntax(self));
        let with_origin = |finding| self.inputs.with_variable_origin(finding);
        found.extend(findings.map(with_origin).filter(|new| !self.diagnostics.contains(new)));

        // Skip a general finding if a more exact one has already been reported at the same place.
        let place = |finding: &Diagnostic| finding.location().map(Location::to_string);
        let reported: HashSet<_> = found.iter().map(place).collect();
        let general = [variables::unknown(self), in_layers, values::ignored(self)];
        let general = general.into_iter().flatten().map(with_origin);
        found.extend(general.filter(|finding| !reported.contains(&place(finding))));
        found.extend(locks::undoable(self));
        found.extend(self.stray_files());
        found.extend(self.rollout().into_iter().flat_map(|status| status.findings(host)));
        found
    }

    /// The warnings about files that lie in a source's folder, and that no source reads.
    fn stray_files(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for (_, reader) in self.sources.iter() {
            warnings.extend(reader.stray_files(&self.inputs));
        }
        warnings.retain(|warning| {
            let path = warning.location().and_then(Location::path);
            self.present_layers().all(|layer| layer.path() != path)
        });
        warnings
    }

    /// Checks that the values are valid enough for the host to start.
    ///
    /// # Errors
    /// The first invalid value of a `fatal` setting, or the first error from the host's own checks.
    /// A broken config.toml is fatal only for a host with a typed table.
    pub fn ensure_valid(&self) -> Result<(), Diagnostic> {
        self.ensure_tables_valid()?;
        let of_settings =
            self.settings.iter().flat_map(|state| state.diagnostics().iter().cloned());
        of_settings
            .chain(self.catalog().host().check.into_iter().flat_map(|check| check(self)))
            .find(|found| found.severity() == Severity::Error)
            .map_or(Ok(()), Err)
    }
}
