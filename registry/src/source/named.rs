//! Defaults and policies that a host gets from its package, its cloud or device management.

use std::path::{Path, PathBuf};

use super::config_layer::Contents;
use crate::config::ConfigFile;
use crate::text::quoted;

#[derive(Debug, Clone)]
pub(crate) struct NamedLayer {
    name: String,
    origin: Origin,
}

#[derive(Debug, Clone)]
enum Origin {
    File(PathBuf),
    /// It is parsed once, since it cannot change.
    Text(ConfigFile),
}

impl NamedLayer {
    pub fn file(name: String, path: PathBuf) -> Self {
        Self { name, origin: Origin::File(path) }
    }

    pub fn text(name: String, text: String) -> Self {
        Self { origin: Origin::Text(ConfigFile::from_text(Path::new(&name), text)), name }
    }

    /// `noun` completes "the ... `name`". `earlier` are the files of the last reading.
    pub(super) fn read(&self, noun: &str, earlier: &[&ConfigFile]) -> Contents {
        let file = match &self.origin {
            Origin::Text(file) => file.clone(),
            Origin::File(path) => {
                ConfigFile::read(path, earlier.iter().copied().find(|file| file.is_at(path)))
            }
        };
        let name = format!("the {noun} {}", quoted(&self.name));
        Contents { shows_name: true, ..Contents::new(file, name) }
    }
}
