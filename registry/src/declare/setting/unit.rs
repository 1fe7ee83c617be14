//! The units that a whole-number setting can have.

use bytesize::ByteSize;

use crate::text::parse_duration;

/// The unit of a setting that is a whole number.
///
/// With a unit, the `set` command and `--set` also accept a value such as `2m` or `10MB`, and
/// convert the value to a plain number. Environment variables and config files accept only the
/// plain number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// A time in milliseconds.
    Milliseconds,
    /// A time in seconds.
    Seconds,
    /// A size in bytes.
    Bytes,
}

impl Unit {
    /// Converts `text` to a number of this unit. For example, `2m` is 120 in seconds. Returns
    /// `None` if `text` lacks a suitable unit. A time must also convert exactly, so `1500ms` in
    /// seconds gives `None`.
    pub(crate) fn to_number(self, text: &str) -> Option<u64> {
        let text = text.trim();
        if !text.ends_with(char::is_alphabetic) {
            return None;
        }
        let nanoseconds_per_unit = match self {
            Self::Milliseconds => 1_000_000,
            Self::Seconds => 1_000_000_000,
            Self::Bytes => return parse_size(text),
        };
        let nanoseconds = parse_duration(text)?.as_nanos();
        if nanoseconds % nanoseconds_per_unit != 0 {
            return None;
        }
        u64::try_from(nanoseconds / nanoseconds_per_unit).ok()
    }

    /// Describes what a user may type instead of a plain number.
    #[doc(hidden)]
    pub fn input_hint(self) -> &'static str {
        match self {
            Self::Milliseconds => "a time in whole milliseconds, such as 500ms, 30s or 2m",
            Self::Seconds => "a time in whole seconds, such as 30s or 2m",
            Self::Bytes => "a size such as 64KiB or 10MB",
        }
    }
}

pub(super) fn parse_size(text: &str) -> Option<u64> {
    let bytes = text.parse::<ByteSize>().ok()?.as_u64();
    // The parser returns `u64::MAX` for any size that is too large.
    if bytes == u64::MAX { None } else { Some(bytes) }
}
