//! A span's fields, each masked and written once.

use tracing::span::Record;

use super::MAX_LINE_LEN;
use super::fields::FieldWriter;
use crate::redact::Masker;

pub(in crate::logs) struct SpanFields {
    fields: Vec<(&'static str, Box<str>)>,
    /// The version of the secrets that were held when the span started.
    held_version: u64,
}

impl SpanFields {
    pub(super) fn record(writer: &mut FieldWriter, values: &Record<'_>) -> Self {
        writer.clear();
        writer.starts = Some(Vec::new());
        values.record(writer);
        let starts = writer.starts.take().unwrap_or_default();
        let ends = starts.iter().skip(1).map(|&(_, start)| start).chain([writer.fields.len()]);
        let fields = starts.iter().zip(ends);
        let fields = fields.map(|(&(name, start), end)| {
            (name, String::from_utf8_lossy(&writer.fields[start..end]).into())
        });
        Self { fields: fields.collect(), held_version: writer.held_version }
    }

    pub fn update(&mut self, newer: Self) {
        for (name, text) in newer.fields {
            match self.fields.iter_mut().find(|(other, _)| *other == name) {
                Some(field) => field.1 = text,
                None => self.fields.push((name, text)),
            }
        }
    }

    pub fn push_to(&self, line: &mut Vec<u8>, masker: &Masker) {
        // A secret may have been added since the span started, so its fields are masked again.
        let held = (masker.version() != self.held_version).then(|| masker.held());
        for (_, text) in &self.fields {
            if line.len() < MAX_LINE_LEN {
                let masked = held.as_ref().and_then(|held| held.replaced(text));
                line.extend_from_slice(masked.as_deref().unwrap_or(text).as_bytes());
            }
        }
    }
}
