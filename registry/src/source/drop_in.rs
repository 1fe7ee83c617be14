//! The `drop-in` source: extra config files in a folder inside the program's home, for shared or
//! read-only settings. The library never writes to these files.

use std::path::{Path, PathBuf};

use super::config_layer::{ConfigLayer, Contents, LayerKind, Writers, files_not_toml, read_folder};
use super::{EntryKind, Inputs, Kind, Source, SourceInfo, SourceReader};
use crate::config::{ConfigFile, link_to_nothing};
use crate::report::Diagnostic;
use crate::text::quoted;

static KIND: LayerKind = LayerKind::optional_file(Source::DropIn, Writers::User);

pub(crate) struct DropIns(Vec<ConfigLayer>);

impl SourceReader for DropIns {
    fn info() -> &'static SourceInfo {
        &const {
            SourceInfo {
                entry: Some(EntryKind::Key),
                is_logged: true,
                ..SourceInfo::new("drop-in", "a drop-in", Kind::Explicit)
            }
        }
    }

    fn open(inputs: &Inputs, previous: Option<&Self>) -> Self {
        let Some(folder) = inputs.drop_in_folder() else { return Self(Vec::new()) };
        let previous_layers = previous.map_or(&[][..], |drop_ins| &drop_ins.0);
        let previous_files =
            Vec::from_iter(previous_layers.iter().map(|layer| &layer.contents.file));
        let layers = read_files(&folder, &previous_files, inputs).into_iter().rev().map(|file| {
            let name = file.document.path.file_name().unwrap_or_default().to_string_lossy();
            let name = format!("the drop-in {}", quoted(&name));
            ConfigLayer::new(&KIND, Contents::new(file, name), inputs)
        });
        Self(layers.collect())
    }

    fn layers(&self) -> &[ConfigLayer] {
        &self.0
    }

    fn folders(&self, inputs: &Inputs) -> Vec<(PathBuf, Writers)> {
        Vec::from_iter(inputs.drop_in_folder().map(|folder| (folder, KIND.writers)))
    }

    fn stray_files(&self, inputs: &Inputs) -> Vec<Diagnostic> {
        inputs.drop_in_folder().map(|folder| files_not_toml(&folder)).unwrap_or_default()
    }

    fn watched_paths(&self, inputs: &Inputs) -> Vec<PathBuf> {
        Vec::from_iter(inputs.drop_in_folder().map(|folder| folder.join("*")))
    }
}

/// Reads the drop-ins, lowest precedence first.
fn read_files(folder: &Path, previous_files: &[&ConfigFile], inputs: &Inputs) -> Vec<ConfigFile> {
    let Ok(home) = &inputs.options.home else { return Vec::new() };
    // If the home is a file and not a folder, there can be no drop-ins.
    if previous_files.is_empty() && home.is_file() {
        return Vec::new();
    }
    let mut files = read_folder(folder, previous_files);
    // The home may be a broken symbolic link. Normally the link is reported when the user's config
    // file is read. If that file is outside the home, the link must be reported here.
    if files.is_empty()
        && !inputs.config.document.path.starts_with(home)
        && let Some(warning) = link_to_nothing(folder)
    {
        files.push(ConfigFile::broken(folder, warning));
    }
    files.retain(|file| !inputs.is_user_file(file));
    files
}
