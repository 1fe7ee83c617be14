//! Secrets that we hold, which are found with no name or shape to go by.

use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;

use super::{Secret, json, search};

/// A shorter one would too often be an ordinary word or number.
const SHORTEST: usize = 8;
/// Four bytes are read at every fifth position, so one reading lies within any eight bytes.
const STRIDE: usize = SHORTEST - 3;
const SLOT_BITS: u32 = 13;

#[derive(Default)]
pub(crate) struct HeldSecrets {
    /// Each secret, and its escaped forms.
    forms: Vec<Secret>,
    /// The readings within each form's last eight bytes, sorted. Keys differ least at their start.
    readings: Vec<Reading>,
    /// Whether any reading has this hash.
    slots: Option<Box<[bool; 1 << SLOT_BITS]>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Reading {
    bytes: u32,
    form: usize,
    offset: usize,
}

#[inline]
fn slot(bytes: u32) -> usize {
    (bytes.wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS)) as usize
}

#[inline]
fn read(text: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*text.get(at..)?.first_chunk()?))
}

impl HeldSecrets {
    /// These and `secrets`, or `None` if that adds nothing.
    pub(super) fn with(&self, secrets: &[&str]) -> Option<Self> {
        let held: HashSet<_> = self.forms.iter().map(Secret::expose).collect();
        let parts =
            secrets.iter().flat_map(|secret| parts(secret)).filter(|part| !held.contains(part));
        let mut added: Vec<String> = parts.flat_map(forms).collect();
        if added.is_empty() {
            return None;
        }
        added.sort_unstable();
        added.dedup();
        let forms: Vec<_> =
            self.forms.iter().cloned().chain(added.into_iter().map(Secret::new)).collect();
        let (mut readings, mut slots) = (Vec::new(), Box::new([false; 1 << SLOT_BITS]));
        for (form, text) in forms.iter().map(|form| form.expose().as_bytes()).enumerate() {
            for offset in text.len() - SHORTEST..=text.len() - 4 {
                let bytes = read(text, offset)?;
                slots[slot(bytes)] = true;
                readings.push(Reading { bytes, form, offset });
            }
        }
        readings.sort_unstable();
        Some(Self { forms, readings, slots: Some(slots) })
    }

    /// Adds the place of each held secret in `text` to `found`.
    pub(super) fn find(&self, text: &str, found: &mut Vec<Range<usize>>) {
        let Some(slots) = self.slots.as_ref().filter(|_| self.may_be_in(text)) else { return };
        let mut at = 0;
        while let Some(bytes) = read(text.as_bytes(), at) {
            if slots[slot(bytes)] {
                self.confirm(text.as_bytes(), at, bytes, found);
            }
            at += STRIDE;
        }
    }

    #[inline(always)]
    fn may_be_in(&self, text: &str) -> bool {
        let Some(slots) = self.slots.as_ref().filter(|_| text.len() >= SHORTEST) else {
            return false;
        };
        let passes = |bytes: &[u8]| read(bytes, 0).is_some_and(|bytes| slots[slot(bytes)]);
        let (strides, rest) = text.as_bytes().as_chunks::<STRIDE>();
        strides.iter().fold(passes(rest), |any, stride| any | passes(stride))
    }

    #[cold]
    fn confirm(&self, text: &[u8], at: usize, bytes: u32, found: &mut Vec<Range<usize>>) {
        let first = self.readings.partition_point(|reading| reading.bytes < bytes);
        for reading in self.readings[first..].iter().take_while(|reading| reading.bytes == bytes) {
            let form = self.forms[reading.form].expose().as_bytes();
            if let Some(start) = at.checked_sub(reading.offset)
                && text[start..].starts_with(form)
            {
                found.push(start..start + form.len());
            }
        }
    }

    /// `text` with a mask for each held secret, or `None` if it has none.
    #[inline(always)]
    pub fn replaced(&self, text: &str) -> Option<String> {
        if self.may_be_in(text) { self.replaced_slowly(text) } else { None }
    }

    #[cold]
    fn replaced_slowly(&self, text: &str) -> Option<String> {
        let mut found = Vec::new();
        self.find(text, &mut found);
        (!found.is_empty()).then(|| search::with_masks(text, found))
    }
}

/// The secret, each of its lines, and a header's value without its scheme: each may come alone.
fn parts(secret: &str) -> impl Iterator<Item = &str> {
    let token = secret.trim().split_once(' ').and_then(|(scheme, token)| {
        super::values::is_one_of(scheme, &["bearer", "basic", "token"]).then_some(token)
    });
    let parts = secret.lines().chain(token).map(str::trim).chain([secret]);
    parts.filter(|part| part.chars().count() >= SHORTEST && !part.trim().is_empty())
}

/// As it stands, and as `Debug`, JSON, a URL, a form and XML write it.
fn forms(secret: &str) -> Vec<String> {
    let mut forms = vec![secret.to_owned()];
    if secret.bytes().all(is_unreserved) {
        return forms;
    }
    let debug = |text: &str| {
        let quoted = format!("{text:?}");
        quoted[1..quoted.len() - 1].to_owned()
    };
    let json = json::escaped(secret, false);
    let once = [debug(secret), json.replace('/', "\\/"), json::escaped(secret, true), json];
    forms.extend(once.iter().map(|form| debug(form)));
    forms.extend(once);
    let mut url = String::new();
    for byte in secret.bytes() {
        let _infallible = match byte {
            _ if is_unreserved(byte) => url.write_char(char::from(byte)),
            _ => write!(url, "%{byte:02X}"),
        };
    }
    let xml = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    forms.extend([url.replace("%20", "+"), url.replace("%2F", "/"), url]);
    forms.extend([xml.replace('"', "&quot;"), xml]);
    forms
}

fn is_unreserved(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte)
}
