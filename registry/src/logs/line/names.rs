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

/// Recent names, by their address.
pub(super) struct Names(Box<[Name; 256]>);

impl Default for Names {
    fn default() -> Self {
        Self(Box::new([Name { text: "", role: Role::Plain, key: ([0; LONGEST_KEY], 0) }; 256]))
    }
}

impl Names {
    #[inline(always)]
    pub fn get(&mut self, text: &'static str) -> &Name {
        // Literals lie side by side, and the linker may align them.
        let address = text.as_ptr().addr();
        let known = &mut self.0[(address ^ address >> 8) % 256];
        if !ptr::eq(known.text, text) {
            *known = Name::new(text);
        }
        known
    }
}
