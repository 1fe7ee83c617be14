//! The slower checks that the `doctor` command runs. They explain why a user's value has no effect.

mod entries;
mod files;
mod locks;
#[cfg(unix)]
mod permissions;
mod values;
mod variables;

use std::collections::HashSet;
use std::path::Path;

use crate::load;
use crate::model::{Diagnostic, Location, Severity};
use crate::resolve::Snapshot;

impl Snapshot {
    /// Runs every check, as `doctor` does. The result has all the
    /// [`diagnostics`](Self::diagnostics), and the findings of slower checks: the host's own
    /// checks, misspelt and misplaced names, and values that have no effect.
    ///
    /// If an unknown flag turns out to be a misplaced setting, the "unknown flag" warning is
    /// replaced by a warning that says where the setting belongs.
    pub fn check(&self) -> Vec<Diagnostic> {
        let host = self.catalog().host();
        let mut findings = self.diagnostics.clone();
        let mut layer_findings = Vec::new();
        for layer in self.layers() {
            layer_findings.extend(layer.check(&self.inputs, &mut findings));
            for table in &self.tables {
                layer_findings.extend(
                    table
                        .item()
                        .into_iter()
                        .flat_map(|merged| layer.unused_typed_keys(&table.target(), merged)),
                );
            }
        }

        let mut host_checks = Vec::from_iter(host.check.into_iter().chain(host.doctor_check));
        // A typed table has no value until it has deserialized successfully, and reading it before
        // then panics. The host's checks may read any table, so skip them.
        if self.tables.iter().any(|state| state.table.is_typed() && state.value.is_none()) {
            host_checks.clear();
        }
        let specific_findings =
            host_checks.into_iter().flat_map(|check| check(self)).chain(values::shell_syntax(self));
        let with_origin = |finding| self.inputs.with_variable_origin(finding);
        findings.extend(
            specific_findings
                .map(with_origin)
                .filter(|finding| !self.diagnostics.contains(finding)),
        );

        // Skip a general finding if its location already has a specific finding.
        let place = |finding: &Diagnostic| finding.location().map(Location::to_string);
        let reported_places: HashSet<_> = findings.iter().map(place).collect();
        let general_findings = [
            variables::unknown(self),
            layer_findings,
            entries::unknown_names(self),
            values::ignored(self),
        ];
        let general_findings = general_findings.into_iter().flatten().map(with_origin);
        findings
            .extend(general_findings.filter(|finding| !reported_places.contains(&place(finding))));
        findings.extend(values::held_back(self));
        findings.extend(locks::bypassable_locks(self));
        findings.extend(entries::undefined_in_rules(self));
        findings.extend(self.stray_files());
        findings.extend(self.rollout().into_iter().flat_map(|status| status.findings(host)));
        findings
    }

    pub(crate) fn check_permissions(&self, log_path: Option<&Path>) -> Vec<Diagnostic> {
        let findings = files::check(self, log_path).into_iter();
        #[cfg(unix)]
        let findings = findings.chain(permissions::check(self));
        findings.collect()
    }

    /// A warning for each file that is in a source's folder, but that no source reads.
    fn stray_files(&self) -> Vec<Diagnostic> {
        let mut warnings = load::stray_files(&self.inputs);
        warnings.retain(|warning| {
            let path = warning.location().and_then(Location::path);
            self.present_layers().all(|layer| layer.path() != path)
        });
        warnings
    }

    /// Checks that the values are valid enough for the host to start.
    ///
    /// # Errors
    /// A file that cannot be read, an invalid typed table, an invalid value of a `fatal` setting, or
    /// the first error from the host's own checks.
    pub fn ensure_valid(&self) -> Result<(), Diagnostic> {
        self.ensure_readable()?;
        self.ensure_tables_valid()?;
        let setting_diagnostics =
            self.settings.iter().flat_map(|setting| setting.diagnostics().iter().cloned());
        setting_diagnostics
            .chain(self.catalog().host().check.into_iter().flat_map(|check| check(self)))
            .find(|diagnostic| diagnostic.severity() == Severity::Error)
            .map_or(Ok(()), Err)
    }
}
