//! One branch-free pass that tells whether a text needs quotes or escapes. Most are just copied.

const UNPRINTABLE_OR_WIDE: u8 = 1;
const SEPARATOR: u8 = 2;
const ESCAPED_IN_QUOTES: u8 = 4;

static CLASSES: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 256 {
        table[byte] = match byte as u8 {
            b' ' | b'=' => SEPARATOR,
            b'"' => SEPARATOR | ESCAPED_IN_QUOTES,
            b'\\' => ESCAPED_IN_QUOTES,
            b'!'..=b'~' => 0,
            _ => UNPRINTABLE_OR_WIDE,
        };
        byte += 1;
    }
    table
};

#[derive(Clone, Copy)]
pub(super) struct ByteScan(u8);

impl ByteScan {
    #[inline]
    pub fn of(text: &str) -> Self {
        Self(text.bytes().fold(0, |found, byte| found | CLASSES[usize::from(byte)]))
    }

    pub fn is_printable_ascii(self) -> bool {
        self.0 & UNPRINTABLE_OR_WIDE == 0
    }

    /// A space, a quote or an equals sign.
    pub fn has_separator(self) -> bool {
        self.0 & SEPARATOR != 0
    }

    /// Not even in quotes.
    pub fn needs_no_escape(self) -> bool {
        self.0 & (UNPRINTABLE_OR_WIDE | ESCAPED_IN_QUOTES) == 0
    }
}
