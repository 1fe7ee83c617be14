//! A field's name decides whether the field is written, masked or omitted. Names are static
//! strings, so each thread classifies a name once and caches the result.

use std::borrow::Cow;
use std::ptr;

use super::escape::push_escaped;
use crate::redact;

/// How a field is written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// The field is the event's message. It is written without a label.
    Message,
    /// The field is written as `name=value`.
    Plain,
    /// The field's value is always masked.
    Credential,
    /// The field's value is masked if it looks randomly generated.
    PossibleCredential,
    /// The field is not written. This role is for the fields that `tracing-log` adds, such as the
    /// file and line of a `log` record.
    Omitted,
}

/// What follows from a field's name.
pub(super) struct Name {
    text: &'static str,
    pub role: Role,
    /// The text ` name=`.
    pub label: Cow<'static, [u8]>,
}

impl Name {
    #[cold]
    fn new(text: &'static str) -> Self {
        let role = match text {
            "message" => Role::Message,
            "log.target" | "log.module_path" | "log.file" | "log.line" => Role::Omitted,
            _ if redact::is_credential(text) => Role::Credential,
            _ if redact::may_be_credential(text) => Role::PossibleCredential,
            _ => Role::Plain,
        };
        let mut label = vec![b' '];
        push_escaped(&mut label, text, false);
        label.push(b'=');
        Self { text, role, label: label.into() }
    }
}

const SLOT_COUNT: usize = 256;
/// How many slots are tried for a name. With only one slot, two names with the same hash would
/// evict each other, and be classified again on every use.
const MAX_PROBES: usize = 8;
/// A free slot. A field whose name is empty can find it, so it has the label of that name.
const EMPTY_SLOT: Name = Name { text: "", role: Role::Plain, label: Cow::Borrowed(b" =") };

/// A hash table of recent names. A name is looked up by the address of its static string. With a
/// `HashMap` in its place, the `log-mix` benchmark takes about 5% more instructions.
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

    /// Returns the slot that holds `text`, and inserts `text` first if it is missing. If none of
    /// the probed slots is free, the name in `first_slot` is evicted.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_gets_its_own_label_on_one_line() {
        let mut names = NameCache::default();
        for (name, label) in [("", " ="), ("path", " path="), ("two\nlines", r" two\nlines=")] {
            assert_eq!(*names.get(name).label, *label.as_bytes());
        }
    }
}
