//! A point in time, in the form that the roll-out cache stores.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// Milliseconds since 1970.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Time(u64);

impl Time {
    pub fn now() -> Self {
        Self(UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64)
    }

    /// Returns the current time, or one millisecond later if the current time equals `previous`. A
    /// time also identifies a version of a cache file, so two versions must not have the same time.
    pub fn now_distinct_from(previous: Option<Self>) -> Self {
        let now = Self::now();
        if previous == Some(now) { Self(now.0 + 1) } else { now }
    }

    pub fn to_system_time(self) -> SystemTime {
        // A damaged file may hold a huge number, which could not be printed as a date.
        const YEAR_9999: u64 = 253_370_764_800_000;
        UNIX_EPOCH + Duration::from_millis(self.0.min(YEAR_9999))
    }

    /// Whether this time is later than `other`. Returns `false` if this time is in the future,
    /// which means that the clock has been set back.
    pub fn is_after(self, other: Self) -> bool {
        self > other && self.age().is_some()
    }

    /// How long ago this time was. Returns `None` for a time in the future, which occurs when the
    /// clock has been set back.
    pub fn age(self) -> Option<Duration> {
        const TOLERANCE_MS: u64 = 10;
        let now = Self::now().0;
        if self.0 > now + TOLERANCE_MS {
            return None;
        }
        Some(Duration::from_millis(now.saturating_sub(self.0)))
    }
}
