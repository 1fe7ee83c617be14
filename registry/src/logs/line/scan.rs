//! One branch-free pass that tells what a text needs. Most need nothing, and are just copied.

use crate::redact::{ANCHOR_COUNT, anchors_by_byte};

const UNPRINTABLE_OR_WIDE: u64 = 1 << 63;
const SEPARATOR: u64 = 1 << 62;
const CLASSES: u64 = UNPRINTABLE_OR_WIDE | SEPARATOR;
const _: () = assert!(ANCHOR_COUNT <= 62, "the anchors' bits must leave room for the classes");

/// The anchors' tables, with the classes beside them: any byte may come before a class's byte.
static TABLES: [[u64; 256]; 2] = {
    let [mut first, mut second] = [anchors_by_byte(0), anchors_by_byte(1)];
    let mut byte = 0;
    while byte < 256 {
        first[byte] |= CLASSES;
        second[byte] |= match byte as u8 {
            b' ' | b'"' | b'=' => SEPARATOR,
            b'!'..=b'~' => 0,
            _ => UNPRINTABLE_OR_WIDE,
        };
        byte += 1;
    }
    [first, second]
};

#[derive(Clone, Copy)]
pub(super) struct ByteScan(u64);

impl ByteScan {
    #[inline]
    pub fn of(text: &str) -> Self {
        let (mut found, mut previous) = (0, CLASSES);
        for byte in text.bytes() {
            found |= previous & TABLES[1][usize::from(byte)];
            previous = TABLES[0][usize::from(byte)];
        }
        Self(found)
    }

    pub fn may_hold_secret(self) -> bool {
        self.0 & !CLASSES != 0
    }

    pub fn is_printable_ascii(self) -> bool {
        self.0 & UNPRINTABLE_OR_WIDE == 0
    }

    /// Printable ASCII with no space, quote or equals sign.
    pub fn is_one_word(self) -> bool {
        self.0 & CLASSES == 0
    }
}
