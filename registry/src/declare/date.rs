//! Dates in declarations.

use std::time::SystemTime;

/// Whether `date` is before today, in UTC.
pub(crate) fn has_passed(date: &str) -> bool {
    let now = humantime::format_rfc3339(SystemTime::now()).to_string();
    date < &now[.."YYYY-MM-DD".len()]
}

/// Whether `text` is a real date in the form `YYYY-MM-DD`. Dates in this form can be compared as
/// text.
pub(crate) const fn is_date(text: &str) -> bool {
    const fn number(digits: &[u8]) -> Option<u16> {
        match digits {
            [] => Some(0),
            [rest @ .., last @ b'0'..=b'9'] => match number(rest) {
                Some(leading) => Some(leading * 10 + (*last - b'0') as u16),
                None => None,
            },
            _ => None,
        }
    }
    let [y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = *text.as_bytes() else {
        return false;
    };
    match (number(&[y1, y2, y3, y4]), number(&[m1, m2]), number(&[d1, d2])) {
        // February 29 exists only in a leap year.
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
