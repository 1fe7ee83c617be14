//! The cache of the last fetched roll-out rules, in the folder `rollout-cache` in the program's
//! home folder.
//!
//! A server may send different rules for different access tokens, so each pair of URL and token has
//! its own file. That file is in format 2: one line of JSON (the [`Header`]), followed by the rules
//! exactly as they were served.
//!
//! Format 1 has the same layout, but one file for each URL, whichever token fetched it. Such a file
//! is read until the next good fetch, which removes it.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use super::fetch::MAX_BYTES;
use super::time::Time;
use crate::files::{self, Draft};
use crate::load::CachePaths;

pub(super) const FORMAT: u32 = 2;
/// The cache keeps files for at most this many tokens per URL. Without a limit, the files of
/// replaced tokens would pile up.
const MAX_TOKENS: usize = 8;

/// The rules from one successful fetch.
#[derive(Clone)]
pub(super) struct Fetched {
    pub at: Time,
    pub etag: Option<String>,
    /// The body of the server's response, unchanged.
    pub served: Vec<u8>,
    /// The previous version of each kill switch that is broken in `served`. A kill switch is a rule
    /// that forces a flag off. A mistake in the rules must not cancel a kill switch.
    pub last_good_kills: Vec<Value>,
    /// The time and cause of the last failed fetch. This field is set only for a file in format 1,
    /// since failures are now recorded in the attempts file.
    pub failure: Option<(Time, String)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    format: u32,
    /// `None` means that the file holds no rules.
    fetched_at: Option<Time>,
    etag: Option<String>,
    /// The length of the rules in bytes. With the length, a truncated file can be detected without
    /// parsing the rules.
    length: Option<usize>,
    #[serde(default)]
    last_good_kills: Vec<Value>,
    #[serde(skip_serializing)]
    failed_at: Option<Time>,
    #[serde(skip_serializing)]
    failure: Option<String>,
}

/// Hashes `text`. The hash is the same in every version of this crate, and can be part of a file
/// name.
pub(super) fn digest(text: &str) -> String {
    Uuid::new_v5(&Uuid::NAMESPACE_URL, text.as_bytes()).simple().to_string()
}

impl CachePaths {
    pub(super) fn new(home: &Path, address: &str, token: Option<&str>) -> Self {
        let folder = home.join("rollout-cache");
        let url_hash = digest(address);
        let token_hash = digest(&format!("{address}\n{}", token.unwrap_or_default()));
        let rules = folder.join(format!("{url_hash}-{token_hash}"));
        Self {
            format_1_rules: folder.join(url_hash),
            attempts: rules.with_extension("attempts"),
            rules,
        }
    }

    pub(super) fn has_same_url(&self, other: &Self) -> bool {
        // The name of this file depends on the URL, and not on the token.
        self.format_1_rules == other.format_1_rules
    }

    pub(super) fn results(&self) -> PathBuf {
        self.rules.with_extension("results")
    }

    /// The rules file of each token that has fetched from this URL, the newest first.
    pub(super) fn rules_of_all_tokens(&self) -> Vec<PathBuf> {
        let mut paths = self.files_of_all_tokens();
        paths.retain(|path| path.extension().is_none());
        paths
    }

    fn files_of_all_tokens(&self) -> Vec<PathBuf> {
        let prefix = format!("{}-", self.format_1_rules.file_name().unwrap_or_default().display());
        let mut token_files = Vec::new();
        for entry in
            fs::read_dir(files::folder_of(&self.format_1_rules)).into_iter().flatten().flatten()
        {
            if entry.file_name().to_string_lossy().starts_with(&prefix) {
                let modified = entry.metadata().and_then(|metadata| metadata.modified());
                token_files.push((Reverse(modified.ok()), entry.path()));
            }
        }
        token_files.sort();
        token_files.into_iter().map(|(_, path)| path).collect()
    }

    /// Removes abandoned temporary files, a file in format 1, and the files of old tokens beyond
    /// `MAX_TOKENS`. Errors are ignored, since a file that stays only wastes disk space.
    pub(super) fn remove_unused_files(&self) {
        Draft::remove_abandoned(files::folder_of(&self.rules));
        let _ = fs::remove_file(&self.format_1_rules);
        let mut latest_tokens = vec![self.rules.clone()];
        for path in self.files_of_all_tokens() {
            let token_path = path.with_extension("");
            if latest_tokens.contains(&token_path) {
                continue;
            }
            if latest_tokens.len() < MAX_TOKENS {
                latest_tokens.push(token_path);
            } else {
                let _ = fs::remove_file(path);
            }
        }
    }
}

pub(super) fn damaged_error() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "it is damaged, or in an unknown format")
}

/// Reads a cache file's header, and returns it together with a reader for the rest of the file.
/// Returns `None` if there is no such file.
fn open(path: &Path) -> io::Result<Option<(Header, impl Read)>> {
    let Some(file) = files::if_found(files::open_regular(path, File::options().read(true)))? else {
        return Ok(None);
    };
    let (mut reader, mut line) = (BufReader::new(file.take(4 * MAX_BYTES)), Vec::new());
    reader.read_until(b'\n', &mut line)?;
    match serde_json::from_slice::<Header>(&line) {
        Ok(header) if matches!(header.format, 1..=FORMAT) => Ok(Some((header, reader))),
        _ => Err(damaged_error()),
    }
}

/// When the rules in the file were fetched. Only the header is read.
fn fetched_at(path: &Path) -> Option<Time> {
    open(path).ok()??.0.fetched_at
}

impl Fetched {
    /// Reads a cache file. Returns `None` if the file does not exist or holds no rules.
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
            return Err(damaged_error());
        }
        let Header { etag, last_good_kills, failed_at, failure, .. } = header;
        Ok(Some(Self { at, etag, served, last_good_kills, failure: failed_at.zip(failure) }))
    }

    /// Saves the rules in the token's own file. `requested_at` is when the request for the rules
    /// was sent.
    pub fn save(&self, paths: &CachePaths, requested_at: Time) -> io::Result<()> {
        let header = Header {
            format: FORMAT,
            fetched_at: Some(self.at),
            etag: self.etag.clone(),
            length: Some(self.served.len()),
            last_good_kills: self.last_good_kills.clone(),
            failed_at: None,
            failure: None,
        };
        let mut bytes = serde_json::to_vec(&header)?;
        bytes.push(b'\n');
        bytes.extend(&self.served);
        let draft = Draft::write_and_sync(&paths.rules, &bytes)?;

        // This process may have been suspended since its request, and another process may have
        // fetched newer rules in that time. The newer rules must not be overwritten.
        if fetched_at(&paths.rules).is_some_and(|on_disk| on_disk.is_after(requested_at)) {
            return Ok(());
        }
        draft.publish()
    }
}
