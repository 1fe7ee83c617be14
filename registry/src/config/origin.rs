//! Where a value of a merged table comes from.

use std::sync::Arc;

use super::{Document, Item};
use crate::report::Location;

#[derive(Debug, Clone)]
pub(crate) struct Origin {
    /// The source's position in the order of sources.
    pub source: usize,
    /// Completes "hidden by ...".
    pub name: String,
    pub place: Place,
    /// How a user takes a value of it away: the words before its place, and those after.
    pub undo: (String, String),
    pub is_lock: bool,
    /// Whether it is one of the host's named defaults.
    pub is_default: bool,
    pub is_logged: bool,
    /// A secret from here was saved for some endpoint, and must not reach just any other.
    pub is_stored: bool,
    /// An endpoint from here may be sent stored secrets.
    pub may_receive_stored: bool,
}

#[derive(Debug, Clone)]
pub(crate) enum Place {
    /// Each value has a line of its own there.
    Lines(Arc<Document>),
    Whole(Location),
}

impl Origin {
    /// For a value that is only being checked.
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

    /// Its file or its variable.
    pub fn whole(&self) -> Location {
        match &self.place {
            Place::Lines(document) => document.whole_file(),
            Place::Whole(place) => place.clone(),
        }
    }

    /// Completes "to change that, ...".
    pub fn way_to_undo(&self, place: &Location) -> String {
        format!("{}{place}{}", self.undo.0, self.undo.1)
    }

    pub fn is_file(&self) -> bool {
        matches!(self.place, Place::Lines(_))
    }

    /// All the variables count as one source, and so do all the overrides of a run.
    pub fn is_same_source_as(&self, other: &Self) -> bool {
        self.source == other.source && !self.is_file()
    }

    pub fn may_send_secrets_to(&self, endpoint: &Self) -> bool {
        !self.is_stored || endpoint.may_receive_stored || self.whole() == endpoint.whole()
    }
}
