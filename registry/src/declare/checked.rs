//! Describes the file that `Builder::check_file` checks.

use std::path::PathBuf;

/// The kind of file that [`Builder::check_file`](crate::Builder::check_file) is asked to check.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FileKind {
    /// One policy file, or a whole policy folder. The folder holds `policy.toml`, `policy.d` and
    /// the system's defaults.
    Policy,
    /// A project's config file. It can be checked without being trusted.
    Project,
    /// A user's config file. All its profiles are checked too.
    Config,
    /// A plugin's manifest, or a folder of manifests.
    Manifest,
    /// A publisher's rules for roll-outs and kill switches.
    #[cfg(feature = "rollout")]
    Rules,
}

/// The file that is being checked. The registry reads this file instead of the files that are
/// installed on this machine.
#[derive(Debug, Clone)]
pub(crate) struct CheckedFile {
    pub kind: FileKind,
    pub path: PathBuf,
}
