//! Flags for the global search index.

use jarvis_registry::flag;

use crate::{LEGACY, V2};

flag! {
    /// Moves the global search index off the server's main thread.
    pub static SEARCH_WORKER = {
        id: "search_worker",
        title: "Search worker",
        env: "JARVIS_CODE_EXPERIMENTAL_SEARCH_WORKER",
        default: true,
        engines: [V2, LEGACY],
        remote: true,
    };
}
