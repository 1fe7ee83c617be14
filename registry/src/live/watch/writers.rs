//! Follows which watched files have been written to and not yet closed. For a file of another user,
//! such as a policy, these events are the only sign of a writer. Only Linux reports a close.

use std::collections::HashMap;
use std::path::PathBuf;

use notify::event::ModifyKind;
use notify::{Event, EventKind};

use crate::files::SeenWriter;

#[derive(Default)]
pub(super) struct OpenWriters(HashMap<PathBuf, SeenWriter>);

impl OpenWriters {
    pub fn update(&mut self, event: &notify::Result<Event>) {
        let event = match event {
            Ok(event) if !event.need_rescan() => event,
            // Events were lost, and a close may be among them.
            _ => return self.0.clear(),
        };
        for path in &event.paths {
            match event.kind {
                EventKind::Modify(ModifyKind::Data(_)) => {
                    if let Ok(writer) = SeenWriter::of(path) {
                        self.0.insert(path.clone(), writer);
                    }
                }
                EventKind::Modify(ModifyKind::Metadata(_)) => {}
                // The file was closed, or the file or one of its folders was moved or removed.
                _ => self.0.retain(|file, _| !file.starts_with(path)),
            }
        }
    }
}
