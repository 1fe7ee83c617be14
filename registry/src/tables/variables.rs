//! The environment variables that set a table's keys. With the prefix `ACME_`, for example,
//! `ACME_SYNC__RECORDS` sets `sync.records`.

use super::key::MAX_NAMES;
use super::shape::{Shape, Wanted};
use super::values::from_text;
use super::{Part, TableInfo};
use crate::catalog::Catalog;
use crate::config::Node;
use crate::environment::Environment;
use crate::text::is_same_name;

impl TableInfo {
    /// Finds the environment variables that set a key of this table. For each variable, returns its
    /// name, the path of the key, and the value.
    ///
    /// `files` holds the values that the config files give the table. Variable names are upper
    /// case, so they do not show the case of a key that the user named. For such a key, the
    /// matching key in `files` is used.
    pub(crate) fn variables(
        &self,
        environment: &Environment,
        catalog: &Catalog,
        files: &[Part],
    ) -> Vec<(String, Vec<String>, Node)> {
        let Some(prefix) = self.env_prefix() else { return Vec::new() };
        let mut variables = Vec::new();
        for (name, value) in environment.iter() {
            let start = name.as_encoded_bytes().get(..prefix.len());
            if !start.is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes())) {
                continue;
            }
            let Some(name) = name.to_str().filter(|name| !catalog.has_variable(name)) else {
                continue;
            };
            let rest = &name[prefix.len()..];
            let Some((path, shape, is_field)) = self.key_of_variable(rest, files) else { continue };
            let text = value.to_string_lossy();
            let node = from_text(&text, &shape);
            let needs_table = matches!(shape.wanted(), Wanted::Struct(_) | Wanted::Map);
            let is_blank = text.trim().is_empty() && shape.wanted() != Wanted::Text;
            if is_blank || (needs_table && !is_field && node.as_table().is_none()) {
                continue;
            }
            variables.push((name.to_owned(), path, node));
        }
        variables
    }

    /// Converts an environment variable's name without its prefix, such as `SYNC__RECORDS`, to a
    /// config key. Returns the key's path, the kind of value that the key takes, and whether the
    /// key is a declared field. The key of a map is not a declared field, because the user chooses
    /// its name.
    fn key_of_variable(&self, words: &str, files: &[Part]) -> Option<(Vec<String>, Shape, bool)> {
        let (mut shape, mut path, mut is_field) = (self.shape().clone(), Vec::new(), false);
        for word in words.split("__") {
            let field = shape.names().into_iter().find(|name| is_same_name(name, word));
            let spelling_in_files = || {
                let mut tables = files.iter().filter_map(|part| self.find(part.root()?, &path));
                tables.find_map(|table| Some(table.spellings(word).next()?.0))
            };
            let name = field
                .or_else(spelling_in_files)
                .map_or_else(|| word.to_ascii_lowercase(), str::to_owned);
            if name.is_empty() || path.len() == MAX_NAMES {
                return None;
            }
            (shape, is_field) = (shape.child(&name)?, field.is_some());
            path.push(name);
        }
        Some((path, shape, is_field))
    }
}
