//! Flags for how sessions are stored.

use jarvis_registry::flag;

use crate::{LEGACY, V2};

flag! {
    /// Indexes and replays sessions from a minidb read model.
    pub static PERSISTENCE_MINIDB_READMODEL = {
        id: "persistence_minidb_readmodel",
        title: "Minidb read model",
        env: "JARVIS_CODE_EXPERIMENTAL_PERSISTENCE_MINIDB_READMODEL",
        default: true,
        engines: [V2, LEGACY],
        remote: true,
    };
}
