//! Features that a running program follows or ignores without complaint, but whose effect on the
//! flags may surprise their author.

use std::collections::{HashMap, HashSet};

use super::Audience;
use crate::declare::Catalog;
use crate::model::Problem;
use crate::rollout::decider::MAX_REASON_LEN;
use crate::rollout::names::{self, NameMatch};
use crate::rollout::reader::{Findings, Node};
use crate::text::{folded, on_one_line, quoted};

pub(super) fn check(root: &Node<'_>, audience: &Audience<'_>, findings: &mut Findings) {
    let catalog = audience.catalog;
    let features = root.list("features").iter();
    let named_features =
        Vec::from_iter(features.filter_map(|node| Some((node.text("name")?.1, node))));

    // A parent need not be a flag, so its name must not be reported as unknown.
    let mut parent_names = HashSet::new();
    for (name, feature) in &named_features {
        if let NameMatch::Flag { .. } | NameMatch::Misspelt(_) = names::look_up(name, catalog) {
            let dependencies = feature.list("dependencies").iter();
            parent_names
                .extend(dependencies.filter_map(|dependency| dependency.value["feature"].as_str()));
        }
    }
    let mut spellings = HashMap::new();
    for (name, feature) in named_features {
        findings.subject = quoted(name);
        match names::look_up(name, catalog) {
            NameMatch::Flag { index, is_kill_switch } if catalog.flags()[index].is_remote() => {
                let meaning = (folded(names::split(name, catalog).0), is_kill_switch);
                if let Some(other_spelling) = spellings.insert(meaning, name)
                    && other_spelling != name
                {
                    let message =
                        format!("an earlier feature is called {}", quoted(other_spelling));
                    let fix = "keep one of them: both spellings mean the same";
                    findings.warn(feature, Problem::Conflict, &message, fix);
                }
                note_surprising_effects(
                    feature,
                    is_kill_switch,
                    audience.defaults[index],
                    findings,
                );
            }
            _ if parent_names.contains(name) => {}
            name_match => report_ignored_feature(feature, name_match, catalog, findings),
        }
    }
}

/// Reports a feature whose name matches no `remote` flag. A running program ignores such a
/// feature.
fn report_ignored_feature(
    feature: &Node<'_>,
    name_match: NameMatch,
    catalog: &Catalog,
    findings: &mut Findings,
) {
    let place = &feature.entries["name"];
    let host = catalog.host().name();
    match name_match {
        NameMatch::Flag { index, .. } => {
            let id = catalog.flags()[index].id();
            let message = format!("the flag `{id}` is not `remote`, so rules cannot change it");
            let fix = "remove the feature, or declare the flag `remote: true` in a release";
            findings.warn(place, Problem::UnknownName, &message, fix);
        }
        NameMatch::Misspelt(intended_name) => {
            let message = format!("this is no flag or kill of {host}, so it has no effect");
            let fix = format!("did you mean `{intended_name}`?");
            findings.warn(place, Problem::UnknownName, &message, &fix);
        }
        NameMatch::Removed => {
            let message = "that flag was removed, so only earlier releases follow this feature";
            let fix = "remove it once those are out of use";
            findings.note(place, Problem::Removed, message, fix);
        }
        NameMatch::Other => {
            let message = format!("this is no flag of {host}, so it is ignored and not checked");
            let fix = "remove it, unless another program or release reads it";
            findings.note(place, Problem::UnknownName, &message, fix);
        }
    }
}

/// Adds notes about effects that are valid, but that the author may not expect.
fn note_surprising_effects(
    feature: &Node<'_>,
    is_kill_switch: bool,
    is_on_by_default: bool,
    findings: &mut Findings,
) {
    if is_kill_switch {
        if let Some((place, reason)) = feature.text("description")
            && on_one_line(reason).chars().count() > MAX_REASON_LEN
        {
            let message = format!("users see only {MAX_REASON_LEN} characters of this reason");
            findings.note(place, Problem::InvalidValue, &message, "shorten it");
        }
    } else if is_on_by_default && is_off_for_all(feature) {
        let message = "the flag is on by default, and this feature turns it off for everybody";
        let fix =
            "archive the feature, or turn it on for all; to switch the flag off, use its kill";
        findings.warn(feature, Problem::Overridden, message, fix);
    } else if is_on_by_default && !is_on_for_all(feature) {
        let message = "the flag is on by default, and this rule turns it off for every installation that it leaves out";
        let fix = "if that is not what you want, archive the feature or turn it on for all";
        findings.note(feature, Problem::Overridden, message, fix);
    }
}

fn is_on_for_all(feature: &Node<'_>) -> bool {
    let matches_everyone = |strategy: &Node<'_>| {
        let parameters = &strategy.value["parameters"];
        let is_100_percent = parameters["rollout"] == "100" || parameters["percentage"] == "100";
        (strategy.value["name"] == "default" || is_100_percent)
            && strategy.list("constraints").is_empty()
            && strategy.list("segments").is_empty()
    };
    let strategies = feature.list("strategies");
    feature.value["enabled"] != false
        && feature.list("dependencies").is_empty()
        && (strategies.is_empty() || strategies.iter().any(matches_everyone))
}

fn is_off_for_all(feature: &Node<'_>) -> bool {
    let matches_nobody = |strategy: &Node<'_>| {
        let parameters = &strategy.value["parameters"];
        [&parameters["rollout"], &parameters["percentage"]]
            .into_iter()
            .any(|share| share == "0" || share == 0)
    };
    let strategies = feature.list("strategies");
    feature.value["enabled"] == false
        || (!strategies.is_empty() && strategies.iter().all(matches_nobody))
}

/// The first constraint at or below `node` that tests the program's version.
pub(super) fn test_of_version<'n, 'a>(node: &'n Node<'a>) -> Option<&'n Node<'a>> {
    if node.text("contextName").is_some_and(|(_, name)| name == "version") {
        return Some(node);
    }
    let lists = ["features", "segments", "strategies", "constraints"];
    lists.into_iter().flat_map(|list| node.list(list)).find_map(test_of_version)
}
