//! Signing in.

use jarvis_registry::Prerequisite;

/// Report it with `Registry::set_prerequisite` at start-up, and after each login and logout.
pub static MANAGED_LOGIN: Prerequisite = Prerequisite::new("managed OAuth login");
