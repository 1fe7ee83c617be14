//! A host's declarations, collected and checked as a whole.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;

use crate::flag::Site;
use crate::names::{closest, folded};
use crate::text::quoted;
use crate::{Diagnostic, Flag, Host, Problem, logs};

/// What the macros hand to `inventory`.
#[doc(hidden)]
#[derive(Debug)]
pub enum Declared {
    Flag(&'static Flag),
}

inventory::collect!(Declared);

/// Every linked declaration that names one of a host's engines.
#[derive(Debug)]
pub struct Catalog {
    host: &'static Host,
    flags: Vec<&'static Flag>,
    /// Folded id to index in `flags`.
    by_id: HashMap<String, usize>,
    /// Slot to index in `flags`.
    by_slot: Vec<Option<usize>>,
}

impl Catalog {
    pub(crate) fn collect(host: &'static Host) -> Result<Self, Diagnostic> {
        let mut flags = Vec::new();
        for declared in inventory::iter::<Declared> {
            match *declared {
                Declared::Flag(flag) if host.owns_any(flag.engines()) => flags.push(flag),
                Declared::Flag(_) => {}
            }
        }
        flags.sort_unstable_by_key(|flag| (flag.id(), flag.site));

        let mut ids = Claims::new("id");
        let mut variables = Claims::new("variable");
        for (variable, role) in host_variables(host) {
            variables.claim(&variable, Owner::Host(role, host.site))?;
        }
        let mut by_id = HashMap::with_capacity(flags.len());
        let mut by_slot = Vec::new();
        for (index, flag) in flags.iter().enumerate() {
            let owner = Owner::Declaration("flag", flag.id(), flag.site);
            ids.claim(flag.id(), owner)?;
            variables.claim(flag.env(), owner)?;
            by_id.insert(folded(flag.id()), index);
            let slot = flag.claim_slot();
            by_slot.resize(by_slot.len().max(slot + 1), None);
            by_slot[slot] = Some(index);
        }
        Ok(Self { host, flags, by_id, by_slot })
    }

    /// The host that the catalog belongs to.
    pub fn host(&self) -> &'static Host {
        self.host
    }

    /// Every flag, sorted by id.
    pub fn flags(&self) -> &[&'static Flag] {
        &self.flags
    }

    /// The flag that a user means by `id`, whatever its case and `-`/`_`.
    ///
    /// # Errors
    /// If there is none. The fix suggests the closest id.
    pub fn find_flag(&self, id: &str) -> Result<&'static Flag, Diagnostic> {
        self.index_of_id(id).map(|index| self.flags[index]).ok_or_else(|| {
            Diagnostic::error(Problem::UnknownName, format!("no flag is called {}", quoted(id)))
                .with_fix(self.suggestion(id))
        })
    }

    pub(crate) fn suggestion(&self, typed: &str) -> String {
        const MOST_LISTED: usize = 10;
        let ids = || self.flags.iter().map(|flag| flag.id());
        let by_variable = self.flags.iter().find(|flag| flag.env().eq_ignore_ascii_case(typed));
        match by_variable.map(|flag| flag.id()).or_else(|| closest(typed, ids())) {
            Some(id) => format!("did you mean `{id}`?"),
            None if (1..=MOST_LISTED).contains(&self.flags.len()) => {
                format!("the flags are {}", ids().collect::<Vec<_>>().join(", "))
            }
            None => "check it against the list of flags".to_owned(),
        }
    }

    pub(crate) fn index_of_id(&self, id: &str) -> Option<usize> {
        self.by_id.get(&folded(id)).copied()
    }

    pub(crate) fn index_of(&self, flag: &Flag) -> Option<usize> {
        *self.by_slot.get(flag.slot())?
    }

    pub(crate) fn slot_count(&self) -> usize {
        self.by_slot.len()
    }

    pub(crate) fn require(&self, flag: &Flag) -> Result<usize, Diagnostic> {
        self.index_of(flag).ok_or_else(|| {
            let (id, site, host) = (flag.id(), flag.site, self.host.name());
            Diagnostic::error(Problem::Declaration, format!("`{id}` ({site}) is no flag of {host}"))
                .with_fix(format!("name one of {host}'s engines in its declaration"))
        })
    }
}

/// The variables that the host description names, each with its role.
fn host_variables(host: &Host) -> Vec<(String, &'static str)> {
    let home = host.home.map(|home| (home.variable, "home"));
    let master = host.master_switch.map(|variable| (variable, "master switch"));
    let engines =
        host.engines().iter().filter_map(|engine| Some((engine.switch?, "engine switch")));
    let named = home.into_iter().chain(master).chain(engines);
    let log = logs::variables(host).map(|variable| (variable, "log option"));
    named.map(|(variable, role)| (variable.to_owned(), role)).chain(log).collect()
}

#[derive(Clone, Copy)]
enum Owner {
    Host(&'static str, Site),
    Declaration(&'static str, &'static str, Site),
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host(role, site) => write!(f, "the host's {role} ({site})"),
            Self::Declaration(kind, name, site) => write!(f, "{kind} `{name}` ({site})"),
        }
    }
}

/// Names that may have one owner each. Variables are folded too, since Windows ignores their case.
struct Claims {
    noun: &'static str,
    owners: HashMap<String, Owner>,
}

impl Claims {
    fn new(noun: &'static str) -> Self {
        Self { noun, owners: HashMap::new() }
    }

    fn claim(&mut self, name: &str, owner: Owner) -> Result<(), Diagnostic> {
        match self.owners.entry(folded(name)) {
            Entry::Vacant(vacant) => {
                vacant.insert(owner);
                Ok(())
            }
            Entry::Occupied(first) => {
                let (first, noun) = (first.get(), self.noun);
                let message = format!("{first} and {owner} both use the {noun} `{name}`");
                Err(Diagnostic::error(Problem::Declaration, message).with_fix(format!(
                    "give one of them another {noun}; case and `-`/`_` make no difference"
                )))
            }
        }
    }
}
