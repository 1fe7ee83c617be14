//! The `session` source: overrides that apply only to one session, from `Registry::for_session`.

use std::sync::Arc;

use super::overrides::warn_if_overridden;
use super::{Assignments, Inputs, Kind, Layer, Overrides, Query, Source, SourceInfo, SourceReader};
use crate::catalog::Catalog;
use crate::declare::Value;
use crate::report::Diagnostic;
use crate::tables::Tables;

pub(crate) struct Session(Arc<Assignments>);

impl SourceReader for Session {
    fn info() -> &'static SourceInfo {
        &const {
            SourceInfo {
                is_logged: true,
                ..SourceInfo::new("session", "the session", Kind::Explicit)
            }
        }
    }

    fn open(inputs: &Inputs, _: Option<&Self>) -> Self {
        Self(inputs.session.clone())
    }

    fn read(&self, query: &mut Query<'_>) {
        self.0.read(Source::Session, query, |name| {
            format!("start a session that does not set `{name}`")
        });
    }

    fn review(&self, own_row: &Layer<Value>, query: &Query<'_>) -> Option<Diagnostic> {
        warn_if_overridden(own_row, query)
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.0.warnings
    }
}

impl Assignments {
    pub fn add_for_session(
        &mut self,
        overrides: &Overrides,
        catalog: &Catalog,
        tables: &Tables,
    ) -> Result<(), Diagnostic> {
        self.add(overrides, catalog, tables, |info| {
            if !info.is_declared_by_host {
                return None;
            }
            Some(("belongs to the whole process", "set it when the program starts".to_owned()))
        })
    }
}

impl super::Sources {
    /// A copy of these sources with the session overrides of `inputs`. No file is read.
    pub fn for_session(&self, inputs: &Inputs) -> Self {
        Self { session: Arc::new(Session::open(inputs, None)), ..self.clone() }
    }
}
