//! One key inside a declared table, such as the key in `set mcp.docs.url ...`, and the checks on
//! its name and value.

use std::sync::Arc;

use super::shape::{Shape, Wanted};
use super::values::{from_text, nested};
use super::{Merged, Part, TableInfo, UnreadKey};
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

    /// The key's full path from the top of the file. Each name that is already in `document` is
    /// spelt as it is there, so that an edit changes that key and adds no second one.
    pub fn names_in(&self, document: &Document) -> Vec<String> {
        let (mut value, mut names) = (Some(ConfigValue::root(document)), Vec::new());
        for name in self.table.prefix() {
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

    /// Fails if the table is known to have no such key. Some unknown keys can only be detected with
    /// a value.
    pub fn ensure_known(&self) -> Result<(), Diagnostic> {
        let mut shape = self.table.shape().clone();
        for name in &self.path {
            let Some(child) = shape.child(name) else {
                let error = self.unread_error(&self.path, &all_closest(name, shape.names()));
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
        // Only a dot before a digit is treated like this. Otherwise every misspelt field would look
        // like part of a dotted name.
        let path = &self.path;
        let starts_with_digit = |name: &String| name.starts_with(|c: char| c.is_ascii_digit());
        let start = path.iter().skip(1).position(starts_with_digit)?;
        let end =
            start + 1 + path[start + 1..].iter().take_while(|name| starts_with_digit(name)).count();
        let joined = [&path[..start], &[path[start..end].join(".")], &path[end..]].concat();
        if self.table.may_read(&joined) { Some(self.table.full_key(&joined)) } else { None }
    }

    /// The error for a key at `path` that nothing reads. `meant` has the names to suggest.
    pub fn unread_error(&self, path: &[String], meant: &[&str]) -> Diagnostic {
        let message = format!("nothing reads {}", quoted_key(&self.table.full_key(path)));
        let fix = did_you_mean(meant).unwrap_or("check the key's name".to_owned());
        Diagnostic::error(Problem::UnknownName, message).with_fix(fix)
    }

    /// Parses `text` as this key's value, and [checks](Self::check) it.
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
        if let Some(UnreadKey { path, meant, .. }) =
            self.table.unread_keys(value, &self.path, None).first()
        {
            return Err(self.unread_error(path, meant));
        }
        let unmerged = Merged::unmerged(&part);
        match unmerged.try_read(self.table) {
            // A custom error from the program's type about a whole table is ignored here. The table
            // may just be incomplete, with its other keys in other files.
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

    /// A part that sets only this key, and belongs to no source.
    pub fn part_with(&self, node: Node) -> Part {
        Part::new(Arc::new(Origin::unnamed()), Some(nested(&self.path, node)))
    }

    pub fn may_be_number(&self) -> bool {
        let wanted = self.table.shape().at(&self.path).map(|shape| shape.wanted());
        matches!(wanted, Some(Wanted::Number | Wanted::Any))
    }

    pub fn parse(&self, text: &str) -> Node {
        let unknown = Shape::Unknown { is_typed: self.table.is_typed() };
        from_text(text, &self.table.shape().at(&self.path).unwrap_or(unknown))
    }

    pub fn holds_secret(&self, node: &Node) -> bool {
        let (item, origin) = (nested(&[], node.clone()), Origin::unnamed());
        !self.table.secrets_in(&self.path, ConfigValue::from_origin(&item, &origin)).is_empty()
    }
}
