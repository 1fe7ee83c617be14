//! Works out which paths must be watched for a set of files.
//!
//! A file's contents also change when a symbolic link on the way to it is replaced, or when a
//! missing folder appears. The file's *route* is the list of all such paths, and each path in the
//! list is a *step*.

use std::fs;
use std::path::{Component, Path, PathBuf};

use notify::Event;

/// How many of a file's ancestor folders must be watched, in order to notice when one of them is
/// moved or removed.
///
/// - Linux needs all of them. A watch follows its folder when the folder is moved, and a removal is
///   reported only after every process has left the folder.
/// - Windows needs one, because it does not let a folder above a watched folder be renamed.
/// - macOS needs none. It watches paths, and each watch reports everything below its path.
const MAX_WATCHED_ANCESTORS: usize = if cfg!(any(target_os = "linux", target_os = "android")) {
    usize::MAX
} else if cfg!(windows) {
    1
} else {
    0
};

/// The combined route to all of `paths`, with the ancestor folders that this system needs. The
/// result is sorted and has no duplicates.
pub(super) fn route_to_all(paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut route: Vec<_> = paths.iter().flat_map(|path| route_to(path)).collect();
    // Only a watch on its parent is sure to report that a folder was moved or removed.
    let ancestors: Vec<_> = route
        .iter()
        .flat_map(|step| step.ancestors().skip(1).take(MAX_WATCHED_ANCESTORS))
        .map(Path::to_owned)
        .collect();
    route.extend(ancestors);
    route.sort();
    route.dedup();
    route
}

/// Whether `event` may affect a step of `route`. A step named `*` stands for every file in its
/// folder.
pub(super) fn is_relevant(event: &Event, route: &[PathBuf]) -> bool {
    let is_on_route = |path: &PathBuf| {
        route.iter().any(|step| step.starts_with(path) || *step == path.with_file_name("*"))
    };
    event.need_rescan() || event.paths.iter().any(is_on_route)
}

/// The route to `path`: each symbolic link on the way, and then the file itself. If part of the
/// path is missing, the route ends at the first missing part.
pub(super) fn route_to(path: &Path) -> Vec<PathBuf> {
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
            // A Windows prefix such as `\\?\C:` is not a folder by itself, so continue to the root
            // after it.
            Err(_) if matches!(component, Component::Prefix(_)) || reached.is_dir() => after,
            Err(_) => break,
        };
    }
    route.push(reached);
    route
}
