//! What outlives the cache, in `rollout.json` in the home. Format 1 is [`Installation`] as JSON.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::status::{Context, HostContext};
use crate::files::{self, FolderLock};

const FORMAT: u32 = 1;
const MOST_BYTES: u64 = 16 << 20;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Installation {
    format: u32,
    /// Random, and made once.
    pub id: String,
    /// From the host's last start.
    #[serde(default)]
    pub host: HostContext,
    #[serde(default)]
    pub from_file: FromFile,
}

/// What the user's file said when it could last be read. Without it, a start with a broken file
/// could not tell which kills are its own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FromFile {
    pub url: Option<String>,
    pub id: Option<String>,
    pub enabled: Option<bool>,
    pub context: Context,
}

pub(super) fn path(home: &Path) -> PathBuf {
    home.join("rollout.json")
}

impl Installation {
    pub fn new() -> Self {
        Self { format: FORMAT, id: uuid::Uuid::new_v4().to_string(), ..Self::default() }
    }

    pub fn read(path: &Path) -> io::Result<Option<Self>> {
        let damaged = |_| io::Error::new(io::ErrorKind::InvalidData, "it is damaged");
        let bytes = files::read_limited(path, MOST_BYTES)?;
        bytes.map(|bytes| serde_json::from_slice(&bytes).map_err(damaged)).transpose()
    }

    /// Applies `change` to what the file holds now, so that processes that start together get one id.
    pub fn save(path: &Path, change: impl Fn(&mut Self)) -> io::Result<Self> {
        let home = files::folder_of(path);
        files::create_private_folder(home)?;
        let lock = FolderLock::acquire(home, path)?;
        let mut installation = match Self::read(path) {
            Err(error) if error.kind() != io::ErrorKind::InvalidData => return Err(error),
            found => found.ok().flatten().unwrap_or_else(Self::new),
        };
        change(&mut installation);
        // A later format has more in it than we would write back.
        if installation.format <= FORMAT {
            files::replace(&lock, path, &serde_json::to_vec_pretty(&installation)?)?;
        }
        Ok(installation)
    }
}
