//! The source `policy`: the administrator's files. What they set is locked, and the program does
//! not start while one of them is broken.
//!
//! The "machine's policy" is the files in the system's policy folder. A host may add "named
//! policies" of its own, which have lower precedence.

use std::path::{Path, PathBuf};

use super::config_layer::{
    ConfigLayer, Contents, LayerKind, MaySet, WhenBroken, Writers, files_not_toml, read_folder,
    stray_files,
};
use super::limits::Limits;
use super::{Credentials, EntryKind, Inputs, Kind, Layer, Query, Source, SourceInfo, SourceReader};
use crate::config::ConfigFile;
use crate::environment::Reading;
use crate::report::Diagnostic;

const MAIN_FILE: &str = "policy.toml";
const DROP_IN_FOLDER: &str = "policy.d";

const KIND: LayerKind = LayerKind {
    source: Source::Policy,
    may_set: MaySet::Locks,
    when_broken: WhenBroken::NothingStarts,
    credentials: Credentials::TRUSTED_FILE,
    writers: Writers::Administrator,
    is_read_by_host: false,
    reset: None,
};

/// A named policy's file is wherever the host puts it, which may be in the user's home. So it is
/// not expected to be writable only by the administrator.
const NAMED_KIND: LayerKind = LayerKind { writers: Writers::User, ..KIND };

pub(crate) struct Policy {
    /// The last valid policy. At start-up it may be partial.
    layers: Vec<ConfigLayer>,
    /// The files that were just read, if they are not valid. It is empty otherwise.
    rejected: Vec<ConfigLayer>,
    /// The rules from the `[policy]` tables in `layers`.
    pub limits: Limits,
}

impl Policy {
    fn new(mut layers: Vec<ConfigLayer>, rejected: Vec<ConfigLayer>) -> Self {
        // All the machine's files share one contact. A named policy uses it too, unless it has its
        // own.
        let contact_in = |layer: &ConfigLayer| layer.policy_table.as_ref()?.contact.clone();
        let of_machine =
            layers.iter().filter(|layer| !layer.contents.shows_name).find_map(contact_in);
        for layer in &mut layers {
            let of_named = if layer.contents.shows_name { contact_in(layer) } else { None };
            layer.contact = of_named.or_else(|| of_machine.clone());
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

    fn open(inputs: &Inputs, earlier: Option<&Self>) -> Self {
        let earlier_layers = earlier.map_or(&[][..], |policy| &policy.layers);
        let earlier_files = Vec::from_iter(earlier_layers.iter().map(|layer| &layer.contents.file));
        let mut layers = Vec::new();
        for file in machine_files(inputs, &earlier_files).into_iter().rev() {
            let contents = Contents::new(
                earlier_version_if_empty(file, &earlier_files),
                "the administrator's policy",
            );
            layers.push(ConfigLayer::new(&KIND, contents, inputs));
        }
        for named in inputs.options.named_policies.iter().rev() {
            let mut contents = named.read("policy", &earlier_files);
            contents.file = earlier_version_if_empty(contents.file, &earlier_files);
            layers.push(ConfigLayer::new(&NAMED_KIND, contents, inputs));
        }
        if is_valid(&layers) {
            return Self::new(layers, Vec::new());
        }
        // Fall back to the last valid version of each policy separately, so that a broken named
        // policy does not delay a new lock in the machine's policy.
        let mut in_force = Vec::new();
        let mut earlier_policies = earlier.map(|earlier| policies(&earlier.layers));
        for policy in policies(&layers) {
            let last_good = earlier_policies.as_mut().and_then(Iterator::next);
            match last_good {
                Some(last_good) if !is_valid(policy) => in_force.extend_from_slice(last_good),
                _ => in_force.extend(policy.iter().filter(|layer| stays_in_list(layer)).cloned()),
            }
        }
        Self::new(in_force, layers)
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

/// The system folder under which each program has its policy. No variable can change it, since a
/// user could then escape the policy.
pub(crate) fn system_folder() -> PathBuf {
    #[cfg(windows)]
    return known_folders::get_known_folder_path(known_folders::KnownFolder::ProgramFiles)
        .unwrap_or_else(|| r"C:\Program Files".into());
    #[cfg(not(windows))]
    if cfg!(target_os = "macos") { "/Library/Application Support" } else { "/etc" }.into()
}

/// Groups `layers` by policy. The first group is the machine's policy, which may be empty. Each
/// named policy follows as a group of one.
fn policies(layers: &[ConfigLayer]) -> impl Iterator<Item = &[ConfigLayer]> {
    let (machine, named) =
        layers.split_at(layers.partition_point(|layer| !layer.contents.shows_name));
    [machine].into_iter().chain(named.chunks(1))
}

fn sets_anything(path: &Path, inputs: &Inputs) -> bool {
    let layer = ConfigLayer::new(&KIND, Contents::new(ConfigFile::read(path, None), ""), inputs);
    layer.policy_table.is_some() || !layer.values(&inputs.catalog).is_empty()
}

fn is_valid(layers: &[ConfigLayer]) -> bool {
    layers.iter().all(|layer| layer.errors.is_empty())
}

/// Whether a layer stays in the list although its policy is not valid. A named policy stays even if
/// it cannot be read, because the next reload matches policies by their position.
fn stays_in_list(layer: &ConfigLayer) -> bool {
    layer.contents.shows_name || layer.contents.file.error.is_none()
}

/// Reads the existing files of the machine's policy, lowest precedence first.
fn machine_files(inputs: &Inputs, earlier: &[&ConfigFile]) -> Vec<ConfigFile> {
    let Some(folder) = &inputs.options.policy_folder else { return Vec::new() };
    let path = folder.join(MAIN_FILE);
    let main = ConfigFile::read(&path, earlier.iter().copied().find(|file| file.is_at(&path)));
    let mut files = read_folder(&folder.join(DROP_IN_FOLDER), earlier);
    if main.exists {
        files.insert(0, main);
    }
    files
}

/// Returns the earlier version of `file` if it is now empty. A download often truncates the file
/// first, and the locks must stay in force until it is filled again.
fn earlier_version_if_empty(file: ConfigFile, earlier: &[&ConfigFile]) -> ConfigFile {
    if file.exists
        && file.error.is_none()
        && file.document.text.is_empty()
        && let Some(&earlier_file) =
            earlier.iter().find(|earlier_file| earlier_file.is_at(&file.document.path))
    {
        return earlier_file.clone();
    }
    file
}

/// Adds one row for a whole policy, from the first of its `layers` that sets the value.
fn add_row(layers: &[ConfigLayer], query: &mut Query<'_>) {
    let Some(weakest) = layers.last() else { return };
    let mut row = match layers.iter().find_map(|layer| Some((layer, layer.entry(query.index)?))) {
        Some((layer, (value, place))) => Layer::deciding(Source::Policy, value.cloned(), "")
            .at(place.clone())
            .with_advice(|row| layer.advice(row, query)),
        None => Layer::read(Source::Policy, Reading::Unset, weakest.whole_file().location()),
    };
    row.credentials = KIND.credentials;
    if weakest.contents.shows_name {
        row = row.with_remark_prefix(&weakest.contents.name);
    }
    query.add(row);
}
