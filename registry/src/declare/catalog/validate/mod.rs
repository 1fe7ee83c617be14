//! Checks a host's declarations as a whole. The check fails if two declarations share a name, if
//! declarations depend on each other in a cycle, or if a declaration contradicts itself.

mod tables;

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::fmt;

use foldhash::{HashMap, HashMapExt};

pub(super) use self::tables::tables;
use crate::declare::{Declaration, Flag, Host, Kind, RemovedFlag, Site};
use crate::environment::Reading;
use crate::model::{Diagnostic, Problem, Value};
use crate::text::{NameKey, is_same_name, key_parts};

/// Checks the declarations, and returns the names that they use. `settings` must be sorted by name.
pub(super) fn names(
    host: &Host,
    flags: &[&'static Flag],
    settings: &[&Declaration],
    removed_flags: &[&'static RemovedFlag],
) -> Result<Names, Diagnostic> {
    let count = flags.len() + settings.len();
    let [mut ids, mut variables, mut keys] =
        ["id", "variable", "config key"].map(|noun| Claims::new(noun, count));
    let (host_settings, settings): (Vec<&Declaration>, Vec<&Declaration>) =
        settings.iter().partition(|info| matches!(info.kind, Kind::HostSetting(_)));
    for info in &host_settings {
        variables.claim(info.owned_variable().unwrap_or_default(), &Owner::of(info))?;
        // Some of these settings have a config key. The host supplies a default for only one of
        // those, the roll-out URL. So an invalid default must be that URL.
        if host.rollout_url.is_some() && info.config_key().is_some() && has_invalid_default(info) {
            let message =
                format!("the roll-out URL of {} ({}) is not valid", host.name(), info.site);
            return Err(Diagnostic::error(Problem::Declaration, message)
                .with_fix("give `Host::rollout_url` an https URL"));
        }
    }
    if let Some(variable) = host.flag_list {
        let owner = Owner::Host("list of flags", host.site);
        variables.claim(variable.into(), &owner)?;
        ids.claim(Host::ALL_FLAGS.into(), &owner)?;
    }
    for removed in removed_flags {
        let owner = Owner::Declaration("removed flag", removed.id.into(), removed.site);
        removed.ids().try_for_each(|id| ids.claim(id.into(), &owner))?;
        removed.variables().try_for_each(|name| variables.claim(name.into(), &owner))?;
    }
    for flag in flags {
        let owner = Owner::Declaration("flag", flag.id().into(), flag.site);
        ids.claim(flag.id().into(), &owner)?;
        ids.claim_all(flag.former_ids(), &owner)?;
        variables.claim_all(flag.variable().as_slice(), &owner)?;
        variables.claim_all(flag.former_env(), &owner)?;
        flag.requires().iter().try_for_each(|needed| check_requirement(host, flag, needed))?;
    }
    for info in &settings {
        let owner = Owner::of(info);
        info.variable.iter().try_for_each(|name| variables.claim(name.clone(), &owner))?;
        variables.claim_all(info.also_env(), &owner)?;
        variables.claim_all(info.former_env(), &owner)?;
        info.key.iter().try_for_each(|key| keys.claim(key.clone(), &owner))?;
        keys.claim_all(info.former_config(), &owner)?;
        if let Some(mistake) = mistake_in(info, host, flags) {
            return Err(Diagnostic::error(Problem::Declaration, format!("{owner} has {mistake}"))
                .with_fix("correct the declaration"));
        }
    }
    settings.iter().try_for_each(|info| keys.reject_key_used_as_table(info))?;
    reject_shared_names(&host_settings, &settings)?;
    Ok(Names { ids, variables, keys })
}

/// Fails if two settings have the same name. A setting with no environment variable is named by its
/// config key, so that key must not also be the name of another setting.
fn reject_shared_names(
    host_settings: &[&Declaration],
    settings: &[&Declaration],
) -> Result<(), Diagnostic> {
    let clash = |first: &Declaration, second: &Declaration| {
        let message = format!("{first} and {second} both use the name `{}`", second.name());
        Err(Diagnostic::error(Problem::Declaration, message)
            .with_fix("give the setting that has no `env` another config key"))
    };
    if let Some(pair) = settings.windows(2).find(|pair| pair[0].name() == pair[1].name()) {
        return clash(pair[0], pair[1]);
    }
    for info in settings.iter().filter(|info| info.variable().is_none()) {
        for host_setting in host_settings {
            let has_same_key =
                host_setting.config_key().is_some_and(|key| is_same_name(key, info.name()));
            if has_same_key || host_setting.name() == info.name() {
                return clash(host_setting, info);
            }
        }
    }
    Ok(())
}

/// Fails if `needed` belongs to another host. Also fails if `flag` is on by default and `needed` is
/// off by default.
fn check_requirement(
    host: &Host,
    flag: &'static Flag,
    needed: &'static Flag,
) -> Result<(), Diagnostic> {
    let (cause, fix) = if !host.owns_any(needed.engines()) {
        (format!("which is no flag of {}", host.name()), "require only flags of the same host")
    } else if flag.default_enabled() && !needed.default_enabled() {
        (
            "which is off by default although the first is on".to_owned(),
            "change one of the two defaults",
        )
    } else {
        return Ok(());
    };
    let [flag, needed] = [flag, needed].map(|flag| Declaration::of_flag(flag, host));
    Err(Diagnostic::error(Problem::Declaration, format!("{flag} requires {needed}, {cause}"))
        .with_fix(fix))
}

/// The error for a cycle of dependencies, in which `first` depends directly on `second`.
pub(super) fn cycle_error(first: &Declaration, second: &Declaration) -> Diagnostic {
    let fields = if first.flag().is_some() {
        "`requires` or `implies`"
    } else {
        "`fallback` or `needs_setting`"
    };
    let message = format!("{first} depends on {second}, which closes a cycle");
    Diagnostic::error(Problem::Declaration, message).with_fix(format!("remove one {fields}"))
}

/// Describes a mistake in a setting's declaration that `setting!` could not find at compile time.
fn mistake_in(info: &Declaration, host: &Host, flags: &[&Flag]) -> Option<&'static str> {
    let is_flag =
        |id: &str| flags.iter().any(|flag| is_same_name(flag.id(), id) || flag.is_former_id(id));
    if !info.has_well_formed_keys {
        return Some("a `config` that is not bare keys joined by dots");
    }
    for key in info.config_key().iter().chain(info.former_config()) {
        let mut names = key_parts(key);
        if !names.next().is_some_and(|first| is_same_name(first, host.flags_table)) {
            continue;
        }
        let is_allowed = match Vec::from_iter(names)[..] {
            // The key is the table of flags itself.
            [] => false,
            // The key is a whole entry in the table of flags. Only a former key may be one, for a
            // setting that replaces a removed flag.
            [id] => info.config_key() != Some(key) && !is_flag(id),
            // The key is an option in a flag's entry.
            [id, option, ..] => is_flag(id) && !is_same_name(option, Flag::ENABLED_KEY),
        };
        if !is_allowed {
            return Some(
                "a `config` in the flags' table, which holds only flags and their options",
            );
        }
    }
    if has_invalid_default(info) {
        return Some("a `default` that it does not accept");
    }
    None
}

fn has_invalid_default(info: &Declaration) -> bool {
    match info.default_value() {
        None | Some(Value::Bool(_)) => false,
        Some(default) => matches!(info.value_type.read(&default.variable_text()), Reading::Invalid),
    }
}

/// The declaration that uses a name, for error messages.
#[derive(Clone)]
enum Owner {
    /// A setting that comes from the `Host` itself. The string is the setting's role, such as
    /// "home".
    Host(&'static str, Site),
    /// The kind of a declaration, such as "flag", and its name.
    Declaration(&'static str, Cow<'static, str>, Site),
    /// A description of a plugin's flag.
    Plugin(String),
}

impl Owner {
    fn of(setting: &Declaration) -> Self {
        match setting.kind {
            Kind::HostSetting(role) => Self::Host(role, setting.site),
            _ => {
                let name = setting.variable.as_ref().or(setting.key.as_ref());
                Self::Declaration("setting", name.cloned().unwrap_or_default(), setting.site)
            }
        }
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host(role, site) => write!(f, "the host's {role} ({site})"),
            Self::Declaration(kind, name, site) => write!(f, "{kind} `{name}` ({site})"),
            Self::Plugin(description) => f.write_str(description),
        }
    }
}

/// The flag ids, environment variables and config keys that are already in use.
pub(in crate::declare::catalog) struct Names {
    ids: Claims,
    variables: Claims,
    keys: Claims,
}

impl Names {
    /// Reserves both `id` and `variable` for a plugin's flag. If either name is in use, nothing is
    /// reserved, and the error says which declaration uses the name.
    pub fn claim_for_plugin(
        &mut self,
        id: &str,
        variable: &str,
        owner: String,
    ) -> Result<(), String> {
        // The `get` and `set` commands and the `--set` option accept any kind of name. So the id
        // must also differ from every environment variable and config key.
        let Self { ids, variables, keys } = &*self;
        for (claims, name) in [(ids, id), (variables, variable), (variables, id), (keys, id)] {
            if let Some(existing_owner) = claims.owners.get(&NameKey::new(name)) {
                return Err(format!("{existing_owner} has the {} `{name}` already", claims.noun));
            }
        }
        self.ids.owners.insert(NameKey::new(id.to_owned()), Owner::Plugin(owner.clone()));
        self.variables.owners.insert(NameKey::new(variable.to_owned()), Owner::Plugin(owner));
        Ok(())
    }

    pub fn release(&mut self, id: &str, variable: &str) {
        self.ids.owners.remove(&NameKey::new(id.to_owned()));
        self.variables.owners.remove(&NameKey::new(variable.to_owned()));
    }
}

/// The names of one kind that are in use, each with its owner.
///
/// Names are normalised with [`folded`], so case and the choice of `-` or `_` make no difference.
/// Environment variables are normalised too, because Windows ignores case in their names.
struct Claims {
    /// What error messages call this kind of name, such as "config key".
    noun: &'static str,
    owners: HashMap<NameKey<'static>, Owner>,
}

impl Claims {
    fn new(noun: &'static str, capacity: usize) -> Self {
        Self { noun, owners: HashMap::with_capacity(capacity) }
    }

    /// Fails if this setting has a config key such as `a.b` while another setting has the key `a`.
    /// The key `a` cannot be both a value and a table.
    fn reject_key_used_as_table(&self, info: &Declaration) -> Result<(), Diagnostic> {
        let key = info.config_key().unwrap_or_default();
        for dot in memchr::memchr_iter(b'.', key.as_bytes()) {
            let table = &key[..dot];
            if let Some(existing_owner) = self.owners.get(&NameKey::new(table)) {
                let inner_owner = &self.owners[&NameKey::new(key)];
                let message = format!(
                    "{existing_owner} keeps a value in `{table}`, and {inner_owner} needs a table there"
                );
                return Err(Diagnostic::error(Problem::Declaration, message)
                    .with_fix("give one of them another config key"));
            }
        }
        Ok(())
    }

    fn claim_all(&mut self, names: &[&'static str], owner: &Owner) -> Result<(), Diagnostic> {
        names.iter().try_for_each(|&name| self.claim(name.into(), owner))
    }

    fn claim(&mut self, name: Cow<'static, str>, owner: &Owner) -> Result<(), Diagnostic> {
        match self.owners.entry(NameKey::new(name.clone())) {
            Entry::Vacant(vacant) => {
                vacant.insert(owner.clone());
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
