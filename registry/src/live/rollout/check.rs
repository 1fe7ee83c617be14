//! Checking a file of roll-out rules against a host's flags.

use std::path::Path;

use super::settings::context_in;
use crate::decisions::Context;
use crate::declare::FileKind;
use crate::live::check::ensure_checkable;
use crate::live::{Builder, CheckReport};
use crate::model::Diagnostic;
use crate::rollout::{Audience, check_file, made_up_context};

impl Builder {
    /// Checks a file of roll-out rules, like [`check_file`](Self::check_file), and simulates the
    /// rules on installations that have the properties in `context`.
    ///
    /// Every name in `context` counts as a known property, so a rule that tests it gets no warning.
    /// `os`, `arch` and `version` have this program's values, unless `context` sets them.
    ///
    /// # Errors
    /// The same as `check_file`, and also if `context` has an invalid `os`, `arch` or `version`.
    pub fn check_rules(
        self,
        path: impl AsRef<Path>,
        context: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Result<CheckReport, Diagnostic> {
        let (path, host) = (path.as_ref(), self.host());
        ensure_checkable(host, FileKind::Rules, path)?;
        let snapshot = self.isolated(None).snapshot()?;

        let mut default_context = Context::new();
        // The weakest layer goes first, so that stronger layers overwrite its entries.
        for layer in Vec::from_iter(snapshot.layers()).into_iter().rev() {
            default_context.extend(context_in(layer, &mut Vec::new()));
        }
        let caller_context =
            context.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        let host_context = &snapshot.inputs.options.host_context;
        let audience = Audience {
            catalog: snapshot.catalog(),
            defaults: snapshot.explain_all().iter().map(|flag| flag.without_config().0).collect(),
            context: made_up_context(host, default_context, host_context, caller_context)?,
        };
        let (findings, simulation) = check_file(path, &audience);
        Ok(CheckReport { findings, simulation })
    }
}
