//! One log, as its writers see it.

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
    sink: PerProcess<Arc<Sink>>,
}

impl Log {
    pub fn new(options: FileOptions, flusher: Arc<Flusher<Sink>>, alarm: Arc<Alarm>) -> Arc<Self> {
        let log = Arc::new(Self { options, flusher, alarm, sink: PerProcess::new() });
        // Create the sink now, so that the exit hook knows of it even if the first line is logged
        // after that hook has run.
        log.sink();
        log
    }

    pub fn path(&self) -> &Path {
        &self.options.path
    }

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
