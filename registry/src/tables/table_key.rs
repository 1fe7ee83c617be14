//! One key inside a table that the program declared with `table!`, such as `mcp.docs.url` in the
//! table `mcp`. This file also checks the key's name and value.

use std::sync::Arc;

use super::shape::{Shape, Wanted};
use super::values::{from_text, nested};
use super::{Merged, Part, TableInfo, UnusedKey};
use crate::config::{ConfigValue, Document, Node, Origin};
use crate::report::{Diagnostic, Problem, all_closest, did_you_mean};
use crate::text::quoted_key;

/// A key inside a declared table.
#[derive(Debug, Clone)]
pub(crate) struct TableKey {
    /// The table's index in the program's list of tables.
    pub position: usize,
    pub table: &'static TableInfo,
    /// The names that lead from the table to the key.
    pub path: Vec<String>,
}

impl TableKey {
    pub fn name(&self) -> String {
        self.table.full_key(&self.path)
    }

    /// Whether the program itself chose the key's first name, as opposed to taking any name there.
    pub fn is_declared_by_name(&self) -> bool {
        let is_field = |name: &String| {
            let shape = self.table.shape();
            shape.names().into_iter().any(|field| shape.id_of(field) == shape.id_of(name))
        };
        !self.table.config_key().is_empty() || self.path.first().is_some_and(is_field)
    }

    /// The key's full path from the top of the file. A name that is already in `document` keeps the
    /// spelling that it has there. An edit then changes the existing key, and does not add a second
    /// key.
    pub fn full_path_as_spelt_in(&self, document: &Document) -> Vec<String> {
        let (mut value, mut names) = (Some(ConfigValue::root(document)), Vec::new());
        for name in self.table.key_segments() {
            let other_spelling = |table: ConfigValue<'_>| {
                table.spellings(name).next().map(|(spelling, _)| spelling.to_owned())
            };
            let spelling = match value {
                Some(table) if table.exact_entry(name).is_none() && !self.table.is_typed() => {
                    other_spelling(table)
                }
                _ => None,
            };
            let spelling = spelling.unwrap_or(name.to_owned());
            value = value.and_then(|table| Some(table.exact_entry(&spelling)?.1));
            names.push(spelling);
        }
        names.extend(self.table.as_spelt_in(value, &self.path));
        names
    }

    /// Fails if the table is known to have no such key. Some unknown keys can be detected only when
    /// a value is given.
    pub fn ensure_known(&self) -> Result<(), Diagnostic> {
        let mut shape = self.table.shape().clone();
        for name in &self.path {
            let Some(child) = shape.child(name) else {
                let error = self.unused_key_error(&self.path, &all_closest(name, shape.names()));
                return Err(match self.guess_key_with_dotted_name() {
                    Some(key) => error
                        .with_fix(format!("put a name with a dot in quotes: {}", quoted_key(&key))),
                    None => error,
                });
            };
            shape = child;
        }
        Ok(())
    }

    /// Guesses the intended key when one of its names contains a dot and was typed without quotes.
    /// For example, `models.gpt-4.1.url` becomes `models."gpt-4.1".url`.
    fn guess_key_with_dotted_name(&self) -> Option<String> {
        // A dot counts as part of a name only if a digit follows. Otherwise every misspelt field
        // would look like part of a dotted name.
        let path = &self.path;
        let starts_with_digit = |name: &String| name.starts_with(|c: char| c.is_ascii_digit());
        let start = path.iter().skip(1).position(starts_with_digit)?;
        let end =
            start + 1 + path[start + 1..].iter().take_while(|name| starts_with_digit(name)).count();
        let joined_path = [&path[..start], &[path[start..end].join(".")], &path[end..]].concat();
        if self.table.may_read(&joined_path) {
            Some(self.table.full_key(&joined_path))
        } else {
            None
        }
    }

    /// The error for a key at `path` that nothing reads. `suggestions` holds the names that the
    /// user may have meant.
    pub fn unused_key_error(&self, path: &[String], suggestions: &[&str]) -> Diagnostic {
        let message = format!("nothing reads {}", quoted_key(&self.table.full_key(path)));
        let fix = did_you_mean(suggestions).unwrap_or("check the key's name".to_owned());
        Diagnostic::error(Problem::UnknownName, message).with_fix(fix)
    }

    /// Parses `text` as this key's value, and [checks](Self::check) the value.
    pub fn read(&self, text: &str) -> Result<Node, Diagnostic> {
        self.ensure_known()?;
        let node = self.parse(text);
        self.check(&node)?;
        Ok(node)
    }

    /// Checks a value for this key, as far as that is possible without the rest of the table.
    pub fn check(&self, node: &Node) -> Result<(), Diagnostic> {
        let part = self.part_with(node.clone());
        let Some(value) = part.root().and_then(|root| self.table.find(root, &self.path)) else {
            return Ok(());
        };
        if let Some(error) = self.table.invalid_values(value, &self.path).into_iter().next() {
            return Err(error.without_location());
        }
        if let Some(UnusedKey { path, meant, .. }) =
            self.table.unused_keys(value, &self.path, None).first()
        {
            return Err(self.unused_key_error(path, meant));
        }
        let unmerged = Merged::unmerged(&part);
        match unmerged.try_read(self.table) {
            // Report an error about this value, unless the value is a table that the type's own
            // validation rejected. Other files may supply the keys that such a table lacks.
            Err(error)
                if error.is_about_value_at(self.path.len())
                    && !(error.is_custom() && value.table().is_some()) =>
            {
                Err(error
                    .report(self.table, &unmerged)
                    .without_location()
                    .with_fix("give a value of that kind"))
            }
            _ => Ok(()),
        }
    }

    /// Builds a [`Part`] (one source's contribution to the table) that sets only this key. The part
    /// has a placeholder as its origin.
    pub fn part_with(&self, node: Node) -> Part {
        Part::new(Arc::new(Origin::unnamed()), Some(nested(&self.path, node)))
    }

    pub fn may_be_number(&self) -> bool {
        let wanted = self.table.shape().at(&self.path).map(|shape| shape.wanted());
        matches!(wanted, Some(Wanted::Number | Wanted::Any))
    }

    pub fn parse(&self, text: &str) -> Node {
        let unknown_shape = Shape::Unknown { is_typed: self.table.is_typed() };
        from_text(text, &self.table.shape().at(&self.path).unwrap_or(unknown_shape))
    }

    pub fn holds_secret(&self, node: &Node) -> bool {
        let (item, origin) = (nested(&[], node.clone()), Origin::unnamed());
        !self.table.secrets_in(&self.path, ConfigValue::from_origin(&item, &origin)).is_empty()
    }
}
