//! Converting the program's version to the form `1.2.3`, for the roll-out rules. Unleash's
//! `SEMVER_` operators accept only that form.

use unleash_types::client_features::{Constraint, Operator};

use crate::load::Context;

/// The context property that holds the version as the program wrote it.
const VERSION: &str = "version";
/// The context property that holds the converted version. This property is separate from `version`,
/// so that operators such as `IN` still compare the original text.
const AS_SEMVER: &str = "versionAsSemver";

/// Converts a version to strict semver, or returns `None` if that is not possible. Loose forms such
/// as `v1.2.3`, `1.2`, `2026.01.5` and `1.2.3 (abc123)` are accepted.
pub(super) fn as_semver(version: &str) -> Option<String> {
    let word = version.trim_start().trim_start_matches(['v', 'V']).split([' ', '(']).next()?;
    let (numbers, suffix) = word.split_at(word.find(['-', '+']).unwrap_or(word.len()));
    let mut numbers = numbers.split('.').map(|part| part.parse::<u64>().ok());
    // A number that is left out counts as 0.
    let major = numbers.next().unwrap_or(Some(0))?;
    let minor = numbers.next().unwrap_or(Some(0))?;
    let patch = numbers.next().unwrap_or(Some(0))?;
    let text = format!("{major}.{minor}.{patch}{suffix}");
    if numbers.next().is_some() || semver::Version::parse(&text).is_err() {
        return None;
    }
    Some(text)
}

pub(super) fn is_semver_operator(operator: &Operator) -> bool {
    use Operator::{SemverEq, SemverGt, SemverGte, SemverLt, SemverLte};
    matches!(operator, SemverEq | SemverGt | SemverGte | SemverLt | SemverLte)
}

/// Redirects a `SEMVER_` constraint from `version` to the converted version, which [`with_semver`]
/// adds. Other constraints stay unchanged.
pub(super) fn redirect_to_semver(constraint: &mut Constraint) {
    if constraint.context_name == VERSION && is_semver_operator(&constraint.operator) {
        constraint.context_name = AS_SEMVER.to_owned();
    }
}

/// A copy of `context` that also holds the converted version.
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
        for (written, expected) in [
            ("v1.2.3", "1.2.3"),
            ("1.2", "1.2.0"),
            ("7", "7.0.0"),
            (" 1.2.3 (abc123 2026-01-05)", "1.2.3"),
            ("2026.01.5", "2026.1.5"),
            ("V1.2-rc.1+build", "1.2.0-rc.1+build"),
        ] {
            assert_eq!(as_semver(written).as_deref(), Some(expected));
        }
        for written in ["", "nightly", "1.2.3.4", "1..2", "1.2.3-", "1.2.x"] {
            assert_eq!(as_semver(written), None, "{written}");
        }
    }
}
