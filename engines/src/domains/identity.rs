//! Settings for the name that the agent uses for itself.

use jarvis_registry::{Accepts, setting};

use crate::V2;

setting! {
    /// The agent's name in its system prompt.
    pub static NAME: Option<String> = {
        env: "JARVIS_CODE_IDENTITY_NAME",
        config: "identity.name",
        engines: [V2],
    };

    /// A machine-readable form of the name, which MCP servers and outside providers see.
    pub static SLUG: Option<String> = {
        env: "JARVIS_CODE_IDENTITY_SLUG",
        accepts: Accepts::parsed("any text, which is reduced to a-z, 0-9 and dashes", |text| Some(slug(text))),
        config: "identity.slug",
        engines: [V2],
        fallback: NAME,
    };
}

fn slug(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let words: Vec<_> =
        lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "agent".to_owned() } else { words.join("-") }
}
