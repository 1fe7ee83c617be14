//! Flags and settings for subagents, and for swarms, which are groups of subagents.

use std::num::NonZeroU64;

use jarvis_registry::{Accepts, Unit, flag, setting};

use crate::{LEGACY, V2};

flag! {
    /// Lets a subagent start with a copy of its caller's conversation.
    pub static SUBAGENT_FORK = {
        id: "subagent-fork",
        title: "Subagent fork",
        env: "JARVIS_CODE_EXPERIMENTAL_SUBAGENT_FORK",
        default: false,
        engines: [V2, LEGACY],
        remote: true,
    };
}

setting! {
    /// Milliseconds after which an `Agent` subagent is stopped. In config.toml, 0 means never.
    pub static TIMEOUT_MS: Option<NonZeroU64> = {
        env: "JARVIS_SUBAGENT_TIMEOUT_MS",
        accepts: Accepts::TIMEOUT_MS,
        unit: Unit::Milliseconds,
        config: "subagent.timeout_ms",
        project: true,
        default: 7_200_000,
        engines: [V2, LEGACY],
    };

    /// Milliseconds after which an `AgentSwarm` subagent is stopped. In config.toml, 0 means never.
    pub static SWARM_TIMEOUT_MS: Option<NonZeroU64> = {
        env: "JARVIS_CODE_SWARM_TIMEOUT_MS",
        accepts: Accepts::TIMEOUT_MS,
        unit: Unit::Milliseconds,
        config: "swarm.timeout_ms",
        project: true,
        default: 7_200_000,
        engines: [V2, LEGACY],
    };

    /// Throttles a swarm's start to this many subagents. With no value they all start together.
    pub static SWARM_MAX_CONCURRENCY: Option<u64> = {
        env: "JARVIS_CODE_AGENT_SWARM_MAX_CONCURRENCY",
        accepts: Accepts::POSITIVE,
        engines: [V2, LEGACY],
        fatal: true,
    };
}
