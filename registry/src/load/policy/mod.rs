//! The administrator's config files. A value in these files is locked, so users cannot override it.
//!
//! The files in the system's policy folder together form the "machine's policy". The host may add
//! "named policies", which are weaker.

mod combine;
mod read;
mod rule;
mod targets;
mod wording;
mod written;

use std::path::{Path, PathBuf};

pub(super) use self::read::{POLICY_KEYS, POLICY_TABLE, PolicyTable};
pub(crate) use self::rule::{Allowed, Rule, RuleTree, Rules};
use super::files::PreviousFiles;
use super::folder::read_folder;
use super::layer::{Contents, Layer, LayerKind, MaySet, Writers};
use super::{Inputs, Layers, stray};
use crate::model::{Diagnostic, Source};
use crate::toml::ConfigFile;

const MAIN_FILE: &str = "policy.toml";
const DROP_IN_FOLDER: &str = "policy.d";

static MACHINE_FILE: LayerKind = LayerKind {
    may_set: MaySet::Locks,
    ..LayerKind::plain(Source::Policy, Writers::Administrator)
};
/// The host chooses where a named policy's file is, and may put it in the user's home. So `doctor`
/// does not complain if the user can write that file.
static NAMED_POLICY: LayerKind = LayerKind { writers: Writers::User, ..MACHINE_FILE };

/// Reads the policies. Returns the layers in force, strongest first, and then all the layers that
/// were read if any of them is not valid.
pub(super) fn load(inputs: &Inputs, previous: Option<&Layers>) -> (Vec<Layer>, Vec<Layer>) {
    let previous_layers = previous.map(|previous| previous.of(Source::Policy));
    let layers = read_all(inputs, &PreviousFiles::of(previous, Source::Policy));
    let is_valid = |layers: &[Layer]| layers.iter().all(|layer| layer.errors.is_empty());
    if is_valid(&layers) {
        return (layers, Vec::new());
    }
    // Each policy falls back to its own last valid version, so that a broken named policy does not
    // delay a new lock in the machine's policy.
    let mut in_force = Vec::new();
    for policy in layers.chunk_by(Layer::is_in_same_policy_as) {
        let last_valid = previous_layers.filter(|_| !is_valid(policy)).unwrap_or(policy);
        in_force.extend(
            last_valid.iter().filter(|layer| layer.is_in_same_policy_as(&policy[0])).cloned(),
        );
    }
    (in_force, layers)
}

impl Layer {
    pub(crate) fn is_in_same_policy_as(&self, other: &Self) -> bool {
        self.source().is_lock() && self.origin.policy_rank == other.origin.policy_rank
    }
}

fn read_all(inputs: &Inputs, previous: &PreviousFiles<'_>) -> Vec<Layer> {
    let files = machine_files(inputs, previous).into_iter().rev();
    let files = Vec::from_iter(files.map(|file| previous_version_if_empty(file, previous)));
    // All files of the machine's policy share one contact, and so does a named policy that has none.
    let contact = files.iter().find_map(|file| read::contact_in(file, &inputs.catalog));
    let mut layers = Vec::new();
    for file in files {
        let contents = Contents::new(file, "the administrator's policy");
        layers.push(Layer::new(
            &MACHINE_FILE,
            Contents { contact: contact.clone(), ..contents },
            inputs,
        ));
    }
    for (policy_rank, named_policy) in (1..).zip(inputs.options.named_policies.iter().rev()) {
        let contents = named_policy.read("policy", previous);
        let file = previous_version_if_empty(contents.file, previous);
        let contact = read::contact_in(&file, &inputs.catalog).or_else(|| contact.clone());
        layers.push(Layer::new(
            &NAMED_POLICY,
            Contents { file, policy_rank, contact, ..contents },
            inputs,
        ));
    }
    layers
}

/// Reads the existing files of the machine's policy, weakest first.
fn machine_files(inputs: &Inputs, previous: &PreviousFiles<'_>) -> Vec<ConfigFile> {
    let Some(folder) = &inputs.options.policy_folder else { return Vec::new() };
    let path = folder.join(MAIN_FILE);
    let mut main = previous.read(&path);
    let mut files = read_folder(&folder.join(DROP_IN_FOLDER), previous);
    // A drop-in may have been moved here meanwhile, and would then be missed in both places.
    if !main.exists && path.exists() {
        main = previous.read(&path);
    }
    if main.exists {
        files.insert(0, main);
    }
    files
}

/// If `file` is now empty, returns the file's previous version. A download often truncates a file
/// first, and the locks must stay in force until the download has finished.
fn previous_version_if_empty(file: ConfigFile, previous: &PreviousFiles<'_>) -> ConfigFile {
    let is_empty = file.exists && file.error.is_none() && file.document.text.is_empty();
    match previous.get(&file.document.path) {
        Some(previous_file) if is_empty => previous_file.clone(),
        _ => file,
    }
}

pub(super) fn folders(inputs: &Inputs) -> Vec<PathBuf> {
    let Some(folder) = &inputs.options.policy_folder else { return Vec::new() };
    vec![folder.clone(), folder.join(DROP_IN_FOLDER)]
}

#[cfg(feature = "watch")]
pub(super) fn watched_paths(inputs: &Inputs) -> Vec<PathBuf> {
    let Some(folder) = &inputs.options.policy_folder else { return Vec::new() };
    vec![folder.join(MAIN_FILE), folder.join(DROP_IN_FOLDER).join("*")]
}

pub(super) fn stray_files(inputs: &Inputs) -> Vec<Diagnostic> {
    let Some(folder) = &inputs.options.policy_folder else { return Vec::new() };
    // The program itself may be installed in this folder. So report a file only if its name is like
    // a policy's, or if it would set something when read as a policy.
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
    let mut warnings = stray::stray_files(folder, is_stray, &fix);
    if let Some(drop_ins) = inputs.host().drop_ins {
        let fix = format!(
            "only a user's home has such a folder; move locks to {DROP_IN_FOLDER}, and defaults to {}",
            inputs.host().config_file
        );
        warnings.extend(stray::stray_files(folder, |name| name == drop_ins, &fix));
    }
    warnings.extend(stray::files_not_toml(&folder.join(DROP_IN_FOLDER)));
    warnings
}

fn sets_anything(path: &Path, inputs: &Inputs) -> bool {
    let layer = Layer::new(&MACHINE_FILE, Contents::new(ConfigFile::read(path, None), ""), inputs);
    layer.policy_table.is_some() || !layer.values(&inputs.catalog).is_empty()
}
