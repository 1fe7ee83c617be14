//! What outlives the cache, in `rollout.json` in the home. Format 1 is [`Installation`] as JSON.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::decisions::{Context, HostContext};
use crate::files::{self, FolderLock};
use crate::report::{Diagnostic, Location, Problem};

const FORMAT: u32 = 1;
const MAX_BYTES: u64 = 16 << 20;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Installation {
    format: u32,
    /// Random, and made once.
    pub id: String,
    /// From the host's last start.
    #[serde(default)]
    pub host: HostContext,
    /// Of the user's file in the home.
    #[serde(default)]
    from_file: FromFile,
    /// By the name that [`FileName::Other`] has.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    from_other_files: BTreeMap<String, FromFile>,
}

/// What a file said when it could last be read. Without it, a start with a broken file could not
/// tell which kills are its own, nor that the user has said no.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FromFile {
    pub url: Option<String>,
    pub id: Option<String>,
    pub enabled: Option<bool>,
    pub context: Context,
}

impl FromFile {
    /// Takes from `weaker` what is not set yet.
    pub(super) fn add_weaker(&mut self, weaker: Self) {
        self.url = self.url.take().or(weaker.url);
        self.id = self.id.take().or(weaker.id);
        self.enabled = self.enabled.or(weaker.enabled);
        for (name, value) in weaker.context {
            self.context.entry(name).or_insert(value);
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum FileName {
    /// The user's file in the home.
    Usual,
    Other(String),
}

/// What a process has to record.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Update {
    pub host: Option<HostContext>,
    pub files: Vec<(FileName, FromFile)>,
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

    pub fn remembered(&self, file: &FileName) -> FromFile {
        let FileName::Other(name) = file else { return self.from_file.clone() };
        if let Some(values) = self.from_other_files.get(name) {
            return values.clone();
        }
        // A folder that cannot be listed stands for the files in it, of which the last wins.
        let mut merged = FromFile::default();
        for (_, values) in self.files_in(Path::new(name)).rev() {
            merged.add_weaker(values.clone());
        }
        merged
    }

    /// What is remembered of the files in `folder`, in name order.
    pub fn files_in(&self, folder: &Path) -> impl DoubleEndedIterator<Item = (&String, &FromFile)> {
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
                FileName::Usual => self.from_file = values.clone(),
                FileName::Other(name) if *values == FromFile::default() => {
                    self.from_other_files.remove(name);
                }
                FileName::Other(name) => {
                    self.from_other_files.insert(name.clone(), values.clone());
                }
            }
        }
    }

    /// Applies `update` to what the file holds now, so that processes that start together get one
    /// id. Only a file that is missing or damaged is replaced by `self`, the latter with a warning.
    pub fn save(self, path: &Path, update: &Update) -> io::Result<(Self, Option<Diagnostic>)> {
        let home = files::folder_of(path);
        files::create_private_folder(home)?;
        let lock = FolderLock::acquire(home, path)?;
        let (mut installation, warning) = match Self::read(path) {
            Ok(found) => (found.unwrap_or(self), None),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                let message = "the file was damaged, so the installation may have a new id";
                let warning = Diagnostic::warning(Problem::BrokenStore, message);
                (self, Some(warning.at(Location::file(path))))
            }
            Err(error) => return Err(error),
        };
        installation.apply(update);
        // A later format has more in it than we would write back.
        if installation.format <= FORMAT {
            files::replace(&lock, path, &serde_json::to_vec_pretty(&installation)?)?;
        }
        Ok((installation, warning))
    }
}
