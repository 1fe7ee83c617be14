//! The file `rollout.json` in the program's home folder. The file holds the installation's id, and
//! the version that the host last had. It is separate from the cache of rules, so that deleting the
//! cache loses neither. Format 1 of the file is [`Installation`] as JSON. Other keys are ignored.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::files::{self, FolderLock};
use crate::load::HostContext;
use crate::model::{Diagnostic, Location, Problem};

const FORMAT: u32 = 1;
const MAX_BYTES: u64 = 16 << 20;

/// The contents of `rollout.json`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Installation {
    format: u32,
    /// A random id that is generated once. The id decides whether a gradual roll-out includes this
    /// installation.
    pub id: String,
    /// The version and the properties that the program gave when it last started.
    #[serde(default)]
    pub host: HostContext,
}

pub(super) fn path(home: &Path) -> PathBuf {
    home.join("rollout.json")
}

impl Installation {
    pub fn with_new_id() -> Self {
        Self { format: FORMAT, id: uuid::Uuid::new_v4().to_string(), ..Self::default() }
    }

    pub fn read(path: &Path) -> io::Result<Option<Self>> {
        let damaged = |_| io::Error::new(io::ErrorKind::InvalidData, "it is damaged");
        let bytes = files::read_limited(path, MAX_BYTES)?;
        bytes.map(|bytes| serde_json::from_slice(&bytes).map_err(damaged)).transpose()
    }

    /// Reads the file again under a lock, records the `host` if one is given, and saves the file. The lock ensures
    /// that processes that start at the same time get the same id. `self` is used only if the file
    /// is missing or damaged.
    ///
    /// Returns the updated installation, and a warning if the file was damaged.
    pub fn save(
        self,
        path: &Path,
        host: Option<HostContext>,
    ) -> io::Result<(Self, Option<Diagnostic>)> {
        let home = files::folder_of(path);
        files::create_private_folder(home)?;
        let lock = FolderLock::acquire(home, path)?;
        let (mut installation, warning) = match Self::read(path) {
            Ok(stored) => (stored.unwrap_or(self), None),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                let message = "the file was damaged, so the installation may have a new id";
                let warning = Diagnostic::warning(Problem::BrokenStore, message);
                (self, Some(warning.at(Location::file(path))))
            }
            Err(error) => return Err(error),
        };
        if let Some(host) = host {
            installation.host = host;
        }
        // A file in a newer format is not rewritten, since the fields that this version does not
        // know would be lost.
        if installation.format <= FORMAT {
            files::replace(&lock, path, &serde_json::to_vec_pretty(&installation)?)?;
        }
        Ok((installation, warning))
    }
}
