//! The stages in the life of a flag.

use std::fmt;

use serde::Serialize;

/// How mature a flag's feature is. In a declaration, write the stage in lower case, as in
/// `stage: beta`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// The feature is for the program's own developers. The flag is hidden from lists unless a
    /// source sets it. Turning the flag on gives a warning.
    Internal,
    /// The feature may still change or be removed.
    #[default]
    Experimental,
    /// The feature is nearly finished.
    Beta,
    /// The feature is finished.
    Stable,
    /// The feature will be removed. Turning the flag on gives a warning.
    Deprecated,
}

impl Stage {
    pub(crate) const ALL: [Self; 5] =
        [Self::Internal, Self::Experimental, Self::Beta, Self::Stable, Self::Deprecated];

    /// The stage's name, as it is written in declarations, manifests and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Internal => "internal",
            Self::Experimental => "experimental",
            Self::Beta => "beta",
            Self::Stable => "stable",
            Self::Deprecated => "deprecated",
        }
    }

    /// Whether users are invited to try flags of this stage. The master switch turns such flags on,
    /// and the experiments panel lists them.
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

/// The stages under their lower-case names, so that `flag!` can accept `stage: beta`.
#[expect(non_upper_case_globals, missing_docs)]
pub mod stages {
    use super::Stage;

    pub const internal: Stage = Stage::Internal;
    pub const experimental: Stage = Stage::Experimental;
    pub const beta: Stage = Stage::Beta;
    pub const stable: Stage = Stage::Stable;
    pub const deprecated: Stage = Stage::Deprecated;
}
