//! A flag's declaration.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fmt, ptr};

use super::{Engine, Prerequisite, Stage};
use crate::report::{Diagnostic, renamed};
use crate::text::{are_ids, declared_variable, folded, or_empty, unwrapped};

/// The handle that [`flag!`](crate::flag!) declares. It holds what is known at compile time;
/// ask a [`Registry`](crate::Registry) for its value. A flag equals only itself.
#[derive(Debug)]
pub struct Flag {
    /// This flag's index in every registry's table of values.
    slot: AtomicUsize,
    id: &'static str,
    title: &'static str,
    doc: &'static str,
    env: &'static str,
    default: bool,
    engines: &'static [&'static Engine],
    stage: Stage,
    requires: &'static [&'static Flag],
    restart: bool,
    project: bool,
    remote: bool,
    prerequisite: Option<&'static Prerequisite>,
    former_ids: &'static [&'static str],
    former_env: &'static [&'static str],
    expires: Option<&'static str>,
    pub(crate) site: Site,
}

/// Past the end of every table, so a flag that no catalog has taken reads as off.
const NO_SLOT: usize = usize::MAX;

impl Flag {
    /// Where a flag's entry is a table of options, this key of it turns the flag on or off.
    pub(crate) const ENABLED_KEY: &str = "enabled";

    /// The key under `[experimental]`.
    pub fn id(&self) -> &'static str {
        self.id
    }

    /// A few words for a list.
    pub fn title(&self) -> &'static str {
        self.title
    }

    /// The declaration's doc comment, on one line.
    pub fn description(&self) -> String {
        unwrapped(self.doc)
    }

    /// The flag's own environment variable, or `""` if it has none.
    pub fn env(&self) -> &'static str {
        self.env
    }

    /// [`env`](Self::env), if it has one.
    #[doc(hidden)]
    pub fn variable(&self) -> Option<&'static str> {
        if self.env.is_empty() { None } else { Some(self.env) }
    }

    /// The value when nothing sets it.
    pub fn default_enabled(&self) -> bool {
        self.default
    }

    /// The engines that have the feature.
    pub fn engines(&self) -> &'static [&'static Engine] {
        self.engines
    }

    /// How far along it is.
    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// The flags that must be on for it to be on.
    pub fn requires(&self) -> &'static [&'static Flag] {
        self.requires
    }

    /// The description, with what else a user should know before turning it on.
    #[doc(hidden)]
    pub fn summary(&self) -> String {
        let mut text = self.description();
        if self.stage != Stage::Experimental {
            text += &format!(" Stage: {}.", self.stage);
        }
        text.extend(self.requires.iter().map(|needed| format!(" Needs the flag `{}`.", needed.id)));
        text.extend(self.prerequisite.map(|needed| format!(" Needs {needed}.")));
        text.extend(self.restart.then_some(" Takes effect after a restart."));
        text
    }

    /// Whether a change waits for the next start.
    pub fn restart_required(&self) -> bool {
        self.restart
    }

    /// Whether a trusted project's file may set it.
    pub fn is_for_projects(&self) -> bool {
        self.project
    }

    /// Whether the publisher's rules may roll it out and switch it off.
    pub fn is_remote(&self) -> bool {
        self.remote
    }

    /// What the host must provide for the flag to be on.
    pub fn prerequisite(&self) -> Option<&'static Prerequisite> {
        self.prerequisite
    }

    /// Deprecated ids, which still work.
    pub fn former_ids(&self) -> &'static [&'static str] {
        self.former_ids
    }

    /// Deprecated variables, which still work.
    pub fn former_env(&self) -> &'static [&'static str] {
        self.former_env
    }

    /// The day, as `YYYY-MM-DD`, by which the flag should be gone. It changes no behaviour.
    pub fn expires(&self) -> Option<&'static str> {
        self.expires
    }

    /// The warning for a user who called this flag `typed`, if that is a former id.
    pub fn deprecation(&self, typed: &str) -> Option<Diagnostic> {
        self.is_former_id(typed).then(|| renamed(typed, self.id, true))
    }

    pub(crate) fn is_former_id(&self, typed: &str) -> bool {
        self.former_ids.iter().any(|id| folded(id) == folded(typed))
    }

    #[inline]
    pub(crate) fn slot(&self) -> usize {
        self.slot.load(Ordering::Relaxed)
    }

    pub(crate) fn claim_slot(&self) -> usize {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        if self.slot() == NO_SLOT {
            let fresh = NEXT.fetch_add(1, Ordering::Relaxed);
            // Losing the race to another catalog only leaves an unused slot.
            let _ =
                self.slot.compare_exchange(NO_SLOT, fresh, Ordering::Relaxed, Ordering::Relaxed);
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

/// Where a declaration stands in the source.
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

/// What `flag!` was given.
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
    pub restart: Option<bool>,
    pub project: Option<bool>,
    pub remote: Option<bool>,
    pub prerequisite: Option<&'static Prerequisite>,
    pub former_ids: Option<&'static [&'static str]>,
    pub former_env: Option<&'static [&'static str]>,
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
        restart: None,
        project: None,
        remote: None,
        prerequisite: None,
        former_ids: None,
        former_env: None,
        expires: None,
    };

    /// Runs in a `static`, so each panic is a compile error.
    #[track_caller]
    pub const fn declare(self, doc: &'static str, site: Site) -> Flag {
        let id = self.id.expect("flag! needs `id: \"...\"`");
        let engines = self.engines.expect("flag! needs `engines: [...]`");
        let (former_ids, former_env) = (or_empty(self.former_ids), or_empty(self.former_env));
        assert!(!doc.is_empty(), "flag! needs a doc comment: it is the description users see");
        assert!(
            are_ids(id, former_ids),
            "`id` and `former_ids` take ASCII letters, digits, `_` and inner `-`"
        );
        let env = declared_variable(self.env, former_env);
        assert!(!engines.is_empty(), "`engines` needs at least one engine");
        if let Some(date) = self.expires {
            assert!(super::date::is_date(date), "`expires` takes a date such as \"2027-03-31\"");
        }
        Flag {
            slot: AtomicUsize::new(NO_SLOT),
            id,
            title: self.title.expect("flag! needs `title: \"...\"`"),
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
            restart: matches!(self.restart, Some(true)),
            project: !matches!(self.project, Some(false)),
            remote: matches!(self.remote, Some(true)),
            prerequisite: self.prerequisite,
            former_ids,
            former_env,
            expires: self.expires,
            site,
        }
    }
}
