//! Finding known secrets in a text. A secret is known if we have been told its exact value, as with
//! the user's API key. A known secret is masked wherever it appears, even with no name before it.
//!
//! To be fast, the search reads only samples of the text. A sample is four bytes long. A filter of
//! hashes rules out nearly every sample. Only the samples that pass the filter are compared with
//! the secrets.

use std::ops::Range;
use std::sync::Arc;

use super::forms::{Form, MIN_SECRET_LEN};
use super::mask::with_masks;

/// The distance between two samples of a text. With a sample at every fifth position, any eight
/// bytes in a row contain one whole sample, so not even the shortest secret is missed.
const STRIDE: usize = MIN_SECRET_LEN - 3;
const FILTER_BITS: u32 = 13;

/// Indexed by hash. An entry is true if a sample of some secret has that hash.
type Filter = Box<[bool; 1 << FILTER_BITS]>;

/// A set of secrets. A set never changes, so a thread that logs takes no lock. Adding secrets makes
/// a new set. The new set shares most of its tables with the old set.
#[derive(Default)]
pub(crate) struct KnownSecrets {
    /// The secrets are spread over several tables, each more than twice as large as the next. So
    /// there are few tables, and adding a secret seldom copies a large table.
    tables: Vec<Arc<Table>>,
    /// The filters of all the tables combined, or `None` if there is no secret.
    filter: Option<Filter>,
}

/// The samples of some of the secrets, arranged for a quick search.
struct Table {
    /// Every sample within the last eight bytes of each secret, sorted. The end of a secret is used
    /// because many API keys start with the same prefix.
    samples: Vec<Sample>,
    filter: Filter,
}

/// Four bytes of a secret.
#[derive(Clone)]
struct Sample {
    bytes: u32,
    /// The text that these bytes come from. A [`Form`] is one way to write a secret.
    form: Form,
    /// The position of the bytes in `form`.
    offset: usize,
}

#[inline]
fn hash(bytes: u32) -> usize {
    (bytes.wrapping_mul(0x9e37_79b1) >> (32 - FILTER_BITS)) as usize
}

#[inline]
fn read_sample(text: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*text.get(at..)?.first_chunk()?))
}

impl KnownSecrets {
    /// Returns a copy of this set with `forms` added. Each form is one way to write a secret.
    pub(super) fn with_forms<'a>(&self, forms: impl IntoIterator<Item = &'a Form>) -> Self {
        let mut samples: Vec<_> = forms.into_iter().flat_map(samples_of).collect();
        let mut filter = self.filter.clone().unwrap_or_else(empty_filter);
        add_to_filter(&mut filter, &samples);

        let mut tables = self.tables.clone();
        // Merge the small tables into the new table, so that each table stays more than twice as
        // large as the next.
        while let Some(table) = tables.pop_if(|last| last.samples.len() <= 2 * samples.len()) {
            samples.extend_from_slice(&table.samples);
        }
        tables.push(Arc::new(Table::new(samples)));
        Self { tables, filter: Some(filter) }
    }

    /// Adds the range of each known secret in `text` to `secret_ranges`.
    pub(super) fn find(&self, text: &str, secret_ranges: &mut Vec<Range<usize>>) {
        let Some(filter) = &self.filter else { return };
        if !self.may_be_in(text) {
            return;
        }
        let mut at = 0;
        while let Some(bytes) = read_sample(text.as_bytes(), at) {
            if filter[hash(bytes)] {
                self.find_at_sample(text.as_bytes(), at, bytes, secret_ranges);
            }
            at += STRIDE;
        }
    }

    /// Checks quickly whether `text` may contain a known secret. If the answer is false, `text`
    /// certainly contains no known secret.
    #[inline(always)]
    fn may_be_in(&self, text: &str) -> bool {
        let Some(filter) = &self.filter else { return false };
        if text.len() < MIN_SECRET_LEN {
            return false;
        }
        let passes_filter =
            |bytes: &[u8]| read_sample(bytes, 0).is_some_and(|bytes| filter[hash(bytes)]);
        let (strides, rest) = text.as_bytes().as_chunks::<STRIDE>();
        // Unlike `any`, `fold` needs no branch for each sample.
        strides.iter().fold(passes_filter(rest), |any, stride| any | passes_filter(stride))
    }

    /// Finds the secrets that contain the sample `bytes`, and adds their ranges to `secret_ranges`.
    /// `at` is the sample's offset in `text`.
    #[cold]
    fn find_at_sample(
        &self,
        text: &[u8],
        at: usize,
        bytes: u32,
        secret_ranges: &mut Vec<Range<usize>>,
    ) {
        for table in &self.tables {
            for sample in table.samples_with(bytes) {
                let form = sample.form.text().as_bytes();
                if let Some(start) = at.checked_sub(sample.offset)
                    && text[start..].starts_with(form)
                {
                    secret_ranges.push(start..start + form.len());
                }
            }
        }
    }

    /// Returns `text` with a mask in place of each known secret, or `None` if `text` has no known
    /// secret.
    #[inline(always)]
    pub fn masked(&self, text: &str) -> Option<String> {
        if self.may_be_in(text) { self.search_and_mask(text) } else { None }
    }

    #[cold]
    fn search_and_mask(&self, text: &str) -> Option<String> {
        let mut secret_ranges = Vec::new();
        self.find(text, &mut secret_ranges);
        if secret_ranges.is_empty() { None } else { Some(with_masks(text, secret_ranges)) }
    }
}

impl Table {
    fn new(mut samples: Vec<Sample>) -> Self {
        // The samples of merged tables are sorted already, and the stable sort makes use of that.
        samples.sort_by_key(|sample| sample.bytes);
        let mut filter = empty_filter();
        add_to_filter(&mut filter, &samples);
        Self { samples, filter }
    }

    fn samples_with(&self, bytes: u32) -> impl Iterator<Item = &Sample> {
        let samples = if self.filter[hash(bytes)] { &self.samples[..] } else { &[] };
        let first_index = samples.partition_point(|sample| sample.bytes < bytes);
        samples[first_index..].iter().take_while(move |sample| sample.bytes == bytes)
    }
}

fn samples_of(form: &Form) -> impl Iterator<Item = Sample> {
    let text = form.text().as_bytes();
    (text.len() - MIN_SECRET_LEN..text.len()).map_while(|offset| {
        Some(Sample { bytes: read_sample(text, offset)?, form: form.clone(), offset })
    })
}

fn empty_filter() -> Filter {
    Box::new([false; 1 << FILTER_BITS])
}

fn add_to_filter(filter: &mut Filter, samples: &[Sample]) {
    for sample in samples {
        filter[hash(sample.bytes)] = true;
    }
}
