//! Settings for the agent's main loop: steps, retries and token counts.

use std::num::NonZeroU64;

use jarvis_registry::{Accepts, Diagnostic, Problem, Snapshot, setting};

use crate::{LEGACY, V2};

setting! {
    /// How many steps one turn may take. With no value there is no limit.
    pub static MAX_STEPS_PER_TURN: Option<NonZeroU64> = {
        env: "JARVIS_LOOP_MAX_STEPS_PER_TURN",
        config: "loop_control.max_steps_per_turn",
        project: true,
        engines: [V2, LEGACY],
    };

    /// The maximum number of attempts at one step, including the first attempt.
    pub static MAX_ATTEMPTS_PER_STEP: u64 = {
        env: "JARVIS_LOOP_MAX_ATTEMPTS_PER_STEP",
        config: "loop_control.max_attempts_per_step",
        project: true,
        default: 10,
        engines: [V2, LEGACY],
        former_env: ["JARVIS_LOOP_MAX_RETRIES_PER_STEP"],
    };

    /// Never gives up on a failed model request, for long unattended runs. Pauses grow to 32 s and
    /// respect `Retry-After`.
    pub static INFINITE_RETRY: bool = {
        env: "JARVIS_CODE_INFINITE_RETRY",
        default: false,
        engines: [V2],
    };

    /// Which count of tokens is shown as the context's size.
    pub static TOKEN_COUNTING_STRATEGY: String = {
        env: "JARVIS_TOKEN_COUNTING_STRATEGY",
        accepts: Accepts::one_of(&["measured+estimated", "measured", "estimated"]),
        config: "token_counting.strategy",
        default: "measured+estimated",
        engines: [V2, LEGACY],
    };
}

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
