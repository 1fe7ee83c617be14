//! Tracks who needs each secret masked, so that a server does not keep every session's secrets for
//! ever.

use std::collections::{HashMap, VecDeque};

use super::HeldSecrets;
use super::forms::Form;

/// A line about a session can come after its end, so this many ended sessions keep their secrets.
const MAX_ENDED_SESSIONS: usize = 256;

#[derive(Default)]
pub(super) struct Holders {
    by_form: HashMap<Form, Holder>,
    /// The forms of the latest sessions that have ended, oldest first.
    ended: VecDeque<Vec<Form>>,
    /// How many forms are still masked, though they have no holder any more.
    unused: usize,
}

enum Holder {
    Process,
    /// This many sessions, which are alive or in `ended`.
    Sessions(usize),
}

impl Holders {
    /// Returns the forms that were not held before.
    pub fn add_for_process(&mut self, forms: Vec<Form>) -> Vec<Form> {
        let mut added = Vec::new();
        for form in forms {
            if self.by_form.insert(form.clone(), Holder::Process).is_none() {
                added.push(form);
            }
        }
        added
    }

    /// Returns the forms that were not held before. Those that the process holds are taken out of
    /// `forms`, so that a session with no secret of its own pushes no other out of `ended`.
    pub fn add_for_session(&mut self, forms: &mut Vec<Form>) -> Vec<Form> {
        let mut added = Vec::new();
        forms.retain(|form| match self.by_form.get_mut(form) {
            Some(Holder::Process) => false,
            Some(Holder::Sessions(count)) => {
                *count += 1;
                true
            }
            None => {
                self.by_form.insert(form.clone(), Holder::Sessions(1));
                added.push(form.clone());
                true
            }
        });
        added
    }

    /// Returns a smaller set to mask, once most of the present one is unused. Waiting until then
    /// keeps the average cost of a session the same, however many there are.
    pub fn end_session(&mut self, forms: Vec<Form>) -> Option<HeldSecrets> {
        self.ended.push_back(forms);
        if self.ended.len() <= MAX_ENDED_SESSIONS {
            return None;
        }
        for form in self.ended.pop_front()? {
            if let Some(Holder::Sessions(count)) = self.by_form.get_mut(&form) {
                *count -= 1;
                if *count == 0 {
                    self.by_form.remove(&form);
                    self.unused += 1;
                }
            }
        }
        if self.unused <= self.by_form.len() {
            return None;
        }
        self.unused = 0;
        self.by_form.shrink_to_fit();
        Some(HeldSecrets::default().with(self.by_form.keys()))
    }
}
