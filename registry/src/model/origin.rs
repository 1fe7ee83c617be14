//! [`Origin`]: the file, variable or override that a value came from.

use std::sync::Arc;

use super::{Location, Source};

/// One file, text, environment variable, set of overrides or rule of a policy. Every value that it
/// gives shares one `Origin`.
#[derive(Debug, Clone)]
pub(crate) struct Origin {
    pub source: Source,
    /// Its name in messages, in words that can follow "hidden by".
    pub name: String,
    /// Words for an explanation, where the location does not say enough. An example is a profile's
    /// name.
    pub label: Option<String>,
    /// The whole file, the variable, or the line of a rule.
    pub location: Location,
    /// For a file or a text, the offset of each line feed.
    pub line_ends: Option<Arc<[u32]>>,
    pub undo: Undo,
    /// For a policy or one of its rules, the policy's place among the policies. The machine's own
    /// has 0, and is the strongest.
    pub policy_rank: usize,
    /// Whether its secrets are stored in a file. A stored secret was saved for one endpoint (a
    /// server's address), so it must not be sent to an arbitrary one.
    pub is_stored: bool,
    /// Whether its endpoints may be sent the stored secrets of other origins.
    pub may_receive_stored: bool,
}

/// How a user gets rid of a value.
#[derive(Debug, Clone)]
pub(crate) enum Undo {
    /// Change the file, or else follow `other_way`, such as "leave the profile `work` out".
    Edit {
        other_way: Option<String>,
    },
    AskAdministrator {
        contact: Option<String>,
    },
    /// Leave the override out.
    LeaveOut,
    /// Do as these words say, such as "unset ACME_DEBUG".
    Steps(String),
}

impl Origin {
    /// The origin of values that were given directly, as on the command line.
    pub fn given(source: Source) -> Self {
        Self {
            source,
            name: source.phrase().to_owned(),
            label: None,
            location: Location::given(source.phrase()),
            line_ends: None,
            undo: Undo::LeaveOut,
            policy_rank: 0,
            is_stored: false,
            may_receive_stored: false,
        }
    }

    pub fn is_file(&self) -> bool {
        self.line_ends.is_some()
    }

    /// Whether the start-up log lists the values that this origin decides.
    pub fn is_logged(&self) -> bool {
        self.source.is_logged() || (self.is_file() && self.label.is_some())
    }

    /// The location of the key that starts at `offset` in the origin's text.
    pub fn locate(&self, offset: usize) -> Location {
        match &self.line_ends {
            Some(line_ends) => self.location.at_line(line_number(line_ends, offset)),
            None => self.location.clone(),
        }
    }

    /// Whom to ask about a policy.
    pub fn contact(&self) -> Option<&str> {
        match &self.undo {
            Undo::AskAdministrator { contact } => contact.as_deref(),
            _ => None,
        }
    }

    /// How to remove the value of `name` at `place`, in words that can follow "to change that,".
    pub fn way_to_undo(&self, name: &str, place: Option<&Location>) -> String {
        let place = place.unwrap_or(&self.location);
        match &self.undo {
            Undo::Edit { other_way: None } => format!("change {place}"),
            Undo::Edit { other_way: Some(other_way) } => format!("change {place} or {other_way}"),
            Undo::AskAdministrator { contact: None } => {
                format!("ask your administrator to change {place}")
            }
            Undo::AskAdministrator { contact: Some(contact) } => {
                format!("ask your administrator ({contact}) to change {place}")
            }
            Undo::LeaveOut if self.source == Source::Session => {
                format!("start a session that does not set `{name}`")
            }
            Undo::LeaveOut => format!("leave `{name}` off the command line"),
            Undo::Steps(steps) => steps.clone(),
        }
    }

    /// Whether both origins count as one source. All environment variables count as one source, and
    /// so do all the overrides of a run. Each file counts separately.
    pub fn is_same_source_as(&self, other: &Self) -> bool {
        self.source == other.source && !self.is_file()
    }

    /// Whether a secret from this origin may be sent to an endpoint from `endpoint`.
    pub fn may_send_secrets_to(&self, endpoint: &Self) -> bool {
        !self.is_stored || endpoint.may_receive_stored || self.location == endpoint.location
    }

    /// Whether the owner of a credential from this origin stands behind `endpoint`. A policy's
    /// credential is the administrator's, so no user may choose where it goes.
    pub fn approves_of(&self, endpoint: &Self) -> bool {
        match endpoint.source {
            _ if !self.source.is_lock() => true,
            Source::Policy => endpoint.policy_rank <= self.policy_rank,
            source => source == Source::Default,
        }
    }
}

/// The line that holds the byte at `offset`, counted from 1.
pub(crate) fn line_number(line_ends: &[u32], offset: usize) -> u32 {
    line_ends.partition_point(|&end| (end as usize) < offset) as u32 + 1
}
