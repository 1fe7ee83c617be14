//! The source `drop-in`: extra config files in a folder inside the program's home, for shared or
//! read-only settings. The library never writes to them.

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
        let earlier_layers = earlier.map_or(&[][..], |drop_ins| &drop_ins.0);
        let earlier_files = Vec::from_iter(earlier_layers.iter().map(|layer| &layer.contents.file));
        let layers = read_files(&folder, &earlier_files, inputs).into_iter().rev().map(|file| {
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
fn read_files(folder: &Path, earlier: &[&ConfigFile], inputs: &Inputs) -> Vec<ConfigFile> {
    let Ok(home) = &inputs.options.home else { return Vec::new() };
    // If the home is a file and not a folder, there can be no drop-ins. Do not report the folder as
    // broken, which would make every opt-out count as taken.
    if earlier.is_empty() && home.is_file() {
        return Vec::new();
    }
    let mut files = read_folder(folder, earlier);
    // The home may be a broken symbolic link. Reading the user's file reports that, unless that
    // file is outside the home, in which case it is reported here.
    if files.is_empty()
        && !inputs.config.document.path.starts_with(home)
        && let Some(warning) = link_to_nothing(folder)
    {
        files.push(ConfigFile::broken(folder, warning));
    }
    files.retain(|file| !inputs.is_user_file(file));
    files
}
