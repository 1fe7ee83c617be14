//! [`Builder::explore`]: running a test with every combination of flags that it can tell apart.
//!
//! | Part | Job |
//! |---|---|
//! | `space` | which combinations users can have under one engine, and a registry for each |
//! | `search` | choosing the next combination from the flags that were read, and shrinking a failure |
//! | `run` | one call of the test, whose panic is caught and not printed |
//! | `report` | the words for a failure |

mod report;
mod run;
mod search;
mod space;

use std::collections::BTreeSet;
use std::fmt;

use self::search::Search;
use self::space::Space;
use crate::declare::Flag;
use crate::live::{Builder, Registry};

impl Builder {
    /// Runs `test` once for each path through the flags that it reads, each time on a new registry.
    /// Nobody lists the flags, so an old test covers a new flag without an edit.
    ///
    /// ```
    /// # use jarvis_registry::{Engine, Host, Registry, flag};
    /// # static MAIN: Engine = Engine::new("main");
    /// # static HOST: Host = Host::new("acme", &[&MAIN]);
    /// flag! {
    ///     /// Renders pages on the graphics card.
    ///     static GPU = { id: "gpu", default: false, engines: [MAIN] };
    ///     /// Blurs what is behind a menu.
    ///     static BLUR = { id: "blur", default: false, engines: [MAIN] };
    /// }
    ///
    /// let exploration = Registry::builder(&HOST).explore(|registry| {
    ///     let passes = if registry.enabled(&GPU) && registry.enabled(&BLUR) { 2 } else { 1 };
    ///     assert!(passes > 0);
    /// });
    /// assert_eq!(exploration.runs(), 3);
    /// ```
    ///
    /// - Each engine is tried, unless the builder or a policy chose one.
    /// - A flag stays as it is if the builder sets it by name, in any source, or a policy locks it.
    /// - Every combination is one that users can have. The flags that a flag requires are turned on
    ///   with it.
    /// - A read counts from any thread until `test` returns, also through a snapshot, a session, an
    ///   explanation, a setting that needs a flag, or [`child_variables`](Registry::child_variables).
    /// - If an engine has more than 256 paths, those with the fewest changes are run, and then 200
    ///   random combinations, which are the same every time.
    ///
    /// # Panics
    /// If `test` panics. The message has the test's own, and the smallest set of changed flags with
    /// which it still fails. This method also panics if the registry cannot be built, or if `test`
    /// turns out to behave differently with the same flags.
    #[track_caller]
    pub fn explore(self, mut test: impl FnMut(&Registry)) -> Exploration {
        match explore(self, &mut test) {
            Ok(exploration) => exploration,
            Err(report) => panic!("{report}"),
        }
    }
}

fn explore(builder: Builder, test: &mut dyn FnMut(&Registry)) -> Result<Exploration, String> {
    let spaces = Space::for_each_engine(builder).map_err(|error| error.to_string())?;
    let mut search = Search::new(test);
    let mut is_complete = true;
    for space in &spaces {
        is_complete &= search.cover(space)?;
    }
    if let Some(failure) = search.smallest_failure()? {
        return Err(report::failure(&failure, &search.runs, is_complete));
    }
    let reads = search.runs.iter().flat_map(|run| &run.reads);
    let indexes = BTreeSet::from_iter(reads.map(|read| read.index));
    let flags_read = indexes.into_iter().map(|index| spaces[0].flag(index)).collect();
    Ok(Exploration { runs: search.runs.len(), is_complete, flags_read })
}

/// What [`Builder::explore`] did, for a test that passed. It prints as one sentence.
#[derive(Debug, Clone)]
pub struct Exploration {
    runs: usize,
    is_complete: bool,
    flags_read: Vec<&'static Flag>,
}

impl Exploration {
    /// How many combinations were run, under all engines together.
    pub fn runs(&self) -> usize {
        self.runs
    }

    /// Whether the runs took every path. If not, some of them were chosen at random.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// The flags that any run read, sorted by id.
    pub fn flags_read(&self) -> &[&'static Flag] {
        &self.flags_read
    }
}

impl fmt::Display for Exploration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let paths = if self.is_complete { "every path" } else { "a sample of the paths" };
        let ids = Vec::from_iter(self.flags_read.iter().map(|flag| flag.id()));
        let ids = if ids.is_empty() { "no flag".to_owned() } else { ids.join(", ") };
        write!(f, "{} took {paths}, and read {ids}", report::runs(self.runs))
    }
}
