//! One URL's rules and their results, in `rollout-cache/<digest of the URL>` in the home.
//!
//! Format 1 is a line of JSON, the [`Header`], and then the rules as they were served. Start-up
//! reads only that line. One file keeps the two in step.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::fetch::MOST_BYTES;
use super::rules::Rules;
use super::status::RolloutDecision;
use crate::files::{self, FolderLock};

const FORMAT: u32 = 1;
/// As many versions or contexts can share a home without evaluating at each start.
const MOST_RESULTS: usize = 8;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Header {
    format: u32,
    /// The last success. With none, there are no rules.
    pub fetched_at: Option<Time>,
    pub etag: Option<String>,
    pub failed_at: Option<Time>,
    pub failure: Option<String>,
    pub failures_in_a_row: u32,
    /// Stretches the wait for the next fetch, the same for every process of the home.
    pub jitter: f64,
    /// By [key](super::status::Target::key), the newest first.
    results: Vec<(String, Vec<RolloutDecision>)>,
}

/// Milliseconds since 1970.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Time(u64);

impl Time {
    pub fn now() -> Self {
        Self(UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64)
    }

    pub fn get(self) -> SystemTime {
        // A damaged number must still be a time that can be shown.
        const YEAR_9999: u64 = 253_370_764_800_000;
        UNIX_EPOCH + Duration::from_millis(self.0.min(YEAR_9999))
    }
}

impl Header {
    pub fn take_result(&mut self, key: &str) -> Option<Vec<RolloutDecision>> {
        let position = self.results.iter().position(|(other, _)| other == key)?;
        Some(self.results.remove(position).1)
    }

    pub fn add_result(&mut self, key: &str, decisions: Vec<RolloutDecision>) {
        self.take_result(key);
        self.results.insert(0, (key.to_owned(), decisions));
        self.results.truncate(MOST_RESULTS);
    }

    pub fn clear_results(&mut self) {
        self.results.clear();
    }
}

#[derive(Default)]
pub(super) struct Cache {
    pub header: Header,
    /// As served, and parsed.
    pub rules: Option<(Vec<u8>, Rules)>,
}

pub(super) fn digest(text: &str) -> String {
    Uuid::new_v5(&Uuid::NAMESPACE_URL, text.as_bytes()).simple().to_string()
}

pub(super) fn path(home: &Path, address: &str) -> PathBuf {
    home.join("rollout-cache").join(digest(address))
}

/// A missing file has an empty header.
pub(super) fn read_header(path: &Path) -> io::Result<Header> {
    Ok(open(path)?.map(|(header, _)| header).unwrap_or_default())
}

fn open(path: &Path) -> io::Result<Option<(Header, impl Read)>> {
    let Some(file) = files::if_found(files::open_regular(path, File::options().read(true)))? else {
        return Ok(None);
    };
    let (mut reader, mut line) = (BufReader::new(file.take(2 * MOST_BYTES)), Vec::new());
    reader.read_until(b'\n', &mut line)?;
    let header =
        serde_json::from_slice::<Header>(&line).ok().filter(|header| header.format == FORMAT);
    Ok(Some((header.ok_or_else(damaged)?, reader)))
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "it is damaged, or in an unknown format")
}

impl Cache {
    pub fn read(path: &Path) -> io::Result<Self> {
        let Some((header, mut rest)) = open(path)? else {
            return Ok(Self::default());
        };
        let mut bytes = Vec::new();
        rest.read_to_end(&mut bytes)?;
        let rules =
            header.fetched_at.map(|_| Rules::parse(&bytes).map_err(|_| damaged())).transpose()?;
        Ok(Self { header, rules: rules.map(|rules| (bytes, rules)) })
    }

    /// `lock` is on the cache's folder.
    pub fn write(mut self, lock: &FolderLock, path: &Path) -> io::Result<()> {
        self.header.format = FORMAT;
        let mut bytes = serde_json::to_vec(&self.header)?;
        bytes.push(b'\n');
        bytes.extend(self.rules.iter().flat_map(|(served, _)| served));
        files::replace(lock, path, &bytes)
    }
}
