//! Reloading when a file changes on the disk.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};
use std::{fs, mem};

use notify::event::ModifyKind;
use notify::{Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;

use super::{Registry, record};
use crate::files::{folder_of, is_mount_point};
use crate::report::{Diagnostic, Location, Problem};

/// A save is several events, so a reload waits for this much quiet.
const QUIET: Duration = Duration::from_millis(50);
/// Saves in quick succession put a reload off no longer than this.
const MAX_DELAY: Duration = Duration::from_millis(100);

/// How many of the folders above a file can be moved or removed unheard, unless they are watched for.
///
/// Linux watches a folder, whatever its path becomes, and reports its removal only once no process
/// is in it. Windows lets no folder above a watched one be renamed. macOS watches paths, and each
/// watch there hears all that happens below it.
const FOLDERS_ABOVE: usize = if cfg!(any(target_os = "linux", target_os = "android")) {
    usize::MAX
} else if cfg!(windows) {
    1
} else {
    0
};

enum Message {
    Changed(EventKind),
    Stop,
}

/// Keeps a registry in step with its files until it is dropped.
#[derive(Debug)]
#[must_use = "watching stops when this is dropped"]
pub struct Watcher(Option<Sender<Message>>);

impl Registry {
    /// [Reloads](Self::reload) whenever another process or an editor changes one of the files. None
    /// of them need exist yet, nor their folders. Needs the cargo feature `watch`.
    ///
    /// # Errors
    /// If the system refuses the watch, as at its limit on them.
    pub fn watch(&self) -> Result<Watcher, Diagnostic> {
        let paths = self.watched_paths();
        let Some(path) = paths.first() else {
            return Ok(Watcher(None));
        };
        let (sender, messages) = mpsc::channel();
        let route = Arc::new(Mutex::new(Vec::new()));
        let (events, watched) = (sender.clone(), route.clone());
        // Filtered here, so that a busy neighbour fills no queue. An error means that events were lost.
        let forward = move |event: notify::Result<Event>| match event {
            Ok(event) if !is_relevant(&event, &watched.lock()) => {}
            event => drop(
                events.send(Message::Changed(event.map_or(EventKind::Any, |event| event.kind))),
            ),
        };
        // Without opens and reads, or each reload would cause the next.
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let system =
            RecommendedWatcher::new(forward, config).map_err(|error| cannot_watch(path, &error))?;
        let reloaded = self.deliver_in_background().map_err(|error| cannot_watch(path, &error))?;
        let mut watch =
            Watch { registry: self.clone(), paths: paths.clone(), route, system, reloaded };
        watch.follow_route()?;
        let thread = thread::Builder::new().name("config-watcher".into());
        thread.spawn(move || watch.run(&messages)).map_err(|error| cannot_watch(path, &error))?;
        Ok(Watcher(Some(sender)))
    }

    fn watched_paths(&self) -> Vec<PathBuf> {
        let snapshot = self.snapshot();
        let layers = snapshot.layers().chain(snapshot.present_layers());
        let mut paths = Vec::from_iter(layers.filter_map(|layer| Some(layer.path()?.to_owned())));
        for (_, source) in snapshot.sources.iter() {
            paths.extend(source.watched_paths(&snapshot.inputs));
        }
        paths.sort();
        paths.dedup();
        paths
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        // Not joined: a subscriber may be waiting for the thread that drops this.
        if let Some(sender) = &self.0 {
            let _already_ended = sender.send(Message::Stop);
        }
    }
}

struct Watch {
    registry: Registry,
    paths: Vec<PathBuf>,
    route: Arc<Mutex<Vec<PathBuf>>>,
    system: RecommendedWatcher,
    reloaded: SyncSender<()>,
}

impl Watch {
    fn run(mut self, messages: &Receiver<Message>) {
        // When the unread changes began, and when to read them. The first reload catches a change
        // between loading and watching.
        let mut unread = Some((Instant::now(), Instant::now() + QUIET));
        loop {
            let message = match unread {
                Some((_, due)) if due <= Instant::now() => Err(RecvTimeoutError::Timeout),
                Some((_, due)) => {
                    messages.recv_timeout(due.saturating_duration_since(Instant::now()))
                }
                None => messages.recv().map_err(RecvTimeoutError::from),
            };
            let kind = match message {
                Ok(Message::Changed(kind)) => kind,
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    unread = None;
                    let _among_the_diagnostics = self.registry.reload_without_delivery();
                    let _already_asked = self.reloaded.try_send(());
                    // A file that is new to the list may have changed before its watch began.
                    let paths = self.registry.watched_paths();
                    if mem::replace(&mut self.paths, paths) != self.paths {
                        self.follow_route().unwrap_or_else(|error| record::diagnostic(&error));
                        unread = Some((Instant::now(), Instant::now() + QUIET));
                    }
                    continue;
                }
            };
            if !matches!(kind, EventKind::Modify(ModifyKind::Data(_)))
                && let Err(error) = self.follow_route()
            {
                record::diagnostic(&error);
            }
            let now = Instant::now();
            let began = unread.map_or(now, |(began, _)| began);
            unread = Some((began, (now + QUIET).min(began + MAX_DELAY)));
        }
    }

    /// Watches folders, since a file that is replaced takes its own watch with it.
    fn follow_route(&mut self) -> Result<(), Diagnostic> {
        let own_route = self.registry.config_path().map(route_to).unwrap_or_default();
        let is_ours = |step: &PathBuf| own_route.contains(step);
        loop {
            let route = self.route();
            let earlier = mem::replace(&mut *self.route.lock(), route.clone());
            let mut outcome = Ok(());
            for step in &route {
                match self.system.watch(folder_of(step), RecursiveMode::NonRecursive) {
                    // A folder further up may be closed to the user, and is no reason to fail.
                    Err(error) if is_ours(step) || !is_denied(&error) => {
                        outcome = outcome.and(Err(cannot_watch(step, &error)));
                    }
                    _ => {}
                }
                // Writes to a file that is mounted alone are not reported to the folder around it.
                if step.is_file() && is_mount_point(step) {
                    let _reported_for_the_folder =
                        self.system.watch(step, RecursiveMode::NonRecursive);
                }
            }
            for old in earlier.iter().map(|step| folder_of(step)) {
                if !route.iter().any(|step| folder_of(step) == old) {
                    let _already_gone = self.system.unwatch(old);
                }
            }
            // Otherwise something moved before its watch began.
            if route == self.route() {
                return outcome;
            }
        }
    }

    fn route(&self) -> Vec<PathBuf> {
        let mut route: Vec<_> = self.paths.iter().flat_map(|path| route_to(path)).collect();
        // Only the folder around a watched one is sure to hear that it was moved or removed.
        let folders = route.iter().flat_map(|step| step.ancestors().skip(1).take(FOLDERS_ABOVE));
        let folders: Vec<_> = folders.map(Path::to_owned).collect();
        route.extend(folders);
        route.sort();
        route.dedup();
        route
    }
}

fn is_denied(error: &notify::Error) -> bool {
    matches!(&error.kind, notify::ErrorKind::Io(error) if error.kind() == std::io::ErrorKind::PermissionDenied)
}

fn is_relevant(event: &Event, route: &[PathBuf]) -> bool {
    let is_on_route = |path: &PathBuf| {
        route.iter().any(|step| step.starts_with(path) || *step == path.with_file_name("*"))
    };
    event.need_rescan() || event.paths.iter().any(is_on_route)
}

/// The names that decide what `path` holds: each symbolic link on the way, and last the file
/// itself or the first thing that is missing.
fn route_to(path: &Path) -> Vec<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut route = Vec::new();
    let (mut reached, mut rest) = (PathBuf::new(), path.to_owned());
    while route.len() < MAX_LINKS {
        let mut components = rest.components();
        let Some(component) = components.next() else { break };
        let after = components.as_path().to_owned();
        if component == Component::ParentDir {
            reached.pop();
        } else {
            reached.push(component);
        }
        rest = match fs::read_link(&reached) {
            Ok(target) => {
                route.push(reached.clone());
                reached.pop();
                target.join(after)
            }
            // A prefix such as `\\?\C:` is no folder until the root has followed it.
            Err(_) if matches!(component, Component::Prefix(_)) || reached.is_dir() => after,
            Err(_) => break,
        };
    }
    route.push(reached);
    route
}

fn cannot_watch(path: &Path, error: &dyn std::error::Error) -> Diagnostic {
    Diagnostic::error(Problem::Io, format!("cannot watch the file for changes: {error}"))
        .at(Location::file(path))
        .with_fix("check that its folder is readable, or raise the system's limit on watches")
}
