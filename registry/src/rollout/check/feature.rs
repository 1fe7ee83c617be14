//! Checking the features in the roll-out rules. A "feature" is Unleash's word for the rule of one
//! flag. The checks cover each feature's name, its parents (the features that it depends on), and
//! its effect on the flag.

use std::collections::{HashMap, HashSet};

use super::json::Node;
use super::names::{self, NameMatch};
use super::{Checker, keys};
use crate::report::{Problem, all_closest, did_you_mean};
use crate::rollout::decider::MAX_REASON_LEN;
use crate::text::{folded, on_one_line, quoted};

impl<'a> Checker<'a> {
    pub(super) fn check_all(&mut self, root: &'a Node<'a>) {
        self.findings.subject = "the rules".to_owned();
        self.check_keys(root, &keys::FILE);
        for segment in root.list("segments") {
            if let Some(id) = segment.value["id"].as_i64()
                && let Some(replaced_segment) = self.segments.insert(id, segment)
            {
                let message = format!("a later segment has the id {id} too, and replaces this one");
                self.findings.warn(
                    replaced_segment,
                    Problem::Conflict,
                    &message,
                    "give each its own id",
                );
            }
        }
        let mut named_features = Vec::new();
        for feature in root.list("features") {
            match feature.text("name") {
                Some((_, name)) => named_features.push((name, feature)),
                None => self.check_keys(feature, &keys::FEATURE),
            }
        }
        self.features.extend(named_features.iter().copied());

        // Collect the parents' names first. A parent need not be a flag, so its name must not be
        // reported as unknown.
        let catalog = self.audience.catalog;
        let mut parent_names = HashSet::new();
        for (name, feature) in &named_features {
            if let NameMatch::Flag { .. } | NameMatch::Misspelt(_) = names::look_up(name, catalog) {
                let dependencies = feature.list("dependencies").iter();
                parent_names.extend(
                    dependencies.filter_map(|dependency| dependency.value["feature"].as_str()),
                );
            }
        }
        let mut spellings = HashMap::new();
        for (name, feature) in named_features {
            self.findings.subject = quoted(name);
            match names::look_up(name, catalog) {
                NameMatch::Flag { index, is_kill_switch } if catalog.flags()[index].is_remote() => {
                    if let Some(other_spelling) = spellings.insert(folded(name), name) {
                        let message =
                            format!("an earlier feature is called {}", quoted(other_spelling));
                        let fix = "keep one of them: case and `-`/`_` make no difference";
                        self.findings.warn(feature, Problem::Conflict, &message, fix);
                    }
                    self.note_surprising_effects(feature, index, is_kill_switch);
                    self.check_feature(name, feature);
                }
                _ if parent_names.contains(name) => {}
                name_match => self.report_ignored_feature(name, feature, name_match),
            }
        }
    }

    /// Reports a feature whose name matches no `remote` flag. A running program ignores such a
    /// feature.
    fn report_ignored_feature(
        &mut self,
        name: &'a str,
        feature: &'a Node<'a>,
        name_match: NameMatch,
    ) {
        let (catalog, place) = (self.audience.catalog, &feature.entries["name"]);
        let host = catalog.host().name();
        match name_match {
            NameMatch::Flag { index, .. } => {
                let id = catalog.flags()[index].id();
                let message = format!("the flag `{id}` is not `remote`, so rules cannot change it");
                let fix = "remove the feature, or declare the flag `remote: true` in a release";
                self.findings.warn(place, Problem::UnknownName, &message, fix);
            }
            NameMatch::Misspelt(intended_name) => {
                let message = format!("this is no flag or kill of {host}, so it has no effect");
                let fix = format!("did you mean `{intended_name}`?");
                self.findings.warn(place, Problem::UnknownName, &message, &fix);
                self.check_feature(name, feature);
            }
            NameMatch::Removed => {
                let message = "that flag was removed, so only earlier releases follow this feature";
                let fix = "remove it once those are out of use";
                self.findings.note(place, Problem::Removed, message, fix);
            }
            NameMatch::Other => {
                let message =
                    format!("this is no flag of {host}, so it is ignored and not checked");
                let fix = "remove it, unless another program or release reads it";
                self.findings.note(place, Problem::UnknownName, &message, fix);
            }
        }
    }

    /// Adds notes about effects that are valid, but that the author may not expect.
    fn note_surprising_effects(&mut self, feature: &Node<'_>, index: usize, is_kill_switch: bool) {
        if is_kill_switch {
            if let Some((place, reason)) = feature.text("description")
                && on_one_line(reason).chars().count() > MAX_REASON_LEN
            {
                let message = format!("users see only {MAX_REASON_LEN} characters of this reason");
                self.findings.note(place, Problem::InvalidValue, &message, "shorten it");
            }
        } else if self.audience.defaults[index] && !is_on_for_all(feature) {
            let effect = match feature.value["enabled"].as_bool() {
                Some(false) => "a disabled feature turns it off for everybody",
                _ => "this rule turns it off for every installation that it leaves out",
            };
            let message = format!("the flag is on by default, and {effect}");
            let fix = "if that is not what you want, archive the feature or turn it on for all";
            self.findings.note(feature, Problem::Overridden, &message, fix);
        }
    }

    /// Checks one feature. A disabled feature is checked too, since it can be enabled at any time.
    fn check_feature(&mut self, name: &'a str, feature: &'a Node<'a>) {
        if !self.checked_offsets.insert(feature.offset) {
            return;
        }
        let outer_subject = std::mem::replace(&mut self.findings.subject, quoted(name));
        let warnings_before = self.findings.warning_count();
        self.check_keys(feature, &keys::FEATURE);
        for strategy in feature.list("strategies") {
            self.check_strategy(strategy);
        }
        for dependency in feature.list("dependencies") {
            self.check_dependency(dependency);
        }
        // If the checks above found nothing, also run the runtime check. This ensures that we
        // report every feature that a running program would ignore.
        if self.findings.warning_count() == warnings_before
            && let Some(cause) = self
                .runtime_features
                .check(name)
                .map_or_else(Some, |checked| checked.why_never_matches)
        {
            let message = format!("the rule is not understood: {cause}");
            let fix = "correct it, or build the rule in Unleash and copy what that serves";
            self.findings.warn(feature, Problem::InvalidValue, &message, fix);
        }
        self.findings.subject = outer_subject;
    }

    fn check_dependency(&mut self, dependency: &'a Node<'a>) {
        self.check_keys(dependency, &keys::DEPENDENCY);
        let Some((place, name)) = dependency.text("feature") else { return };
        let Some(&parent) = self.features.get(name) else {
            let message = format!("its parent {} is not among the features", quoted(name));
            let fix = did_you_mean(&all_closest(name, self.features.keys().copied()));
            let fix = fix.as_deref().unwrap_or("add that feature, or remove the dependency");
            return self.findings.warn(place, Problem::Missing, &message, fix);
        };
        if parent.list("dependencies").is_empty() {
            self.check_feature(name, parent);
        } else {
            let message = format!("its parent {} has a parent of its own", quoted(name));
            let fix = "depend only on features that have no `dependencies`";
            self.findings.warn(place, Problem::InvalidValue, &message, fix);
        }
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
