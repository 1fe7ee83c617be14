//! Parsing durations such as `1h 30m`.

use std::time::Duration;

/// Parses a duration such as `1h 30m`. Returns `None` if `text` is not a duration, or if the
/// duration is too long for a [`Duration`].
pub fn parse_duration(text: &str) -> Option<Duration> {
    // `humantime` panics if the terms, such as `1h` and `30m`, add up to just over the longest
    // `Duration`. A single term never causes that panic, so we first parse each term alone and
    // check that the sum fits.
    let (mut rest, mut sum) = (text, Duration::ZERO);
    while !rest.is_empty() {
        let unit_start = rest.find(char::is_alphabetic).unwrap_or(rest.len());
        let next_number = rest[unit_start..].find(|c: char| c.is_ascii_digit());
        let (term, later_terms) =
            rest.split_at(next_number.map_or(rest.len(), |at| unit_start + at));
        sum = sum.checked_add(humantime::parse_duration(term).ok()?)?;
        rest = later_terms;
    }
    humantime::parse_duration(text).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_that_add_up_to_more_than_the_longest_duration_are_refused() {
        let longest = format!("{}s", u64::MAX);
        for rest in ["1000ms", "0.5s 0.5s", "999999999ns1ns", "1000000 µs 1h", "1s"] {
            assert_eq!(parse_duration(&format!("{longest} {rest}")), None);
        }
        assert_eq!(parse_duration(&format!("1000ms {longest}")), None);
        assert_eq!(parse_duration(&format!("{longest} 999999999ns")), Some(Duration::MAX));
    }

    #[test]
    fn any_other_text_is_read_as_humantime_reads_it() {
        let pieces = ["0", "1", "25", ".", " ", " ", "s", "ms", "µs", "h", "days", "é", "-"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let text: String =
                (0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert_eq!(parse_duration(&text), humantime::parse_duration(&text).ok(), "{text:?}");
        }
    }
}
