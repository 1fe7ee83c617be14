//! Ages, times and sizes, as people type and read them.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jarvis_registry::ByteSize;
use jarvis_registry::user_text::parse_duration;

pub(super) fn parse_age(text: &str) -> Result<Duration, &'static str> {
    parse_duration(text).ok_or("give an age with its unit, such as 90m, 30d or 6months")
}

/// Spells out `age` in the largest unit that gives a whole number, such as "6 minutes" or "90
/// days".
pub(super) fn age_in_words(age: Duration) -> String {
    // Each unit's length in seconds. The year and the month match `humantime`, which parses the
    // ages.
    const UNITS: [(&str, u64); 6] = [
        ("year", 31_557_600),
        ("month", 2_630_016),
        ("day", 86_400),
        ("hour", 3_600),
        ("minute", 60),
        ("second", 1),
    ];
    let seconds = age.as_secs();
    match UNITS.iter().find(|&&(_, length)| seconds >= length && seconds.is_multiple_of(length)) {
        Some((unit, length)) if seconds == *length => format!("1 {unit}"),
        Some((unit, length)) => format!("{} {unit}s", seconds / length),
        None => format!("{} seconds", age.as_secs_f64()),
    }
}

/// Parses an age such as `1h`, or a date with an optional time of day. A time without an offset is
/// in UTC, like the times in the log.
pub(super) fn parse_since(text: &str) -> Result<SystemTime, &'static str> {
    if let Ok(age) = parse_age(text) {
        return Ok(SystemTime::now().checked_sub(age).unwrap_or(UNIX_EPOCH).max(UNIX_EPOCH));
    }
    parse_time(text).ok_or("give an age such as 90m, 1h or 2d, or a time in UTC such as 2026-01-02 or 2026-01-02T15:04")
}

fn parse_time(text: &str) -> Option<SystemTime> {
    const DATE_LEN: usize = "2026-01-02".len();
    const DATE_AND_MINUTES_LEN: usize = "2026-01-02T15:04".len();
    // The dashes inside the date are not the sign of an offset.
    let zone_start = text.rfind(['+', '-', 'Z']).filter(|&at| at > DATE_LEN);
    let (date_and_time, zone) = text.split_at(zone_start.unwrap_or(text.len()));
    // `humantime` needs a complete time of day.
    let missing_suffix = match date_and_time.len() {
        DATE_LEN => "T00:00:00",
        DATE_AND_MINUTES_LEN => ":00",
        _ => "",
    };
    let time = humantime::parse_rfc3339_weak(&format!("{date_and_time}{missing_suffix}")).ok()?;
    if zone.is_empty() || zone == "Z" {
        return Some(time);
    }
    let (hours, minutes) = zone[1..].split_once(':')?;
    let minutes =
        u64::from(hours.parse::<u8>().ok()?) * 60 + u64::from(minutes.parse::<u8>().ok()?);
    match zone.as_bytes()[0] {
        b'+' => time.checked_sub(Duration::from_mins(minutes)),
        b'-' => time.checked_add(Duration::from_mins(minutes)),
        _ => None,
    }
}

pub(super) fn parse_size(text: &str) -> Result<u64, &'static str> {
    let size = text.parse::<ByteSize>();
    size.map(|size| size.as_u64()).map_err(|_| "give a size such as 500MiB, 2GB or 1048576")
}

/// Formats a number of bytes, such as "512 B" or "1.5 MiB".
pub(super) fn size(bytes: u64) -> String {
    ByteSize(bytes).to_string()
}

/// Formats `time` as the log does: in UTC, with milliseconds.
pub(super) fn timestamp(time: SystemTime) -> String {
    // `humantime` formats only the years 1970 to 9999.
    let end_of_year_9999 = UNIX_EPOCH + Duration::from_secs(253_402_300_799);
    humantime::format_rfc3339_millis(time.clamp(UNIX_EPOCH, end_of_year_9999)).to_string()
}
