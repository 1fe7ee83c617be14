//! A span's fields. They are formatted and masked once, and then copied into each event in the
//! span.

use tracing::span::Record;

use super::MAX_LINE_LEN;
use super::fields::FieldWriter;
use crate::redact::Masker;

pub(in crate::logs) struct SpanFields {
    /// Each field's name, with its text ` name=value`.
    fields: Vec<(&'static str, Box<str>)>,
    /// The masker's version number when the fields were first masked. The number changes when the
    /// masker's secrets change.
    secrets_version: u64,
}

impl SpanFields {
    pub(super) fn record(writer: &mut FieldWriter, values: &Record<'_>) -> Self {
        writer.clear();
        writer.span_field_starts = Some(Vec::new());
        values.record(writer);
        let starts = writer.span_field_starts.take().unwrap_or_default();
        let ends = starts.iter().skip(1).map(|&(_, start)| start).chain([writer.fields.len()]);
        let mut fields = Vec::with_capacity(starts.len());
        for (&(name, start), end) in starts.iter().zip(ends) {
            fields.push((name, String::from_utf8_lossy(&writer.fields[start..end]).into()));
        }
        Self { fields, secrets_version: writer.secrets_version }
    }

    /// Adds the fields of `newer`. A new field replaces an old field with the same name.
    pub fn update(&mut self, newer: Self) {
        for (name, text) in newer.fields {
            match self.fields.iter_mut().find(|(old_name, _)| *old_name == name) {
                Some((_, old_text)) => *old_text = text,
                None => self.fields.push((name, text)),
            }
        }
    }

    pub fn push_to(&self, line: &mut Vec<u8>, masker: &Masker) {
        // If a secret has been added since the span started, the fields are masked again.
        let known_secrets = if masker.version() == self.secrets_version {
            None
        } else {
            Some(masker.known_secrets())
        };
        for (_, text) in &self.fields {
            if line.len() < MAX_LINE_LEN {
                let masked =
                    known_secrets.as_ref().and_then(|known_secrets| known_secrets.masked(text));
                line.extend_from_slice(masked.as_deref().unwrap_or(text).as_bytes());
            }
        }
    }
}
