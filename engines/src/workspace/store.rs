//! A workspace's files in the home. `secrets.enc` is the truth, and the others derive from it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use jarvis_registry::__private::{FolderLock, create_private_folder, read_limited, replace};
use jarvis_registry::{Diagnostic, Location, Problem};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::rules::{self, is_exported};
use super::seal::{self, Key, Unopened};
use super::shell;

const STORES: &str = "workspaces";
const KEY: &str = "workspaces.key";
/// Changes with every save in any workspace, so that a shell has one file to look at.
pub(super) const STAMP: &str = "workspaces.stamp";
const BLOB: &str = "secrets.enc";
const PROXY_ENV: &str = "proxy.env";
const GENERATION: &str = "env.generation";
/// Room for a full workspace in which every character needs escaping.
const LARGEST_FILE: u64 = 8 << 20;

pub(super) type Variables = BTreeMap<String, String>;

#[derive(Debug, Clone)]
pub(super) struct Store {
    home: PathBuf,
    pub directory: PathBuf,
    folder: PathBuf,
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

    /// Returns the names that changed. Even with none, it mends the derived files.
    pub fn save(&self, changes: &[(&str, Option<&str>)]) -> Result<Vec<String>, Diagnostic> {
        if !self.exists() && changes.iter().all(|(_, value)| value.is_none()) {
            return Ok(Vec::new());
        }
        // One lock for the home, since the key and the stamp are every workspace's.
        let locked = create_private_folder(&self.home)
            .and_then(|()| FolderLock::acquire(&self.home, &self.home.join(STAMP)));
        let lock =
            locked.map_err(|error| Diagnostic::io("save in the folder", &self.home, &error))?;

        let mut contents = self.open()?.unwrap_or_default();
        let before = contents.variables.clone();
        for &(name, value) in changes {
            match value {
                Some(value) => contents.variables.insert(name.to_owned(), value.to_owned()),
                None => contents.variables.remove(name),
            };
        }
        let mut changed: Vec<_> = changes.iter().map(|&(name, _)| name.to_owned()).collect();
        changed.retain(|name| before.get(name) != contents.variables.get(name));
        changed.sort_unstable();
        changed.dedup();

        if !changed.is_empty() {
            rules::require_room(&contents.variables)?;
            // A store that was deleted or restored from a backup must not count backwards.
            let published = fs::read_to_string(self.folder.join(GENERATION))
                .ok()
                .and_then(|text| text.trim().parse().ok());
            contents.generation = contents.generation.max(published.unwrap_or(0)).saturating_add(1);
            let key = self.key_for_saving(&lock)?;
            write(&lock, &self.folder.join(BLOB), || {
                seal::seal(&key, &serde_json::to_vec(&contents)?)
            })?;
        }
        self.publish(&lock, contents)?;
        Ok(changed)
    }

    /// The counter goes last: until it is right, the next save does all of this again.
    fn publish(&self, lock: &FolderLock, contents: Contents) -> Result<(), Diagnostic> {
        let variables = exported(contents.variables);
        let scripts = [
            (PROXY_ENV, shell::posix_exports(&variables)),
            ("proxy.fish", shell::fish_exports(&variables)),
        ];
        let counter = format!("{}\n", contents.generation);
        let holds = |name, text: &str| {
            read(&self.folder.join(name))
                .is_ok_and(|found| found.as_deref() == Some(text.as_bytes()))
        };
        if holds(GENERATION, &counter) && scripts.iter().all(|(name, text)| holds(name, text)) {
            return Ok(());
        }
        for (name, text) in scripts {
            write(lock, &self.folder.join(name), || Ok(text.into()))?;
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
            .and_then(|json| serde_json::from_slice(&json).map_err(|_| Unopened::Damaged));
        contents.map(Some).map_err(|unopened| {
            let (message, fix) = match unopened {
                Unopened::Damaged => (
                    format!("the workspace's store is damaged, or {KEY} is not the key that it was saved with"),
                    format!("restore both from a backup, or delete this file to start again; {PROXY_ENV} beside it has the last values"),
                ),
                Unopened::Newer(version) => (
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

fn exported(mut variables: Variables) -> Variables {
    variables.retain(|name, _| is_exported(name));
    variables
}

fn read(path: &Path) -> Result<Option<Vec<u8>>, Diagnostic> {
    read_limited(path, LARGEST_FILE).map_err(|error| Diagnostic::io("read the file", path, &error))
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
