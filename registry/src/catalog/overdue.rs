//! Flags that should be gone by now.

use std::time::SystemTime;

use super::Catalog;
use crate::declare::{Flag, Host};

/// A check for the host's tests: every flag's `expires` date is today or later, in UTC.
///
/// # Panics
/// If not, with the file and line of each overdue flag. Also if declarations clash.
#[track_caller]
pub fn assert_no_overdue_flags(host: &'static Host) {
    let catalog = Catalog::collect(host, &[], Vec::new()).unwrap_or_else(|error| panic!("{error}"));
    let now = humantime::format_rfc3339(SystemTime::now()).to_string();
    let overdue = overdue(catalog.flags(), &now[.."2026-01-02".len()]);
    assert!(overdue.is_empty(), "remove these flags, or give them a later `expires`:\n{overdue}");
}

fn overdue(flags: &[&Flag], today: &str) -> String {
    let lines = flags.iter().filter_map(|flag| {
        let date = flag.expires().filter(|&date| date < today)?;
        Some(format!("  {}: `{}` expired on {date}\n", flag.site, flag.id()))
    });
    lines.collect()
}
