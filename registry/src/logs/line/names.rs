//! What a field's name means for its value. Names are static, so each thread classifies a name once
//! and caches the result.

use std::ptr;

use crate::redact;
use crate::text::needs_escape;

/// The maximum length of ` name=` that is copied as one block.
const MAX_KEY_LEN: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Message,
    Plain,
    Credential,
    /// The field is a credential only if its value looks generated.
    Suspect,
    /// The field is left out. `tracing-log` adds such fields to carry a record's origin.
    Hidden,
}

#[derive(Clone, Copy)]
pub(super) struct Name {
    text: &'static str,
    pub role: Role,
    /// ` name=` and its length, which is 0 if the name is long or needs escaping.
    key: ([u8; MAX_KEY_LEN], u8),
}

impl Name {
    #[cold]
    fn new(text: &'static str) -> Self {
        let role = match text {
            "message" => Role::Message,
            "log.target" | "log.module_path" | "log.file" | "log.line" => Role::Hidden,
            _ if redact::is_credential(text) => Role::Credential,
            _ if redact::may_be_credential(text) => Role::Suspect,
            _ => Role::Plain,
        };
        let (mut key, length) = ([b' '; MAX_KEY_LEN], text.len() + 2);
        if length > MAX_KEY_LEN || text.contains(needs_escape) {
            return Self { text, role, key: (key, 0) };
        }
        key[1..length - 1].copy_from_slice(text.as_bytes());
        key[length - 1] = b'=';
        Self { text, role, key: (key, length as u8) }
    }

    #[inline(always)]
    pub fn push_key(&self, line: &mut Vec<u8>) {
        let (key, length) = &self.key;
        if *length == 0 {
            line.push(b' ');
            super::escape::push_escaped(line, self.text, false);
            return line.push(b'=');
        }
        let end = line.len() + usize::from(*length);
        line.extend_from_slice(key);
        line.truncate(end);
    }
}

const SLOTS: usize = 256;
/// How many slots are tried for a name. With only one, two names that share it would push each
/// other out, and be classified again on every use.
const MAX_PROBES: usize = 8;
const VACANT: Name = Name { text: "", role: Role::Plain, key: ([0; MAX_KEY_LEN], 0) };

/// A cache of recent names, keyed by their address.
pub(super) struct Names(Box<[Name; SLOTS]>);

impl Default for Names {
    fn default() -> Self {
        Self(Box::new([VACANT; SLOTS]))
    }
}

impl Names {
    #[inline(always)]
    pub fn get(&mut self, text: &'static str) -> &Name {
        let first = ((text.as_ptr().addr() as u32).wrapping_mul(0x9e37_79b1) >> 24) as usize;
        let slot = if ptr::eq(self.0[first].text, text) { first } else { self.find(text, first) };
        &self.0[slot % SLOTS]
    }

    #[cold]
    fn find(&mut self, text: &'static str, first: usize) -> usize {
        let fits = |name: &Name| ptr::eq(name.text, text) || name.text.is_empty();
        let mut choices = (first..first + MAX_PROBES).map(|slot| slot % SLOTS);
        let slot = choices.find(|&slot| fits(&self.0[slot])).unwrap_or(first);
        if !ptr::eq(self.0[slot].text, text) {
            self.0[slot] = Name::new(text);
        }
        slot
    }
}
