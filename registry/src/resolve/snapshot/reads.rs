//! Noting which flags a program reads from a snapshot.
//!
//! Each public method that reveals a flag's value notes its caller here. The library's own work,
//! such as logging and publishing, is no read, and so uses the snapshot's fields or the methods
//! below.

use std::panic::Location;

use super::Snapshot;
use crate::declare::Flag;
use crate::model::Asked;
use crate::resolve::Explanation;

impl Snapshot {
    /// Like [`explain`](Self::explain), but notes no read.
    pub(crate) fn of_flag(&self, flag: &Flag) -> Option<&Explanation> {
        self.flags.get(self.catalog().index_of(flag)?)
    }

    /// Like [`enabled`](Self::enabled), but notes no read.
    pub(crate) fn is_on(&self, flag: &Flag) -> bool {
        self.of_flag(flag).is_some_and(Explanation::enabled)
    }

    /// Like [`enabled_ids`](Self::enabled_ids), but notes no read.
    pub(crate) fn ids_that_are_on(&self) -> Vec<&'static str> {
        let enabled = self.flags.iter().filter(|explanation| explanation.enabled());
        enabled.map(|explanation| explanation.flag().id()).collect()
    }

    /// Notes a read of the flag at `index`, or of the flags that the setting at `index` needs.
    #[track_caller]
    pub(crate) fn note_read(&self, index: usize, asked: Asked) {
        if index < self.flags.len() {
            return self.inputs.reads.note(index, asked, Location::caller());
        }
        for needed in self.catalog().dependencies(index) {
            self.note_read(needed, asked);
        }
    }

    #[track_caller]
    pub(super) fn note_read_of_all(&self, indexes: impl Iterator<Item = usize>) {
        for index in indexes {
            self.note_read(index, Asked::WithAll);
        }
    }
}
