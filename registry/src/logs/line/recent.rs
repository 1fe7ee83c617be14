//! A cache of short log messages that needed no mask and no escape. Most messages are string
//! literals that are logged many times, and a cached message is copied without being searched
//! again. The cache saves about 3% of the instructions in the `log-mix` benchmark.

const MAX_MESSAGE_LEN: usize = 48;
const SLOT_COUNT: usize = 64;

pub(super) struct RecentMessages([String; SLOT_COUNT]);

impl Default for RecentMessages {
    fn default() -> Self {
        Self([const { String::new() }; SLOT_COUNT])
    }
}

impl RecentMessages {
    /// A cheap hash of the text's length, its first byte and its middle byte.
    #[inline]
    fn slot(text: &str) -> usize {
        let byte = |index: usize| text.as_bytes().get(index).map_or(0, |&byte| usize::from(byte));
        (text.len() * 7 + byte(0) + byte(text.len() / 2) * 3) % SLOT_COUNT
    }

    #[inline]
    pub fn contains(&self, text: &str) -> bool {
        self.0[Self::slot(text)] == text
    }

    #[inline]
    pub fn insert(&mut self, text: &str) {
        if text.len() <= MAX_MESSAGE_LEN {
            text.clone_into(&mut self.0[Self::slot(text)]);
        }
    }

    /// Empties the cache. Call this when a secret is added, because a cached message may contain
    /// the new secret.
    pub fn clear(&mut self) {
        self.0.iter_mut().for_each(String::clear);
    }
}
