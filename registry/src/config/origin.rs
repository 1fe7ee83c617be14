//! Records where each value in a merged table came from.

use std::sync::Arc;

use super::{Document, Item};
use crate::report::Location;

/// One file, variable or override that contributes values to a merged table.
#[derive(Debug, Clone)]
pub(crate) struct Origin {
    /// The rank of its source. A lower rank is a stronger source.
    pub source: usize,
    /// Its name in messages, in words that can follow "hidden by".
    pub name: String,
    pub place: Place,
    /// Advice on how to remove a value from here, in two halves. The value's location goes between
    /// them.
    pub undo: (String, String),
    /// Whether it is a policy, which users cannot override.
    pub is_lock: bool,
    /// Whether it is a set of defaults that the host added, as with `Builder::defaults_text`.
    pub is_default: bool,
    /// Whether the start-up log lists the keys that it decides.
    pub is_logged: bool,
    /// Whether its secrets are stored in a file. A stored secret was saved for one endpoint, so it
    /// must not be sent to just any other.
    pub is_stored: bool,
    /// Whether an endpoint that is set here may receive secrets that are stored elsewhere.
    pub may_receive_stored: bool,
}

/// Where the values of an [`Origin`] are located.
#[derive(Debug, Clone)]
pub(crate) enum Place {
    /// A file, in which each value has its own line number.
    Lines(Arc<Document>),
    /// One location for all the values, such as a variable or the command line.
    Whole(Location),
}

impl Origin {
    /// A placeholder, for a value that is only being checked and comes from no source.
    pub fn unnamed() -> Self {
        Self {
            source: usize::MAX,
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

    /// The location of the whole origin: its file or its variable, with no line number.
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

    /// Whether both origins count as one source. All variables count as one, and so do all the
    /// overrides of a run. Each file counts separately.
    pub fn is_same_source_as(&self, other: &Self) -> bool {
        self.source == other.source && !self.is_file()
    }

    /// Whether a secret from this origin may be sent to an endpoint that was set by the origin
    /// `endpoint`.
    pub fn may_send_secrets_to(&self, endpoint: &Self) -> bool {
        !self.is_stored || endpoint.may_receive_stored || self.whole() == endpoint.whole()
    }
}
