//! A plugin for Acme. The host's code never names this flag, and still lists and toggles it.

use acme_host::MAIN;
use jarvis_registry::flag;

flag! {
    /// Marks misspelt words in each page.
    pub static SPELLCHECK = {
        id: "spellcheck",
        title: "Spelling check",
        env: "ACME_SPELLCHECK",
        default: false,
        engines: [MAIN],
    };
}
