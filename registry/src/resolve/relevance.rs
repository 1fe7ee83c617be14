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

/// What the user asked about: a flag, a setting or a table key. The fields decide which diagnostics
/// are relevant.
#[derive(Default)]
struct Topic<'a> {
    /// The flag or setting that the user asked about, and every flag and setting that can affect
    /// its value.
    declarations: Vec<Index>,
    /// The config keys of `declarations`, split at their dots. If the topic is a table key, this
    /// holds only that key.
    keys: Vec<Vec<&'a str>>,
    /// The sources that appear in the explanation of any declaration or table key in this topic.
    sources: Vec<Source>,
    /// The environment variables and the file lines that appear in any explanation in this topic.
    places: Vec<Location>,
    /// The diagnostics that are already known to be relevant.
    diagnostics: Vec<Diagnostic>,
}

impl Snapshot {
    /// The [`diagnostics`](Self::diagnostics) that may explain the value of `subject`. They concern
    /// `subject`, its dependencies, the files that could set it, and misspelt or misplaced versions
    /// of its config key.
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
        let mut key_segments: Vec<&str> = key.table.key_segments().collect();
        key_segments.extend(key.path.iter().map(String::as_str));
        topic.keys.push(key_segments);
        topic.add_rows(explanation.layers());
        // The table's error is relevant to every key, since one error makes the whole table
        // unreadable.
        let table = &self.tables[key.position];
        topic.diagnostics.extend(table.error.clone());
        // A warning without a location is about an override for this run. We cannot tell which key
        // it concerns, so include all of them.
        let warnings_without_location =
            table.warnings.iter().filter(|diagnostic| diagnostic.location().is_none());
        topic.diagnostics.extend(warnings_without_location.cloned());
        topic.diagnostics.extend_from_slice(explanation.notes());
        self.select(topic)
    }

    fn topic_of(&self, subject: Index) -> Topic<'_> {
        let (catalog, mut topic) = (self.catalog(), Topic::default());
        topic.diagnostics.extend(self.engine.warning.clone());
        let mut indexes_to_visit = vec![subject];
        while let Some(index) = indexes_to_visit.pop() {
            if topic.declarations.contains(&index) {
                continue;
            }
            topic.declarations.push(index);
            indexes_to_visit.extend(catalog.dependencies(index));
            indexes_to_visit.extend(implicit_dependencies(catalog, index));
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
        // that folder.
        topic.places.extend(catalog.host().home.map(|home| Location::variable(home.variable)));
        let is_home_folder_error = |diagnostic: &Diagnostic| {
            options.home.as_ref().is_err_and(|error| error.message() == diagnostic.message())
        };

        let lines = self.diagnostics.iter().filter_map(|diagnostic| diagnostic.location()?.line());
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
        let relevant_diagnostics = topic
            .diagnostics
            .into_iter()
            .map(|diagnostic| self.inputs.with_variable_origin(diagnostic));
        let relevant_diagnostics = Vec::from_iter(relevant_diagnostics);
        let selected = self.diagnostics.iter().filter(|diagnostic| {
            relevant_diagnostics.contains(diagnostic)
                || is_home_folder_error(diagnostic)
                || diagnostic.location().is_some_and(|place| places.contains(place))
        });
        selected.collect()
    }
}

impl Topic<'_> {
    fn add_rows<T>(&mut self, rows: &[Layer<T>]) {
        for row in rows {
            self.sources.push(row.source());
            // Skip a location that is a whole file. A row with such a location found no value in
            // the file, and the file's other problems are not relevant.
            if let Some(place) = row.location()
                && (place.line().is_some() || place.path().is_none())
            {
                self.places.push(place.clone());
            }
        }
    }
}

/// The settings that affect the flag or setting at `index`, although its declaration does not name
/// them. This crate declares them: the environment variables that select an engine, the master
/// switch that turns on all experimental flags, and the roll-out options.
fn implicit_dependencies(catalog: &Catalog, index: Index) -> Vec<Index> {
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

/// Finds the lines in config files where the user may have tried to set one of the topic's keys.
/// The key on such a line may be misspelt or in the wrong table.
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
            // Comparing names is slow, and only a line that has a diagnostic is worth finding.
            if !self.contains_reported_line(value) {
                continue;
            }
            // Many keys start with the same table name. Compare that name only once for the whole
            // group of keys.
            for keys in self.topic.keys.chunk_by(|a, b| a.first() == b.first()) {
                if keys.len() == 1 || resembles_start_of(name, &keys[0]) {
                    for key in keys {
                        self.record_if_similar(name, value, key);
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

    /// Returns whether the entry `name` resembles `key`. If so, records the places of the entry and
    /// of its nested entries.
    fn record_if_similar(&mut self, name: &'a str, value: ConfigValue<'a>, key: &[&str]) -> bool {
        if !resembles_start_of(name, key) {
            return false;
        }
        self.path.push(name);
        let mut is_match = false;
        if !self.is_at_other_declaration() {
            let remaining_segments = key.get(1..).unwrap_or_default();
            is_match = remaining_segments.is_empty() || value.table().is_none();
            for (inner_name, inner) in value.entries() {
                is_match |= self.record_if_similar(inner_name, inner, remaining_segments);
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
        let declaration = self.catalog.lookup(&self.path.join("."));
        declaration.is_some_and(|named| !self.topic.declarations.contains(&named.index))
    }
}

/// Whether `name` equals or resembles the first segment of `key`. Returns true if `key` is empty.
fn resembles_start_of(name: &str, key: &[&str]) -> bool {
    key.first().is_none_or(|&first| closest(name, [first]).is_some())
}
