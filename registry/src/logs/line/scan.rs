//! Finding out in one quick pass whether a text needs quotes or escapes. Most texts need neither.

// A byte's class is a combination of these three bits.
const NOT_PRINTABLE_ASCII: u8 = 1;
const SEPARATOR: u8 = 2;
const ESCAPED_IN_QUOTES: u8 = 4;

/// Classifies a byte without a branch, so that the compiler can use SIMD instructions on a block of
/// 16 bytes.
#[inline(always)]
const fn class(byte: u8) -> u8 {
    let is_quote = byte == b'"';
    ((byte.wrapping_sub(b' ') > b'~' - b' ') as u8 * NOT_PRINTABLE_ASCII)
        | (((byte == b' ') | (byte == b'=') | is_quote) as u8 * SEPARATOR)
        | (((byte == b'\\') | is_quote) as u8 * ESCAPED_IN_QUOTES)
}

/// The class of each byte, as a table for text that is shorter than a block.
static CLASSES: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 256 {
        table[byte] = class(byte as u8);
        byte += 1;
    }
    table
};

/// The classes of all the bytes of a text, combined with a bitwise OR.
#[derive(Clone, Copy)]
pub(super) struct ByteScan(u8);

impl ByteScan {
    #[inline(never)]
    pub fn of(text: &str) -> Self {
        let Some(last_block) = text.as_bytes().last_chunk::<16>() else {
            return Self(
                text.bytes().fold(0, |classes, byte| classes | CLASSES[usize::from(byte)]),
            );
        };
        // The loop skips a partial block at the end, so classify the last 16 bytes first.
        let mut classes = last_block.map(class);
        for block in text.as_bytes().as_chunks::<16>().0 {
            classes = std::array::from_fn(|index| classes[index] | class(block[index]));
        }
        Self(classes.into_iter().fold(0, |combined, bits| combined | bits))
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
