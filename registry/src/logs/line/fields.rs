//! Writing the fields of an event or a span.

use std::error::Error;
use std::fmt::{self, Write};
use std::iter;
use std::sync::Arc;

use tracing::field::{Field, Visit};

use super::escape::{is_quoted, push_message, push_value};
use super::names::{Names, Role};
use super::recent::RecentMessages;
use super::{MAX_LINE_LEN, MESSAGE_START};
use crate::redact::{self, HeldSecrets, MASK};

#[derive(Default)]
pub(super) struct FieldWriter {
    /// The timestamp, the level and the message.
    pub head: Vec<u8>,
    /// ` key=value` for each field.
    pub fields: Vec<u8>,
    /// A value before it is masked.
    raw: String,
    names: Names,
    pub recent: RecentMessages,
    /// The name of each field, and where it starts in `fields`. It is `Some` only for a span.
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

    /// Writes the field's key and returns its role. Returns `None` if the field is left out.
    #[inline(always)]
    fn start_field(&mut self, field: &Field) -> Option<Role> {
        let name = self.names.get(field.name());
        let role = match name.role {
            Role::Message if self.starts.is_some() || self.head.len() > MESSAGE_START => {
                Role::Plain
            }
            Role::Message => return Some(Role::Message),
            Role::Hidden => return None,
            role => role,
        };
        if self.fields.len() >= MAX_LINE_LEN {
            return None;
        }
        if let Some(starts) = &mut self.starts {
            starts.push((field.name(), self.fields.len()));
        }
        name.push_key(&mut self.fields);
        Some(role)
    }

    /// Like `start_field`, but for a credential it writes the mask and returns `None`, so that the
    /// value is never looked at.
    #[inline(always)]
    fn start_field_or_mask(&mut self, field: &Field) -> Option<Role> {
        let role = self.start_field(field)?;
        if role == Role::Credential {
            self.fields.extend_from_slice(MASK.as_bytes());
            return None;
        }
        Some(role)
    }

    /// Writes a number or a boolean, which needs no quotes.
    #[inline(always)]
    fn word(&mut self, role: Role, word: &str) {
        let out = if role == Role::Message { &mut self.head } else { &mut self.fields };
        match self.held.replaced(word) {
            Some(masked) => out.extend_from_slice(masked.as_bytes()),
            None => out.extend_from_slice(word.as_bytes()),
        }
    }

    #[inline(never)]
    fn integer(&mut self, field: &Field, value: impl itoa::Integer) {
        if let Some(role) = self.start_field_or_mask(field) {
            self.word(role, itoa::Buffer::new().format(value));
        }
    }

    #[inline]
    fn text(&mut self, role: Role, text: &str, is_quoted: bool) {
        match role {
            Role::Message if self.recent.contains(text) => {
                self.head.extend_from_slice(text.as_bytes())
            }
            Role::Message => {
                if push_message(&mut self.head, text, &self.held) {
                    self.recent.insert(text);
                }
            }
            Role::Suspect if redact::looks_random(text) => {
                self.fields.extend_from_slice(MASK.as_bytes())
            }
            _ if is_quoted => _ = push_message(&mut self.fields, text, &self.held),
            _ => push_value(&mut self.fields, text, &self.held),
        }
    }

    #[inline]
    fn formatted(&mut self, field: &Field, format: impl FnOnce(&mut String) -> fmt::Result) {
        let Some(role) = self.start_field_or_mask(field) else { return };
        let mut raw = std::mem::take(&mut self.raw);
        // A value whose formatting fails is logged as far as it got.
        let _ = format(&mut raw);
        self.text(role, &raw, is_quoted(&raw));
        if raw.capacity() <= 4 * MAX_LINE_LEN {
            raw.clear();
            self.raw = raw;
        }
    }
}

/// Appends a number of up to eight digits. They are put together in a register and copied as one
/// block.
#[inline(always)]
fn push_digits(line: &mut Vec<u8>, mut value: u32) {
    let (mut digits, mut end) = (0u64, line.len());
    loop {
        digits = digits << 8 | u64::from(b'0') | u64::from(value % 10);
        (value, end) = (value / 10, end + 1);
        if value == 0 {
            line.extend_from_slice(&digits.to_le_bytes());
            return line.truncate(end);
        }
    }
}

impl Visit for FieldWriter {
    fn record_i64(&mut self, field: &Field, value: i64) {
        match u64::try_from(value) {
            Ok(value) => self.record_u64(field, value),
            Err(_) => self.integer(field, value),
        }
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        // A number of up to seven digits is too short to be a held secret, so it needs no masking.
        let Ok(small @ ..10_000_000) = u32::try_from(value) else {
            return self.integer(field, value);
        };
        match self.start_field_or_mask(field) {
            Some(Role::Message) => push_digits(&mut self.head, small),
            Some(_) => push_digits(&mut self.fields, small),
            None => {}
        }
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        // A boolean is never masked by its name, because `has_token=true` reveals no secret.
        if let Some(role) = self.start_field(field) {
            self.word(role, if value { "true" } else { "false" });
        }
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        if let Some(role) = self.start_field_or_mask(field) {
            self.text(role, value, false);
        }
    }

    fn record_error(&mut self, field: &Field, error: &(dyn Error + 'static)) {
        const MAX_ERROR_SOURCES: usize = 32;
        self.formatted(field, |raw| {
            write!(raw, "{error}")?;
            let mut sources =
                iter::successors(error.source(), |&source| source.source()).take(MAX_ERROR_SOURCES);
            sources.try_for_each(|source| write!(raw, "; caused by: {source}"))
        });
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.formatted(field, |raw| write!(raw, "{value:?}"));
    }
}
