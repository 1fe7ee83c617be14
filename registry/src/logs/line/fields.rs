//! Writing the fields of an event or a span.

use std::error::Error;
use std::fmt::{self, Write};
use std::iter;
use std::sync::Arc;

use tracing::field::{Field, Visit};

use super::escape::{is_quoted, push_message, push_value};
use super::names::{NameCache, Role};
use super::recent::RecentMessages;
use super::{MAX_LINE_LEN, MESSAGE_START};
use crate::redact::{self, KnownSecrets, MASK};

/// Formats and masks the values from `tracing`, and writes them to the two parts of a line.
#[derive(Default)]
pub(super) struct FieldWriter {
    /// The first part of the line: the timestamp, the level and the message.
    pub head: Vec<u8>,
    /// The second part of the line: ` name=value` for each field.
    pub fields: Vec<u8>,
    /// A reused buffer that holds a formatted value until the value is masked.
    unmasked: String,
    names: NameCache,
    /// Recent messages that needed no mask and no escape, and so need not be searched again.
    pub clean_messages: RecentMessages,
    /// The name of each field, and the field's offset in `fields`. This is `Some` only while a
    /// span's fields are written.
    pub span_field_starts: Option<Vec<(&'static str, usize)>>,
    /// The secrets whose exact values we know. They are masked wherever they appear.
    pub known_secrets: Arc<KnownSecrets>,
    /// The masker's version number for `known_secrets`.
    pub secrets_version: u64,
}

impl FieldWriter {
    pub fn clear(&mut self) {
        self.head.clear();
        self.fields.clear();
        self.span_field_starts = None;
    }

    /// Writes ` name=` for the field, and returns the field's role. Returns `None` if the field is
    /// left out.
    #[inline(always)]
    fn start_field(&mut self, field: &Field) -> Option<Role> {
        let name = self.names.get(field.name());
        let role = match name.role {
            // A span has no message, and an event has only one. Any other field that is called
            // `message` is written as an ordinary field.
            Role::Message
                if self.span_field_starts.is_some() || self.head.len() > MESSAGE_START =>
            {
                Role::Plain
            }
            Role::Message => return Some(Role::Message),
            Role::Omitted => return None,
            role => role,
        };
        if self.fields.len() >= MAX_LINE_LEN {
            return None;
        }
        if let Some(span_field_starts) = &mut self.span_field_starts {
            span_field_starts.push((field.name(), self.fields.len()));
        }
        self.fields.extend_from_slice(&name.label);
        Some(role)
    }

    /// Like `start_field`, but if the field is a credential, writes the mask and returns `None`, so
    /// that the value is never looked at.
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
    fn push_unquoted(&mut self, role: Role, text: &str) {
        let out = if role == Role::Message { &mut self.head } else { &mut self.fields };
        match self.known_secrets.masked(text) {
            Some(masked) => out.extend_from_slice(masked.as_bytes()),
            None => out.extend_from_slice(text.as_bytes()),
        }
    }

    fn push_integer(&mut self, field: &Field, value: impl itoa::Integer) {
        if let Some(role) = self.start_field_or_mask(field) {
            self.push_unquoted(role, itoa::Buffer::new().format(value));
        }
    }

    #[inline]
    fn push_text(&mut self, role: Role, text: &str, is_quoted: bool) {
        match role {
            Role::Message if self.clean_messages.contains(text) => {
                self.head.extend_from_slice(text.as_bytes())
            }
            Role::Message => {
                let is_clean = push_message(&mut self.head, text, &self.known_secrets);
                if is_clean {
                    self.clean_messages.insert(text);
                }
            }
            Role::PossibleCredential if redact::looks_random(text) => {
                self.fields.extend_from_slice(MASK.as_bytes())
            }
            // The value has quotes already, so write it like a message, without adding quotes.
            _ if is_quoted => {
                push_message(&mut self.fields, text, &self.known_secrets);
            }
            _ => push_value(&mut self.fields, text, &self.known_secrets),
        }
    }

    #[inline]
    fn push_formatted(&mut self, field: &Field, format: impl FnOnce(&mut String) -> fmt::Result) {
        let Some(role) = self.start_field_or_mask(field) else { return };
        let mut unmasked = std::mem::take(&mut self.unmasked);
        // If formatting fails, the part that was formatted is logged.
        let _ = format(&mut unmasked);
        self.push_text(role, &unmasked, is_quoted(&unmasked));
        // A very large buffer is not kept, so that one large value does not use memory for ever.
        if unmasked.capacity() <= 4 * MAX_LINE_LEN {
            unmasked.clear();
            self.unmasked = unmasked;
        }
    }
}

impl Visit for FieldWriter {
    fn record_i64(&mut self, field: &Field, value: i64) {
        self.push_integer(field, value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.push_integer(field, value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        // A boolean is not masked even if its field is named like a credential, because
        // `has_token=true` reveals no secret.
        if let Some(role) = self.start_field(field) {
            self.push_unquoted(role, if value { "true" } else { "false" });
        }
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        if let Some(role) = self.start_field_or_mask(field) {
            self.push_text(role, value, false);
        }
    }

    fn record_error(&mut self, field: &Field, error: &(dyn Error + 'static)) {
        const MAX_ERROR_SOURCES: usize = 32;
        self.push_formatted(field, |unmasked| {
            write!(unmasked, "{error}")?;
            let mut sources =
                iter::successors(error.source(), |&source| source.source()).take(MAX_ERROR_SOURCES);
            sources.try_for_each(|source| write!(unmasked, "; caused by: {source}"))
        });
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.push_formatted(field, |unmasked| write!(unmasked, "{value:?}"));
    }
}
