//! The `system` source: an administrator's defaults. Their file is in the policy's folder, but
//! users can override them.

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
                ..SourceInfo::new("system", "the system's file", Kind::Explicit)
            }
        }
    }

    fn open(inputs: &Inputs, previous: Option<&Self>) -> Self {
        let previous_file =
            previous.and_then(|system| system.0.as_ref()).map(|layer| &layer.contents.file);
        let Some(path) = path(inputs) else { return Self(None) };
        let file = ConfigFile::read(&path, previous_file);
        if !file.exists || inputs.is_user_file(&file) {
            return Self(None);
        }
        Self(Some(ConfigLayer::new(&KIND, Contents::new(file, "the system's file"), inputs)))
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
    if host.has_system_defaults { Some(folder.join(host.config_file)) } else { None }
}
