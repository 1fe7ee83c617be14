//! Writing the fields of an event or a span.

use std::error::Error;
use std::fmt::{self, Write};
use std::{iter, ptr};

use tracing::field::{Field, Visit};
use tracing::span::Record;

use super::escape::{is_quoted, push_escaped, push_message, push_value};
use super::{LONGEST_LINE, MESSAGE_START};
use crate::redact::{self, MASK};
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
    starts: Option<Vec<(&'static str, usize)>>,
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

    /// Writes the field's key, and returns the buffer for its value unless that must be left out.
    #[inline(always)]
    fn open(&mut self, field: &Field, role: Role) -> Option<&mut String> {
        match role {
            Role::Message => return Some(&mut self.head),
            Role::Hidden => return None,
            _ if self.fields.len() >= LONGEST_LINE => return None,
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
            return None;
        }
        Some(&mut self.fields)
    }

    #[inline]
    fn integer(&mut self, field: &Field, value: impl itoa::Integer) {
        let role = self.role(field);
        if let Some(out) = self.open(field, role) {
            out.push_str(itoa::Buffer::new().format(value));
        }
    }

    #[inline]
    fn formatted(&mut self, field: &Field, format: impl FnOnce(&mut String) -> fmt::Result) {
        let role = self.role(field);
        let mut raw = std::mem::take(&mut self.raw);
        if let Some(out) = self.open(field, role) {
            // A value whose formatting fails is logged as far as it got.
            let _ = format(&mut raw);
            if role == Role::Message || is_quoted(&raw) {
                push_message(out, &raw);
            } else {
                push_value(out, &raw);
            }
        }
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
        if let Some(out) = self.open(field, role) {
            out.push_str(if value { "true" } else { "false" });
        }
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        let role = self.role(field);
        match self.open(field, role) {
            Some(out) if role == Role::Message => push_message(out, value),
            Some(out) => push_value(out, value),
            None => {}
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
            _ if name.contains(needs_escape) => Role::Escaped,
            _ => Role::Plain,
        }
    }
}

/// A span's fields, each masked and written once.
pub(in crate::logs) struct SpanFields(Vec<(&'static str, Box<str>)>);

impl SpanFields {
    pub(super) fn record(writer: &mut FieldWriter, values: &Record<'_>) -> Self {
        writer.clear();
        writer.starts = Some(Vec::new());
        values.record(writer);
        let starts = writer.starts.take().unwrap_or_default();
        let ends = starts.iter().skip(1).map(|&(_, start)| start).chain([writer.fields.len()]);
        Self(
            starts
                .iter()
                .zip(ends)
                .map(|(&(name, start), end)| (name, writer.fields[start..end].into()))
                .collect(),
        )
    }

    pub fn update(&mut self, newer: Self) {
        for (name, text) in newer.0 {
            match self.0.iter_mut().find(|(other, _)| *other == name) {
                Some(field) => field.1 = text,
                None => self.0.push((name, text)),
            }
        }
    }

    pub(super) fn push_to(&self, fields: &mut String) {
        for (_, text) in &self.0 {
            if fields.len() < LONGEST_LINE {
                fields.push_str(text);
            }
        }
    }
}
