//! Writing the fields of an event or a span.

use std::error::Error;
use std::fmt::{self, Write};
use std::sync::Arc;
use std::{iter, ptr};

use tracing::field::{Field, Visit};

use super::escape::{is_quoted, push_escaped, push_message, push_value};
use super::{LONGEST_LINE, MESSAGE_START};
use crate::redact::{self, HeldSecrets, MASK};
use crate::text::needs_escape;

#[derive(Default)]
pub(super) struct FieldWriter {
    /// The timestamp, the level and the message.
    pub head: String,
    /// ` key=value` for each field.
    pub fields: String,
    /// A value before it is masked.
    raw: String,
    roles: Roles,
    /// Set for a span: the name of each field, and where it starts in `fields`.
    pub starts: Option<Vec<(&'static str, usize)>>,
    pub held: Arc<HeldSecrets>,
    pub held_version: u64,
}

impl FieldWriter {
    pub fn clear(&mut self) {
        self.head.clear();
        self.fields.clear();
        self.starts = None;
    }

    #[inline]
    fn role(&mut self, field: &Field) -> Role {
        match self.roles.of(field.name()) {
            Role::Message if self.starts.is_some() || self.head.len() > MESSAGE_START => {
                Role::Plain
            }
            role => role,
        }
    }

    /// Writes the field's key, and tells whether its value is to follow.
    #[inline(always)]
    fn open(&mut self, field: &Field, role: Role) -> bool {
        match role {
            Role::Message => return true,
            Role::Hidden => return false,
            _ if self.fields.len() >= LONGEST_LINE => return false,
            _ => {}
        }
        if let Some(starts) = &mut self.starts {
            starts.push((field.name(), self.fields.len()));
        }
        self.fields.push(' ');
        if role == Role::Plain {
            self.fields.push_str(field.name());
        } else {
            push_escaped(&mut self.fields, field.name(), false);
        }
        self.fields.push('=');
        if role == Role::Credential {
            self.fields.push_str(MASK);
        }
        role != Role::Credential
    }

    /// A number or a boolean, which needs no quotes.
    #[inline(always)]
    fn word(&mut self, field: &Field, role: Role, word: &str) {
        if self.open(field, role) {
            let out = if role == Role::Message { &mut self.head } else { &mut self.fields };
            out.push_str(self.held.replaced(word).as_deref().unwrap_or(word));
        }
    }

    #[inline]
    fn integer(&mut self, field: &Field, value: impl itoa::Integer) {
        let role = self.role(field);
        self.word(field, role, itoa::Buffer::new().format(value));
    }

    #[inline]
    fn text(&mut self, role: Role, text: &str, is_quoted: bool) {
        match role {
            Role::Message => push_message(&mut self.head, text, &self.held),
            Role::Suspect if redact::looks_random(text) => self.fields.push_str(MASK),
            _ if is_quoted => push_message(&mut self.fields, text, &self.held),
            _ => push_value(&mut self.fields, text, &self.held),
        }
    }

    #[inline]
    fn formatted(&mut self, field: &Field, format: impl FnOnce(&mut String) -> fmt::Result) {
        let role = self.role(field);
        if !self.open(field, role) {
            return;
        }
        let mut raw = std::mem::take(&mut self.raw);
        // A value whose formatting fails is logged as far as it got.
        let _ = format(&mut raw);
        self.text(role, &raw, is_quoted(&raw));
        if raw.capacity() <= 4 * LONGEST_LINE {
            raw.clear();
            self.raw = raw;
        }
    }
}

impl Visit for FieldWriter {
    fn record_i64(&mut self, field: &Field, value: i64) {
        self.integer(field, value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.integer(field, value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        // `has_token=true` gives nothing away.
        let role = match self.role(field) {
            Role::Credential => Role::Escaped,
            role => role,
        };
        self.word(field, role, if value { "true" } else { "false" });
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        let role = self.role(field);
        if self.open(field, role) {
            self.text(role, value, false);
        }
    }

    fn record_error(&mut self, field: &Field, error: &(dyn Error + 'static)) {
        const MOST_SOURCES: usize = 32;
        self.formatted(field, |raw| {
            write!(raw, "{error}")?;
            let mut sources =
                iter::successors(error.source(), |&source| source.source()).take(MOST_SOURCES);
            sources.try_for_each(|source| write!(raw, "; caused by: {source}"))
        });
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.formatted(field, |raw| write!(raw, "{value:?}"));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Message,
    Plain,
    /// The name itself needs escaping.
    Escaped,
    Credential,
    /// A credential if its value looks generated.
    Suspect,
    /// What `tracing-log` adds to carry a record's origin.
    Hidden,
}

/// Remembers the role of recent names by their address, which spares judging each one again.
struct Roles([(&'static str, Role); 128]);

impl Default for Roles {
    fn default() -> Self {
        Self([("", Role::Plain); 128])
    }
}

impl Roles {
    #[inline]
    fn of(&mut self, name: &'static str) -> Role {
        let known = &mut self.0[name.as_ptr().addr() % 128];
        if !ptr::eq(known.0, name) {
            *known = (name, Self::judge(name));
        }
        known.1
    }

    #[cold]
    fn judge(name: &str) -> Role {
        match name {
            "message" => Role::Message,
            "log.target" | "log.module_path" | "log.file" | "log.line" => Role::Hidden,
            _ if redact::is_credential(name) => Role::Credential,
            _ if redact::may_be_credential(name) => Role::Suspect,
            _ if name.contains(needs_escape) => Role::Escaped,
            _ => Role::Plain,
        }
    }
}
