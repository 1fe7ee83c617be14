//! `drop-in`: files in a folder of the home, for shared or read-only settings. We never write there.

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
                ..SourceInfo::new("drop-in", "a drop-in", Kind::Choice)
            }
        }
    }

    fn open(inputs: &Inputs, earlier: Option<&Self>) -> Self {
        let Some(folder) = inputs.drop_in_folder() else { return Self(Vec::new()) };
        let earlier = earlier.into_iter().flat_map(|own| &own.0);
        let earlier = Vec::from_iter(earlier.map(|layer| &layer.contents.file));
        let layers = read_files(&folder, &earlier, inputs).into_iter().rev().map(|file| {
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

/// The weakest first.
fn read_files(folder: &Path, earlier: &[&ConfigFile], inputs: &Inputs) -> Vec<ConfigFile> {
    let Ok(home) = &inputs.options.home else { return Vec::new() };
    // A file in the home's place holds no drop-ins, so no opt-out can be hidden there.
    if earlier.is_empty() && home.is_file() {
        return Vec::new();
    }
    let mut files = read_folder(folder, earlier);
    // If the home is a link to nothing, the user's file reports that only when it is in the home.
    if files.is_empty()
        && !inputs.config.document.path.starts_with(home)
        && let Some(warning) = link_to_nothing(folder)
    {
        files.push(ConfigFile::broken(folder, warning));
    }
    files.retain(|file| !inputs.is_user_file(file));
    files
}
