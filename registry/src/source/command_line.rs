//! `command-line`: `--enable`, `--disable` and `--set`, for one run.

use std::sync::Arc;

use super::overrides::warn_if_overridden;
use super::{
    Assignments, Inputs, Kind, Layer, Meaning, Options, Overrides, Provider, Query, Source,
};
use crate::catalog::Catalog;
use crate::declare::{Rule, Value};
use crate::report::Diagnostic;

pub(crate) struct CommandLine(Arc<Options>);

impl Provider for CommandLine {
    fn meaning() -> &'static Meaning {
        &const {
            Meaning {
                is_logged: true,
                ..Meaning::new("command-line", "the command line", Kind::Choice)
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

    fn review(&self, own: &Layer<Value>, query: &Query<'_>) -> Option<Diagnostic> {
        warn_if_overridden(own, query).filter(|_| query.inputs.session.get(query.index).is_none())
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.0.command_line.warnings
    }
}

impl Assignments {
    pub fn add_from_command_line(
        &mut self,
        overrides: &Overrides,
        catalog: &Catalog,
    ) -> Result<(), Diagnostic> {
        self.add(overrides, catalog, |info| {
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
        })
    }
}
