//! Parsing booleans and numbers as users write them.

/// The words that [`parse_bool`] accepts, for use in messages.
pub(crate) const BOOLEAN_WORDS: &str = "1, true, yes or on; or 0, false, no or off";

pub(crate) fn parse_bool(text: &str) -> Option<bool> {
    let text = text.trim();
    let is_one_of = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_one_of(["1", "true", "yes", "on"]) {
        Some(true)
    } else if is_one_of(["0", "false", "no", "off"]) {
        Some(false)
    } else {
        None
    }
}

/// Parses a number that consists only of decimal digits. Unlike `str::parse`, it refuses a leading
/// `+`.
pub(crate) fn parse_digits(text: &str) -> Option<u64> {
    if text.bytes().all(|byte| byte.is_ascii_digit()) { text.parse().ok() } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_are_decimal_digits() {
        assert_eq!(parse_digits("042"), Some(42));
        for text in ["", "+1", "-5", "1e3", "0x10", "10MB", "1_000", "99999999999999999999"] {
            assert_eq!(parse_digits(text), None, "{text}");
        }
    }
}
