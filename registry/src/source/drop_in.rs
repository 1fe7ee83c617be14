//! `drop-in`: files in a folder of the home, for shared or read-only settings. We never write there.

use std::path::PathBuf;

use super::config_layer::{ConfigLayer, Contents, LayerKind, Writers, read_folder};
use super::{EntryKind, Inputs, Kind, Meaning, Provider, Source};
use crate::text::quoted;

static KIND: LayerKind = LayerKind::optional_file(Source::DropIn, Writers::User);

pub(crate) struct DropIns(Vec<ConfigLayer>);

impl Provider for DropIns {
    fn meaning() -> &'static Meaning {
        &const {
            Meaning {
                entry: Some(EntryKind::Key),
                is_logged: true,
                ..Meaning::new("drop-in", "a drop-in", Kind::Choice)
            }
        }
    }

    fn open(inputs: &Inputs, earlier: Option<&Self>) -> Self {
        let Some(folder) = inputs.drop_in_folder() else { return Self(Vec::new()) };
        let earlier = earlier.into_iter().flat_map(|own| &own.0);
        let earlier = Vec::from_iter(earlier.map(|layer| &layer.contents.file));
        let layers = read_folder(&folder, &earlier).into_iter().rev().map(|file| {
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

    fn watched_paths(&self, inputs: &Inputs) -> Vec<PathBuf> {
        Vec::from_iter(inputs.drop_in_folder().map(|folder| folder.join("*")))
    }
}
