//! What the rules last decided, so that start-up need not parse and evaluate them.
//!
//! Each result has a key that stands for all that it was worked out from. So any process may replace
//! the file at any time, and a result that is lost is just worked out again.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::cache::FORMAT;
use super::fetch::MAX_BYTES;
use crate::decisions::RolloutDecision;
use crate::files::{Draft, read_limited};

/// This many versions or contexts can share a home without evaluating at each start.
const MAX_RESULTS: usize = 8;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Results {
    format: u32,
    /// By key, the newest first.
    results: Vec<(String, Vec<RolloutDecision>)>,
}

impl Results {
    /// A file that cannot be used has none.
    pub fn read(path: &Path) -> Self {
        let bytes = read_limited(path, MAX_BYTES).ok().flatten().unwrap_or_default();
        match serde_json::from_slice::<Self>(&bytes) {
            Ok(results) if results.format == FORMAT => results,
            _ => Self::default(),
        }
    }

    pub fn take(&mut self, key: &str) -> Option<Vec<RolloutDecision>> {
        let position = self.results.iter().position(|(other, _)| other == key)?;
        Some(self.results.remove(position).1)
    }

    /// It waits neither for a lock nor for the disk. A failure only costs the next start some time.
    pub fn add_and_save(mut self, path: &Path, key: String, decisions: Vec<RolloutDecision>) {
        self.format = FORMAT;
        self.results.insert(0, (key, decisions));
        self.results.truncate(MAX_RESULTS);
        let bytes = serde_json::to_vec(&self).unwrap_or_default();
        let _ = Draft::write(path, &bytes).and_then(Draft::publish);
    }
}
