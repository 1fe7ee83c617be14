//! Selecting the diagnostics that are relevant to one flag, setting or table key, so that `explain`
//! shows only those.

use std::collections::BTreeSet;

use super::{KeyExplanation, Snapshot};
use crate::catalog::{Catalog, Index};
use crate::config::ConfigValue;
use crate::declare::Subject;
use crate::report::{Diagnostic, Location, closest};
use crate::source::{Layer, Source};
use crate::text::key_parts;

/// The flag, setting or key that the user asked about, and everything that is related to it.
#[derive(Default)]
struct Topic<'a> {
    /// The flag or setting, and all that its value depends on.
    declarations: Vec<Index>,
    /// Each config key that could set one of those, split at its dots.
    keys: Vec<Vec<&'a str>>,
    /// The sources that have a row in one of their explanations.
    sources: Vec<Source>,
    /// The variables and the lines of files that those rows were read from.
    places: Vec<Location>,
    /// The diagnostics that are already known to be relevant.
    diagnostics: Vec<Diagnostic>,
}

impl Snapshot {
    /// The [`diagnostics`](Self::diagnostics) that may explain the value of `subject`. These are
    /// about the subject itself, something that it depends on, a key that may be a mistake for its
    /// key, or a file that could set it.
    #[doc(hidden)]
    pub fn diagnostics_about(&self, subject: Subject<'_>) -> Vec<&Diagnostic> {
        let catalog = self.catalog();
        let index = match subject {
            Subject::Flag(flag) => catalog.index_of(flag).map(Index::Flag),
            Subject::Setting(info) => catalog.index_of_setting(info).map(Index::Setting),
        };
        match index {
            Some(index) if !self.diagnostics.is_empty() => self.select(self.topic_of(index)),
            _ => Vec::new(),
        }
    }

    /// Like [`diagnostics_about`](Self::diagnostics_about), for a key of a table.
    #[doc(hidden)]
    pub fn diagnostics_about_key(&self, explanation: &KeyExplanation) -> Vec<&Diagnostic> {
        let (key, mut topic) = (&explanation.key, Topic::default());
        let mut parts: Vec<&str> = key.table.prefix().collect();
        parts.extend(key.path.iter().map(String::as_str));
        topic.keys.push(parts);
        topic.add_rows(explanation.layers());
        // The table's error is relevant to every key, since one error makes the whole table
        // unreadable.
        let table = &self.tables[key.position];
        topic.diagnostics.extend(table.error.clone());
        // Warnings without a location are about overrides for this run. They cannot be matched to a
        // key by their line, so include them all.
        let without_place = table.warnings.iter().filter(|found| found.location().is_none());
        topic.diagnostics.extend(without_place.cloned());
        topic.diagnostics.extend_from_slice(explanation.notes());
        self.select(topic)
    }

    fn topic_of(&self, subject: Index) -> Topic<'_> {
        let (catalog, mut topic) = (self.catalog(), Topic::default());
        topic.diagnostics.extend(self.engine.warning.clone());
        let mut pending = vec![subject];
        while let Some(index) = pending.pop() {
            if topic.declarations.contains(&index) {
                continue;
            }
            topic.declarations.push(index);
            pending.extend(catalog.dependencies(index));
            pending.extend(host_settings_behind(catalog, index));
            match index {
                Index::Flag(position) => {
                    let explanation = &self.flags[position];
                    let flag = explanation.flag();
                    for &id in [flag.id()].iter().chain(flag.former_ids()) {
                        topic.keys.extend([vec![id], vec![catalog.host().flags_table, id]]);
                    }
                    topic.add_rows(explanation.layers());
                    topic.diagnostics.extend_from_slice(explanation.diagnostics());
                    topic.diagnostics.extend(catalog.warnings_about_plugin(flag.id()).cloned());
                }
                Index::Setting(position) => {
                    let explanation = &self.settings[position];
                    let info = explanation.setting();
                    for key in info.config_key().iter().chain(info.former_config()) {
                        topic.keys.push(key_parts(key).collect());
                    }
                    topic.add_rows(explanation.layers());
                    topic.diagnostics.extend_from_slice(explanation.diagnostics());
                }
            }
        }
        topic
    }

    /// The snapshot's diagnostics that are relevant to `topic`.
    fn select(&self, mut topic: Topic<'_>) -> Vec<&Diagnostic> {
        let (catalog, options) = (self.catalog(), &self.inputs.options);
        for (source, reader) in self.sources.iter() {
            if topic.sources.contains(&source) {
                topic.diagnostics.extend(reader.all_errors().chain(reader.warnings()).cloned());
            }
        }
        // A problem with the home folder is always relevant, since the user's files are read from
        // there.
        topic.places.extend(catalog.host().home.map(|home| Location::variable(home.variable)));
        let has_no_home = |found: &Diagnostic| {
            options.home.as_ref().is_err_and(|error| error.message() == found.message())
        };

        let lines = self.diagnostics.iter().filter_map(|found| found.location()?.line());
        let mut search = KeySearch {
            catalog,
            topic: &topic,
            reported_lines: lines.collect(),
            path: Vec::new(),
            places: Vec::new(),
        };
        for root in self.layers().filter_map(|layer| layer.contents.root()) {
            search.search_table(root);
        }
        let places = [search.places, topic.places].concat();
        let known =
            topic.diagnostics.into_iter().map(|found| self.inputs.with_variable_origin(found));
        let known = Vec::from_iter(known);
        let selected = self.diagnostics.iter().filter(|found| {
            known.contains(found)
                || has_no_home(found)
                || found.location().is_some_and(|place| places.contains(place))
        });
        selected.collect()
    }
}

impl Topic<'_> {
    fn add_rows<T>(&mut self, rows: &[Layer<T>]) {
        for row in rows {
            self.sources.push(row.source());
            // Skip a location that is a whole file. Such a row found nothing there, and the file's
            // other problems are not relevant.
            if let Some(place) = row.location()
                && (place.line().is_some() || place.path().is_none())
            {
                self.places.push(place.clone());
            }
        }
    }
}

/// The library's settings that can affect `index` although its declaration does not name them: the
/// engine switches, the master switch and the roll-out options.
fn host_settings_behind(catalog: &Catalog, index: Index) -> Vec<Index> {
    let host = catalog.host();
    let find = |variable: &str| catalog.index_of_variable(variable).map(Index::Setting);
    let engine_switches = host.engines().iter().filter_map(|engine| engine.switch);
    let mut settings = Vec::from_iter(engine_switches.filter_map(find));
    if let Subject::Flag(flag) = catalog.subject(index) {
        settings.extend(host.master_switch.and_then(find));
        if flag.is_remote() {
            let options = host.rollout_options.iter();
            settings.extend(options.filter_map(|option| find(&option.variable(host)?)));
        }
    }
    settings
}

/// Finds the lines that may be meant for a topic, even if they are misspelt or in the wrong table.
struct KeySearch<'a> {
    catalog: &'a Catalog,
    topic: &'a Topic<'a>,
    /// The numbers of the lines that have a diagnostic, in any file.
    reported_lines: BTreeSet<u32>,
    /// The path of the entry that is being visited.
    path: Vec<&'a str>,
    places: Vec<Location>,
}

impl<'a> KeySearch<'a> {
    fn search_table(&mut self, table: ConfigValue<'a>) {
        for (name, value) in table.entries() {
            // Comparing names is slow, and a line without a diagnostic would select nothing.
            if !self.contains_reported_line(value) {
                continue;
            }
            // Many keys are in the same table, whose name is then ruled out once for them all.
            for keys in self.topic.keys.chunk_by(|a, b| a.first() == b.first()) {
                if keys.len() == 1 || resembles_start_of(name, &keys[0]) {
                    for key in keys {
                        self.find_similar(name, value, key);
                    }
                }
            }
            self.path.push(name);
            self.search_table(value);
            self.path.pop();
        }
    }

    fn contains_reported_line(&self, value: ConfigValue<'_>) -> bool {
        value.location().line().is_some_and(|line| self.reported_lines.contains(&line))
            || value.entries().any(|(_, inner)| self.contains_reported_line(inner))
    }

    /// If the path of the entry `name` resembles `key`, records the places of that entry and of the
    /// entries below it. Returns whether it does.
    fn find_similar(&mut self, name: &'a str, value: ConfigValue<'a>, key: &[&str]) -> bool {
        if !resembles_start_of(name, key) {
            return false;
        }
        self.path.push(name);
        let mut is_match = false;
        if !self.is_at_other_declaration() {
            let rest = key.get(1..).unwrap_or_default();
            is_match = rest.is_empty() || value.table().is_none();
            for (inner_name, inner) in value.entries() {
                is_match |= self.find_similar(inner_name, inner, rest);
            }
        }
        self.path.pop();

        // In `a.b = 1`, the table `a` has the same location as its entry `b`. Skip such a table,
        // since `b` may belong to another setting.
        let place = value.location();
        if is_match && value.entries().all(|(_, inner)| inner.location() != place) {
            self.places.push(place);
        }
        is_match
    }

    /// Whether the current path is the exact key of a flag or setting outside the topic.
    fn is_at_other_declaration(&self) -> bool {
        let found = self.catalog.lookup(&self.path.join("."));
        found.is_some_and(|found| !self.topic.declarations.contains(&found.index))
    }
}

/// Whether `name` may be meant as the first name in `key`. Any name fits an empty `key`.
fn resembles_start_of(name: &str, key: &[&str]) -> bool {
    key.first().is_none_or(|&first| closest(name, [first]).is_some())
}
