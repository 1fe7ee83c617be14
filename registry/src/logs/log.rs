//! One log that events can be written to: the global log, or a session's log.

use std::path::Path;
use std::sync::Arc;

use super::alarm::Alarm;
use super::exit;
use super::file::{FileOptions, RotatingFile};
use super::flusher::Flusher;
use super::fork::PerProcess;
use super::sink::Sink;

pub(super) struct Log {
    options: FileOptions,
    flusher: Arc<Flusher<Sink>>,
    alarm: Arc<Alarm>,
    /// The buffer of lines that are not written yet. A forked child makes its own buffer.
    sink: PerProcess<Arc<Sink>>,
}

impl Log {
    pub fn new(options: FileOptions, flusher: Arc<Flusher<Sink>>, alarm: Arc<Alarm>) -> Arc<Self> {
        let log = Arc::new(Self { options, flusher, alarm, sink: PerProcess::new() });
        // Create the sink now, so that the sink is registered with the exit hook. The log's first
        // line may come after the hook has run. That line reaches the file only if the hook has
        // turned buffering off.
        log.sink();
        log
    }

    pub fn path(&self) -> &Path {
        &self.options.path
    }

    /// The sink of this process, which is created on first use.
    #[inline]
    pub fn sink(&self) -> &Arc<Sink> {
        self.sink.get_or_init(|| {
            let file = RotatingFile::new(self.options.clone());
            let sink = Sink::new(file, self.flusher.clone(), self.alarm.clone());
            exit::register(&sink);
            sink
        })
    }
}
