//! A flag's declaration.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fmt, ptr};

use super::{Engine, Prerequisite, Stage};
use crate::model::{Diagnostic, renamed};
use crate::text::{are_valid_ids, declared_variable, folded, on_one_line, or_empty};

/// A feature flag, as declared by [`flag!`](crate::flag!).
///
/// A `Flag` holds only what is known at compile time. Ask a [`Registry`](crate::Registry) whether
/// the flag is on. Flags are compared by address, so a flag equals only itself.
#[derive(Debug)]
pub struct Flag {
    /// This flag's index in a registry's array of on/off states. The index is the same in every
    /// registry. The flag gets it on first joining a catalog (a host's list of declarations).
    slot: AtomicUsize,
    /// The name of the flag's `static`, or `None` for a flag that is declared at run time.
    pub(crate) static_name: Option<&'static str>,
    id: &'static str,
    title: &'static str,
    doc: &'static str,
    env: &'static str,
    default: bool,
    engines: &'static [&'static Engine],
    stage: Stage,
    requires: &'static [&'static Flag],
    implies: &'static [&'static Flag],
    /// The two lists above as one, since a `const fn` cannot join them.
    requirements: OnceLock<&'static [&'static Flag]>,
    restart: bool,
    /// Whether a trusted project's config file may set the flag.
    project: bool,
    /// Whether the publisher's roll-out rules may set the flag.
    remote: bool,
    prerequisite: Option<&'static Prerequisite>,
    former_ids: &'static [&'static str],
    former_env: &'static [&'static str],
    since: Option<&'static str>,
    link: Option<&'static str>,
    expires: Option<&'static str>,
    pub(crate) site: Site,
}

/// A flag has this slot until it joins a catalog. This index is past the end of every registry's
/// array, so such a flag reads as off.
const NO_SLOT: usize = usize::MAX;

impl Flag {
    /// In a config file, a flag's entry may be a table of options. Inside such a table, this key
    /// turns the flag on or off.
    pub(crate) const ENABLED_KEY: &str = "enabled";

    /// The flag's id, which is also its key under `[experimental]` in the config file.
    pub fn id(&self) -> &'static str {
        self.id
    }

    /// A short title, which is shown in lists of flags. It is the id if none was declared.
    pub fn title(&self) -> &'static str {
        self.title
    }

    /// The declaration's doc comment, on one line.
    pub fn description(&self) -> String {
        on_one_line(self.doc)
    }

    /// The flag's own environment variable, or `None` if it has none.
    pub fn variable(&self) -> Option<&'static str> {
        if self.env.is_empty() { None } else { Some(self.env) }
    }

    /// Whether the flag is on when no source sets it.
    pub fn default_enabled(&self) -> bool {
        self.default
    }

    /// The engines that support the feature.
    pub fn engines(&self) -> &'static [&'static Engine] {
        self.engines
    }

    /// How mature the feature is.
    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// The other flags that this flag depends on. This flag is off while any of them is off. The
    /// list includes those that it [implies](Self::implies).
    pub fn requires(&self) -> &'static [&'static Flag] {
        if self.implies.is_empty() {
            return self.requires;
        }
        self.requirements.get_or_init(|| [self.requires, self.implies].concat().leak())
    }

    /// The required flags that this flag turns on with it, where nobody has chosen their values.
    pub fn implies(&self) -> &'static [&'static Flag] {
        self.implies
    }

    /// The description, the stage unless it is the usual one, and the [notes](Self::notes).
    #[doc(hidden)]
    pub fn summary(&self) -> String {
        let mut text = self.description();
        if self.stage != Stage::Experimental {
            text += &format!(" Stage: {}.", self.stage);
        }
        text + &self.notes()
    }

    /// Sentences to append to the description, on what the flag needs and where to learn more.
    #[doc(hidden)]
    pub fn notes(&self) -> String {
        let mut text = String::new();
        for required in self.requires {
            text += &format!(" Needs the flag `{}`.", required.id);
        }
        for implied in self.implies {
            text += &format!(" Turns on the flag `{}`.", implied.id);
        }
        if let Some(prerequisite) = self.prerequisite {
            text += &format!(" Needs {prerequisite}.");
        }
        if self.restart {
            text += " Takes effect after a restart.";
        }
        if let Some(version) = self.since {
            text += &format!(" Since {version}.");
        }
        if let Some(link) = self.link {
            // A full stop would become part of the link in many terminals.
            text += &format!(" See {link}");
        }
        text
    }

    /// Whether a change to the flag takes effect only after the program restarts.
    pub fn restart_required(&self) -> bool {
        self.restart
    }

    /// Whether the config file of a trusted project may set the flag.
    pub fn is_for_projects(&self) -> bool {
        self.project
    }

    /// Whether the program's publisher may turn the flag on or off remotely, with roll-out rules.
    pub fn is_remote(&self) -> bool {
        self.remote
    }

    /// What the host must provide for the flag to be on.
    pub fn prerequisite(&self) -> Option<&'static Prerequisite> {
        self.prerequisite
    }

    /// The flag's former ids, which are deprecated but still work.
    pub fn former_ids(&self) -> &'static [&'static str] {
        self.former_ids
    }

    /// The former names of the flag's environment variable. These names are deprecated but still
    /// work.
    pub fn former_env(&self) -> &'static [&'static str] {
        self.former_env
    }

    /// The version of the program that introduced the flag.
    pub fn since(&self) -> Option<&'static str> {
        self.since
    }

    /// The address of a page about the feature, such as its tracking issue.
    pub fn link(&self) -> Option<&'static str> {
        self.link
    }

    /// The date, as `YYYY-MM-DD`, by which the flag should be removed from the code. The flag keeps
    /// working after that date.
    pub fn expires(&self) -> Option<&'static str> {
        self.expires
    }

    /// Whether the day on which the flag [expires](Self::expires) is over, in UTC.
    pub fn is_overdue(&self) -> bool {
        self.expires.is_some_and(super::date::has_passed)
    }

    /// Returns a deprecation warning if the user typed one of the flag's former ids.
    pub fn deprecation(&self, typed_id: &str) -> Option<Diagnostic> {
        if self.is_former_id(typed_id) { Some(renamed(typed_id, self.id, true)) } else { None }
    }

    pub(crate) fn is_former_id(&self, typed_id: &str) -> bool {
        self.former_ids.iter().any(|id| folded(id) == folded(typed_id))
    }

    #[inline]
    pub(crate) fn slot(&self) -> usize {
        self.slot.load(Ordering::Relaxed)
    }

    /// Returns the flag's slot. The first call assigns the slot.
    pub(crate) fn claim_slot(&self) -> usize {
        static NEXT_SLOT: AtomicUsize = AtomicUsize::new(0);
        if self.slot() == NO_SLOT {
            let new_slot = NEXT_SLOT.fetch_add(1, Ordering::Relaxed);
            // Another thread may set the slot first. That is harmless: `new_slot` stays unused.
            let _ =
                self.slot.compare_exchange(NO_SLOT, new_slot, Ordering::Relaxed, Ordering::Relaxed);
        }
        self.slot()
    }
}

impl PartialEq for Flag {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Eq for Flag {}

/// The file and line of a declaration in the source code.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub file: &'static str,
    pub line: u32,
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// The fields that were written in a call of `flag!`. A field that was left out is `None`.
#[doc(hidden)]
#[derive(Debug)]
pub struct FlagFields {
    pub id: Option<&'static str>,
    pub title: Option<&'static str>,
    pub env: Option<&'static str>,
    pub default: Option<&'static bool>,
    pub engines: Option<&'static [&'static Engine]>,
    pub stage: Option<Stage>,
    pub requires: Option<&'static [&'static Flag]>,
    pub implies: Option<&'static [&'static Flag]>,
    pub restart: Option<bool>,
    pub project: Option<bool>,
    pub remote: Option<bool>,
    pub prerequisite: Option<&'static Prerequisite>,
    pub former_ids: Option<&'static [&'static str]>,
    pub former_env: Option<&'static [&'static str]>,
    pub since: Option<&'static str>,
    pub link: Option<&'static str>,
    pub expires: Option<&'static str>,
}

#[doc(hidden)]
impl FlagFields {
    pub const NONE: Self = Self {
        id: None,
        title: None,
        env: None,
        default: None,
        engines: None,
        stage: None,
        requires: None,
        implies: None,
        restart: None,
        project: None,
        remote: None,
        prerequisite: None,
        former_ids: None,
        former_env: None,
        since: None,
        link: None,
        expires: None,
    };

    /// Checks the fields and builds the flag. This runs in the initialiser of a `static`, so each
    /// panic is a compile error.
    #[track_caller]
    pub const fn declare(
        self,
        static_name: Option<&'static str>,
        doc: &'static str,
        site: Site,
    ) -> Flag {
        let id = self.id.expect("flag! needs `id: \"...\"`");
        let engines = self.engines.expect("flag! needs `engines: [...]`");
        let (former_ids, former_env) = (or_empty(self.former_ids), or_empty(self.former_env));
        assert!(!doc.is_empty(), "flag! needs a doc comment: it is the description users see");
        assert!(
            are_valid_ids(id, former_ids),
            "`id` and `former_ids` take ASCII letters, digits, `_` and inner `-`"
        );
        let env = declared_variable(self.env, former_env);
        assert!(!engines.is_empty(), "`engines` needs at least one engine");
        if let Some(date) = self.expires {
            assert!(super::date::is_date(date), "`expires` takes a date such as \"2027-03-31\"");
        }
        Flag {
            slot: AtomicUsize::new(NO_SLOT),
            static_name,
            id,
            title: match self.title {
                Some(title) => title,
                None => id,
            },
            doc,
            env,
            default: *self.default.expect("flag! needs `default: true` or `default: false`"),
            engines,
            stage: match self.stage {
                Some(stage) => stage,
                None => Stage::Experimental,
            },
            requires: match self.requires {
                Some(flags) => flags,
                None => &[],
            },
            implies: match self.implies {
                Some(flags) => flags,
                None => &[],
            },
            requirements: OnceLock::new(),
            restart: matches!(self.restart, Some(true)),
            project: !matches!(self.project, Some(false)),
            remote: matches!(self.remote, Some(true)),
            prerequisite: self.prerequisite,
            former_ids,
            former_env,
            since: self.since,
            link: self.link,
            expires: self.expires,
            site,
        }
    }
}
