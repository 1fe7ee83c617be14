//! `config`: the user's own file.

use super::config_layer::{ConfigLayer, Contents, LayerKind, MaySet, WhenBroken, Writers};
use super::{Credentials, EntryKind, Inputs, Kind, Meaning, Provider, Source};

pub(super) static KIND: LayerKind = LayerKind {
    source: Source::Config,
    may_set: MaySet::All,
    when_broken: WhenBroken::Error,
    credentials: Credentials::TRUSTED_FILE,
    writers: Writers::Unchecked,
    is_read_by_host: true,
    reset: Some("reset"),
};

pub(crate) struct UserFile([ConfigLayer; 1]);

impl Provider for UserFile {
    fn meaning() -> &'static Meaning {
        &const {
            Meaning {
                entry: Some(EntryKind::Key),
                ..Meaning::new("config", "the config file", Kind::Choice)
            }
        }
    }

    /// The registry reads this file itself, since it also saves it.
    fn open(inputs: &Inputs, _: Option<&Self>) -> Self {
        let contents = Contents::new(inputs.config.clone(), inputs.config_name());
        Self([ConfigLayer::new(&KIND, contents, inputs)])
    }

    fn layers(&self) -> &[ConfigLayer] {
        &self.0
    }
}
