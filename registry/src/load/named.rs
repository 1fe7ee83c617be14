//! Named layers: defaults and policies that the program passes to this library. Messages refer to
//! each layer by its name. A layer may come from the program's installation package, from a cloud
//! service or from device management.

use std::path::{Path, PathBuf};

use super::files::PreviousFiles;
use super::layer::Contents;
use crate::model::Key;
use crate::text::quoted;
use crate::toml::{ConfigFile, parse_key, string_to_toml};

#[derive(Debug, Clone)]
pub(crate) struct NamedLayer {
    name: String,
    contents: FileOrText,
}

#[derive(Debug, Clone)]
enum FileOrText {
    File(PathBuf),
    /// A text that is already parsed. A text cannot change, so a reload keeps the parsed form.
    Text(ConfigFile),
}

impl NamedLayer {
    pub fn file(name: String, path: PathBuf) -> Self {
        Self { name, contents: FileOrText::File(path) }
    }

    pub fn text(name: String, text: String) -> Self {
        Self { contents: FileOrText::Text(ConfigFile::from_text(Path::new(&name), text)), name }
    }

    /// Builds a layer from `(config key, value)` pairs. Every value is stored as text, and is
    /// converted when its setting is read.
    pub fn values(name: String, values: impl Iterator<Item = (String, String)>) -> Self {
        let mut text = String::new();
        for (key, value) in values {
            let key = parse_key(&key).unwrap_or_else(|| Key::from_iter([key]));
            text += &format!("{key} = {}\n", string_to_toml(&value));
        }
        Self::text(name, text)
    }

    /// Reads the layer. `noun` is the word for the layer in messages, such as "policy" in "the
    /// policy `cloud`". `previous_files` holds the files from the previous load. A file that is now
    /// broken keeps its previous contents.
    pub(super) fn read(&self, noun: &str, previous_files: &PreviousFiles<'_>) -> Contents {
        let file = match &self.contents {
            FileOrText::Text(file) => file.clone(),
            FileOrText::File(path) => previous_files.read(path),
        };
        let name = format!("the {noun} {}", quoted(&self.name));
        Contents { is_named: true, ..Contents::new(file, name) }
    }
}
