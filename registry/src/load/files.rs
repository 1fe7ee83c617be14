//! The layers that are plain files: the user's own, the drop-ins, and the defaults of the system and
//! of the host.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::folder::read_folder;
use super::layer::{Contents, Layer, LayerKind, Writers};
use super::{Inputs, Layers};
use crate::declare::FileKind;
use crate::model::Source;
use crate::text::quoted;
use crate::toml::{ConfigFile, link_to_nothing};

pub(super) static USER_FILE: LayerKind = LayerKind {
    is_read_by_host: true,
    reset: Some("reset"),
    ..LayerKind::plain(Source::Config, Writers::Unchecked)
};
/// A file that was given to `check`. Messages about it must not suggest `reset`, which changes the
/// user's real file.
static CHECKED_USER_FILE: LayerKind = LayerKind { reset: None, ..USER_FILE };
static DROP_IN: LayerKind = LayerKind::plain(Source::DropIn, Writers::User);
static SYSTEM_FILE: LayerKind = LayerKind::plain(Source::System, Writers::Administrator);
static NAMED_DEFAULTS: LayerKind = LayerKind::plain(Source::Default, Writers::User);

/// The files that one source had at the previous load, by path.
pub(super) struct PreviousFiles<'a> {
    files: BTreeMap<&'a Path, &'a ConfigFile>,
    is_reload: bool,
}

impl<'a> PreviousFiles<'a> {
    pub fn of(previous: Option<&'a Layers>, source: Source) -> Self {
        let layers = previous.map_or(&[][..], |previous| previous.of(source));
        let files = layers
            .iter()
            .filter(|layer| layer.contents.is_trusted != Some(false))
            .map(|layer| &layer.contents.file);
        Self {
            files: files.map(|file| (&*file.document.path, file)).collect(),
            is_reload: previous.is_some(),
        }
    }

    pub fn and(mut self, other: Self) -> Self {
        self.files.extend(other.files);
        self
    }

    pub fn get(&self, path: &Path) -> Option<&'a ConfigFile> {
        self.files.get(path).copied()
    }

    /// The files, in the order of their paths.
    pub fn iter(&self) -> impl Iterator<Item = &'a ConfigFile> {
        self.files.values().copied()
    }

    /// Reads the file at `path`. If it cannot be read, it keeps its previous contents.
    pub fn read(&self, path: &Path) -> ConfigFile {
        match self.get(path) {
            Some(previous) => ConfigFile::read(path, Some(previous)),
            None => self.read_new(path),
        }
    }

    /// Reads a file that has no previous contents. A reload gives it empty ones, since a start waits
    /// longer for a file that is still being written.
    pub fn read_new(&self, path: &Path) -> ConfigFile {
        ConfigFile::read(path, Some(&ConfigFile::skipped(path)).filter(|_| self.is_reload))
    }
}

/// The registry has already read the user's file, since it also saves that file.
pub(super) fn user_file(inputs: &Inputs) -> Layer {
    let is_for_check = inputs.options.checked_path(FileKind::Config).is_some();
    let kind = if is_for_check { &CHECKED_USER_FILE } else { &USER_FILE };
    Layer::new(kind, Contents::new(inputs.config.clone(), inputs.config_name()), inputs)
}

/// The extra files in a folder of the home, strongest first. The library never writes to them.
pub(super) fn drop_ins(inputs: &Inputs, previous: &PreviousFiles<'_>) -> Vec<Layer> {
    let (Some(folder), Ok(home)) = (inputs.drop_in_folder(), &inputs.options.home) else {
        return Vec::new();
    };
    // If the home is a file and not a folder, there can be no drop-ins.
    if previous.files.is_empty() && home.is_file() {
        return Vec::new();
    }
    let mut files = read_folder(&folder, previous);
    // Reading the user's file reports a home that is a link to nothing, unless that file is
    // elsewhere.
    if files.is_empty()
        && !inputs.config.document.path.starts_with(home)
        && let Some(error) = link_to_nothing(&folder)
    {
        files.push(ConfigFile::broken(&folder, error));
    }
    files.retain(|file| !inputs.is_user_file(file));
    let layers = files.into_iter().rev().map(|file| {
        let name = file.document.path.file_name().unwrap_or_default().to_string_lossy();
        let name = format!("the drop-in {}", quoted(&name));
        Layer::new(&DROP_IN, Contents::new(file, name), inputs)
    });
    layers.collect()
}

/// An administrator's defaults. Their file is in the policy's folder, but users can override them.
pub(super) fn system_defaults(inputs: &Inputs, previous: &PreviousFiles<'_>) -> Option<Layer> {
    let file = previous.read(&system_path(inputs)?);
    if !file.exists || inputs.is_user_file(&file) {
        return None;
    }
    Some(Layer::new(&SYSTEM_FILE, Contents::new(file, "the system's file"), inputs))
}

pub(super) fn system_path(inputs: &Inputs) -> Option<PathBuf> {
    let (host, folder) = (inputs.host(), inputs.options.policy_folder.as_ref()?);
    if host.has_system_defaults { Some(folder.join(host.config_file)) } else { None }
}

/// The defaults that the host gives as files or texts, strongest first.
pub(super) fn named_defaults(inputs: &Inputs, previous: &PreviousFiles<'_>) -> Vec<Layer> {
    let sets = inputs.options.named_defaults.iter().rev();
    let contents = sets.map(|set| set.read("set of defaults", previous));
    contents.map(|contents| Layer::new(&NAMED_DEFAULTS, contents, inputs)).collect()
}
