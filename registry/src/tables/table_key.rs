//! One key of a table, as a command or an override names it.

use std::sync::Arc;

use super::shape::{Shape, Wanted};
use super::values::{from_text, nested};
use super::{Merged, Part, TableInfo, UnreadKey};
use crate::config::{ConfigValue, Document, Node, Origin};
use crate::report::{Diagnostic, Problem, all_closest, did_you_mean};
use crate::text::quoted_key;

/// A key that a table owns.
#[derive(Debug, Clone)]
pub(crate) struct TableKey {
    /// The table's position among the host's.
    pub position: usize,
    pub table: &'static TableInfo,
    /// From the table down.
    pub path: Vec<String>,
}

impl TableKey {
    pub fn name(&self) -> String {
        self.table.full_key(&self.path)
    }

    /// All its names from the top of the file, as `document` spells those that it has.
    pub fn names_in(&self, document: &Document) -> Vec<String> {
        let (mut value, mut names) = (Some(ConfigValue::root(document)), Vec::new());
        for name in self.table.prefix() {
            let other_spelling = |table: ConfigValue<'_>| {
                table.spellings(name).next().map(|(own, _)| own.to_owned())
            };
            let own = match value {
                Some(table) if table.exact_entry(name).is_none() && !self.table.is_typed() => {
                    other_spelling(table)
                }
                _ => None,
            };
            let own = own.unwrap_or(name.to_owned());
            value = value.and_then(|table| Some(table.exact_entry(&own)?.1));
            names.push(own);
        }
        names.extend(self.table.as_spelt_in(value, &self.path));
        names
    }

    /// Fails if the table has no such key, as far as can be told without a value.
    pub fn ensure_known(&self) -> Result<(), Diagnostic> {
        let mut shape = self.table.shape().clone();
        for name in &self.path {
            let Some(child) = shape.child(name) else {
                let error = self.unread(&self.path, &all_closest(name, shape.names()));
                return Err(match self.with_dotted_name() {
                    Some(key) => error
                        .with_fix(format!("put a name with a dot in quotes: {}", quoted_key(&key))),
                    None => error,
                });
            };
            shape = child;
        }
        Ok(())
    }

    /// The key that is meant if some of the names are one name with dots, as `gpt-4.1` is.
    fn with_dotted_name(&self) -> Option<String> {
        // Only a name that goes on with a digit is guessed, or each misspelt field would look like one.
        let path = &self.path;
        let goes_on = |name: &String| name.starts_with(|c: char| c.is_ascii_digit());
        let start = path.iter().skip(1).position(goes_on)?;
        let end = start + 1 + path[start + 1..].iter().take_while(|name| goes_on(name)).count();
        let joined = [&path[..start], &[path[start..end].join(".")], &path[end..]].concat();
        if self.table.may_read(&joined) { Some(self.table.full_key(&joined)) } else { None }
    }

    pub fn unread(&self, path: &[String], meant: &[&str]) -> Diagnostic {
        let message = format!("nothing reads {}", quoted_key(&self.table.full_key(path)));
        let fix = did_you_mean(meant).unwrap_or("check the key's name".to_owned());
        Diagnostic::error(Problem::UnknownName, message).with_fix(fix)
    }

    /// Reads `text` as this key's value, and checks what can be checked of it alone.
    pub fn read(&self, text: &str) -> Result<Node, Diagnostic> {
        self.ensure_known()?;
        let node = self.parse(text);
        self.check(&node)?;
        Ok(node)
    }

    /// Checks what can be checked of a value of this key alone.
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
            return Err(self.unread(path, meant));
        }
        let alone = Merged::unmerged(&part);
        match alone.try_read(self.table) {
            // A type's own words about a table may only mean that other layers have the rest of it.
            Err(error)
                if error.is_about_value_at(self.path.len())
                    && !(error.is_custom() && value.table().is_some()) =>
            {
                Err(error
                    .report(self.table, &alone)
                    .without_location()
                    .with_fix("give a value of that kind"))
            }
            _ => Ok(()),
        }
    }

    /// A part from nowhere that sets only this key.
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
