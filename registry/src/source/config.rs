//! The `config` source: the user's own config file.

use super::config_layer::{ConfigLayer, Contents, LayerKind, MaySet, Writers};
use super::{CredentialRules, EntryKind, Inputs, Kind, Source, SourceInfo, SourceReader};
use crate::declare::FileKind;

pub(super) static KIND: LayerKind = LayerKind {
    source: Source::Config,
    may_set: MaySet::All,
    credential_rules: CredentialRules::TRUSTED_FILE,
    writers: Writers::Unchecked,
    is_read_by_host: true,
    reset: Some("reset"),
};

/// The kind to use when the `check` command is given a config file. Messages about that file do not
/// suggest `reset`, because `reset` changes the user's real config file.
static KIND_FOR_CHECK: LayerKind = LayerKind { reset: None, ..KIND };

pub(crate) struct UserFile([ConfigLayer; 1]);

impl SourceReader for UserFile {
    fn info() -> &'static SourceInfo {
        &const {
            SourceInfo {
                entry: Some(EntryKind::Key),
                ..SourceInfo::new("config", "the config file", Kind::Explicit)
            }
        }
    }

    /// Reads no file. The registry has already read the user's config file, because the registry is
    /// also responsible for saving that file.
    fn open(inputs: &Inputs, _: Option<&Self>) -> Self {
        let contents = Contents::new(inputs.config.clone(), inputs.config_name());
        let is_for_check = inputs.options.checked_path(FileKind::Config).is_some();
        let kind = if is_for_check { &KIND_FOR_CHECK } else { &KIND };
        Self([ConfigLayer::new(kind, contents, inputs)])
    }

    fn layers(&self) -> &[ConfigLayer] {
        &self.0
    }
}
