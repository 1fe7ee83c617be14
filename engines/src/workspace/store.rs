//! Reads and writes the files in which a workspace's variables are saved.
//!
//! A workspace is a directory for which the user has saved environment variables. Each workspace
//! has a folder under `workspaces/` in Jarvis's home folder. We call that folder the workspace's
//! store. In a store, the encrypted file `secrets.enc` holds the variables, and the other files in
//! the folder are generated from that file.
//!
//! A save locks the home and replaces each file, `secrets.enc` first. After a crash between the
//! files, the next save repairs the others.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use jarvis_registry::__private::{FolderLock, create_private_folder, read_limited, replace};
use jarvis_registry::{Diagnostic, Location, Problem};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::encryption::{self, DecryptError, Key};
use super::rules::{self, is_exported};
use super::shell;

const STORES_FOLDER: &str = "workspaces";
/// The file in the home that holds the encryption key of all stores.
const KEY_FILE: &str = "workspaces.key";
/// A file in the home. Every save in any workspace gives it new random contents, so the shell hook
/// can detect a change by reading this one file.
pub(super) const STAMP_FILE: &str = "workspaces.stamp";
const ENCRYPTED_FILE: &str = "secrets.enc";
const PROXY_ENV: &str = "proxy.env";
/// The file that holds a copy of [`Contents::generation`], as plain text.
const GENERATION_FILE: &str = "env.generation";
/// The file that records the workspace's directory, because the store's name is only a hash of the
/// directory's path. The file holds [`DIRECTORY_FILE_HEADER`] and then the path.
const DIRECTORY_FILE: &str = "directory";
/// The first line of [`DIRECTORY_FILE`], which gives the version of its format.
const DIRECTORY_FILE_HEADER: &[u8] = b"1\n";
/// This limit is large enough for a full workspace, even if JSON has to escape every character.
const MAX_FILE_BYTES: u64 = 8 << 20;

pub(super) type Variables = BTreeMap<String, String>;

#[derive(Debug, Clone)]
pub(super) struct Store {
    home: PathBuf,
    /// The project directory that the variables belong to.
    pub directory: PathBuf,
    /// The folder in the home that holds the store's files.
    pub folder: PathBuf,
}

/// The decrypted contents of `secrets.enc`.
#[derive(Default, Serialize, Deserialize)]
struct Contents {
    /// A counter that goes up with every change.
    generation: u64,
    variables: Variables,
}

/// Returns the first half of the SHA-256 hash of `bytes`, as 32 hexadecimal digits.
pub(super) fn digest(bytes: &[u8]) -> String {
    base16ct::lower::encode_string(&Sha256::digest(bytes)[..16])
}

impl Store {
    pub fn new(home: &Path, directory: &Path) -> Self {
        // On Windows, `\\?\C:\x` and `C:\x` are the same directory, so they must get the same
        // store.
        let directory = dunce::simplified(directory);
        let folder =
            home.join(STORES_FOLDER).join(digest(directory.as_os_str().as_encoded_bytes()));
        Self { home: home.to_owned(), directory: directory.to_owned(), folder }
    }

    pub fn exists(&self) -> bool {
        self.folder.join(ENCRYPTED_FILE).exists()
    }

    pub fn exports_file_path(&self) -> PathBuf {
        self.folder.join(PROXY_ENV)
    }

    pub fn variables(&self) -> Result<Variables, Diagnostic> {
        Ok(self.read_contents()?.unwrap_or_default().variables)
    }

    /// Returns the variables that are given to shells and commands.
    pub fn exported_variables(&self) -> Result<Variables, Diagnostic> {
        self.variables().map(keep_exported)
    }

    /// Lists every store in `home`. `directory` is empty for a store that has not recorded one.
    pub fn all(home: &Path) -> Result<Vec<Self>, Diagnostic> {
        let stores_folder = home.join(STORES_FOLDER);
        let entries = match fs::read_dir(&stores_folder)
            .and_then(Iterator::collect::<io::Result<Vec<_>>>)
        {
            Ok(entries) => entries,
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(Diagnostic::io("list the folder", &stores_folder, &error)),
        };
        let mut stores = Vec::new();
        for entry in entries {
            let folder = entry.path();
            let recorded_store =
                recorded_directory(&folder).map(|directory| Self::new(home, &directory));
            let store = match recorded_store {
                // We trust the recorded directory only if its hash matches the folder's name.
                Some(store) if store.folder == folder => store,
                _ => Self { home: home.to_owned(), directory: PathBuf::new(), folder },
            };
            if store.exists() {
                stores.push(store);
            }
        }
        Ok(stores)
    }

    /// Locks the whole home and not only this store, because all stores share the key file and the
    /// stamp file.
    pub fn lock(&self) -> Result<FolderLock, Diagnostic> {
        create_private_folder(&self.home)
            .and_then(|()| FolderLock::acquire(&self.home, &self.home.join(STAMP_FILE)))
            .map_err(|error| Diagnostic::io("save in the folder", &self.home, &error))
    }

    /// Sets or removes variables, and returns the names that changed. Even if nothing changed, this
    /// repairs the generated files.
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

    /// Like [`save`](Self::save), but `change` may edit the variables in any way.
    pub fn edit(
        &self,
        lock: &FolderLock,
        change: impl FnOnce(&mut Variables),
    ) -> Result<Vec<String>, Diagnostic> {
        let mut contents = self.read_contents()?.unwrap_or_default();
        let previous_variables = contents.variables.clone();
        change(&mut contents.variables);
        let names: BTreeSet<_> =
            previous_variables.keys().chain(contents.variables.keys()).collect();
        let differs =
            |name: &&String| previous_variables.get(*name) != contents.variables.get(*name);
        let changed_names: Vec<_> = names.into_iter().filter(differs).cloned().collect();

        if !changed_names.is_empty() {
            rules::ensure_within_size_limit(&contents.variables)?;
            // `secrets.enc` may have been deleted or restored from a backup. We also read the
            // plain-text copy of the counter, so that the counter never goes down.
            let plain_text_generation = fs::read_to_string(self.folder.join(GENERATION_FILE))
                .ok()
                .and_then(|text| text.trim().parse().ok());
            contents.generation =
                contents.generation.max(plain_text_generation.unwrap_or(0)).saturating_add(1);
            let key = self.key_for_saving(lock)?;
            write(lock, &self.folder.join(ENCRYPTED_FILE), || {
                encryption::encrypt(&key, &serde_json::to_vec(&contents)?)
            })?;
        }
        self.write_generated_files(lock, contents)?;
        Ok(changed_names)
    }

    /// Writes the files that are generated from `contents`, unless they are already up to date.
    ///
    /// The generation file is written last. If we are interrupted, the generation file is still out
    /// of date, and so the next save writes all the files again.
    fn write_generated_files(
        &self,
        lock: &FolderLock,
        contents: Contents,
    ) -> Result<(), Diagnostic> {
        let variables = keep_exported(contents.variables);
        let generated_files = [
            (
                DIRECTORY_FILE,
                [DIRECTORY_FILE_HEADER, self.directory.as_os_str().as_encoded_bytes()].concat(),
            ),
            (PROXY_ENV, shell::posix_exports(&variables).into()),
            ("proxy.fish", shell::fish_exports(&variables).into()),
        ];
        let counter = format!("{}\n", contents.generation);
        let is_up_to_date = |name, bytes: &[u8]| {
            read(&self.folder.join(name))
                .is_ok_and(|current_bytes| current_bytes.as_deref() == Some(bytes))
        };
        if is_up_to_date(GENERATION_FILE, counter.as_bytes())
            && generated_files.iter().all(|(name, bytes)| is_up_to_date(name, bytes))
        {
            return Ok(());
        }
        for (name, bytes) in generated_files {
            write(lock, &self.folder.join(name), || Ok(bytes))?;
        }
        write(lock, &self.home.join(STAMP_FILE), || {
            Ok(format!("{}\n", digest(&encryption::random_bytes::<16>()?)).into())
        })?;
        write(lock, &self.folder.join(GENERATION_FILE), || Ok(counter.into()))
    }

    fn read_contents(&self) -> Result<Option<Contents>, Diagnostic> {
        let path = self.folder.join(ENCRYPTED_FILE);
        let Some(encrypted) = read(&path)? else {
            return Ok(None);
        };
        let key = self.read_key()?.ok_or_else(|| self.key_error("is missing"))?;
        // Discard serde's error, because its message could quote a secret.
        let contents = encryption::decrypt(&key, &encrypted)
            .and_then(|json| serde_json::from_slice(&json).map_err(|_| DecryptError::Damaged));
        contents.map(Some).map_err(|error| {
            let (message, fix) = match error {
                DecryptError::Damaged => (
                    format!("the workspace's store is damaged, or {KEY_FILE} is not the key that it was saved with"),
                    format!("restore both from a backup, or delete this file to start again; {PROXY_ENV} beside it has the last values"),
                ),
                DecryptError::NewerFormat(version) => (
                    format!("the workspace's store is damaged, or is in a later format ({version})"),
                    "use the version that saved it, or restore it from a backup".to_owned(),
                ),
            };
            Diagnostic::error(Problem::BrokenStore, message).at(Location::file(&path)).with_fix(fix)
        })
    }

    fn read_key(&self) -> Result<Option<Key>, Diagnostic> {
        let bytes = read(&self.home.join(KEY_FILE))?;
        bytes.map(|bytes| bytes.try_into().map_err(|_| self.key_error("is damaged"))).transpose()
    }

    /// Returns the encryption key, and creates it at the very first save.
    ///
    /// If the key is missing while stores exist, this fails instead of creating a new key.
    /// Otherwise some stores would need the old key and other stores the new key, and no backup
    /// could restore both.
    fn key_for_saving(&self, lock: &FolderLock) -> Result<Key, Diagnostic> {
        if let Some(key) = self.read_key()? {
            return Ok(key);
        }
        let mut stores =
            fs::read_dir(self.home.join(STORES_FOLDER)).into_iter().flatten().flatten();
        if stores.any(|store| store.path().join(ENCRYPTED_FILE).exists()) {
            return Err(self.key_error("is missing"));
        }
        write(lock, &self.home.join(KEY_FILE), || encryption::random_bytes::<32>().map(Vec::from))?;
        self.read_key()?.ok_or_else(|| self.key_error("is missing"))
    }

    /// Returns an error about the encryption key's file. `state` ends the message, for example with
    /// "is missing".
    fn key_error(&self, state: &str) -> Diagnostic {
        Diagnostic::error(Problem::BrokenStore, format!("the key to the workspaces' variables {state}"))
            .at(Location::file(&self.home.join(KEY_FILE)))
            .with_fix(format!(
                "restore it from a backup, or move it and the folder `{STORES_FOLDER}` away to start again; each {PROXY_ENV} there has the last values"
            ))
    }
}

fn recorded_directory(folder: &Path) -> Option<PathBuf> {
    let record = read(&folder.join(DIRECTORY_FILE)).ok()??;
    let path = record.strip_prefix(DIRECTORY_FILE_HEADER)?;
    #[cfg(unix)]
    return Some(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(path).into());
    #[cfg(not(unix))]
    str::from_utf8(path).ok().map(PathBuf::from)
}

/// Whether any workspace in `home` was ever saved. This checks for a single file, which keeps
/// start-up fast for users who have no workspaces.
pub(super) fn any_workspace_was_saved(home: &Path) -> bool {
    home.join(KEY_FILE).exists()
}

fn keep_exported(mut variables: Variables) -> Variables {
    variables.retain(|name, _| is_exported(name));
    variables
}

fn read(path: &Path) -> Result<Option<Vec<u8>>, Diagnostic> {
    read_limited(path, MAX_FILE_BYTES)
        .map_err(|error| Diagnostic::io("read the file", path, &error))
}

/// Replaces the file at `path` atomically. An error from `make_contents` is also reported as a
/// failed save.
fn write(
    lock: &FolderLock,
    path: &Path,
    make_contents: impl FnOnce() -> io::Result<Vec<u8>>,
) -> Result<(), Diagnostic> {
    let folder = path.parent().map_or(Ok(()), create_private_folder);
    folder
        .and_then(|()| replace(lock, path, &make_contents()?))
        .map_err(|error| Diagnostic::io("save the file", path, &error))
}
