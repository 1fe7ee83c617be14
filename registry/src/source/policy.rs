//! `policy`: the administrator's files, which lock what they set and fail closed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{
    Advice, Credentials, EntryKind, Inputs, Kind, Layer, Meaning, Provider, Query, Source,
};
use crate::catalog::{Catalog, Index};
use crate::config::{ConfigFile, ConfigValue, keys, link_to_nothing};
use crate::declare::{Rule, Value};
use crate::environment::Reading;
use crate::files::{just_backed_up, toml_files_in};
use crate::report::{Diagnostic, Location, Problem};
use crate::text::quoted;

const MAIN_FILE: &str = "policy.toml";
const MORE_FILES: &str = "policy.d";
/// Locks settings by their variables, since many have no key.
const VARIABLES_TABLE: &str = "env";
const MOST_WARNINGS: usize = 20;

#[derive(Default)]
pub(crate) struct Policy {
    /// The last that could be read as a whole, or at start-up what could be read of it.
    locks: Arc<Locks>,
    errors: Vec<Diagnostic>,
}

#[derive(Default)]
struct Locks {
    /// The weakest first.
    files: Vec<ConfigFile>,
    /// `None` keeps a setting without a value.
    values: HashMap<Index, (Option<Value>, Location)>,
    warnings: Vec<Diagnostic>,
}

impl Provider for Policy {
    fn meaning() -> &'static Meaning {
        &const {
            Meaning {
                entry: Some(EntryKind::Key),
                credentials: Credentials::TRUSTED_FILE,
                is_logged: true,
                ..Meaning::new("policy", "the policy", Kind::Lock)
            }
        }
    }

    fn open(inputs: &Inputs, earlier: Option<&Self>) -> Self {
        let Some(folder) = &inputs.options.policy_folder else {
            return Self::default();
        };
        let (mut locks, mut errors) = (Locks::default(), Vec::new());
        let earlier_files = earlier.map_or(&[][..], |policy| &policy.locks.files);
        let mut has_waited = false;
        for path in paths(folder, earlier_files, &mut errors) {
            let known = earlier_files.iter().find(|file| *file.document.path == *path);
            // One wait for removed files to come back serves them all.
            let file = ConfigFile::read(&path, known.filter(|_| !has_waited || path.exists()));
            has_waited |= known.is_some() && !file.exists;
            match &file.error {
                Some(error) => errors.push(error.clone()),
                None if !file.exists => {}
                // A download empties the file first, and may take a while to fill it again.
                None if file.document.text.is_empty()
                    && let Some(known) = known =>
                {
                    locks.add(known.clone(), &inputs.catalog, &mut errors);
                }
                None => locks.add(file, &inputs.catalog, &mut errors),
            }
        }
        let last_good = earlier.filter(|_| !errors.is_empty()).map(|policy| policy.locks.clone());
        Self {
            locks: last_good.unwrap_or(Arc::new(locks)),
            errors: errors.iter().map(broken).collect(),
        }
    }

    fn read(&self, query: &mut Query<'_>) {
        let subject = query.subject;
        let Some(first) =
            self.locks.files.first().filter(|_| !matches!(subject.rule(), Rule::Home))
        else {
            return;
        };
        query.add(match self.locks.values.get(&query.index) {
            None => Layer::read(Source::Policy, Reading::Unset, first.document.whole_file()),
            Some((value, place)) => Layer::deciding(Source::Policy, value.clone(), "")
                .at(place.clone())
                .with_advice(|layer| {
                    let undo = format!("ask your administrator to change {place}");
                    Advice::choice(
                        "the administrator's policy".to_owned(),
                        subject,
                        layer.value(),
                        undo,
                    )
                }),
        });
    }

    fn errors(&self) -> &[Diagnostic] {
        &self.errors
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.locks.warnings
    }

    fn watched_paths(&self, inputs: &Inputs) -> Vec<PathBuf> {
        let folder = inputs.options.policy_folder.iter();
        let possible =
            folder.flat_map(|folder| [folder.join(MAIN_FILE), folder.join(MORE_FILES).join("*")]);
        possible.chain(self.files().map(Path::to_owned)).collect()
    }
}

impl Policy {
    /// For `doctor`: a file with no bytes is most likely a download that failed.
    pub fn empty_files(&self) -> impl Iterator<Item = Diagnostic> {
        self.locks.files.iter().filter(|file| file.document.text.is_empty()).map(|file| {
            Diagnostic::warning(Problem::Missing, "this policy file is empty, so it locks nothing")
                .at(file.document.whole_file())
                .with_fix("ask your administrator to write it again, or to remove it")
        })
    }

    /// The files that are in force, the weakest first.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.locks.files.iter().map(|file| &*file.document.path)
    }
}

/// The folder that holds each program's policy. No variable moves it, since users set those.
pub(crate) fn system_folder() -> PathBuf {
    #[cfg(windows)]
    return known_folders::get_known_folder_path(known_folders::KnownFolder::ProgramFiles)
        .unwrap_or_else(|| r"C:\Program Files".into());
    #[cfg(not(windows))]
    if cfg!(target_os = "macos") { "/Library/Application Support" } else { "/etc" }.into()
}

pub(crate) fn policy_folders(folder: &Path) -> [PathBuf; 2] {
    [folder.to_owned(), folder.join(MORE_FILES)]
}

/// The files that may exist, the weakest first. One that was there before is among them, since an
/// editor may have moved it away for a moment.
fn paths(folder: &Path, earlier: &[ConfigFile], errors: &mut Vec<Diagnostic>) -> Vec<PathBuf> {
    let (main, more) = (folder.join(MAIN_FILE), folder.join(MORE_FILES));
    let mut paths = toml_files_in(&more).unwrap_or_else(|error| {
        errors.push(Diagnostic::io("read the folder", &more, &error));
        Vec::new()
    });
    if paths.is_empty() && folder.exists() {
        errors.extend(link_to_nothing(&more));
    }
    paths.extend(
        earlier.iter().map(|file| file.document.path.to_path_buf()).filter(|path| *path != main),
    );
    paths.extend(just_backed_up(&more));
    paths.sort();
    paths.dedup();
    paths.insert(0, main);
    paths
}

fn broken(cause: &Diagnostic) -> Diagnostic {
    let error = Diagnostic::error(
        Problem::BrokenPolicy,
        format!("the policy cannot be used: {}", cause.message()),
    )
    .with_fix(format!("ask your administrator to fix it: {}", cause.fix().unwrap_or_default()));
    match cause.location() {
        Some(place) => error.at(place.clone()),
        None => error,
    }
}

impl Locks {
    fn add(&mut self, file: ConfigFile, catalog: &Catalog, errors: &mut Vec<Diagnostic>) {
        let root = ConfigValue::root(&file.document);
        let is_variables = |name: &str| name.eq_ignore_ascii_case(VARIABLES_TABLE);
        let mut entries = Vec::new();
        for key in keys(root, catalog) {
            if !key.should_be_table && !is_variables(&key.name) {
                entries.push((
                    key.index.map(|index| catalog.named(index, true)),
                    key.name,
                    key.value,
                ));
            } else if key.value.table().is_none() {
                let error = Diagnostic::error(
                    Problem::InvalidValue,
                    format!("`{}` is not a table", key.name),
                );
                errors.push(
                    error
                        .at(key.value.location())
                        .with_fix("write its name in brackets, above its entries"),
                );
            }
        }
        // Last, so that a variable beats its key here too.
        let tables = root.entries().filter(|(name, _)| is_variables(name));
        for (name, value) in tables.flat_map(|(_, table)| table.entries()) {
            entries.push((catalog.find_variable(name), name.to_owned(), value));
        }

        let mut seen = HashMap::new();
        for (found, name, value) in entries {
            let place = value.location();
            let Some(found) = found.filter(|found| !matches!(found.subject.rule(), Rule::Home))
            else {
                self.warn_not_enforced(&name, place, catalog);
                continue;
            };
            match value.raw().map_or(Ok(None), |node| found.read_node(node)) {
                Ok(value) => {
                    let value = value.or_else(|| found.subject.setting()?.default_value());
                    let twin = seen.insert((found.index, found.is_key), value.clone());
                    if twin.is_some_and(|twin| twin != value) {
                        let message =
                            format!("{} is set twice, to different values", quoted(&name));
                        let error = Diagnostic::error(Problem::Conflict, message);
                        errors.push(error.at(place.clone()).with_fix("keep one spelling of it"));
                    }
                    self.values.insert(found.index, (value, place));
                }
                Err(error) => errors.push(error.at(place)),
            }
        }
        self.files.push(file);
    }

    fn warn_not_enforced(&mut self, name: &str, place: Location, catalog: &Catalog) {
        let (cause, fix) = match self.warnings.len() {
            ..MOST_WARNINGS => (format!("{} is", quoted(name)), catalog.suggestion_for_lock(name)),
            MOST_WARNINGS => ("more keys from here on are".to_owned(), "remove them".to_owned()),
            _ => return,
        };
        let message = format!(
            "{cause} not enforced: a policy locks only declared flags and settings, and not the home"
        );
        self.warnings
            .push(Diagnostic::warning(Problem::UnknownName, message).at(place).with_fix(fix));
    }
}
