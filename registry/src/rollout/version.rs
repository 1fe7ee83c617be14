//! The host's version, for the `SEMVER_` operators, which take only the form `1.2.3`.

use unleash_types::client_features::{Constraint, Operator};

use crate::decisions::Context;

const VERSION: &str = "version";
/// Other operators go on seeing the version as the host wrote it.
const AS_SEMVER: &str = "versionAsSemver";

/// Also reads `v1.2.3`, `1.2`, `2026.01.5` and `1.2.3 (abc123)`.
pub(super) fn as_semver(version: &str) -> Option<String> {
    let word = version.trim_start().trim_start_matches(['v', 'V']).split([' ', '(']).next()?;
    let (numbers, suffix) = word.split_at(word.find(['-', '+']).unwrap_or(word.len()));
    let mut numbers = numbers.split('.').map(|part| part.parse::<u64>().ok());
    let [major, minor, patch] = [(); 3].map(|()| numbers.next().unwrap_or(Some(0)));
    let text = format!("{}.{}.{}{suffix}", major?, minor?, patch?);
    (numbers.next().is_none() && semver::Version::parse(&text).is_ok()).then_some(text)
}

pub(super) fn is_semver_operator(operator: &Operator) -> bool {
    use Operator::{SemverEq, SemverGt, SemverGte, SemverLt, SemverLte};
    matches!(operator, SemverEq | SemverGt | SemverGte | SemverLt | SemverLte)
}

/// Points a `SEMVER_` constraint on the version at the property that [`with_semver`] adds.
pub(super) fn compare_as_semver(constraint: &mut Constraint) {
    if constraint.context_name == VERSION && is_semver_operator(&constraint.operator) {
        constraint.context_name = AS_SEMVER.to_owned();
    }
}

pub(super) fn with_semver(context: &Context) -> Context {
    let mut context = context.clone();
    if let Some(version) = context.get(VERSION).and_then(|version| as_semver(version)) {
        context.insert(AS_SEMVER.to_owned(), version);
    }
    context
}

#[cfg(test)]
mod tests {
    use super::as_semver;

    #[test]
    fn the_usual_forms_of_a_version_are_read() {
        for (written, read) in [
            ("v1.2.3", "1.2.3"),
            ("1.2", "1.2.0"),
            ("7", "7.0.0"),
            (" 1.2.3 (abc123 2026-01-05)", "1.2.3"),
            ("2026.01.5", "2026.1.5"),
            ("V1.2-rc.1+build", "1.2.0-rc.1+build"),
        ] {
            assert_eq!(as_semver(written).as_deref(), Some(read));
        }
        for written in ["", "nightly", "1.2.3.4", "1..2", "1.2.3-", "1.2.x"] {
            assert_eq!(as_semver(written), None, "{written}");
        }
    }
}
