//! Named layers: defaults and policies that the program passes to this library. Messages refer to
//! each layer by its name. A layer may come from the program's installation package, from a cloud
//! service or from device management.

use std::path::{Path, PathBuf};

use super::config_layer::Contents;
use crate::config::{ConfigFile, string_to_toml};
use crate::tables::{dotted, parse_key};
use crate::text::quoted;

#[derive(Debug, Clone)]
pub(crate) struct NamedLayer {
    name: String,
    origin: Origin,
}

#[derive(Debug, Clone)]
enum Origin {
    File(PathBuf),
    /// A text that is already parsed. A text cannot change, so a reload keeps the parsed form.
    Text(ConfigFile),
}

impl NamedLayer {
    pub fn file(name: String, path: PathBuf) -> Self {
        Self { name, origin: Origin::File(path) }
    }

    pub fn text(name: String, text: String) -> Self {
        Self { origin: Origin::Text(ConfigFile::from_text(Path::new(&name), text)), name }
    }

    /// Builds a layer from `(config key, value)` pairs. Every value is stored as text, and is
    /// converted when its setting is read.
    pub fn values(name: String, values: impl Iterator<Item = (String, String)>) -> Self {
        let mut text = String::new();
        for (key, value) in values {
            let names = parse_key(&key).unwrap_or_else(|| vec![key]);
            text += &format!("{} = {}\n", dotted(names), string_to_toml(&value));
        }
        Self::text(name, text)
    }

    /// Reads the layer. `noun` is the word for the layer in messages, such as "policy" in "the
    /// policy `cloud`". `previous_files` holds the files from the previous load. A file that is now
    /// broken keeps its previous contents.
    pub(super) fn read(&self, noun: &str, previous_files: &[&ConfigFile]) -> Contents {
        let file = match &self.origin {
            Origin::Text(file) => file.clone(),
            Origin::File(path) => {
                ConfigFile::read(path, previous_files.iter().copied().find(|file| file.is_at(path)))
            }
        };
        let name = format!("the {noun} {}", quoted(&self.name));
        Contents { shows_name: true, ..Contents::new(file, name) }
    }
}
