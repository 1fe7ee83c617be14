//! Matching the name of a feature (the roll-out rule for one flag) to a flag, and guessing the
//! intended flag if the name is misspelt. A feature named `<flag id>.kill` is a kill switch, which
//! forces the flag off.

use crate::declare::Catalog;
use crate::declare::Flag;
use crate::model::{closest, is_typo};

/// The endings of a kill switch's name. GitLab allows no dot in a name, so it needs the other two.
const KILL_SUFFIXES: [&str; 3] = [".kill", "-kill", "_kill"];

/// What a feature's name refers to.
pub(super) enum NameMatch {
    /// A flag, or its kill switch. `index` is the flag's position in the catalog.
    Flag { index: usize, is_kill_switch: bool },
    /// The name seems to be misspelt. The field is the correct name.
    Misspelt(String),
    /// A flag that has been removed. An older release may still have the flag.
    Removed,
    /// The name resembles none of this program's flags.
    Other,
}

/// Words that people write in place of `.kill`. They are listed without separators. Longer words
/// come first, so that `killswitch` is not matched as `kill`.
const KILL_WORDS: [&str; 4] = ["killswitch", "killed", "kill", "kil"];

/// Splits a name into a flag's id, and whether the name is that of the flag's kill switch. The
/// catalog need not have the flag.
pub(super) fn split<'a>(name: &'a str, catalog: &Catalog) -> (&'a str, bool) {
    if let Some((id, suffix)) = name.split_at_checked(name.len().saturating_sub(".kill".len()))
        && KILL_SUFFIXES.iter().any(|kill| suffix.eq_ignore_ascii_case(kill))
        && catalog.index_of_id(name).is_none()
        && catalog.removed_flag(name).is_none()
    {
        return (id, true);
    }
    (name, false)
}

pub(super) fn look_up(name: &str, catalog: &Catalog) -> NameMatch {
    let (id, is_kill_switch) = split(name, catalog);
    if let Some(index) = catalog.index_of_id(id) {
        return NameMatch::Flag { index, is_kill_switch };
    }
    if catalog.removed_flag(id).is_some() {
        return NameMatch::Removed;
    }
    let misspelt_kill_switch = |id: &str| NameMatch::Misspelt(format!("{id}.kill"));
    if let Some(id) = id_after_own_prefix(id, catalog) {
        return if is_kill_switch {
            misspelt_kill_switch(id)
        } else {
            NameMatch::Misspelt(id.to_owned())
        };
    }
    if name.ends_with(".kill") {
        // A name that ends in `.kill` is almost certainly meant for this program, so accept a
        // looser match.
        let closest_id = || closest(id, catalog.flags().iter().map(|flag| flag.id()));
        return similar_id(id, catalog)
            .or_else(closest_id)
            .map_or(NameMatch::Other, misspelt_kill_switch);
    }

    let letters = letters_of(name);
    let mut stems = Vec::new();
    for word in KILL_WORDS {
        stems.extend(letters.strip_suffix(word).or(letters.strip_prefix(word)));
    }
    // Flag ids have no dots, so anything after a dot may be a misspelt `.kill`.
    stems.extend(name.rsplit_once('.').map(|(stem, _)| stem));
    if let Some(id) = stems.into_iter().find_map(|stem| similar_id(stem, catalog)) {
        return misspelt_kill_switch(id);
    }
    similar_id(name, catalog).map_or(NameMatch::Other, |id| NameMatch::Misspelt(id.to_owned()))
}

/// Finds the flag id in a name such as `experimental.tower` or `jarvis.tower`. The prefix must name
/// the flags' config table or the program.
fn id_after_own_prefix(name: &str, catalog: &Catalog) -> Option<&'static str> {
    let (prefix, rest) = name.split_once(['.', '/', ':'])?;
    let host = catalog.host();
    let first_word = host.name().split(['-', '_', ' ']).next()?;
    let own_prefixes = [host.flags_table, host.name(), first_word];
    if own_prefixes.iter().any(|own_prefix| letters_of(own_prefix) == letters_of(prefix)) {
        similar_id(rest, catalog)
    } else {
        None
    }
}

/// Finds the flag id that `typed` probably misspells. The match must be close, because the same
/// server may hold the features of other programs.
fn similar_id(typed: &str, catalog: &Catalog) -> Option<&'static str> {
    let typed = letters_of(typed);
    let find = |is_like: &dyn Fn(&str) -> bool| {
        let mut flags = catalog.flags().iter().copied();
        flags.find(|flag| ids_of(flag).any(|id| is_like(&letters_of(id))))
    };
    let matches_env_variable =
        |flag: &&Flag| flag.variable().is_some_and(|name| letters_of(name) == typed);
    let flag = find(&|id| id == typed)
        .or_else(|| catalog.flags().iter().copied().find(matches_env_variable))
        .or_else(|| find(&|id| is_typo(&typed, id) || is_typo_of_short_id(&typed, id)));
    flag.map(Flag::id)
}

fn ids_of(flag: &'static Flag) -> impl Iterator<Item = &'static str> {
    [flag.id()].into_iter().chain(flag.former_ids().iter().copied())
}

/// Whether `typed` is one edit away from `id`, and has the same first letter. A different first
/// letter usually makes a different word, as with `power` and `tower`.
fn is_typo_of_short_id(typed: &str, id: &str) -> bool {
    id.len() >= 4
        && typed.len().abs_diff(id.len()) <= 1
        && typed.chars().next() == id.chars().next()
        && strsim::osa_distance(typed, id) == 1
}

/// `name` in lower case and without separators, for comparing names loosely.
fn letters_of(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
