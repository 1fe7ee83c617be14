//! `system`: the administrator's defaults, beside the policy. Users may change them.

use std::path::PathBuf;

use super::config_layer::{ConfigLayer, Contents, LayerKind, Writers};
use super::{Inputs, Kind, Source, SourceInfo, SourceReader};
use crate::config::ConfigFile;

static KIND: LayerKind = LayerKind::optional_file(Source::System, Writers::Administrator);

pub(crate) struct SystemDefaults(Option<ConfigLayer>);

impl SourceReader for SystemDefaults {
    fn info() -> &'static SourceInfo {
        &const {
            SourceInfo {
                is_logged: true,
                ..SourceInfo::new("system", "the system's file", Kind::Choice)
            }
        }
    }

    fn open(inputs: &Inputs, earlier: Option<&Self>) -> Self {
        let known = earlier.and_then(|own| own.0.as_ref()).map(|layer| &layer.contents.file);
        let file = path(inputs).map(|path| ConfigFile::read(&path, known));
        let file = file.filter(|file| file.exists && !inputs.is_user_file(file));
        let contents = file.map(|file| Contents::new(file, "the system's file"));
        Self(contents.map(|contents| ConfigLayer::new(&KIND, contents, inputs)))
    }

    fn layers(&self) -> &[ConfigLayer] {
        self.0.as_slice()
    }

    fn watched_paths(&self, inputs: &Inputs) -> Vec<PathBuf> {
        Vec::from_iter(path(inputs))
    }
}

fn path(inputs: &Inputs) -> Option<PathBuf> {
    let (host, folder) = (inputs.host(), inputs.options.policy_folder.as_ref()?);
    host.has_system_defaults.then(|| folder.join(host.config_file))
}
