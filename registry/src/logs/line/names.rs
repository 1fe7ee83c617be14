//! What a field's name means for its value. Names are static, so each is judged once a thread.

use std::ptr;

use crate::redact;
use crate::text::needs_escape;

/// Of ` name=`, for it to be copied as one block.
const LONGEST_KEY: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Message,
    Plain,
    Credential,
    /// A credential if its value looks generated.
    Suspect,
    /// What `tracing-log` adds to carry a record's origin.
    Hidden,
}

#[derive(Clone, Copy)]
pub(super) struct Name {
    text: &'static str,
    pub role: Role,
    /// ` name=` and its length, which is 0 if the name is long or needs escaping.
    key: ([u8; LONGEST_KEY], u8),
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
        let (mut key, length) = ([b' '; LONGEST_KEY], text.len() + 2);
        if length > LONGEST_KEY || text.contains(needs_escape) {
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
/// How many slots a name may stand in. Two names that took turns in one would be judged each time.
const CHOICES: usize = 8;
const VACANT: Name = Name { text: "", role: Role::Plain, key: ([0; LONGEST_KEY], 0) };

/// Recent names, by their address.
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
        let mut choices = (first..first + CHOICES).map(|slot| slot % SLOTS);
        let slot = choices.find(|&slot| fits(&self.0[slot])).unwrap_or(first);
        if !ptr::eq(self.0[slot].text, text) {
            self.0[slot] = Name::new(text);
        }
        slot
    }
}
