//! Putting the mask in place of the secrets that were found.

use std::ops::Range;

/// The text that is shown in place of a secret.
pub const MASK: &str = "[REDACTED]";

/// Replaces each of `secrets` with a mask. Secrets that overlap share one mask.
#[cold]
pub(super) fn with_masks(text: &str, mut secrets: Vec<Range<usize>>) -> String {
    secrets.sort_unstable_by_key(|secret| secret.start);
    let mut masked = String::with_capacity(text.len() + MASK.len());
    let mut done_until = 0;
    for secret in secrets {
        if secret.start >= done_until {
            masked.extend([&text[done_until..secret.start], MASK]);
        }
        done_until = done_until.max(secret.end);
        // If the text was masked before, the search may find `[REDACTED` without its closing
        // bracket. Skip that bracket too, so that masking twice changes nothing.
        if text[secret.start..].starts_with(MASK) {
            done_until = done_until.max(secret.start + MASK.len());
        }
    }
    masked + &text[done_until..]
}
