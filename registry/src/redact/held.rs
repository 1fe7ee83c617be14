//! Secrets that we hold, which are found with no name or shape to go by.

use std::ops::Range;
use std::sync::Arc;

use super::forms::{Form, MIN_SECRET_LEN};
use super::search;

/// A text is sampled by reading four bytes at every fifth position. So any eight bytes in a row
/// hold one whole sample.
const STRIDE: usize = MIN_SECRET_LEN - 3;
const SLOT_BITS: u32 = 13;

/// For each hash, whether any sample of a secret has it.
type Slots = Box<[bool; 1 << SLOT_BITS]>;

/// A set of secrets. It never changes, so a thread that logs takes no lock. Adding secrets makes a
/// new set, which shares most of its tables with the old one.
#[derive(Default)]
pub(crate) struct HeldSecrets {
    /// Each table is more than twice as large as the next. So there are few tables, and adding a
    /// secret seldom copies a large one.
    tables: Vec<Arc<Table>>,
    /// The slots of all the tables together.
    slots: Option<Slots>,
}

struct Table {
    /// The samples from the last eight bytes of each form, sorted. The end is used because many
    /// keys start with the same prefix.
    samples: Vec<Sample>,
    slots: Slots,
}

#[derive(Clone)]
struct Sample {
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
    /// A new set with these secrets and `forms`.
    pub(super) fn with<'a>(&self, forms: impl IntoIterator<Item = &'a Form>) -> Self {
        let mut samples: Vec<_> = forms.into_iter().flat_map(samples_of).collect();
        let mut slots = self.slots.clone().unwrap_or_else(empty_slots);
        mark(&mut slots, &samples);

        let mut tables = self.tables.clone();
        while let Some(table) = tables.pop_if(|last| last.samples.len() <= 2 * samples.len()) {
            samples.extend_from_slice(&table.samples);
        }
        tables.push(Arc::new(Table::new(samples)));
        Self { tables, slots: Some(slots) }
    }

    /// Adds the place of each held secret in `text` to `found`.
    pub(super) fn find(&self, text: &str, found: &mut Vec<Range<usize>>) {
        let Some(slots) = &self.slots else { return };
        if !self.may_be_in(text) {
            return;
        }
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
        let Some(slots) = &self.slots else { return false };
        if text.len() < MIN_SECRET_LEN {
            return false;
        }
        let passes = |bytes: &[u8]| read(bytes, 0).is_some_and(|bytes| slots[slot(bytes)]);
        let (strides, rest) = text.as_bytes().as_chunks::<STRIDE>();
        strides.iter().fold(passes(rest), |any, stride| any | passes(stride))
    }

    #[cold]
    fn confirm(&self, text: &[u8], at: usize, bytes: u32, found: &mut Vec<Range<usize>>) {
        for table in &self.tables {
            for sample in table.samples_with(bytes) {
                let form = sample.form.text().as_bytes();
                if let Some(start) = at.checked_sub(sample.offset)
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
    fn new(mut samples: Vec<Sample>) -> Self {
        // The stable sort is quick on parts that are sorted already.
        samples.sort_by_key(|sample| sample.bytes);
        let mut slots = empty_slots();
        mark(&mut slots, &samples);
        Self { samples, slots }
    }

    fn samples_with(&self, bytes: u32) -> impl Iterator<Item = &Sample> {
        let samples = if self.slots[slot(bytes)] { &self.samples[..] } else { &[] };
        let first = samples.partition_point(|sample| sample.bytes < bytes);
        samples[first..].iter().take_while(move |sample| sample.bytes == bytes)
    }
}

fn samples_of(form: &Form) -> impl Iterator<Item = Sample> {
    let text = form.text().as_bytes();
    (text.len() - MIN_SECRET_LEN..text.len())
        .map_while(|offset| Some(Sample { bytes: read(text, offset)?, form: form.clone(), offset }))
}

fn empty_slots() -> Slots {
    Box::new([false; 1 << SLOT_BITS])
}

fn mark(slots: &mut Slots, samples: &[Sample]) {
    for sample in samples {
        slots[slot(sample.bytes)] = true;
    }
}
