//! Flags that are gone, and flags that should be.

use std::time::SystemTime;

use crate::flag::Site;
use crate::{Catalog, Diagnostic, Engine, Flag, Host, Problem, names};

/// What `removed_flag!` leaves behind.
#[doc(hidden)]
#[derive(Debug)]
pub struct Tombstone {
    pub(crate) id: &'static str,
    pub(crate) env: Option<&'static str>,
    pub(crate) engines: &'static [&'static Engine],
    note: &'static str,
    pub(crate) site: Site,
}

impl Tombstone {
    pub(crate) fn warning(&self) -> Diagnostic {
        Diagnostic::warning(
            Problem::Removed,
            format!("the flag `{}` was removed: {}", self.id, self.note),
        )
        .with_fix("delete its line from config.toml, and unset its variable")
    }
}

/// What `removed_flag!` was given.
#[doc(hidden)]
#[derive(Debug)]
pub struct TombstoneFields {
    pub id: Option<&'static str>,
    pub env: Option<&'static str>,
    pub engines: Option<&'static [&'static Engine]>,
    pub note: Option<&'static str>,
}

#[doc(hidden)]
impl TombstoneFields {
    pub const NONE: Self = Self { id: None, env: None, engines: None, note: None };

    /// Runs in a `static`, so each panic is a compile error.
    #[track_caller]
    pub const fn declare(self, site: Site) -> Tombstone {
        let id = self.id.expect("removed_flag! needs `id: \"...\"`");
        let engines = self.engines.expect("removed_flag! needs `engines: [...]`");
        assert!(names::are_ids(id, &[]), "`id` takes ASCII letters, digits, `_` and inner `-`");
        if let Some(env) = self.env {
            assert!(names::is_variable(env), "`env` must match [A-Za-z_][A-Za-z0-9_]*");
        }
        assert!(!engines.is_empty(), "`engines` needs at least one engine");
        Tombstone {
            id,
            env: self.env,
            engines,
            note: self.note.expect("removed_flag! needs `note: \"...\"`"),
            site,
        }
    }
}

/// A check for the host's tests: every flag's `expires` date is today or later, in UTC.
///
/// # Panics
/// If not, with the file and line of each overdue flag. Also if declarations clash.
#[track_caller]
pub fn assert_no_overdue_flags(host: &'static Host) {
    let catalog = Catalog::collect(host).unwrap_or_else(|error| panic!("{error}"));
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

/// `YYYY-MM-DD`, in which form dates compare as text.
pub(crate) const fn is_date(text: &str) -> bool {
    const fn number(digits: &[u8]) -> Option<u16> {
        match digits {
            [] => Some(0),
            [rest @ .., last @ b'0'..=b'9'] => match number(rest) {
                Some(tens) => Some(tens * 10 + (*last - b'0') as u16),
                None => None,
            },
            _ => None,
        }
    }
    let [y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = *text.as_bytes() else {
        return false;
    };
    match (number(&[y1, y2, y3, y4]), number(&[m1, m2]), number(&[d1, d2])) {
        (Some(year), Some(2), Some(29)) => year % 4 == 0 && (year % 100 != 0 || year % 400 == 0),
        (_, Some(2), Some(30..)) | (_, Some(4 | 6 | 9 | 11), Some(31)) => false,
        date => matches!(date, (Some(_), Some(1..=12), Some(1..=31))),
    }
}

#[cfg(test)]
mod tests {
    use super::is_date;

    #[test]
    fn only_real_days_are_dates() {
        assert!(["2028-02-29", "2027-12-31"].into_iter().all(is_date));
        assert!(
            !["2027-02-29", "2028-02-30", "2027-04-31", "2027-13-01", "2027-1-1", "soon"]
                .into_iter()
                .any(is_date)
        );
    }
}
