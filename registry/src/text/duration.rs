//! Durations such as `1h 30m`.

use std::time::Duration;

/// `None` if `text` is no duration, or too long a one.
pub fn parse_duration(text: &str) -> Option<Duration> {
    // `humantime` panics if its terms add up to exactly one second past the longest duration. A
    // single term cannot do that, so we first check that their sum fits.
    let (mut rest, mut sum) = (text, Duration::ZERO);
    while !rest.is_empty() {
        let unit = rest.find(char::is_alphabetic).unwrap_or(rest.len());
        let next_number = rest[unit..].find(|c: char| c.is_ascii_digit());
        let (term, others) = rest.split_at(next_number.map_or(rest.len(), |at| unit + at));
        sum = sum.checked_add(humantime::parse_duration(term).ok()?)?;
        rest = others;
    }
    humantime::parse_duration(text).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_past_the_longest_duration_is_none() {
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
