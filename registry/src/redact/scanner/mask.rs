//! Putting the mask in place of the secrets that were found.

use std::ops::Range;

/// The text that is shown in place of a secret.
use super::MASK;

/// Replaces each of `secrets` with a mask. Secrets that overlap share one mask.
#[cold]
pub(super) fn with_masks(text: &str, mut secrets: Vec<Range<usize>>) -> String {
    secrets.sort_unstable_by_key(|secret| secret.start);
    let mut masked = String::with_capacity(text.len() + MASK.len());
    let mut consumed_len = 0;
    for secret in secrets {
        if secret.start >= consumed_len {
            masked.extend([&text[consumed_len..secret.start], MASK]);
        }
        consumed_len = consumed_len.max(secret.end);
        // If the text was masked before, the search may find `[REDACTED` without its closing
        // bracket. Skip that bracket too, so that masking twice changes nothing.
        if text[secret.start..].starts_with(MASK) {
            consumed_len = consumed_len.max(secret.start + MASK.len());
        }
    }
    masked + &text[consumed_len..]
}
