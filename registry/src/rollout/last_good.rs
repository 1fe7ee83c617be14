//! Keeping the last good rule of each kill switch that new rules have spoilt. Only a rule that is
//! understood may lift a kill.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::cache::Fetched;
use super::decider::Decider;
use super::names::{self, NameMatch};
use super::reader::{Machine, Trust, engine_context};
use super::rules::Rules;
use crate::declare::Catalog;
use crate::text::folded;

/// Evaluates the new `rules`, and returns the last good version of each kill switch that they spoil,
/// from the rules that apply now. Each is an [excerpt](Rules::excerpt).
///
/// Kills of flags that the catalog lacks are kept too, since another program or version that has
/// those flags may share the cache.
pub(super) fn kills_to_keep(
    rules: &Rules,
    active_rules: Option<&Fetched>,
    catalog: &Catalog,
    machine: Machine<'_>,
) -> Vec<Value> {
    let names = kill_names(rules, catalog);
    let decider = Decider::new(rules, catalog, machine, &names);
    // Should the engine fail on these rules after all, it must do so before they are in the cache.
    decider.decide(machine.context);

    let Some(active_rules) = active_rules else { return Vec::new() };

    let is_spoilt = |name: &str| decider.reading.trust(name) != Trust::Full;
    let present_names: HashSet<_> = names.into_iter().collect();
    // Guessing at misspelt names is slow, and is needed only when a kill has gone.
    let spoilt_flags = LazyCell::new(|| {
        let mut flags = HashSet::new();
        for (name, is_enabled) in rules.features() {
            match names::look_up(name, catalog) {
                NameMatch::Misspelt(meant) if is_enabled => {
                    flags.extend(killed_flag(&meant, catalog))
                }
                _ if is_spoilt(name) => flags.extend(killed_flag(name, catalog)),
                _ => {}
            }
        }
        flags
    });
    let must_keep = |name: &str| {
        if present_names.contains(name) {
            return is_spoilt(name);
        }
        // A kill switch that seems to be gone may be there under another name, or under none.
        decider.reading.may_miss_a_feature
            || killed_flag(name, catalog).is_some_and(|flag| spoilt_flags.contains(&flag))
    };

    let mut kills = BTreeMap::new();
    for excerpt in &active_rules.last_good_kills {
        if let Some(name) = excerpt["features"][0]["name"].as_str().filter(|name| must_keep(name)) {
            kills.insert(name.to_owned(), excerpt.clone());
        }
    }
    if let Ok(previous) = Rules::parse(&active_rules.served) {
        let mut names = kill_names(&previous, catalog);
        names.retain(|name| must_keep(name));
        kills.extend(usable_excerpts(&previous, &names, machine));
    }
    kills.into_values().collect()
}

/// An excerpt of each of the features that is understood, or is on in spite of a mistake.
fn usable_excerpts(rules: &Rules, names: &[&str], machine: Machine<'_>) -> Vec<(String, Value)> {
    let (reading, context) = (rules.read(names, machine), engine_context(machine.context));
    let usable_names = names.iter().filter(|name| reading.is_on(name, &context).is_ok());
    usable_names.map(|&name| (name.to_owned(), rules.excerpt(name))).collect()
}

fn kill_names<'a>(rules: &'a Rules, catalog: &Catalog) -> Vec<&'a str> {
    let names = rules.features().map(|(name, _)| name);
    names.filter(|name| killed_flag(name, catalog).is_some()).collect()
}

/// If `name` is that of a kill switch, returns the flag's id, in one form for all its spellings.
fn killed_flag(name: &str, catalog: &Catalog) -> Option<String> {
    let (id, is_kill_switch) = names::split(name, catalog);
    let id = catalog.index_of_id(id).map_or(id, |index| catalog.flags()[index].id());
    if is_kill_switch { Some(folded(id)) } else { None }
}
