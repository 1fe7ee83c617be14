//! The list of features: their names, their parents, and what they do to a flag.

use std::collections::{HashMap, HashSet};

use super::json::Node;
use super::names::{self, Named};
use super::{Checker, keys};
use crate::report::{Problem, all_closest, did_you_mean};
use crate::rollout::decider::MAX_REASON_LEN;
use crate::text::{folded, quoted, unwrapped};

impl<'a> Checker<'a> {
    pub(super) fn check_all(&mut self, root: &'a Node<'a>) {
        self.found.subject = "the rules".to_owned();
        self.check_keys(root, &keys::FILE);
        for segment in root.list("segments") {
            if let Some(id) = segment.value["id"].as_i64()
                && let Some(earlier) = self.segments.insert(id, segment)
            {
                let message = format!("a later segment has the id {id} too, and replaces this one");
                self.found.warn(earlier, Problem::Conflict, &message, "give each its own id");
            }
        }
        let mut named = Vec::new();
        for feature in root.list("features") {
            match feature.text("name") {
                Some((_, name)) => named.push((name, feature)),
                None => self.check_keys(feature, &keys::FEATURE),
            }
        }
        self.features.extend(named.iter().copied());

        // A parent may have any name.
        let catalog = self.audience.catalog;
        let mut parents = HashSet::new();
        for (name, feature) in &named {
            if let Named::Flag { .. } | Named::Misspelt(_) = names::look_up(name, catalog) {
                let dependencies = feature.list("dependencies").iter();
                parents.extend(dependencies.filter_map(|own| own.value["feature"].as_str()));
            }
        }
        let mut spellings = HashMap::new();
        for (name, feature) in named {
            self.found.subject = quoted(name);
            match names::look_up(name, catalog) {
                Named::Flag { index, is_kill } if catalog.flags()[index].is_remote() => {
                    if let Some(other) = spellings.insert(folded(name), name) {
                        let message = format!("an earlier feature is called {}", quoted(other));
                        let fix = "keep one of them: case and `-`/`_` make no difference";
                        self.found.warn(feature, Problem::Conflict, &message, fix);
                    }
                    self.check_effect(feature, index, is_kill);
                    self.check_feature(name, feature);
                }
                _ if parents.contains(name) => {}
                unread => self.report_unread(name, feature, unread),
            }
        }
    }

    fn report_unread(&mut self, name: &'a str, feature: &'a Node<'a>, named: Named) {
        let (catalog, place) = (self.audience.catalog, &feature.entries["name"]);
        let host = catalog.host().name();
        match named {
            Named::Flag { index, .. } => {
                let id = catalog.flags()[index].id();
                let message = format!("the flag `{id}` is not `remote`, so rules cannot change it");
                let fix = "remove the feature, or declare the flag `remote: true` in a release";
                self.found.warn(place, Problem::UnknownName, &message, fix);
            }
            Named::Misspelt(meant) => {
                let message = format!("this is no flag or kill of {host}, so it has no effect");
                let fix = format!("did you mean `{meant}`?");
                self.found.warn(place, Problem::UnknownName, &message, &fix);
                self.check_feature(name, feature);
            }
            Named::Removed => {
                let message = "that flag was removed, so only earlier releases follow this feature";
                let fix = "remove it once those are out of use";
                self.found.note(place, Problem::Removed, message, fix);
            }
            Named::Other => {
                let message =
                    format!("this is no flag of {host}, so it is ignored and not checked");
                let fix = "remove it, unless another program or release reads it";
                self.found.note(place, Problem::UnknownName, &message, fix);
            }
        }
    }

    /// Notes on a valid feature that may well surprise its writer.
    fn check_effect(&mut self, feature: &Node<'_>, index: usize, is_kill: bool) {
        if is_kill {
            if let Some((place, reason)) = feature.text("description")
                && unwrapped(reason).chars().count() > MAX_REASON_LEN
            {
                let message = format!("users see only {MAX_REASON_LEN} characters of this reason");
                self.found.note(place, Problem::InvalidValue, &message, "shorten it");
            }
        } else if self.audience.defaults[index] && !is_on_for_all(feature) {
            let effect = match feature.value["enabled"].as_bool() {
                Some(false) => "a disabled feature turns it off for everybody",
                _ => "this rule turns it off for every installation that it leaves out",
            };
            let message = format!("the flag is on by default, and {effect}");
            let fix = "if that is not what you want, archive the feature or turn it on for all";
            self.found.note(feature, Problem::Overridden, &message, fix);
        }
    }

    /// A disabled feature is checked too, since one click turns it on.
    fn check_feature(&mut self, name: &'a str, feature: &'a Node<'a>) {
        if !self.seen.insert(feature.offset) {
            return;
        }
        let outer = std::mem::replace(&mut self.found.subject, quoted(name));
        let problems_before = self.found.problems();
        self.check_keys(feature, &keys::FEATURE);
        for strategy in feature.list("strategies") {
            self.check_strategy(strategy);
        }
        for dependency in feature.list("dependencies") {
            self.check_dependency(dependency);
        }
        // Whatever else a running program would refuse must not pass either.
        if self.found.problems() == problems_before
            && let Some(cause) = self.reader.check(name).map_or_else(Some, |own| own.doubt)
        {
            let message = format!("the rule is not understood: {cause}");
            let fix = "correct it, or build the rule in Unleash and copy what that serves";
            self.found.warn(feature, Problem::InvalidValue, &message, fix);
        }
        self.found.subject = outer;
    }

    fn check_dependency(&mut self, dependency: &'a Node<'a>) {
        self.check_keys(dependency, &keys::DEPENDENCY);
        let Some((place, name)) = dependency.text("feature") else { return };
        let Some(&parent) = self.features.get(name) else {
            let message = format!("its parent {} is not among the features", quoted(name));
            let fix = did_you_mean(&all_closest(name, self.features.keys().copied()));
            let fix = fix.as_deref().unwrap_or("add that feature, or remove the dependency");
            return self.found.warn(place, Problem::Missing, &message, fix);
        };
        if parent.list("dependencies").is_empty() {
            self.check_feature(name, parent);
        } else {
            let message = format!("its parent {} has a parent of its own", quoted(name));
            let fix = "depend only on features that have no `dependencies`";
            self.found.warn(place, Problem::InvalidValue, &message, fix);
        }
    }
}

fn is_on_for_all(feature: &Node<'_>) -> bool {
    let takes_all = |strategy: &Node<'_>| {
        let parameters = &strategy.value["parameters"];
        let is_whole = parameters["rollout"] == "100" || parameters["percentage"] == "100";
        (strategy.value["name"] == "default" || is_whole)
            && strategy.list("constraints").is_empty()
            && strategy.list("segments").is_empty()
    };
    let strategies = feature.list("strategies");
    feature.value["enabled"] != false
        && feature.list("dependencies").is_empty()
        && (strategies.is_empty() || strategies.iter().any(takes_all))
}
