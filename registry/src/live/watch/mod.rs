//! Reloads a registry when one of its files changes on the disk.
//!
//! Watching the file alone is not enough. A file's *route* lists every path that can affect the
//! file, such as a symbolic link that leads to it. Each path on a route is a *step*.
//!
//! On Linux a write to any file directly in a folder on a route, such as `~`, wakes the watcher for
//! a moment. On macOS the system reports every write below a watched folder, which costs some time
//! during a large build. notify's kqueue back end would avoid that, but its cargo feature would
//! also take FSEvents away from the host's own watchers.

mod route;
#[cfg(target_os = "linux")]
mod writers;

use std::collections::BTreeSet;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use notify::event::ModifyKind;
use notify::{Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;

use self::route::{is_relevant, route_to, route_to_all};
use super::Registry;
use crate::files::{folder_of, is_mount_point};
use crate::model::{Diagnostic, Location, Problem};

/// One save causes several events, so a reload waits until no event has come for this long.
const QUIET_PERIOD: Duration = Duration::from_millis(50);
/// The longest that a steady stream of events can delay a reload.
const MAX_DELAY: Duration = Duration::from_millis(100);

enum Message {
    Changed(EventKind),
    Stop,
}

/// Keeps a registry up to date with its files, until it is dropped. See [`Registry::watch`].
#[derive(Debug)]
#[must_use = "watching stops when this is dropped"]
pub struct Watcher(Option<Sender<Message>>);

impl Registry {
    /// [Reloads](Self::reload) the registry whenever another process or an editor changes one of
    /// its files. The files and their folders need not exist yet. This needs the cargo feature
    /// `watch`.
    ///
    /// It follows saves in place, renames, deletion, symbolic links, and folders that appear or are
    /// replaced. Values are current within 500 ms, even with a subscriber that blocks. A broken
    /// file keeps its last good values, and a missing or empty config file means the defaults.
    /// Variables and manifests are read only at the start.
    ///
    /// The system sends no events for changes from another machine on NFS or SMB, or from Windows
    /// under WSL's `/mnt/c`. There, call [`reload`](Self::reload) on a timer.
    ///
    /// # Errors
    /// If the operating system refuses to watch the files, for example because the system's limit
    /// on watches has been reached.
    pub fn watch(&self) -> Result<Watcher, Diagnostic> {
        let paths = self.watched_paths();
        let Some(path) = paths.first() else {
            return Ok(Watcher(None));
        };
        let (sender, messages) = mpsc::channel();
        let route = Arc::new(Mutex::new(Vec::new()));
        let (event_sender, watched_route) = (sender.clone(), route.clone());
        #[cfg(target_os = "linux")]
        let mut open_writers = writers::OpenWriters::default();
        let forward = move |event: notify::Result<Event>| {
            let kind = match &event {
                Ok(event) if is_relevant(event, &watched_route.lock()) => event.kind,
                // Events about other files are dropped here, so that they cannot fill the queue.
                Ok(_) => return,
                // An error means that events were lost, so anything may have changed.
                Err(_) => EventKind::Any,
            };
            #[cfg(target_os = "linux")]
            open_writers.update(&event);
            // Sending fails only after the worker has stopped.
            let _ = event_sender.send(Message::Changed(kind));
        };
        // `CORE` leaves out the events for opening and reading a file. With those events, each
        // reload would cause another reload. A writer's close is needed, since a file counts only
        // once it has no writer.
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let config = notify::Config::default().with_event_kinds(kinds);
        let os_watcher =
            RecommendedWatcher::new(forward, config).map_err(|error| cannot_watch(path, &error))?;
        let delivery_requests =
            self.spawn_delivery_thread().map_err(|error| cannot_watch(path, &error))?;
        let mut worker = Worker {
            registry: self.clone(),
            paths: paths.clone(),
            route,
            os_watcher,
            delivery_requests,
        };
        worker.update_watches()?;
        let thread = thread::Builder::new().name("config-watcher".into());
        thread.spawn(move || worker.run(&messages)).map_err(|error| cannot_watch(path, &error))?;
        Ok(Watcher(Some(sender)))
    }

    fn watched_paths(&self) -> Vec<PathBuf> {
        let snapshot = self.snapshot();
        let layers = snapshot.layers().chain(snapshot.present_layers());
        let mut paths = Vec::from_iter(layers.filter_map(|layer| Some(layer.path()?.to_owned())));
        paths.extend(snapshot.layers.watched_paths(&snapshot.inputs));
        if let Some(target) = snapshot.rollout().and_then(|status| status.target.as_ref()) {
            paths.extend(target.cache.watched().into_iter().chain([&target.installation]).cloned());
        }
        paths.sort();
        paths.dedup();
        paths
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        // Waiting for the worker thread to end could deadlock, because a subscriber may be waiting
        // for the thread that drops the watcher.
        if let Some(sender) = &self.0 {
            // Sending fails only if the worker has already stopped.
            let _ = sender.send(Message::Stop);
        }
    }
}

/// The background thread that receives file events and reloads the registry.
struct Worker {
    registry: Registry,
    /// The files that the registry reads.
    paths: Vec<PathBuf>,
    /// Every path whose change can affect a file in `paths`. See the module [`route`].
    route: Arc<Mutex<Vec<PathBuf>>>,
    os_watcher: RecommendedWatcher,
    /// A message on this channel makes another thread call the subscribers.
    delivery_requests: SyncSender<()>,
}

/// A reload that is delayed until no more events arrive.
#[derive(Clone, Copy)]
struct PendingReload {
    first_event: Instant,
    due: Instant,
}

impl PendingReload {
    fn new() -> Self {
        let now = Instant::now();
        Self { first_event: now, due: now + QUIET_PERIOD }
    }

    /// Delays the reload after another event, up to [`MAX_DELAY`] after the first event.
    fn postponed(self) -> Self {
        let due = (Instant::now() + QUIET_PERIOD).min(self.first_event + MAX_DELAY);
        Self { due, ..self }
    }
}

impl Worker {
    fn run(mut self, messages: &Receiver<Message>) {
        // Start with a reload, in case a file changed between loading and watching.
        let mut pending = Some(PendingReload::new());
        let mut route_may_have_moved = false;
        loop {
            let message = match pending {
                Some(reload) if reload.due <= Instant::now() => Err(RecvTimeoutError::Timeout),
                Some(reload) => {
                    messages.recv_timeout(reload.due.saturating_duration_since(Instant::now()))
                }
                None => messages.recv().map_err(RecvTimeoutError::from),
            };
            match message {
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return,
                Ok(Message::Changed(kind)) => {
                    // Unless the event is a plain write, a folder or a link may have moved.
                    route_may_have_moved |= !matches!(
                        kind,
                        EventKind::Modify(ModifyKind::Data(_)) | EventKind::Access(_)
                    );
                    pending =
                        Some(pending.map_or_else(PendingReload::new, PendingReload::postponed));
                }
                Err(RecvTimeoutError::Timeout) => {
                    // The watches move first, so that the reload sees whatever they have missed.
                    if mem::take(&mut route_may_have_moved) {
                        self.update_watches_or_log();
                    }
                    pending = self.reload();
                }
            }
        }
    }

    /// Reloads the registry. Returns `Some` if a second reload is needed.
    fn reload(&mut self) -> Option<PendingReload> {
        // The error can be ignored, because the reload also adds it to the diagnostics.
        let _ = self.registry.reload_without_delivery();
        // If the channel is full, a delivery has already been requested.
        let _ = self.delivery_requests.try_send(());

        let paths = self.registry.watched_paths();
        if paths == self.paths {
            return None;
        }
        self.paths = paths;
        self.update_watches_or_log();
        // A newly listed file may have changed before its watch began, so reload once more.
        Some(PendingReload::new())
    }

    fn update_watches_or_log(&mut self) {
        if let Err(error) = self.update_watches() {
            #[cfg(feature = "logs")]
            crate::logs::record::diagnostic(&error);
        }
    }

    /// Watches the folder of each path on the current route, and stops watching other folders.
    ///
    /// Folders are watched instead of files, because a watch on a file ends when the file is
    /// replaced.
    fn update_watches(&mut self) -> Result<(), Diagnostic> {
        let config_route = self.registry.config_path().map(route_to).unwrap_or_default();
        loop {
            let route = route_to_all(&self.paths);
            let previous_route = mem::replace(&mut *self.route.lock(), route.clone());
            let mut outcome = Ok(());
            let mut folders = BTreeSet::new();
            for step in &route {
                let is_new_folder = folders.insert(folder_of(step));
                if (is_new_folder || config_route.contains(step))
                    && let Err(error) =
                        self.os_watcher.watch(folder_of(step), RecursiveMode::NonRecursive)
                {
                    // The user may lack permission for some folders, such as those far above a
                    // file. A missing permission is an error only on the route to the user's own
                    // config file.
                    let is_failure = config_route.contains(step) || !is_permission_denied(&error);
                    if is_failure && outcome.is_ok() {
                        outcome = Err(cannot_watch(step, &error));
                    }
                }
                // A file that is a mount point needs its own watch, because a watch on the folder
                // does not report writes to such a file.
                if step.is_file() && is_mount_point(step) {
                    // Ignore an error, because watching the folder would have failed in the same
                    // way.
                    let _ = self.os_watcher.watch(step, RecursiveMode::NonRecursive);
                }
            }
            let previous_folders =
                BTreeSet::from_iter(previous_route.iter().map(|step| folder_of(step)));
            for folder in previous_folders.difference(&folders) {
                // This fails if the folder no longer exists, and then its watch is gone too.
                let _ = self.os_watcher.unwatch(folder);
            }
            // If the route has changed meanwhile, something moved before its watch began, so try
            // again.
            if route == route_to_all(&self.paths) {
                return outcome;
            }
        }
    }
}

fn is_permission_denied(error: &notify::Error) -> bool {
    matches!(&error.kind, notify::ErrorKind::Io(error) if error.kind() == std::io::ErrorKind::PermissionDenied)
}

fn cannot_watch(path: &Path, error: &dyn std::error::Error) -> Diagnostic {
    Diagnostic::error(Problem::Io, format!("cannot watch the file for changes: {error}"))
        .at(Location::file(path))
        .with_fix("check that its folder is readable, or raise the system's limit on watches")
}
