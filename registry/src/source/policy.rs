//! `policy`: the administrator's files, which lock what they set and fail closed.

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
const MORE_FILES: &str = "policy.d";

const KIND: LayerKind = LayerKind {
    source: Source::Policy,
    may_set: MaySet::Locks,
    when_broken: WhenBroken::NothingStarts,
    credentials: Credentials::TRUSTED_FILE,
    writers: Writers::Administrator,
    is_read_by_host: false,
    reset: None,
};

/// The host says where it is, which may well be a cache in the user's home.
const NAMED_KIND: LayerKind = LayerKind { writers: Writers::User, ..KIND };

pub(crate) struct Policy {
    /// The last valid policy. At start-up it may be partial.
    layers: Vec<ConfigLayer>,
    /// The files as they are now, while they cannot be used.
    rejected: Vec<ConfigLayer>,
    /// The rules of `layers`.
    pub limits: Limits,
}

impl Policy {
    fn new(mut layers: Vec<ConfigLayer>, rejected: Vec<ConfigLayer>) -> Self {
        // The machine's files share one contact, and a named policy that gives none has it too.
        let own_contact = |layer: &ConfigLayer| layer.policy_table.as_ref()?.contact.clone();
        let of_machine = layers.iter().filter(|own| !own.contents.shows_name).find_map(own_contact);
        for layer in &mut layers {
            let own = if layer.contents.shows_name { own_contact(layer) } else { None };
            layer.contact = own.or_else(|| of_machine.clone());
        }
        let limits = Limits::new(&Vec::from_iter(policies(&layers).filter(|own| !own.is_empty())));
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
        let earlier_files = Vec::from_iter(earlier_layers.iter().map(|own| &own.contents.file));
        let mut layers = Vec::new();
        for file in machine_files(inputs, &earlier_files).into_iter().rev() {
            let contents =
                Contents::new(unless_emptied(file, &earlier_files), "the administrator's policy");
            layers.push(ConfigLayer::new(&KIND, contents, inputs));
        }
        for named in inputs.options.named_policies.iter().rev() {
            let mut contents = named.read("policy", &earlier_files);
            contents.file = unless_emptied(contents.file, &earlier_files);
            layers.push(ConfigLayer::new(&NAMED_KIND, contents, inputs));
        }
        if is_valid(&layers) {
            return Self::new(layers, Vec::new());
        }
        // Each policy stands alone, so a broken one from the host holds back no new lock of the machine's.
        let mut in_force = Vec::new();
        let mut earlier_policies = earlier.map(|own| policies(&own.layers));
        for policy in policies(&layers) {
            let last_good = earlier_policies.as_mut().and_then(Iterator::next);
            match last_good {
                Some(last_good) if !is_valid(policy) => in_force.extend_from_slice(last_good),
                _ => in_force.extend(policy.iter().filter(|own| is_kept(own)).cloned()),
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
        vec![(folder.clone(), KIND.writers), (folder.join(MORE_FILES), KIND.writers)]
    }

    fn stray_files(&self, inputs: &Inputs) -> Vec<Diagnostic> {
        let Some(folder) = &inputs.options.policy_folder else { return Vec::new() };
        // The program itself may be installed in this folder, so a file counts only if it has a name
        // like a policy's, or would set something as one.
        let is_stray = |name: &str| {
            let lower_case = name.to_ascii_lowercase();
            name != MAIN_FILE
                && name != MORE_FILES
                && (lower_case.starts_with("polic")
                    || (lower_case.ends_with(".toml") && sets_anything(&folder.join(name), inputs)))
        };
        let fix = format!(
            "name it {MAIN_FILE}, or move it to {MORE_FILES} with a name that ends in .toml"
        );
        [stray_files(folder, is_stray, &fix), files_not_toml(&folder.join(MORE_FILES))].concat()
    }

    fn watched_paths(&self, inputs: &Inputs) -> Vec<PathBuf> {
        let Some(folder) = &inputs.options.policy_folder else { return Vec::new() };
        vec![folder.join(MAIN_FILE), folder.join(MORE_FILES).join("*")]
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

/// The layers of the machine's policy, which may be none, and then of each named one.
fn policies(layers: &[ConfigLayer]) -> impl Iterator<Item = &[ConfigLayer]> {
    let (machine, named) = layers.split_at(layers.partition_point(|own| !own.contents.shows_name));
    [machine].into_iter().chain(named.chunks(1))
}

fn sets_anything(path: &Path, inputs: &Inputs) -> bool {
    let layer = ConfigLayer::new(&KIND, Contents::new(ConfigFile::read(path, None), ""), inputs);
    layer.policy_table.is_some() || !layer.values(&inputs.catalog).is_empty()
}

fn is_valid(layers: &[ConfigLayer]) -> bool {
    layers.iter().all(|layer| layer.errors.is_empty())
}

/// A named policy keeps its place even if it cannot be read, since the next reload finds it by that.
fn is_kept(layer: &ConfigLayer) -> bool {
    layer.contents.shows_name || layer.contents.file.error.is_none()
}

/// Those that exist, the weakest first.
fn machine_files(inputs: &Inputs, earlier: &[&ConfigFile]) -> Vec<ConfigFile> {
    let Some(folder) = &inputs.options.policy_folder else { return Vec::new() };
    let path = folder.join(MAIN_FILE);
    let main = ConfigFile::read(&path, earlier.iter().copied().find(|file| file.is_at(&path)));
    let mut files = read_folder(&folder.join(MORE_FILES), earlier);
    if main.exists {
        files.insert(0, main);
    }
    files
}

/// A download empties the file first, and may take a while to fill it again.
fn unless_emptied(file: ConfigFile, earlier: &[&ConfigFile]) -> ConfigFile {
    if file.exists
        && file.error.is_none()
        && file.document.text.is_empty()
        && let Some(&known) = earlier.iter().find(|known| known.is_at(&file.document.path))
    {
        return known.clone();
    }
    file
}

/// One row for all of `layers`, of which the first is the strongest.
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
