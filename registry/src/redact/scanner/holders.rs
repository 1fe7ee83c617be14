//! Tracks which secrets must still be masked, so that a long-running server does not keep the
//! secrets of every past session. A holder is whoever needs a secret to be masked: the process, or
//! a session. A `Form` is one way to write a secret, such as its escaped text.

use std::collections::{HashMap, VecDeque};

use super::KnownSecrets;
use super::forms::Form;

/// A line about a session may be logged after the session has ended. So the secrets of this many
/// ended sessions stay masked.
const MAX_ENDED_SESSIONS: usize = 256;

#[derive(Default)]
pub(super) struct Holders {
    by_form: HashMap<Form, Holder>,
    /// The forms of the latest sessions that have ended, oldest first.
    ended_sessions: VecDeque<Vec<Form>>,
    /// How many forms are still masked although they have no holder.
    unused_count: usize,
}

/// Who needs a form to be masked.
enum Holder {
    /// The whole process needs the form, so the form is never forgotten.
    Process,
    /// This many sessions need the form. Each of these sessions is running, or is in
    /// `ended_sessions`.
    Sessions(usize),
}

impl Holders {
    /// Makes the process the holder of `forms`. Returns the forms that had no holder before.
    pub fn add_for_process(&mut self, forms: Vec<Form>) -> Vec<Form> {
        let mut new_forms = Vec::new();
        for form in forms {
            if self.by_form.insert(form.clone(), Holder::Process).is_none() {
                new_forms.push(form);
            }
        }
        new_forms
    }

    /// Makes one session a holder of `forms`. Returns the forms that had no holder before.
    ///
    /// This method also removes from `forms` every form that the process holds. If none is left,
    /// the session never takes a place in `ended_sessions`.
    pub fn add_for_session(&mut self, forms: &mut Vec<Form>) -> Vec<Form> {
        let mut new_forms = Vec::new();
        forms.retain(|form| match self.by_form.get_mut(form) {
            Some(Holder::Process) => false,
            Some(Holder::Sessions(count)) => {
                *count += 1;
                true
            }
            None => {
                self.by_form.insert(form.clone(), Holder::Sessions(1));
                new_forms.push(form.clone());
                true
            }
        });
        new_forms
    }

    /// Records that the session with these `forms` has ended. If most of the masked forms now have
    /// no holder, returns a smaller set of secrets without those forms. The set is rebuilt only in
    /// that rare case, so the average cost of a session stays constant.
    pub fn end_session(&mut self, forms: Vec<Form>) -> Option<KnownSecrets> {
        self.ended_sessions.push_back(forms);
        if self.ended_sessions.len() <= MAX_ENDED_SESSIONS {
            return None;
        }
        for form in self.ended_sessions.pop_front()? {
            if let Some(Holder::Sessions(count)) = self.by_form.get_mut(&form) {
                *count -= 1;
                if *count == 0 {
                    self.by_form.remove(&form);
                    self.unused_count += 1;
                }
            }
        }
        if self.unused_count <= self.by_form.len() {
            return None;
        }
        self.unused_count = 0;
        self.by_form.shrink_to_fit();
        Some(KnownSecrets::default().with_forms(self.by_form.keys()))
    }
}
