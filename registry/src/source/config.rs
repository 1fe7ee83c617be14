//! `config`: the user's own file.

use super::entries::Entries;
use super::{Credentials, EntryKind, Inputs, Kind, Meaning, Provider, Query, Source};
use crate::report::Diagnostic;

pub(crate) struct UserFile(Entries);

impl Provider for UserFile {
    fn meaning() -> &'static Meaning {
        &const {
            Meaning {
                entry: Some(EntryKind::Key),
                credentials: Credentials::TRUSTED_FILE,
                ..Meaning::new("config", "the config file", Kind::Choice)
            }
        }
    }

    /// The registry reads and watches this file itself, since it also saves it.
    fn open(inputs: &Inputs, _: Option<&Self>) -> Self {
        Self(Entries::new(inputs.config.clone(), Vec::new(), &inputs.catalog, Some("reset")))
    }

    fn read(&self, query: &mut Query<'_>) {
        let layer = self.0.layer(Source::Config, query);
        query.layers.extend(layer);
    }

    fn errors(&self) -> &[Diagnostic] {
        self.0.file.error.as_slice()
    }

    fn warnings(&self) -> &[Diagnostic] {
        &self.0.warnings
    }
}
