//! Finds keys of `[loop_control]` that are no longer read.

use jarvis_registry::{Diagnostic, Problem, Snapshot};

/// Warns about config keys in `[loop_control]` that were renamed. Nothing reads the old keys, so
/// the user has to rename them.
pub(crate) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let renamed_keys = [
        ("max_retries_per_step", "max_attempts_per_step"),
        ("max_steps_per_run", "max_steps_per_turn"),
    ];
    let Some(table) = snapshot.config().get("loop_control") else {
        return Vec::new();
    };
    let mut warnings = Vec::new();
    for (former_key, current_key) in renamed_keys {
        let Some(value) = table.get(former_key) else { continue };
        let fix = match table.get(current_key) {
            Some(_) => "remove it".to_owned(),
            None => format!("rename it to `{current_key}`"),
        };
        let message = format!("`{former_key}` is no longer read; it is now `{current_key}`");
        let warning = Diagnostic::warning(Problem::Deprecated, message);
        warnings.push(warning.at(value.location()).with_fix(fix));
    }
    warnings
}
