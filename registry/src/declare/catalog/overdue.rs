//! Finds the flags whose `expires` date has passed.

use std::time::SystemTime;

use super::Catalog;
use crate::declare::{Flag, Host};

/// Asserts that no flag's `expires` date has passed. Call this function from one of the host's
/// tests. Today's date is taken in UTC.
///
/// # Panics
/// If a flag is overdue. The message gives the file and line of each such flag. The function also
/// panics if declarations clash.
#[track_caller]
pub fn assert_no_overdue_flags(host: &'static Host) {
    let catalog = Catalog::collect(host, &[], Vec::new()).unwrap_or_else(|error| panic!("{error}"));
    let now = humantime::format_rfc3339(SystemTime::now()).to_string();
    let today = &now[.."YYYY-MM-DD".len()];
    let overdue = list_overdue(catalog.flags(), today);
    assert!(overdue.is_empty(), "remove these flags, or give them a later `expires`:\n{overdue}");
}

/// One line for each flag that expired before `today`.
fn list_overdue(flags: &[&Flag], today: &str) -> String {
    let mut lines = String::new();
    for flag in flags {
        if let Some(date) = flag.expires()
            && date < today
        {
            lines += &format!("  {}: `{}` expired on {date}\n", flag.site, flag.id());
        }
    }
    lines
}
