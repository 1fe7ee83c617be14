//! The modes in which a host program can run.

use std::{fmt, ptr};

/// One mode in which a host can run, such as the current implementation or a legacy implementation.
/// Each flag and setting lists the engines that support it. Many hosts have only one engine.
///
/// Declare an engine as a `static`, because engines are compared by address.
#[derive(Debug)]
pub struct Engine {
    name: &'static str,
    /// The environment variable that selects this engine.
    pub(crate) switch: Option<&'static str>,
}

impl Engine {
    /// Creates an engine. Users see `name` in messages and reports.
    pub const fn new(name: &'static str) -> Self {
        Self { name, switch: None }
    }

    /// Names the environment variable that selects this engine. If that variable is true, the host
    /// runs this engine instead of the default one.
    #[must_use]
    pub const fn selected_by(mut self, variable: &'static str) -> Self {
        self.switch = Some(variable);
        self
    }

    /// The engine's name, as users see it.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

impl PartialEq for Engine {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Eq for Engine {}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
