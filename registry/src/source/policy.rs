//! The `policy` source: the administrator's config files. A value in these files is locked, so
//! users cannot override it. The program does not start while a policy file is broken.
//!
//! The files in the system's policy folder together form the "machine's policy". The host (the
//! program that uses this library) may add "named policies", which have lower precedence.

use std::path::{Path, PathBuf};

use super::config_layer::{
    ConfigLayer, Contents, LayerKind, MaySet, Writers, files_not_toml, read_folder, stray_files,
};
use super::limits::Limits;
use super::{
    CredentialRules, EntryKind, Inputs, Kind, Layer, Query, Source, SourceInfo, SourceReader,
};
use crate::config::ConfigFile;
use crate::environment::Reading;
use crate::report::Diagnostic;

const MAIN_FILE: &str = "policy.toml";
const DROP_IN_FOLDER: &str = "policy.d";

const KIND: LayerKind = LayerKind {
    source: Source::Policy,
    may_set: MaySet::Locks,
    credential_rules: CredentialRules::TRUSTED_FILE,
    writers: Writers::Administrator,
    is_read_by_host: false,
    reset: None,
};

/// The host chooses where a named policy's file is, and may put it in the user's home. So `doctor`
/// does not complain if the user can write that file.
const NAMED_KIND: LayerKind = LayerKind { writers: Writers::User, ..KIND };

pub(crate) struct Policy {
    /// The last valid version of each policy. If a policy is broken at start-up, the list holds
    /// what could be read of that policy.
    layers: Vec<ConfigLayer>,
    /// All the policy files that were just read, if any of them is not valid. Otherwise the list is
    /// empty.
    rejected: Vec<ConfigLayer>,
    /// The rules from the `[policy]` tables in `layers`.
    pub limits: Limits,
}

impl Policy {
    fn new(mut layers: Vec<ConfigLayer>, rejected: Vec<ConfigLayer>) -> Self {
        // The contact is the person whom users should ask about a policy. All files of the
        // machine's policy share one contact. A named policy without a contact also uses the
        // machine's contact.
        let contact_in = |layer: &ConfigLayer| layer.policy_table.as_ref()?.contact.clone();
        let machine_contact =
            layers.iter().filter(|layer| !is_named_policy(layer)).find_map(contact_in);
        for layer in &mut layers {
            let own_contact = if is_named_policy(layer) { contact_in(layer) } else { None };
            layer.contact = own_contact.or_else(|| machine_contact.clone());
        }
        let limits =
            Limits::new(&Vec::from_iter(policies(&layers).filter(|policy| !policy.is_empty())));
        Self { layers, rejected, limits }
    }
}

impl SourceReader for Policy {
    fn info() -> &'static SourceInfo {
        &const {
            SourceInfo {
                entry: Some(EntryKind::Key),
                is_logged: true,
                ..SourceInfo::new("policy", "the policy", Kind::Lock)
            }
        }
    }

    fn open(inputs: &Inputs, previous: Option<&Self>) -> Self {
        let previous_layers = previous.map_or(&[][..], |policy| &policy.layers);
        let previous_files =
            Vec::from_iter(previous_layers.iter().map(|layer| &layer.contents.file));
        let mut layers = Vec::new();
        for file in machine_files(inputs, &previous_files).into_iter().rev() {
            let contents = Contents::new(
                previous_version_if_empty(file, &previous_files),
                "the administrator's policy",
            );
            layers.push(ConfigLayer::new(&KIND, contents, inputs));
        }
        for named_policy in inputs.options.named_policies.iter().rev() {
            let mut contents = named_policy.read("policy", &previous_files);
            contents.file = previous_version_if_empty(contents.file, &previous_files);
            layers.push(ConfigLayer::new(&NAMED_KIND, contents, inputs));
        }
        if is_valid(&layers) {
            return Self::new(layers, Vec::new());
        }
        // Fall back to the last valid version of each policy separately, so that a broken named
        // policy does not delay a new lock in the machine's policy.
        let mut layers_in_force = Vec::new();
        let mut previous_policies = previous.map(|previous| policies(&previous.layers));
        for policy in policies(&layers) {
            let last_valid = previous_policies.as_mut().and_then(Iterator::next);
            match last_valid {
                Some(last_valid) if !is_valid(policy) => {
                    layers_in_force.extend_from_slice(last_valid)
                }
                _ => layers_in_force
                    .extend(policy.iter().filter(|layer| is_kept_when_invalid(layer)).cloned()),
            }
        }
        Self::new(layers_in_force, layers)
    }

    fn read(&self, query: &mut Query<'_>) {
        if KIND.may_set.allows(query.subject) {
            policies(&self.layers).for_each(|policy| add_row(policy, query));
        }
    }

    fn layers(&self) -> &[ConfigLayer] {
        &self.layers
    }

    fn rejected_layers(&self) -> &[ConfigLayer] {
        &self.rejected
    }

    fn folders(&self, inputs: &Inputs) -> Vec<(PathBuf, Writers)> {
        let Some(folder) = &inputs.options.policy_folder else { return Vec::new() };
        vec![(folder.clone(), KIND.writers), (folder.join(DROP_IN_FOLDER), KIND.writers)]
    }

    fn stray_files(&self, inputs: &Inputs) -> Vec<Diagnostic> {
        let Some(folder) = &inputs.options.policy_folder else { return Vec::new() };
        // The program itself may be installed in this folder. So report a file only if its name is
        // like a policy's, or if it would set something when read as a policy.
        let is_stray = |name: &str| {
            let lower_case = name.to_ascii_lowercase();
            name != MAIN_FILE
                && name != DROP_IN_FOLDER
                && (lower_case.starts_with("polic")
                    || (lower_case.ends_with(".toml") && sets_anything(&folder.join(name), inputs)))
        };
        let fix = format!(
            "name it {MAIN_FILE}, or move it to {DROP_IN_FOLDER} with a name that ends in .toml"
        );
        [stray_files(folder, is_stray, &fix), files_not_toml(&folder.join(DROP_IN_FOLDER))].concat()
    }

    fn watched_paths(&self, inputs: &Inputs) -> Vec<PathBuf> {
        let Some(folder) = &inputs.options.policy_folder else { return Vec::new() };
        vec![folder.join(MAIN_FILE), folder.join(DROP_IN_FOLDER).join("*")]
    }
}

/// Groups `layers` by policy. The first group is the machine's policy, which may be empty. Each
/// named policy follows as a group with one layer.
fn policies(layers: &[ConfigLayer]) -> impl Iterator<Item = &[ConfigLayer]> {
    let (machine_layers, named_layers) =
        layers.split_at(layers.partition_point(|layer| !is_named_policy(layer)));
    [machine_layers].into_iter().chain(named_layers.chunks(1))
}

/// Whether `layer` is a named policy, rather than a file of the machine's policy.
fn is_named_policy(layer: &ConfigLayer) -> bool {
    layer.contents.shows_name
}

fn sets_anything(path: &Path, inputs: &Inputs) -> bool {
    let layer = ConfigLayer::new(&KIND, Contents::new(ConfigFile::read(path, None), ""), inputs);
    layer.policy_table.is_some() || !layer.values(&inputs.catalog).is_empty()
}

fn is_valid(layers: &[ConfigLayer]) -> bool {
    layers.iter().all(|layer| layer.errors.is_empty())
}

/// Whether `layer` is kept when its policy is not valid and there is no previous version to use. A
/// file of the machine's policy is kept only if the file could be read. A named policy is always
/// kept, because the next reload pairs previous and new policies by their index in the list.
fn is_kept_when_invalid(layer: &ConfigLayer) -> bool {
    is_named_policy(layer) || layer.contents.file.error.is_none()
}

/// Reads the existing files of the machine's policy, lowest precedence first.
fn machine_files(inputs: &Inputs, previous_files: &[&ConfigFile]) -> Vec<ConfigFile> {
    let Some(folder) = &inputs.options.policy_folder else { return Vec::new() };
    let path = folder.join(MAIN_FILE);
    let previous_main = previous_files.iter().copied().find(|file| file.is_at(&path));
    let mut main = ConfigFile::read(&path, previous_main);
    let mut files = read_folder(&folder.join(DROP_IN_FOLDER), previous_files);
    // A drop-in may have been moved here meanwhile, and would then be missed in both places.
    if !main.exists && path.exists() {
        main = ConfigFile::read(&path, previous_main);
    }
    if main.exists {
        files.insert(0, main);
    }
    files
}

/// If `file` is now empty, returns the file's previous version. A download often truncates a file
/// first, and the locks must stay in force until the download has finished.
fn previous_version_if_empty(file: ConfigFile, previous_files: &[&ConfigFile]) -> ConfigFile {
    if file.exists
        && file.error.is_none()
        && file.document.text.is_empty()
        && let Some(&previous_file) =
            previous_files.iter().find(|previous_file| previous_file.is_at(&file.document.path))
    {
        return previous_file.clone();
    }
    file
}

/// Adds a policy's row to the explanation. A policy gets one row, however many files it has.
/// `layers` are the policy's files, and the first file that sets the value supplies the row.
fn add_row(layers: &[ConfigLayer], query: &mut Query<'_>) {
    let Some(weakest) = layers.last() else { return };
    let mut row = match layers.iter().find_map(|layer| Some((layer, layer.entry(query.index)?))) {
        Some((layer, (value, place))) => Layer::deciding(Source::Policy, value.cloned(), "")
            .at(place.clone())
            .with_advice(|row| layer.advice(row, query)),
        None => Layer::read(Source::Policy, Reading::Unset, weakest.whole_file().location()),
    };
    row.credential_rules = KIND.credential_rules;
    if is_named_policy(weakest) {
        row = row.with_remark_prefix(&weakest.contents.name);
    }
    query.add(row);
}
