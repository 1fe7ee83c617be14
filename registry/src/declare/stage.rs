//! How far along a flag is.

use std::fmt;

use serde::Serialize;

/// How far along a flag is. A declaration writes it as `stage: beta`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// For the program's own developers. It is listed only while it is set, and turning it on warns.
    Internal,
    /// It may change or go.
    #[default]
    Experimental,
    /// Nearly done.
    Beta,
    /// Done.
    Stable,
    /// On its way out. Turning it on warns.
    Deprecated,
}

impl Stage {
    pub(crate) const ALL: [Self; 5] =
        [Self::Internal, Self::Experimental, Self::Beta, Self::Stable, Self::Deprecated];

    /// The name in declarations, manifests and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Internal => "internal",
            Self::Experimental => "experimental",
            Self::Beta => "beta",
            Self::Stable => "stable",
            Self::Deprecated => "deprecated",
        }
    }

    /// Whether users are invited to try it: the master switch turns it on, and the panel offers it.
    #[doc(hidden)]
    pub fn is_on_trial(self) -> bool {
        matches!(self, Self::Experimental | Self::Beta)
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Stage {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// The words that `flag!` takes.
#[expect(non_upper_case_globals, missing_docs)]
pub mod stages {
    use super::Stage;

    pub const internal: Stage = Stage::Internal;
    pub const experimental: Stage = Stage::Experimental;
    pub const beta: Stage = Stage::Beta;
    pub const stable: Stage = Stage::Stable;
    pub const deprecated: Stage = Stage::Deprecated;
}
