//! The file `rollout.json` in the program's home folder. The file holds the installation's id and
//! the last known roll-out settings. It is separate from the cache of rules, so that deleting the
//! cache loses neither. Format 1 of the file is [`Installation`] as JSON.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::decisions::{Context, HostContext};
use crate::files::{self, FolderLock};
use crate::report::{Diagnostic, Location, Problem};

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
    /// The last known settings of the user's config file in the home folder.
    #[serde(default)]
    from_file: SettingValues,
    /// The last known settings of all other config files, keyed by path (see
    /// [`FileIdentity::Other`]).
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    from_other_files: BTreeMap<String, SettingValues>,
}

/// The roll-out settings that one config file, or another source, gives.
///
/// A file's settings are remembered in case the file becomes unreadable later. The program then
/// still knows the URL of the roll-out rules, so the kill switches in those rules still apply. The
/// program also still knows whether the user has turned roll-outs off.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SettingValues {
    pub url: Option<String>,
    pub id: Option<String>,
    pub enabled: Option<bool>,
    pub context: Context,
}

impl SettingValues {
    /// Fills each setting that has no value yet from `weaker`, a source with lower precedence.
    pub(super) fn add_weaker(&mut self, weaker: Self) {
        self.url = self.url.take().or(weaker.url);
        self.id = self.id.take().or(weaker.id);
        self.enabled = self.enabled.or(weaker.enabled);
        for (name, value) in weaker.context {
            self.context.entry(name).or_insert(value);
        }
    }
}

/// Identifies the config file that remembered settings belong to.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum FileIdentity {
    /// The user's config file, at its usual path in the home folder.
    Usual,
    /// Any other file, by its path. For a table inside a file, the text is the path, then `#`, then
    /// the table's config key.
    Other(String),
}

/// The changes that this process needs to save in `rollout.json`.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Update {
    pub host: Option<HostContext>,
    pub files: Vec<(FileIdentity, SettingValues)>,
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

    /// The last known settings of `file`.
    pub fn remembered(&self, file: &FileIdentity) -> SettingValues {
        let FileIdentity::Other(name) = file else { return self.from_file.clone() };
        if let Some(values) = self.from_other_files.get(name) {
            return values.clone();
        }
        // `name` may be the path of a folder that cannot be listed. In that case, merge the
        // remembered settings of the folder's files. The last file in name order wins.
        let mut merged = SettingValues::default();
        for (_, values) in self.files_in(Path::new(name)).rev() {
            merged.add_weaker(values.clone());
        }
        merged
    }

    /// The remembered settings of each file in `folder`, in name order.
    pub fn files_in(
        &self,
        folder: &Path,
    ) -> impl DoubleEndedIterator<Item = (&String, &SettingValues)> {
        self.from_other_files
            .iter()
            .filter(move |(path, _)| Path::new(path).parent() == Some(folder))
    }

    pub fn apply(&mut self, update: &Update) {
        if let Some(host) = &update.host {
            self.host = host.clone();
        }
        for (file, values) in &update.files {
            match file {
                FileIdentity::Usual => self.from_file = values.clone(),
                FileIdentity::Other(name) if *values == SettingValues::default() => {
                    self.from_other_files.remove(name);
                }
                FileIdentity::Other(name) => {
                    self.from_other_files.insert(name.clone(), values.clone());
                }
            }
        }
    }

    /// Reads the file again under a lock, applies `update`, and saves the file. The lock ensures
    /// that processes that start at the same time get the same id. `self` is used only if the file
    /// is missing or damaged.
    ///
    /// Returns the updated installation, and a warning if the file was damaged.
    pub fn save(self, path: &Path, update: &Update) -> io::Result<(Self, Option<Diagnostic>)> {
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
        installation.apply(update);
        // A file in a newer format is not rewritten, since the fields that this version does not
        // know would be lost.
        if installation.format <= FORMAT {
            files::replace(&lock, path, &serde_json::to_vec_pretty(&installation)?)?;
        }
        Ok((installation, warning))
    }
}
