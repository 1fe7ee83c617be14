//! Secrets that we hold, which are found with no name or shape to go by.

use std::ops::Range;
use std::sync::Arc;

use super::forms::{Form, SHORTEST};
use super::search;

/// Four bytes are read at every fifth position, so one reading lies within any eight bytes.
const STRIDE: usize = SHORTEST - 3;
const SLOT_BITS: u32 = 13;

/// Whether any reading has this hash.
type Slots = Box<[bool; 1 << SLOT_BITS]>;

/// It never changes, so a thread that logs takes no lock. A larger set shares most of its tables.
#[derive(Default)]
pub(crate) struct HeldSecrets {
    /// Each is more than twice as large as the next. So there are few of them, and adding a secret
    /// seldom copies a large one.
    tables: Vec<Arc<Table>>,
    /// Those of all the tables together.
    slots: Option<Slots>,
}

struct Table {
    /// The readings within each form's last eight bytes, sorted. Keys differ least at their start.
    readings: Vec<Reading>,
    slots: Slots,
}

#[derive(Clone)]
struct Reading {
    bytes: u32,
    form: Form,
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
    /// These and `forms`.
    pub(super) fn with<'a>(&self, forms: impl IntoIterator<Item = &'a Form>) -> Self {
        let mut readings: Vec<_> = forms.into_iter().flat_map(readings_of).collect();
        let mut slots = self.slots.clone().unwrap_or_else(empty_slots);
        mark(&mut slots, &readings);

        let mut tables = self.tables.clone();
        while let Some(table) = tables.pop_if(|last| last.readings.len() <= 2 * readings.len()) {
            readings.extend_from_slice(&table.readings);
        }
        tables.push(Arc::new(Table::new(readings)));
        Self { tables, slots: Some(slots) }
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
        for table in &self.tables {
            for reading in table.readings_with(bytes) {
                let form = reading.form.text().as_bytes();
                if let Some(start) = at.checked_sub(reading.offset)
                    && text[start..].starts_with(form)
                {
                    found.push(start..start + form.len());
                }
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

impl Table {
    fn new(mut readings: Vec<Reading>) -> Self {
        // The stable sort is quick on parts that are sorted already.
        readings.sort_by_key(|reading| reading.bytes);
        let mut slots = empty_slots();
        mark(&mut slots, &readings);
        Self { readings, slots }
    }

    fn readings_with(&self, bytes: u32) -> impl Iterator<Item = &Reading> {
        let readings = if self.slots[slot(bytes)] { &self.readings[..] } else { &[] };
        let first = readings.partition_point(|reading| reading.bytes < bytes);
        readings[first..].iter().take_while(move |reading| reading.bytes == bytes)
    }
}

fn readings_of(form: &Form) -> impl Iterator<Item = Reading> {
    let text = form.text().as_bytes();
    (text.len() - SHORTEST..text.len()).map_while(|offset| {
        Some(Reading { bytes: read(text, offset)?, form: form.clone(), offset })
    })
}

fn empty_slots() -> Slots {
    Box::new([false; 1 << SLOT_BITS])
}

fn mark(slots: &mut Slots, readings: &[Reading]) {
    for reading in readings {
        slots[slot(reading.bytes)] = true;
    }
}
