//! The file that the panel saves to, and what a draft would do there.

use jarvis_registry::{Destination, Diagnostic, Explanation, Problem, Snapshot, Toggle};

/// The file to save to, as one snapshot sees it.
#[derive(Clone, Copy)]
pub(super) struct File<'a> {
    pub destination: Destination,
    pub snapshot: &'a Snapshot,
}

impl File<'_> {
    /// The destination that the key for it chooses next.
    pub fn next(self) -> Destination {
        match self.destination {
            Destination::User if self.snapshot.catalog().host().has_projects() => {
                Destination::Project
            }
            Destination::Project => Destination::Local,
            _ => Destination::User,
        }
    }

    /// Whom the file is for, in words that can follow "saves for".
    pub fn audience(self) -> &'static str {
        match self.destination {
            Destination::User => "me",
            Destination::Project => "this project",
            Destination::Local => "me in this project",
        }
    }

    pub fn has_entry(self, explanation: &Explanation) -> bool {
        explanation.has_entry_in(self.destination.source())
    }

    /// Whether saving `draft` would change the file.
    pub fn is_changed_by(self, explanation: &Explanation, draft: Toggle) -> bool {
        match draft.config_value() {
            None => self.has_entry(explanation),
            wanted => explanation.value_in(self.destination.source()) != wanted,
        }
    }

    /// Why saving a draft for this flag would have no effect.
    ///
    /// This checks the state that the flag will have after a restart. If flag A requires flag B, and
    /// B turns on at the next restart, A should not look locked.
    pub fn lock_reason(self, explanation: &Explanation) -> Option<Diagnostic> {
        let note =
            |message, fix| Some(Diagnostic::note(Problem::Overridden, message).with_fix(fix));
        if self.destination != Destination::User {
            if !explanation.flag().is_for_projects() {
                return note("a project may not set it", "press Ctrl-P to save for you".to_owned());
            }
            if self.snapshot.project_to_edit().is_some_and(|project| !project.is_trusted()) {
                let trust = self.snapshot.catalog().host().command_line("project trust");
                return note(
                    "this project is not trusted",
                    format!("read its file and run `{trust}`"),
                );
            }
        }
        explanation.after_restart().overridden_in(self.destination.source())
    }

    /// The value that the flag will have once `draft` is saved, and any restart is done.
    pub fn value_with(self, explanation: &Explanation, draft: Option<Toggle>) -> bool {
        match draft.filter(|_| self.lock_reason(explanation).is_none()) {
            Some(toggle) => {
                toggle.config_value().unwrap_or(explanation.below(self.destination.source()).0)
            }
            None => explanation.pending().unwrap_or(explanation.enabled()),
        }
    }

    /// The draft after the user presses Space, or `None` if that restores the saved value.
    pub fn toggled(self, explanation: &Explanation, draft: Option<Toggle>) -> Option<Toggle> {
        let wanted_value = !self.value_with(explanation, draft);
        if wanted_value == self.value_with(explanation, None) {
            None
        } else if wanted_value {
            Some(Toggle::Enable)
        } else {
            Some(Toggle::Disable)
        }
    }
}
