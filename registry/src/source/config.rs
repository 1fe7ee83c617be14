//! The `config` source: the user's own config file.

use super::config_layer::{ConfigLayer, Contents, LayerKind, MaySet, WhenBroken, Writers};
use super::{CredentialRules, EntryKind, Inputs, Kind, Source, SourceInfo, SourceReader};
use crate::declare::FileKind;

pub(super) static KIND: LayerKind = LayerKind {
    source: Source::Config,
    may_set: MaySet::All,
    when_broken: WhenBroken::Error,
    credential_rules: CredentialRules::TRUSTED_FILE,
    writers: Writers::Unchecked,
    is_read_by_host: true,
    reset: Some("reset"),
};

/// The kind of a file that is given to the `check` command. Messages about that file do not suggest
/// `reset`, because `reset` changes the user's real config file.
static CHECKED_KIND: LayerKind = LayerKind { reset: None, ..KIND };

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
        let is_checked = inputs.options.checked_path(FileKind::Config).is_some();
        let kind = if is_checked { &CHECKED_KIND } else { &KIND };
        Self([ConfigLayer::new(kind, contents, inputs)])
    }

    fn layers(&self) -> &[ConfigLayer] {
        &self.0
    }
}
