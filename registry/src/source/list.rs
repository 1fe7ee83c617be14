//! What follows from the list of sources.

use std::fmt;

use serde::Serialize;

use super::{Kind, Source};
use crate::config::{ConfigValue, Origin, Place};
use crate::report::Location;

/// Defines `Source`, and `Sources`, which holds one open reader for each.
macro_rules! sources {
    ($($(#[$doc:meta])* $variant:ident = $number:literal => $module:ident::$reader:ident,)*) => {
        /// Something that can decide a value, from the strongest to the weakest.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Source {
            $($(#[$doc])* $variant = $number,)*
        }

        impl Source {
            /// Every source, the strongest first.
            #[doc(hidden)]
            pub const ORDER: &[Self] = &[$(Self::$variant),*];

            pub(crate) fn info(self) -> &'static SourceInfo {
                match self {
                    $(Self::$variant => $module::$reader::info(),)*
                }
            }
        }

        #[derive(Clone)]
        pub(crate) struct Sources {
            $(pub $module: std::sync::Arc<$module::$reader>,)*
        }

        impl Sources {
            /// Reads every source's files. What cannot be read now is kept from `earlier`.
            pub fn open(inputs: &Inputs, earlier: Option<&Self>) -> Self {
                Self {
                    $($module: $module::$reader::open(inputs, earlier.map(|all| &*all.$module)).into(),)*
                }
            }

            /// The strongest first.
            pub fn iter(&self) -> impl Iterator<Item = (Source, &dyn SourceReader)> {
                [$((Source::$variant, &*self.$module as &dyn SourceReader)),*].into_iter()
            }
        }
    };
}
pub(super) use sources;

impl Source {
    /// The name in tables, logs and JSON.
    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// Whether somebody chose a value from it, as opposed to a default or a missing condition.
    pub fn is_choice(self) -> bool {
        matches!(self.info().kind, Kind::Choice | Kind::Lock)
    }

    /// Whether a user, an administrator or the publisher chose a value from it.
    pub(crate) fn is_chosen(self) -> bool {
        self.is_choice() || self == Self::Rollout
    }

    /// Whether a value from this source is locked by an administrator, so that no user can override it.
    pub fn is_lock(self) -> bool {
        self.info().kind == Kind::Lock
    }

    /// Returns the words for this source in a message. They complete "This value is decided by ...".
    pub fn phrase(self) -> &'static str {
        self.info().phrase
    }

    /// Its position in the order of sources.
    pub(crate) fn rank(self) -> usize {
        Self::ORDER.iter().take_while(|&&source| source != self).count()
    }

    /// The origin of what it gives a table, for a source that has no files.
    pub(crate) fn origin(self) -> Origin {
        let info = self.info();
        Origin {
            source: self.rank(),
            name: info.phrase.to_owned(),
            place: Place::Whole(Location::given(info.phrase)),
            undo: ("take it out of ".to_owned(), String::new()),
            is_lock: self.is_lock(),
            is_default: self == Self::Default,
            is_logged: info.is_logged,
            is_stored: info.credentials.is_stored,
            may_receive_stored: info.credentials.may_receive_stored,
        }
    }

    /// Whether it comes before `other` in the order of sources.
    pub fn beats(self, other: Self) -> bool {
        Self::ORDER.iter().take_while(|&&source| source != other).any(|&source| source == self)
    }
}

impl super::Sources {
    /// The strongest first.
    pub fn layers(&self) -> impl Iterator<Item = &super::ConfigLayer> {
        self.iter().flat_map(|(_, source)| source.layers())
    }
}

impl ConfigValue<'_> {
    /// The source that it comes from. For a table, that is the strongest one that adds to it.
    pub fn source(self) -> Source {
        let source = self.origin().and_then(|origin| Source::ORDER.get(origin.source));
        source.copied().unwrap_or(Source::Config)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Source {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl fmt::Debug for super::Sources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sources").finish_non_exhaustive()
    }
}
