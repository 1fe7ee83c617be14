//! Works out which paths must be watched for a set of files.
//!
//! A file's contents also change when a symbolic link on the way to it is replaced, or when a
//! missing folder appears. The file's *route* is the list of all such paths, and each path in the
//! list is a *step*.

use std::fs;
use std::path::{Component, Path, PathBuf};

use notify::Event;

use crate::files::is_null_device;

/// How many of a file's ancestor folders must be watched, in order to notice when an ancestor is
/// moved or removed.
///
/// - On Linux, all ancestors must be watched. A watch follows its folder when the folder is moved,
///   and a removal is reported only after every process has left the folder.
/// - On Windows, one ancestor is enough. Windows refuses to rename a folder that contains a watched
///   folder.
/// - On macOS, ancestors need no watch. macOS watches paths, and each watch reports everything
///   below its path.
const MAX_WATCHED_ANCESTORS: usize = if cfg!(any(target_os = "linux", target_os = "android")) {
    usize::MAX
} else if cfg!(windows) {
    1
} else {
    0
};

/// The combined route to all of `paths`, plus the ancestor folders that must be watched on this
/// operating system. The result is sorted and has no duplicates.
pub(super) fn route_to_all(paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut route: Vec<_> = paths.iter().flat_map(|path| route_to(path)).collect();
    // To be sure of noticing that a folder was moved or removed, watch the folder's parent.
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

/// Whether `event` may affect a step of `route`. A step named `*` matches every file in its folder.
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
    let (mut current_path, mut remaining_path) = (PathBuf::new(), path.to_owned());
    while route.len() < MAX_LINKS {
        let mut components = remaining_path.components();
        let Some(component) = components.next() else { break };
        let after_component = components.as_path().to_owned();
        if component == Component::ParentDir {
            current_path.pop();
        } else {
            current_path.push(component);
        }
        remaining_path = match fs::read_link(&current_path) {
            Ok(target) => {
                route.push(current_path.clone());
                current_path.pop();
                target.join(after_component)
            }
            // A Windows prefix such as `\\?\C:` is not a folder by itself, so continue to the root
            // after it.
            Err(_) if matches!(component, Component::Prefix(_)) || current_path.is_dir() => {
                after_component
            }
            Err(_) => break,
        };
    }
    // Every program writes to /dev/null, and none of that changes what is read from it.
    if !is_null_device(&current_path) {
        route.push(current_path);
    }
    route
}
