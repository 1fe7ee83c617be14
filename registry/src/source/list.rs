//! The `sources!` macro, and the methods of `Source` and `Sources`. The macro generates both types
//! from the list in `mod.rs`.

use std::fmt;

use serde::Serialize;

use super::{Kind, Source};
use crate::config::{ConfigValue, Origin, Place};
use crate::report::Location;

/// Defines the enum `Source` and the struct `Sources`. The struct holds one reader for each source.
macro_rules! sources {
    ($($(#[$doc:meta])* $variant:ident => $module:ident::$reader:ident,)*) => {
        /// A place that the value of a flag or a setting can come from. The variants are listed
        /// from the highest precedence to the lowest.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Source {
            $($(#[$doc])* $variant,)*
        }

        impl Source {
            /// Every source, highest precedence first.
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
            /// Lets every source add its rows, highest precedence first. The calls avoid dynamic
            /// dispatch, so an unused source takes almost no time.
            pub fn read_all(&self, query: &mut Query<'_>) {
                $(self.$module.read(query);)*
            }

            pub fn reader(&self, source: Source) -> &dyn SourceReader {
                match source {
                    $(Source::$variant => &*self.$module,)*
                }
            }

            /// Reads every source's files. `previous` is the result of the last load. It supplies
            /// the contents of any file that cannot be read now.
            pub fn open(inputs: &Inputs, previous: Option<&Self>) -> Self {
                Self {
                    $($module: $module::$reader::open(inputs, previous.map(|all| &*all.$module)).into(),)*
                }
            }

            /// Every source with its reader, highest precedence first.
            pub fn iter(&self) -> impl Iterator<Item = (Source, &dyn SourceReader)> {
                [$((Source::$variant, &*self.$module as &dyn SourceReader)),*].into_iter()
            }
        }
    };
}
pub(super) use sources;

impl Source {
    /// The source's name as it appears in command output, logs and JSON, such as `env`.
    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// Whether somebody sets this source's values explicitly. Defaults, roll-outs and unmet
    /// conditions are not explicit.
    pub fn is_choice(self) -> bool {
        matches!(self.info().kind, Kind::Explicit | Kind::Lock)
    }

    /// Like [`is_choice`](Self::is_choice), but a roll-out counts too, since the publisher chose
    /// the roll-out's value.
    pub(crate) fn is_explicit_or_rollout(self) -> bool {
        self.is_choice() || self == Self::Rollout
    }

    /// Whether a value from this source is locked by an administrator, so that no user can override
    /// the value.
    pub fn is_lock(self) -> bool {
        self.info().kind == Kind::Lock
    }

    /// The source's name in a sentence, such as "a variable" in "this value is decided by a
    /// variable".
    pub fn phrase(self) -> &'static str {
        self.info().phrase
    }

    /// The source's index in [`ORDER`](Self::ORDER).
    pub(crate) fn rank(self) -> usize {
        Self::ORDER.iter().take_while(|&&source| source != self).count()
    }

    /// The origin of this source's table values. A source that reads files replaces the origin's
    /// `name` and `place` with those of the file.
    pub(crate) fn origin(self) -> Origin {
        let info = self.info();
        Origin {
            source_rank: self.rank(),
            name: info.phrase.to_owned(),
            place: Place::Whole(Location::given(info.phrase)),
            undo: ("take it out of ".to_owned(), String::new()),
            is_lock: self.is_lock(),
            is_default: self == Self::Default,
            is_logged: info.is_logged,
            is_stored: info.credential_rules.is_stored,
            may_receive_stored: info.credential_rules.may_receive_stored,
        }
    }

    /// Whether this source has higher precedence than `other`.
    pub fn beats(self, other: Self) -> bool {
        Self::ORDER.iter().take_while(|&&source| source != other).any(|&source| source == self)
    }
}

impl super::Sources {
    /// The config layers of all sources, highest precedence first.
    pub fn layers(&self) -> impl Iterator<Item = &super::ConfigLayer> {
        self.iter().flat_map(|(_, source)| source.layers())
    }
}

impl ConfigValue<'_> {
    /// The source that this value comes from. For a table, the result is the source of highest
    /// precedence that sets any key in the table.
    pub fn source(self) -> Source {
        let source = self.origin().and_then(|origin| Source::ORDER.get(origin.source_rank));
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
