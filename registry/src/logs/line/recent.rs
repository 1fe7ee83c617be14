//! Short messages that needed no mask and no escape. Most are literals, and come again and again.

const MAX_MESSAGE_LEN: usize = 48;
const SLOTS: usize = 64;

pub(super) struct RecentMessages([String; SLOTS]);

impl Default for RecentMessages {
    fn default() -> Self {
        Self([const { String::new() }; SLOTS])
    }
}

impl RecentMessages {
    #[inline]
    fn slot(text: &str) -> usize {
        let byte = |index: usize| text.as_bytes().get(index).map_or(0, |&byte| usize::from(byte));
        (text.len() * 7 + byte(0) + byte(text.len() / 2) * 3) % SLOTS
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

    /// Call this when a new secret is held, because any of the messages may contain it.
    pub fn clear(&mut self) {
        self.0.iter_mut().for_each(String::clear);
    }
}
