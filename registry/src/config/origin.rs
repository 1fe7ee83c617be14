//! Records where each value in a merged table came from. A merged table combines the values of
//! several sources, such as config files and environment variables.

use std::sync::Arc;

use super::{Document, Item};
use crate::report::Location;

/// One file, environment variable or override that contributes values to a merged table.
#[derive(Debug, Clone)]
pub(crate) struct Origin {
    /// The rank of the source that this origin belongs to. A lower rank means higher precedence.
    pub source_rank: usize,
    /// The origin's name in messages, in words that can follow "hidden by".
    pub name: String,
    pub place: Place,
    /// Advice on how to remove a value from this origin. The first string goes before the value's
    /// location, and the second goes after it.
    pub undo: (String, String),
    /// Whether the origin is an administrator's policy, which users cannot override.
    pub is_lock: bool,
    /// Whether the origin is a set of defaults that the host added, as with
    /// `Builder::defaults_text`.
    pub is_default: bool,
    /// Whether the start-up log lists the config keys whose values come from this origin.
    pub is_logged: bool,
    /// Whether the origin's secrets are stored in a file. A stored secret was saved for one
    /// endpoint (a server's address), so the secret must not be sent to an arbitrary endpoint.
    pub is_stored: bool,
    /// Whether stored secrets from other origins may be sent to this origin's endpoints.
    pub may_receive_stored: bool,
}

/// Where the values of an [`Origin`] are located.
#[derive(Debug, Clone)]
pub(crate) enum Place {
    /// A file, in which each value has its own line number.
    Lines(Arc<Document>),
    /// One location for all the values, such as an environment variable or the command line.
    Whole(Location),
}

impl Origin {
    /// A placeholder origin, for checking a value that comes from no source.
    pub fn unnamed() -> Self {
        Self {
            source_rank: usize::MAX,
            name: String::new(),
            place: Place::Whole(Location::given("")),
            undo: Default::default(),
            is_lock: false,
            is_default: false,
            is_logged: false,
            is_stored: false,
            may_receive_stored: false,
        }
    }

    pub fn locate(&self, item: &Item) -> Location {
        match &self.place {
            Place::Lines(document) => document.locate(item),
            Place::Whole(place) => place.clone(),
        }
    }

    /// The location of the whole origin: its file or its environment variable, with no line number.
    pub fn whole(&self) -> Location {
        match &self.place {
            Place::Lines(document) => document.whole_file(),
            Place::Whole(place) => place.clone(),
        }
    }

    /// Advice on how to remove the value at `place`, in words that can follow "to change that,".
    pub fn way_to_undo(&self, place: &Location) -> String {
        format!("{}{place}{}", self.undo.0, self.undo.1)
    }

    pub fn is_file(&self) -> bool {
        matches!(self.place, Place::Lines(_))
    }

    /// Whether both origins count as one source. All environment variables count as one source, and
    /// so do all the overrides of a run. Each file counts separately.
    pub fn is_same_source_as(&self, other: &Self) -> bool {
        self.source_rank == other.source_rank && !self.is_file()
    }

    /// Whether a secret from this origin may be sent to an endpoint from `endpoint_origin`.
    pub fn may_send_secrets_to(&self, endpoint_origin: &Self) -> bool {
        !self.is_stored
            || endpoint_origin.may_receive_stored
            || self.whole() == endpoint_origin.whole()
    }
}
