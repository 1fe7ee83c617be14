//! A cache of what the roll-out rules decided, so that start-up need not parse and evaluate the
//! rules.
//!
//! Each result is stored under a hash of all its inputs, so a result can never be out of date. Any
//! process may therefore replace the file at any time, and a result that is lost is computed again.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::cache::FORMAT;
use super::fetch::MAX_BYTES;
use crate::files::{Draft, read_limited};
use crate::load::RolloutDecision;

/// The most results that are kept. Several versions of a program may share one home folder, and
/// each version has its own result.
const MAX_RESULTS: usize = 8;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Results {
    format: u32,
    /// Each result with the hash of its inputs, the newest first.
    results: Vec<(String, Vec<RolloutDecision>)>,
}

impl Results {
    /// Reads the file. If it is missing, damaged or in another format, there are no results.
    pub fn read(path: &Path) -> Self {
        let bytes = read_limited(path, MAX_BYTES).ok().flatten().unwrap_or_default();
        match serde_json::from_slice::<Self>(&bytes) {
            Ok(results) if results.format == FORMAT => results,
            _ => Self::default(),
        }
    }

    pub fn take(&mut self, inputs_hash: &str) -> Option<Vec<RolloutDecision>> {
        let position =
            self.results.iter().position(|(stored_hash, _)| stored_hash == inputs_hash)?;
        Some(self.results.remove(position).1)
    }

    /// Adds a result and saves the file, without a lock or a sync. Errors are ignored, since the
    /// next start can evaluate the rules again.
    pub fn add_and_save(
        mut self,
        path: &Path,
        inputs_hash: String,
        decisions: Vec<RolloutDecision>,
    ) {
        self.format = FORMAT;
        self.results.insert(0, (inputs_hash, decisions));
        self.results.truncate(MAX_RESULTS);
        let bytes = serde_json::to_vec(&self).unwrap_or_default();
        let _ = Draft::write(path, &bytes).and_then(Draft::publish);
    }
}
