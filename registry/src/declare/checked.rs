//! A file that is read only to be checked, in place of those that this machine has.

use std::path::PathBuf;

/// What [`Builder::check_file`](crate::Builder::check_file) takes a file to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FileKind {
    /// One file of a policy, or the folder that holds `policy.toml`, `policy.d` and the system's
    /// defaults.
    Policy,
    /// A project's file. It needs no trust.
    Project,
    /// A user's file, with all its profiles.
    Config,
    /// A plugin's manifest, or a folder of them.
    Manifest,
    /// A publisher's rules for roll-outs and kill switches.
    #[cfg(feature = "rollout")]
    Rules,
}

#[derive(Debug, Clone)]
pub(crate) struct CheckedFile {
    pub kind: FileKind,
    pub path: PathBuf,
}
