//! Whether a save and a log line would get through, and the room that the logs take.
//! Nothing is written to find out.

use std::io;
use std::path::Path;

use jarvis_registry::__private::{follow_links, is_mount_point};
use jarvis_registry::{ByteSize, Diagnostic, Location, Problem, Registry, Severity};

pub(super) fn check(registry: &Registry) -> Vec<Diagnostic> {
    let read_only = read_only_config(registry);
    let mut config = None;
    if read_only.is_none() {
        config = registry.config_path().and_then(|path| follow_links(path).ok());
    }
    // A file that is mounted alone is saved in place.
    let config = config.filter(|path| !is_mount_point(path));
    let log = registry.log_path().ok();
    let mut folders: Vec<_> = [
        (registry.home().ok(), "write in the home"),
        (config.as_deref().and_then(Path::parent), "save the config file"),
        (log.as_deref().and_then(Path::parent), "write the logs"),
    ]
    .into_iter()
    // A folder that is not there yet would be created in the nearest one that is.
    .filter_map(|(folder, action)| {
        Some((folder?.ancestors().find(|path| path.symlink_metadata().is_ok())?, action))
    })
    .collect();
    folders.sort_by_key(|&(folder, _)| folder);
    folders.dedup_by_key(|&mut (folder, _)| folder);
    let failures = folders.into_iter().filter_map(|(folder, action)| {
        probe(folder).err().map(|error| Diagnostic::io(action, folder, &error))
    });
    failures.chain(read_only).collect()
}

/// Nix and dotfiles managers keep a file read-only on purpose, so `chmod` is no fix for it.
fn read_only_config(registry: &Registry) -> Option<Diagnostic> {
    let (path, advice) =
        (registry.config_path()?, registry.snapshot().advice_for_read_only_config()?);
    if !path.metadata().ok()?.permissions().readonly() {
        return None;
    }
    let target = follow_links(path).ok()?;
    // This takes the place of the error about that folder, so the exit code stays the same.
    let in_read_only_folder = target != path && probe(target.parent()?).is_err();
    let severity = if in_read_only_folder { Severity::Error } else { Severity::Note };
    let finding = Diagnostic::error(Problem::Io, "the file is read-only, so nothing can be saved");
    Some(finding.with_severity(severity).at(Location::file(path)).with_fix(advice))
}

pub(super) fn large_logs(registry: &Registry) -> Option<Diagnostic> {
    let size = ByteSize(registry.stored_logs().bytes());
    (size > ByteSize::gib(1)).then(|| {
        let command = registry.catalog().host().command_line("log prune --older-than 30d");
        Diagnostic::note(Problem::Io, format!("the logs take {size}"))
            .with_fix(format!("run `{command}`"))
    })
}

fn probe(folder: &Path) -> io::Result<()> {
    let metadata = folder.metadata()?;
    if !metadata.is_dir() {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    // On Windows the read-only attribute means nothing for a folder.
    #[cfg(unix)]
    {
        use jarvis_registry::__private::{FolderLock, Obstacle};
        use rustix::fs::{Access, access};
        let writable = match metadata.permissions().readonly() {
            true => Err(io::ErrorKind::PermissionDenied.into()),
            false => access(folder, Access::WRITE_OK | Access::EXEC_OK).map_err(io::Error::from),
        };
        writable.map_err(|error| Obstacle::in_folder(folder, error))?;
        FolderLock::probe(folder)?;
    }
    Ok(())
}
