//! Finding out in one quick pass whether a text needs quotes or escapes. Most texts need neither.

// A byte's class is a combination of these three bits.
const NOT_PRINTABLE_ASCII: u8 = 1;
const SEPARATOR: u8 = 2;
const ESCAPED_IN_QUOTES: u8 = 4;

/// The class of each byte.
static CLASSES: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 256 {
        table[byte] = match byte as u8 {
            b'"' => SEPARATOR | ESCAPED_IN_QUOTES,
            b' ' | b'=' => SEPARATOR,
            b'\\' => ESCAPED_IN_QUOTES,
            b'!'..=b'~' => 0,
            _ => NOT_PRINTABLE_ASCII,
        };
        byte += 1;
    }
    table
};

/// The classes of all the bytes of a text, combined with a bitwise OR.
#[derive(Clone, Copy)]
pub(super) struct ByteScan(u8);

impl ByteScan {
    pub fn of(text: &str) -> Self {
        Self(text.bytes().fold(0, |classes, byte| classes | CLASSES[usize::from(byte)]))
    }

    pub fn is_printable_ascii(self) -> bool {
        self.0 & NOT_PRINTABLE_ASCII == 0
    }

    /// Whether the text has a space, a quote or an equals sign.
    pub fn has_separator(self) -> bool {
        self.0 & SEPARATOR != 0
    }

    /// Whether the text can be put in quotes without any escape.
    pub fn needs_no_escape(self) -> bool {
        self.0 & (NOT_PRINTABLE_ASCII | ESCAPED_IN_QUOTES) == 0
    }
}
