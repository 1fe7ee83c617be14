//! What makes a catalog invalid: declarations that share a name, rest on each other,
//! or contradict themselves.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;

use crate::declare::{Flag, Host, RemovedFlag, SettingInfo, Site, Value};
use crate::environment::Reading;
use crate::report::{Diagnostic, Problem};
use crate::text::{are_ids, folded, is_same};

pub(crate) fn reject(
    host: &Host,
    host_settings: &[(SettingInfo, &'static str)],
    flags: &[&'static Flag],
    settings: &[&'static SettingInfo],
    removed_flags: &[&'static RemovedFlag],
) -> Result<(), Diagnostic> {
    let count = flags.len() + settings.len();
    let [mut ids, mut variables, mut keys] =
        ["id", "variable", "config key"].map(|noun| Claims::new(noun, count));
    for (info, role) in host_settings {
        variables.claim(info.env(), Owner::Host(role, info.site))?;
    }
    for gone in removed_flags {
        let owner = Owner::Declaration("removed flag", gone.id, gone.site);
        ids.claim(gone.id, owner)?;
        variables.claim_all(gone.env.as_slice(), owner)?;
    }
    for flag in flags {
        let owner = Owner::Declaration("flag", flag.id(), flag.site);
        ids.claim(flag.id(), owner)?;
        ids.claim_all(flag.former_ids(), owner)?;
        variables.claim(flag.env(), owner)?;
        variables.claim_all(flag.former_env(), owner)?;
    }
    for info in settings {
        let owner = Owner::Declaration("setting", info.env(), info.site);
        variables.claim(info.env(), owner)?;
        variables.claim_all(info.former_env(), owner)?;
        keys.claim_all(info.config_key().as_slice(), owner)?;
        if let Some(mistake) = mistake_in(info, host) {
            return Err(Diagnostic::error(Problem::Declaration, format!("{owner} has {mistake}"))
                .with_fix("correct the declaration"));
        }
        if has_chain_of(info, settings.len() + 1) {
            return Err(Diagnostic::error(
                Problem::Declaration,
                format!("{owner} leads to a cycle of settings"),
            )
            .with_fix("remove one `fallback` or `needs_setting`"));
        }
    }
    settings.iter().try_for_each(|info| keys.reject_nesting(info))
}

/// What cannot be checked at compile time.
fn mistake_in(info: &SettingInfo, host: &Host) -> Option<&'static str> {
    if info.config_key().is_some_and(|key| !key.split('.').all(|part| are_ids(part, &[]))) {
        return Some("a `config` that is not bare keys joined by dots");
    }
    if info
        .config_key()
        .and_then(|key| key.split('.').next())
        .is_some_and(|name| is_same(name, host.flags_table))
    {
        return Some("a `config` in the flags' table, which holds flags alone");
    }
    let default = info.default_value().filter(|default| !matches!(default, Value::Bool(_)))?;
    matches!(info.rule.read(&default.exposed()), Reading::Invalid)
        .then_some("a `default` that it does not accept")
}

/// Whether `steps` references can be followed from `info`. A chain longer than the number of settings must be a cycle.
fn has_chain_of(info: &SettingInfo, steps: usize) -> bool {
    steps == 0 || info.dependencies().any(|next| has_chain_of(next, steps - 1))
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
    fn new(noun: &'static str, capacity: usize) -> Self {
        Self { noun, owners: HashMap::with_capacity(capacity) }
    }

    /// One key cannot hold a value and be the table of another.
    fn reject_nesting(&self, info: &SettingInfo) -> Result<(), Diagnostic> {
        let key = info.config_key().unwrap_or_default();
        let mut tables = key.match_indices('.').map(|(dot, _)| &key[..dot]);
        let Some((table, other)) =
            tables.find_map(|table| Some((table, self.owners.get(&folded(table))?)))
        else {
            return Ok(());
        };
        let inner = self.owners[&folded(key)];
        let message =
            format!("{other} keeps a value in `{table}`, and {inner} needs a table there");
        Err(Diagnostic::error(Problem::Declaration, message)
            .with_fix("give one of them another config key"))
    }

    fn claim_all(&mut self, names: &[&str], owner: Owner) -> Result<(), Diagnostic> {
        names.iter().try_for_each(|name| self.claim(name, owner))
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
