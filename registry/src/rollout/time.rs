//! A moment, as the cache stores it.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// Milliseconds since 1970.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Time(u64);

impl Time {
    pub fn now() -> Self {
        Self(UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64)
    }

    /// For a time that also tells one version of a file from the next.
    pub fn now_but_not(previous: Option<Self>) -> Self {
        let now = Self::now();
        if previous == Some(now) { Self(now.0 + 1) } else { now }
    }

    pub fn get(self) -> SystemTime {
        // A damaged number must still be a time that can be shown.
        const YEAR_9999: u64 = 253_370_764_800_000;
        UNIX_EPOCH + Duration::from_millis(self.0.min(YEAR_9999))
    }

    /// A time from before the clock was set back is not after any other.
    pub fn is_after(self, other: Self) -> bool {
        self > other && self.age().is_some()
    }

    /// `None` for a time that is well in the future, which means that the clock was set back.
    pub fn age(self) -> Option<Duration> {
        const TOLERANCE_MS: u64 = 10;
        let now = Self::now().0;
        (self.0 <= now + TOLERANCE_MS).then(|| Duration::from_millis(now.saturating_sub(self.0)))
    }
}
