//! A workspace's files in the home. `secrets.enc` is the original, and the others are made from it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use jarvis_registry::__private::{FolderLock, create_private_folder, read_limited, replace};
use jarvis_registry::{Diagnostic, Location, Problem};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::rules::{self, is_exported};
use super::seal::{self, Key, OpenError};
use super::shell;

const STORES: &str = "workspaces";
const KEY: &str = "workspaces.key";
/// Changes with every save in any workspace, so that a shell has one file to look at.
pub(super) const STAMP: &str = "workspaces.stamp";
const BLOB: &str = "secrets.enc";
const PROXY_ENV: &str = "proxy.env";
const GENERATION: &str = "env.generation";
/// Whose store this is, since the folder's name is a hash: a line with the format, then the path.
const DIRECTORY: &str = "directory";
const DIRECTORY_FORMAT: &[u8] = b"1\n";
/// Room for a full workspace in which every character needs escaping.
const MAX_FILE_BYTES: u64 = 8 << 20;

pub(super) type Variables = BTreeMap<String, String>;

#[derive(Debug, Clone)]
pub(super) struct Store {
    home: PathBuf,
    pub directory: PathBuf,
    pub folder: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
struct Contents {
    generation: u64,
    variables: Variables,
}

/// 32 hexadecimal digits of SHA-256.
pub(super) fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Store {
    pub fn new(home: &Path, directory: &Path) -> Self {
        // On Windows, `\\?\C:\x` and `C:\x` must get one id.
        let directory = dunce::simplified(directory);
        let folder = home.join(STORES).join(digest(directory.as_os_str().as_encoded_bytes()));
        Self { home: home.to_owned(), directory: directory.to_owned(), folder }
    }

    pub fn exists(&self) -> bool {
        self.folder.join(BLOB).exists()
    }

    pub fn proxy_env_path(&self) -> PathBuf {
        self.folder.join(PROXY_ENV)
    }

    pub fn variables(&self) -> Result<Variables, Diagnostic> {
        Ok(self.open()?.unwrap_or_default().variables)
    }

    pub fn exported(&self) -> Result<Variables, Diagnostic> {
        self.variables().map(exported)
    }

    /// Every store in `home`. The directory is empty for one that has not recorded it.
    pub fn all(home: &Path) -> Result<Vec<Self>, Diagnostic> {
        let stores = home.join(STORES);
        let entries = match fs::read_dir(&stores).and_then(Iterator::collect::<io::Result<Vec<_>>>)
        {
            Ok(entries) => entries,
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(Diagnostic::io("list the folder", &stores, &error)),
        };
        let found = entries.iter().map(fs::DirEntry::path).map(|folder| {
            let recorded = recorded_directory(&folder).map(|directory| Self::new(home, &directory));
            recorded.filter(|store| store.folder == folder).unwrap_or_else(|| Self {
                home: home.to_owned(),
                directory: PathBuf::new(),
                folder,
            })
        });
        Ok(found.filter(Self::exists).collect())
    }

    /// That of the nearest of `directory` and its ancestors that has variables.
    pub fn nearest(home: &Path, directory: &Path) -> Result<Option<Self>, Diagnostic> {
        for ancestor in directory.ancestors() {
            let store = Self::new(home, ancestor);
            if !store.variables()?.is_empty() {
                return Ok(Some(store));
            }
        }
        Ok(None)
    }

    /// One lock for the home, since the key and the stamp are every workspace's.
    pub fn lock(&self) -> Result<FolderLock, Diagnostic> {
        create_private_folder(&self.home)
            .and_then(|()| FolderLock::acquire(&self.home, &self.home.join(STAMP)))
            .map_err(|error| Diagnostic::io("save in the folder", &self.home, &error))
    }

    /// Returns the names that changed. Even with none, it repairs the derived files.
    pub fn save(&self, changes: &[(&str, Option<&str>)]) -> Result<Vec<String>, Diagnostic> {
        if !self.exists() && changes.iter().all(|(_, value)| value.is_none()) {
            return Ok(Vec::new());
        }
        self.edit(&self.lock()?, |variables| {
            for &(name, value) in changes {
                match value {
                    Some(value) => variables.insert(name.to_owned(), value.to_owned()),
                    None => variables.remove(name),
                };
            }
        })
    }

    /// Like [`save`](Self::save), for any change.
    pub fn edit(
        &self,
        lock: &FolderLock,
        change: impl FnOnce(&mut Variables),
    ) -> Result<Vec<String>, Diagnostic> {
        let mut contents = self.open()?.unwrap_or_default();
        let before = contents.variables.clone();
        change(&mut contents.variables);
        let names: BTreeSet<_> = before.keys().chain(contents.variables.keys()).collect();
        let differs = |name: &&String| before.get(*name) != contents.variables.get(*name);
        let changed: Vec<_> = names.into_iter().filter(differs).cloned().collect();

        if !changed.is_empty() {
            rules::require_room(&contents.variables)?;
            // A store that was deleted or restored from a backup must not count backwards.
            let published = fs::read_to_string(self.folder.join(GENERATION))
                .ok()
                .and_then(|text| text.trim().parse().ok());
            contents.generation = contents.generation.max(published.unwrap_or(0)).saturating_add(1);
            let key = self.key_for_saving(lock)?;
            write(lock, &self.folder.join(BLOB), || {
                seal::seal(&key, &serde_json::to_vec(&contents)?)
            })?;
        }
        self.publish(lock, contents)?;
        Ok(changed)
    }

    /// The counter goes last: until it is right, the next save does all of this again.
    fn publish(&self, lock: &FolderLock, contents: Contents) -> Result<(), Diagnostic> {
        let variables = exported(contents.variables);
        let derived = [
            (DIRECTORY, [DIRECTORY_FORMAT, self.directory.as_os_str().as_encoded_bytes()].concat()),
            (PROXY_ENV, shell::posix_exports(&variables).into()),
            ("proxy.fish", shell::fish_exports(&variables).into()),
        ];
        let counter = format!("{}\n", contents.generation);
        let holds = |name, bytes: &[u8]| {
            read(&self.folder.join(name)).is_ok_and(|found| found.as_deref() == Some(bytes))
        };
        if holds(GENERATION, counter.as_bytes())
            && derived.iter().all(|(name, bytes)| holds(name, bytes))
        {
            return Ok(());
        }
        for (name, bytes) in derived {
            write(lock, &self.folder.join(name), || Ok(bytes))?;
        }
        write(lock, &self.home.join(STAMP), || {
            Ok(format!("{}\n", digest(&seal::random::<16>()?)).into())
        })?;
        write(lock, &self.folder.join(GENERATION), || Ok(counter.into()))
    }

    fn open(&self) -> Result<Option<Contents>, Diagnostic> {
        let path = self.folder.join(BLOB);
        let Some(blob) = read(&path)? else {
            return Ok(None);
        };
        let key = self.key()?.ok_or_else(|| self.lost_key("is missing"))?;
        // serde's errors would quote the contents.
        let contents = seal::open(&key, &blob)
            .and_then(|json| serde_json::from_slice(&json).map_err(|_| OpenError::Damaged));
        contents.map(Some).map_err(|unopened| {
            let (message, fix) = match unopened {
                OpenError::Damaged => (
                    format!("the workspace's store is damaged, or {KEY} is not the key that it was saved with"),
                    format!("restore both from a backup, or delete this file to start again; {PROXY_ENV} beside it has the last values"),
                ),
                OpenError::Newer(version) => (
                    format!("the workspace's store is damaged, or is in a later format ({version})"),
                    "use the version that saved it, or restore it from a backup".to_owned(),
                ),
            };
            Diagnostic::error(Problem::BrokenStore, message).at(Location::file(&path)).with_fix(fix)
        })
    }

    fn key(&self) -> Result<Option<Key>, Diagnostic> {
        let bytes = read(&self.home.join(KEY))?;
        bytes.map(|bytes| bytes.try_into().map_err(|_| self.lost_key("is damaged"))).transpose()
    }

    /// A new key beside old stores would make restoring the lost one cost the new ones.
    fn key_for_saving(&self, lock: &FolderLock) -> Result<Key, Diagnostic> {
        if let Some(key) = self.key()? {
            return Ok(key);
        }
        let mut stores = fs::read_dir(self.home.join(STORES)).into_iter().flatten().flatten();
        if stores.any(|store| store.path().join(BLOB).exists()) {
            return Err(self.lost_key("is missing"));
        }
        write(lock, &self.home.join(KEY), || seal::random::<32>().map(Vec::from))?;
        self.key()?.ok_or_else(|| self.lost_key("is missing"))
    }

    fn lost_key(&self, state: &str) -> Diagnostic {
        Diagnostic::error(Problem::BrokenStore, format!("the key to the workspaces' variables {state}"))
            .at(Location::file(&self.home.join(KEY)))
            .with_fix(format!(
                "restore it from a backup, or move it and the folder `{STORES}` away to start again; each {PROXY_ENV} there has the last values"
            ))
    }
}

fn recorded_directory(folder: &Path) -> Option<PathBuf> {
    let record = read(&folder.join(DIRECTORY)).ok()??;
    let path = record.strip_prefix(DIRECTORY_FORMAT)?;
    #[cfg(unix)]
    return Some(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path).into());
    #[cfg(not(unix))]
    str::from_utf8(path).ok().map(PathBuf::from)
}

/// False until a workspace's first save, so that most starts look at one file alone.
pub(super) fn has_any(home: &Path) -> bool {
    home.join(KEY).exists()
}

fn exported(mut variables: Variables) -> Variables {
    variables.retain(|name, _| is_exported(name));
    variables
}

fn read(path: &Path) -> Result<Option<Vec<u8>>, Diagnostic> {
    read_limited(path, MAX_FILE_BYTES)
        .map_err(|error| Diagnostic::io("read the file", path, &error))
}

fn write(
    lock: &FolderLock,
    path: &Path,
    contents: impl FnOnce() -> io::Result<Vec<u8>>,
) -> Result<(), Diagnostic> {
    let folder = path.parent().map_or(Ok(()), create_private_folder);
    folder
        .and_then(|()| replace(lock, path, &contents()?))
        .map_err(|error| Diagnostic::io("save the file", path, &error))
}
