//! The rules that were last fetched, in `rollout-cache` in the home.
//!
//! A server picks the rules by the token, so each token of a URL has a file of its own. In format 2
//! that is a line of JSON, the [`Header`], and then the rules as they were served. The URL's shared
//! file has the same shape, in format 1, and is the one that version 0.1.1 reads and writes.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use super::fetch::MAX_BYTES;
use super::rules::Rules;
use super::time::Time;
use crate::decisions::{CachePaths, RolloutDecision};
use crate::files::{self, Draft};

const SHARED_FORMAT: u32 = 1;
pub(super) const FORMAT: u32 = 2;
/// Tokens get replaced, and the files of the old ones must not pile up.
const MAX_TOKENS: usize = 8;

/// The answer of one good fetch.
#[derive(Clone)]
pub(super) struct Fetched {
    pub at: Time,
    pub etag: Option<String>,
    pub served: Vec<u8>,
    /// The earlier rule of each kill that `served` has in a form that we do not understand.
    pub last_good_kills: Vec<Rules>,
    /// Only version 0.1.1 keeps its last failure beside the rules.
    pub failure: Option<(Time, String)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    format: u32,
    /// With none, there are no rules.
    fetched_at: Option<Time>,
    etag: Option<String>,
    /// Of the rules, so that a file that is cut off is noticed without parsing them.
    length: Option<usize>,
    #[serde(default)]
    last_good_kills: Vec<Rules>,
    #[serde(skip_serializing)]
    failed_at: Option<Time>,
    #[serde(skip_serializing)]
    failure: Option<String>,
}

pub(super) fn digest(text: &str) -> String {
    Uuid::new_v5(&Uuid::NAMESPACE_URL, text.as_bytes()).simple().to_string()
}

impl CachePaths {
    pub(super) fn new(home: &Path, address: &str, token: Option<&str>) -> Self {
        let (folder, url) = (home.join("rollout-cache"), digest(address));
        let token = digest(&format!("{address}\n{}", token.unwrap_or_default()));
        let rules = folder.join(format!("{url}-{token}"));
        Self { shared: folder.join(url), attempts: rules.with_extension("attempts"), rules }
    }

    pub(super) fn results(&self) -> PathBuf {
        self.rules.with_extension("results")
    }

    /// The file of each token that has had a good fetch from this URL, the latest first.
    pub(super) fn rules_of_all_tokens(&self) -> Vec<PathBuf> {
        let mut paths = self.files_of_all_tokens();
        paths.retain(|path| path.extension().is_none());
        paths
    }

    /// Whether version 0.1.1 has fetched since `time`. A copy that this version wrote has the time of
    /// one of the tokens' files.
    pub(super) fn has_shared_fetch_after(&self, time: Time) -> bool {
        fetched_at(&self.shared).is_some_and(|shared| {
            shared.is_after(time)
                && self.rules_of_all_tokens().iter().all(|path| fetched_at(path) != Some(shared))
        })
    }

    fn files_of_all_tokens(&self) -> Vec<PathBuf> {
        let prefix = format!("{}-", self.shared.file_name().unwrap_or_default().display());
        let mut found = Vec::new();
        for entry in fs::read_dir(files::folder_of(&self.shared)).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(&prefix) {
                let modified = entry.metadata().and_then(|metadata| metadata.modified());
                found.push((Reverse(modified.ok()), entry.path()));
            }
        }
        found.sort();
        found.into_iter().map(|(_, path)| path).collect()
    }

    /// Removes what no process needs any more. A failure only costs room.
    pub(super) fn tidy(&self) {
        Draft::remove_abandoned(files::folder_of(&self.rules));
        let mut latest_tokens = vec![self.rules.clone()];
        for path in self.files_of_all_tokens() {
            let token = path.with_extension("");
            if latest_tokens.contains(&token) {
                continue;
            }
            if latest_tokens.len() < MAX_TOKENS {
                latest_tokens.push(token);
            } else {
                let _ = fs::remove_file(path);
            }
        }
    }
}

pub(super) fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "it is damaged, or in an unknown format")
}

fn open(path: &Path) -> io::Result<Option<(Header, impl Read)>> {
    let Some(file) = files::if_found(files::open_regular(path, File::options().read(true)))? else {
        return Ok(None);
    };
    let (mut reader, mut line) = (BufReader::new(file.take(4 * MAX_BYTES)), Vec::new());
    reader.read_until(b'\n', &mut line)?;
    match serde_json::from_slice::<Header>(&line) {
        Ok(header) if matches!(header.format, SHARED_FORMAT | FORMAT) => Ok(Some((header, reader))),
        _ => Err(damaged()),
    }
}

/// It reads only the file's header.
fn fetched_at(path: &Path) -> Option<Time> {
    open(path).ok()??.0.fetched_at
}

impl Fetched {
    /// `None` if the file has no rules.
    pub fn read(path: &Path) -> io::Result<Option<Self>> {
        let Some((header, mut rest)) = open(path)? else {
            return Ok(None);
        };
        let Some(at) = header.fetched_at else {
            return Ok(None);
        };
        let mut served = Vec::with_capacity(header.length.unwrap_or(0).min(MAX_BYTES as usize));
        rest.read_to_end(&mut served)?;
        if header.length.is_some_and(|length| length != served.len()) {
            return Err(damaged());
        }
        let Header { etag, last_good_kills, failed_at, failure, .. } = header;
        Ok(Some(Self { at, etag, served, last_good_kills, failure: failed_at.zip(failure) }))
    }

    /// Saves the rules as their token's. `asked_at` is when the request for them was made.
    pub fn save(&self, paths: &CachePaths, asked_at: Time) -> io::Result<()> {
        let header = Header {
            format: FORMAT,
            fetched_at: Some(self.at),
            etag: self.etag.clone(),
            length: Some(self.served.len()),
            last_good_kills: self.last_good_kills.clone(),
            failed_at: None,
            failure: None,
        };
        self.write(&paths.rules, &header, asked_at)
    }

    /// Saves them for version 0.1.1, with the `decisions` that it finds under `key`. It gets no
    /// ETag, since its token may be another.
    pub fn save_shared(
        &self,
        paths: &CachePaths,
        asked_at: Time,
        key: &str,
        decisions: &[RolloutDecision],
    ) -> io::Result<()> {
        let header = json!({
            "format": SHARED_FORMAT,
            "fetchedAt": self.at,
            "failuresInARow": 0,
            "jitter": 1.0,
            "results": [[key, decisions]],
            "lastGoodKills": self.last_good_kills,
        });
        self.write(&paths.shared, &header, asked_at)
    }

    fn write(&self, path: &Path, header: &impl Serialize, asked_at: Time) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(header)?;
        bytes.push(b'\n');
        bytes.extend(&self.served);
        let draft = Draft::write_and_sync(path, &bytes)?;

        // This process may have been stopped since it asked, and others may have fetched meanwhile.
        if fetched_at(path).is_some_and(|present| present.is_after(asked_at)) {
            return Ok(());
        }
        draft.publish()
    }
}
