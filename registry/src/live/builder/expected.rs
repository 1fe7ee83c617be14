//! Checks that the values passed to `Builder::flag` and `Builder::setting` took effect.
//!
//! Tests use those two methods. A test that silently got another value would pass or fail for the
//! wrong reason.

use crate::declare::{Declaration, Flag};
use crate::load::Assignments;
use crate::model::{Diagnostic, Problem, Source, Value};
use crate::resolve::Snapshot;

/// A value that the builder's caller asked for.
#[derive(Clone)]
pub(super) enum ExpectedValue {
    Flag(&'static Flag, bool),
    Setting(&'static Declaration, Value),
}

/// Fails if one of `expected_values` has no effect in `snapshot`.
///
/// If a flag or a setting has no environment variable, the builder applies its expected value as a
/// command-line override. `builder_assignments` holds those overrides.
pub(super) fn ensure_applied(
    snapshot: &Snapshot,
    expected_values: &[ExpectedValue],
    builder_assignments: &Assignments,
) -> Result<(), Diagnostic> {
    for expected in expected_values {
        let (name, has_effect) = match expected {
            ExpectedValue::Flag(flag, enabled) => (flag.id(), snapshot.is_on(flag) == *enabled),
            ExpectedValue::Setting(info, value) => {
                (info.name(), is_setting_applied(snapshot, info, value, builder_assignments))
            }
        };
        if !has_effect {
            let message = format!("the value given for `{name}` has no effect");
            let fix = "check that it is valid, that the engine has it, and that what it needs is given too";
            return Err(Diagnostic::error(Problem::Overridden, message).with_fix(fix));
        }
    }
    Ok(())
}

fn is_setting_applied(
    snapshot: &Snapshot,
    info: &Declaration,
    expected: &Value,
    builder_assignments: &Assignments,
) -> bool {
    let Some(index) = snapshot.catalog().index_of_setting(info) else { return false };
    let explanation = snapshot.explanation_at(index);
    // Parsing can change a value, for example by trimming it. The result may therefore differ from
    // `expected`. It is enough that no other source overrode the builder's value.
    let builder_value_won = match explanation.source() {
        Source::Env => true,
        Source::CommandLine => {
            snapshot.inputs.options.command_line.get(index) == builder_assignments.get(index)
        }
        _ => false,
    };
    builder_value_won || explanation.value() == Some(&info.turned(expected.clone()))
}
