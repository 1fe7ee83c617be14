//! Settings for the agent's main loop: steps, retries and token counts.

use std::num::NonZeroU64;

use jarvis_registry::{Accepts, setting};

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
