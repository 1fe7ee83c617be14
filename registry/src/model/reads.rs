//! [`FirstReads`]: where a program first read each flag. Nothing of it leaves the process.

use std::panic::Location;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A place in the program's source code.
pub(crate) type CodePlace = &'static Location<'static>;

/// How a program asked for a flag.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Asked {
    ByName,
    /// Along with all the others, as a list of flags does. Such a place says little about what the
    /// flag guards, so a later read by name replaces it.
    WithAll,
}

/// The first read of each flag of one registry and its sessions. Noting a read allocates nothing,
/// and listing the reads never waits, so a panic hook may do it.
#[derive(Debug)]
pub(crate) struct FirstReads {
    /// The flags, by their indexes in the catalog.
    flags: Box<[FirstRead]>,
    count: AtomicUsize,
}

#[derive(Debug, Default)]
struct FirstRead {
    /// How many other flags were read earlier, and the place.
    first: OnceLock<(usize, CodePlace)>,
    by_name: OnceLock<CodePlace>,
}

impl FirstReads {
    pub fn new(flag_count: usize) -> Self {
        let flags = (0..flag_count).map(|_| FirstRead::default()).collect();
        Self { flags, count: AtomicUsize::new(0) }
    }

    pub fn note(&self, index: usize, asked: Asked, place: CodePlace) {
        let flag = &self.flags[index];
        flag.first.get_or_init(|| (self.count.fetch_add(1, Ordering::Relaxed), place));
        if asked == Asked::ByName {
            flag.by_name.get_or_init(|| place);
        }
    }

    /// The index and the place of each flag that was read, the earliest first.
    pub fn in_order(&self) -> Vec<(usize, CodePlace)> {
        let mut reads = Vec::new();
        for (index, flag) in self.flags.iter().enumerate() {
            if let Some(&(number, place)) = flag.first.get() {
                reads.push((number, index, flag.by_name.get().copied().unwrap_or(place)));
            }
        }
        reads.sort_unstable_by_key(|&(number, ..)| number);
        reads.into_iter().map(|(_, index, place)| (index, place)).collect()
    }
}
