//! The `command-line` source: the options `--enable`, `--disable` and `--set`, which apply to one
//! run.

use std::sync::Arc;

use super::overrides::warn_if_overridden;
use super::{
    Assignments, Inputs, Kind, Layer, Options, Overrides, Query, Source, SourceInfo, SourceReader,
    TableQuery,
};
use crate::catalog::Catalog;
use crate::config::Item;
use crate::declare::{Rule, Value};
use crate::report::{Diagnostic, Problem};
use crate::tables::{Part, TableKey, Tables};
use crate::text::quoted_key;

pub(crate) struct CommandLine(Arc<Options>);

impl SourceReader for CommandLine {
    fn info() -> &'static SourceInfo {
        &const {
            SourceInfo {
                is_logged: true,
                ..SourceInfo::new("command-line", "the command line", Kind::Explicit)
            }
        }
    }

    fn open(inputs: &Inputs, _: Option<&Self>) -> Self {
        Self(inputs.options.clone())
    }

    fn read(&self, query: &mut Query<'_>) {
        let undo = |name: &str| format!("leave `{name}` off the command line");
        self.0.command_line.read(Source::CommandLine, query, undo);
    }

    fn table_parts(&self, query: &TableQuery<'_>) -> Vec<Part> {
        self.0.command_line.table_parts(query.position, Source::CommandLine)
    }

    fn review(&self, own_row: &Layer<Value>, query: &Query<'_>) -> Option<Diagnostic> {
        // A session overrides the command line on purpose, so no warning is needed.
        if query.inputs.session.get(query.index).is_some() {
            return None;
        }
        warn_if_overridden(own_row, query)
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.0.command_line.warnings
    }
}

impl Assignments {
    /// Checks and adds overrides from the command line. Fails if an override sets a secret or the
    /// home folder.
    pub fn add_from_command_line(
        &mut self,
        overrides: &Overrides,
        catalog: &Catalog,
        tables: &Tables,
    ) -> Result<(), Diagnostic> {
        let first_new_key = self.keys.len();
        self.add(overrides, catalog, tables, |info| {
            let cause = match info.rule {
                Rule::Home => "is needed before the command line is read",
                _ if info.is_secret() => "is a secret, and other users can read a command line",
                _ => return None,
            };
            let fix = match info.variable() {
                Some(variable) => format!("set the variable {variable} instead"),
                None => {
                    let command = catalog.host().command_line(&format!("set {} -", info.name()));
                    format!("save it with `{command}` instead")
                }
            };
            Some((cause, fix))
        })?;
        let holds_secret = |(key, item): &&(TableKey, Option<Item>)| {
            item.as_ref().is_some_and(|item| key.holds_secret(&item.value))
        };
        match self.keys[first_new_key..].iter().find(holds_secret) {
            None => Ok(()),
            Some((key, _)) => {
                let message = format!(
                    "{} takes a secret, and other users can read a command line",
                    quoted_key(&key.name())
                );
                let command = catalog.host().command_line(&format!("set {} -", key.name()));
                Err(Diagnostic::error(Problem::InvalidValue, message)
                    .with_fix(format!("save it with `{command}` instead")))
            }
        }
    }
}
