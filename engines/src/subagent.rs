//! Flags and settings for subagents, and for swarms, which are groups of subagents.

use std::time::Duration;

use jarvis_registry::{Accepts, Setting, Snapshot, Unit, Value, flag, setting};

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
    pub static TIMEOUT_MS: u64 = {
        env: "JARVIS_SUBAGENT_TIMEOUT_MS",
        accepts: Accepts::TIMEOUT_MS,
        unit: Unit::Milliseconds,
        config: "subagent.timeout_ms",
        project: true,
        default: 7_200_000,
        engines: [V2, LEGACY],
    };

    /// Milliseconds after which an `AgentSwarm` subagent is stopped. In config.toml, 0 means never.
    pub static SWARM_TIMEOUT_MS: u64 = {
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

/// Returns how long an `Agent` subagent may run, or `None` if there is no timeout.
///
/// Prefer this function to reading [`TIMEOUT_MS`]. That setting is a plain number, so it reports
/// "no timeout" as `i32::MAX` milliseconds, about 25 days.
pub fn timeout(snapshot: &Snapshot) -> Option<Duration> {
    read_timeout(snapshot, &TIMEOUT_MS)
}

/// Like [`timeout`], for an `AgentSwarm` subagent and [`SWARM_TIMEOUT_MS`].
pub fn swarm_timeout(snapshot: &Snapshot) -> Option<Duration> {
    read_timeout(snapshot, &SWARM_TIMEOUT_MS)
}

fn read_timeout(snapshot: &Snapshot, setting: &Setting<u64>) -> Option<Duration> {
    // `snapshot.get` turns 0 into `i32::MAX`, so we read the value from `explain_setting`, which
    // keeps the 0.
    let value =
        snapshot.explain_setting(setting.info()).and_then(|explanation| explanation.value());
    if value == Some(&Value::Integer(0)) {
        return None;
    }
    Some(Duration::from_millis(snapshot.get(setting)))
}
