//! Finding the environment variables that start with the host's prefix, but that nothing reads.

use crate::model::{Diagnostic, Location, Problem, Severity, all_closest};
use crate::resolve::Snapshot;

/// A warning or a note for each environment variable that has the host's prefix and that nothing
/// reads.
pub(super) fn unknown(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let (catalog, environment) = (snapshot.catalog(), snapshot.environment());
    let Some(prefix) = catalog.host().variable_prefix else {
        return Vec::new();
    };
    let flags =
        catalog.flags().iter().filter_map(|flag| Some((flag.variable()?, flag.former_env())));
    let settings =
        catalog.settings().filter_map(|info| Some((info.variable()?, info.former_env())));
    let (mut current_names, former_names): (Vec<_>, Vec<_>) = flags.chain(settings).unzip();
    current_names.extend(catalog.settings().flat_map(|info| info.also_env()));
    current_names.extend(catalog.host().own_variables);
    current_names.extend(catalog.host().flag_list);
    let is_known = |name: &str| {
        // On Windows, variable names are case-insensitive, and `environment` stores them in upper
        // case.
        let is_same = |known_name: &str| {
            if cfg!(windows) { known_name.eq_ignore_ascii_case(name) } else { known_name == name }
        };
        current_names
            .iter()
            .chain(former_names.iter().copied().flatten())
            .any(|known_name| is_same(known_name))
            || catalog.removed_flags.iter().any(|removed| removed.variables().any(is_same))
    };
    // A variable's family is the word after the prefix, such as `LOG` in `ACME_LOG_LEVEL`. An
    // unknown variable in a known family is probably a typo.
    let family =
        |name: &str| Some(name.get(prefix.len()..)?.split('_').next()?.to_ascii_uppercase());

    let names = environment.iter().filter_map(|(name, _)| name.to_str());
    let names_with_prefix = names.filter(|name| {
        name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    });
    let parts = snapshot.tables.iter().flat_map(|table| &table.input.parts);
    let table_origins = Vec::from_iter(parts.map(|part| &part.origin.location));
    let sets_table_key =
        |name: &str| table_origins.iter().any(|place| place.variable_name() == Some(name));
    let unknown_names = names_with_prefix
        .filter(|name| !is_known(name) && !sets_table_key(name) && environment.is_set(name));
    let findings = unknown_names.map(|name| {
        let warning = Diagnostic::warning(Problem::UnknownName, "nothing reads this variable");
        let advice = catalog.host().advice_for(name).map(str::to_owned);
        let suggestion = || {
            let similar_names = all_closest(name, current_names.iter().copied());
            if similar_names.is_empty() {
                None
            } else {
                Some(format!("did you mean {}?", similar_names.join(" or ")))
            }
        };
        let finding = match advice.or_else(suggestion) {
            Some(fix) => warning.with_fix(fix),
            None if current_names.iter().any(|known_name| family(known_name) == family(name)) => {
                warning.with_unset_fix(", or correct its name")
            }
            None => warning
                .with_severity(Severity::Note)
                .with_unset_fix(", unless another program needs it"),
        };
        finding.at(Location::variable(name.to_owned()))
    });
    findings.collect()
}
