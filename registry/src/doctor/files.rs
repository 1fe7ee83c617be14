//! Checks that the config file and the logs are writable. These checks write nothing.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use crate::files::{follow_links, is_mount_point, is_null_device};
use crate::load::Layer;
use crate::model::{Diagnostic, Location, Problem, Severity, Source};
use crate::resolve::Snapshot;

/// Reports a read-only config file, and each required folder that is not writable.
pub(super) fn check(snapshot: &Snapshot, log_path: Option<&Path>) -> Vec<Diagnostic> {
    let read_only_finding = read_only_config(snapshot);

    // Each folder that must be writable, with the action that needs it.
    let mut needed_folders = Vec::new();
    if let Ok(home) = &snapshot.inputs.options.home {
        needed_folders.push((home.to_owned(), "write in the home"));
    }
    // A file that is itself a mount point is saved in place, which needs no writable folder.
    if read_only_finding.is_none()
        && let Some(path) = config_path(snapshot)
        && let Ok(target) = follow_links(path)
        && !is_mount_point(&target)
        && !is_null_device(&target)
        && let Some(folder) = target.parent()
    {
        needed_folders.push((folder.to_owned(), "save the config file"));
    }
    if let Some(folder) = log_path.and_then(Path::parent) {
        needed_folders.push((folder.to_owned(), "write the logs"));
    }

    // A missing folder would be created, so check the nearest existing folder above it instead.
    let mut existing_folders = BTreeMap::new();
    for (folder, action) in &needed_folders {
        if let Some(existing_folder) =
            folder.ancestors().find(|path| path.symlink_metadata().is_ok())
        {
            existing_folders.entry(existing_folder).or_insert(*action);
        }
    }

    let mut findings = Vec::new();
    for (folder, action) in existing_folders {
        if let Err(error) = ensure_writable(folder) {
            findings.push(Diagnostic::io(action, folder, &error));
        }
    }
    findings.extend(read_only_finding);
    findings
}

pub(super) fn config_path(snapshot: &Snapshot) -> Option<&Path> {
    snapshot.layers.of(Source::Config).iter().find_map(Layer::path)
}

/// Reports a read-only config file. Nix and dotfiles managers make the file read-only on purpose.
/// So the fix suggests a drop-in (an extra config file) instead of `chmod`.
fn read_only_config(snapshot: &Snapshot) -> Option<Diagnostic> {
    let path = config_path(snapshot)?;
    let advice = snapshot.advice_for_read_only_config()?;
    if !path.metadata().ok()?.permissions().readonly() {
        return None;
    }
    let target = follow_links(path).ok()?;
    // `check` skips the config file's folder if we return a finding. So if the file links into a
    // read-only folder, we must report that error here.
    let in_read_only_folder = target != path && ensure_writable(target.parent()?).is_err();
    let severity = if in_read_only_folder { Severity::Error } else { Severity::Note };
    let finding = Diagnostic::error(Problem::Io, "the file is read-only, so nothing can be saved");
    Some(finding.with_severity(severity).at(Location::file(path)).with_fix(advice))
}

/// Fails unless `folder` is a folder in which we can create files and take a lock.
fn ensure_writable(folder: &Path) -> io::Result<()> {
    let metadata = folder.metadata()?;
    if !metadata.is_dir() {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    // The remaining checks are only for Unix, because on Windows a folder's read-only attribute has
    // no effect.
    #[cfg(unix)]
    {
        use crate::files::{FolderLock, Obstacle};
        use rustix::fs::{Access, access};
        let writable = if metadata.permissions().readonly() {
            Err(io::ErrorKind::PermissionDenied.into())
        } else {
            access(folder, Access::WRITE_OK | Access::EXEC_OK).map_err(io::Error::from)
        };
        writable.map_err(|error| Obstacle::in_folder(folder, error))?;
        FolderLock::probe(folder)?;
    }
    Ok(())
}
