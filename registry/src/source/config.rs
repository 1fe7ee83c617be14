//! The source `config`: the user's own config file.

use super::config_layer::{ConfigLayer, Contents, LayerKind, MaySet, WhenBroken, Writers};
use super::{Credentials, EntryKind, Inputs, Kind, Source, SourceInfo, SourceReader};
use crate::declare::FileKind;

pub(super) static KIND: LayerKind = LayerKind {
    source: Source::Config,
    may_set: MaySet::All,
    when_broken: WhenBroken::Error,
    credentials: Credentials::TRUSTED_FILE,
    writers: Writers::Unchecked,
    is_read_by_host: true,
    reset: Some("reset"),
};

/// The kind of a file that is given to the `check` command. Its messages do not suggest `reset`,
/// which would change the user's real file and not the checked one.
static CHECKED_KIND: LayerKind = LayerKind { reset: None, ..KIND };

pub(crate) struct UserFile([ConfigLayer; 1]);

impl SourceReader for UserFile {
    fn info() -> &'static SourceInfo {
        &const {
            SourceInfo {
                entry: Some(EntryKind::Key),
                ..SourceInfo::new("config", "the config file", Kind::Choice)
            }
        }
    }

    /// This reads no file. The registry reads the user's file itself, since it also saves it.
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
