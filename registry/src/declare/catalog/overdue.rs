//! Finds the flags whose `expires` date has passed.

use super::Catalog;
use crate::declare::Host;

/// Asserts that no flag's `expires` date has passed. Call this function from one of the host's
/// tests. Today's date is taken in UTC.
///
/// # Panics
/// If a flag is overdue. The message gives the file and line of each such flag. The function also
/// panics if declarations clash.
#[track_caller]
pub fn assert_no_overdue_flags(host: &'static Host) {
    let catalog = Catalog::collect(host, &[], Vec::new()).unwrap_or_else(|error| panic!("{error}"));
    let mut lines = String::new();
    for flag in catalog.flags().iter().filter(|flag| flag.is_overdue()) {
        let date = flag.expires().unwrap_or_default();
        lines += &format!("  {}: `{}` expired on {date}\n", flag.site, flag.id());
    }
    assert!(lines.is_empty(), "remove these flags, or give them a later `expires`:\n{lines}");
}
