//! How a field's name decides what happens to its value. Names are static strings, so each thread
//! classifies a name once and caches the result.

use std::ptr;

use crate::redact;
use crate::text::needs_escape;

/// The size of the array in which ` name=` is prepared. Copying an array of a fixed size is faster
/// than copying a slice. Together with the scan in blocks in `scan.rs`, this saves about 2.5% of
/// the instructions on the benchmark's plain event, and 1% on its log mix.
const MAX_KEY_LEN: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// The field is the event's message, which is written without a key.
    Message,
    /// The field is written as `name=value`.
    Plain,
    /// The field's value is always masked.
    Credential,
    /// The field's value is masked if it looks randomly generated.
    PossibleCredential,
    /// The field is left out. `tracing-log` adds such fields, with the file and line of a `log`
    /// record.
    Hidden,
}

#[derive(Clone, Copy)]
pub(super) struct Name {
    text: &'static str,
    pub role: Role,
    /// The text ` name=`, padded to a fixed size.
    key: [u8; MAX_KEY_LEN],
    /// The length of `key` without its padding. It is 0 if the name is too long or needs escaping.
    key_len: u8,
}

impl Name {
    #[cold]
    fn new(text: &'static str) -> Self {
        let role = match text {
            "message" => Role::Message,
            "log.target" | "log.module_path" | "log.file" | "log.line" => Role::Hidden,
            _ if redact::is_credential(text) => Role::Credential,
            _ if redact::may_be_credential(text) => Role::PossibleCredential,
            _ => Role::Plain,
        };
        let (mut key, length) = ([b' '; MAX_KEY_LEN], text.len() + 2);
        if length > MAX_KEY_LEN || text.contains(needs_escape) {
            return Self { text, role, key, key_len: 0 };
        }
        key[1..length - 1].copy_from_slice(text.as_bytes());
        key[length - 1] = b'=';
        Self { text, role, key, key_len: length as u8 }
    }

    /// Appends ` name=` to `line`.
    #[inline(always)]
    pub fn push_key(&self, line: &mut Vec<u8>) {
        if self.key_len == 0 {
            line.push(b' ');
            super::escape::push_escaped(line, self.text, false);
            line.push(b'=');
            return;
        }
        let end = line.len() + usize::from(self.key_len);
        line.extend_from_slice(&self.key);
        line.truncate(end);
    }
}

const SLOT_COUNT: usize = 256;
/// How many slots are tried for a name. With only one, two names with the same hash would evict
/// each other, and be classified again on every use.
const MAX_PROBES: usize = 8;
const EMPTY_SLOT: Name = Name { text: "", role: Role::Plain, key: [0; MAX_KEY_LEN], key_len: 0 };

/// A hash table of recent names. A name is looked up by the address of its static string.
pub(super) struct NameCache(Box<[Name; SLOT_COUNT]>);

impl Default for NameCache {
    fn default() -> Self {
        Self(Box::new([EMPTY_SLOT; SLOT_COUNT]))
    }
}

impl NameCache {
    #[inline(always)]
    pub fn get(&mut self, text: &'static str) -> &Name {
        // This is Fibonacci hashing: the top eight bits of the product pick one of the 256 slots.
        let first_slot = ((text.as_ptr().addr() as u32).wrapping_mul(0x9e37_79b1) >> 24) as usize;
        let slot = if ptr::eq(self.0[first_slot].text, text) {
            first_slot
        } else {
            self.find_or_insert(text, first_slot)
        };
        &self.0[slot % SLOT_COUNT]
    }

    /// Returns the slot that holds `text`, after putting it there if necessary. If every slot that
    /// is tried is taken, the name in `first_slot` is evicted.
    #[cold]
    fn find_or_insert(&mut self, text: &'static str, first_slot: usize) -> usize {
        let is_usable = |name: &Name| ptr::eq(name.text, text) || name.text.is_empty();
        let mut probed_slots = (first_slot..first_slot + MAX_PROBES).map(|slot| slot % SLOT_COUNT);
        let slot = probed_slots.find(|&slot| is_usable(&self.0[slot])).unwrap_or(first_slot);
        if !ptr::eq(self.0[slot].text, text) {
            self.0[slot] = Name::new(text);
        }
        slot
    }
}
