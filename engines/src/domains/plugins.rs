//! Settings for plugins and skills.

use jarvis_registry::setting;

use crate::{LEGACY, V2};

setting! {
    /// Where `/plugins` gets its catalogue: an https, http or file URL, or a path.
    pub static MARKETPLACE_URL: String = {
        env: "JARVIS_CODE_PLUGIN_MARKETPLACE_URL",
        default: "https://code.kimi.com/kimi-code/plugins/marketplace.json",
        engines: [V2, LEGACY],
    };

    /// Gives the model the built-in skills about Jarvis Code itself.
    pub static BUILTIN_PRODUCT_SKILLS: bool = {
        env: "JARVIS_CODE_BUILTIN_PRODUCT_SKILLS",
        config: "builtin_product_skills",
        default: true,
        engines: [V2],
    };
}
