//! Finding a key in a table, under any of its aliases or spellings.

use super::TableInfo;
use super::key::dotted;
use super::shape::Shape;
use crate::config::ConfigValue;

impl TableInfo {
    /// Finds the value at `path` below `root`. The search also finds a key that is written with an
    /// alias or another accepted spelling.
    pub(crate) fn find<'a>(
        &self,
        root: ConfigValue<'a>,
        path: &[String],
    ) -> Option<ConfigValue<'a>> {
        let (mut value, mut shape) = (root, self.shape().clone());
        for name in path {
            value = entry(value, name, &shape)?.1;
            shape = shape.child_or_unknown(name);
        }
        Some(value)
    }

    /// Respells `path` to match the keys in `root`. A name that `root` lacks stays as it is.
    pub(crate) fn as_spelt_in(
        &self,
        root: Option<ConfigValue<'_>>,
        path: &[String],
    ) -> Vec<String> {
        let (mut value, mut shape, mut spelt_path) = (root, self.shape().clone(), Vec::new());
        for name in path {
            let found_entry = value.and_then(|table| entry(table, name, &shape));
            spelt_path.push(found_entry.map_or(name.as_str(), |(spelling, _)| spelling).to_owned());
            (value, shape) = (found_entry.map(|(_, inner)| inner), shape.child_or_unknown(name));
        }
        spelt_path
    }

    /// The dotted key for `path`, with the table's own key in front.
    pub(crate) fn full_key(&self, path: &[String]) -> String {
        dotted(self.key_segments().map(str::to_owned).chain(path.iter().cloned()))
    }
}

/// Finds `name` in `table`, under any alias or spelling. Returns the name as written, and the
/// value.
fn entry<'a>(
    table: ConfigValue<'a>,
    name: &str,
    shape: &Shape,
) -> Option<(&'a str, ConfigValue<'a>)> {
    let id = shape.id_of(name);
    let mut spellings = table.spellings(name).filter(|(spelling, _)| shape.id_of(spelling) == id);
    let mut aliases = shape.names().into_iter().filter(|alias| shape.id_of(alias) == id);
    table
        .exact_entry(name)
        .or_else(|| spellings.next())
        .or_else(|| aliases.find_map(|alias| table.exact_entry(alias)))
}
