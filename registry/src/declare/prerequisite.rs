//! Conditions that a flag depends on. Only the host program can check whether they are met.

use std::{fmt, ptr};

/// A condition that a flag needs, such as a login. Only the host can check it. A prerequisite
/// counts as met until the host reports otherwise, with
/// [`Registry::set_prerequisite`](crate::Registry::set_prerequisite).
///
/// Declare a prerequisite as a `static`, because prerequisites are compared by address.
#[derive(Debug)]
pub struct Prerequisite {
    name: &'static str,
}

impl Prerequisite {
    /// Creates a prerequisite. `name` should complete the sentence "This flag needs ...", as
    /// `"a login"` does.
    pub const fn new(name: &'static str) -> Self {
        Self { name }
    }

    /// The name that was given to [`new`](Self::new).
    pub fn name(&self) -> &'static str {
        self.name
    }
}

impl PartialEq for Prerequisite {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Eq for Prerequisite {}

impl fmt::Display for Prerequisite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
