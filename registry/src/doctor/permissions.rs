//! Checks Unix permissions. It finds files that the user cannot use, API keys that other users can
//! read, and config files that other users can write.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{Access, access};
use rustix::process::{getegid, geteuid};
use walkdir::WalkDir;

use super::files::config_path;
use crate::files::is_null_device;
use crate::load::{self, Writers};
use crate::model::{Diagnostic, Location, Problem};
use crate::redact::{is_credential, masked_value};
use crate::resolve::Snapshot;
use crate::toml::ConfigValue;

pub(super) fn check(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut findings =
        snapshot.inputs.options.home.as_deref().map(unusable_files).unwrap_or_default();
    findings.extend(exposed_secrets(snapshot));
    let mut paths_to_check = load::folders(&snapshot.inputs);
    for layer in snapshot.present_layers() {
        let Some(file) = layer.path().filter(|file| !is_null_device(file)) else { continue };
        paths_to_check.push((file.to_owned(), layer.kind.writers));
        // Also check the folder of a link's target. Anyone who can write there can replace the
        // target.
        if file.is_symlink()
            && let Ok(target) = file.canonicalize()
            && let Some(folder) = target.parent()
        {
            paths_to_check.push((folder.to_owned(), layer.kind.writers));
        }
    }
    for (path, writers) in paths_to_check {
        let path_findings =
            [writable_by_others(&path, writers), unreadable_by_users(&path, writers)];
        for finding in path_findings.into_iter().flatten() {
            if !findings.contains(&finding) {
                findings.push(finding);
            }
        }
    }
    findings
}

/// Reports an administrator's file or folder that ordinary users cannot read. The administrator
/// would not notice the problem without this warning.
fn unreadable_by_users(path: &Path, writers: Writers) -> Option<Diagnostic> {
    let metadata = path.metadata().ok()?;
    let needed_bits = if metadata.is_dir() { 0o005 } else { 0o004 };
    if writers != Writers::Administrator || metadata.mode() & needed_bits == needed_bits {
        return None;
    }
    let message =
        "ordinary users cannot read this, and nothing starts for a user who cannot read the policy";
    let warning = Diagnostic::warning(Problem::Io, message).at(Location::file(path));
    Some(warning.with_fix("as root, run `chmod a+rX` on it"))
}

/// Reports a config file or folder if anyone besides `writers` can write to it. That person could
/// change the administrator's policy, or send the user's API keys to another server.
fn writable_by_others(path: &Path, writers: Writers) -> Option<Diagnostic> {
    const STICKY: u32 = 0o1000;
    let metadata = path.metadata().ok()?;
    let (owner, group, mode) = (metadata.uid(), metadata.gid(), metadata.mode());
    let group_can_write = mode & 0o020 != 0 && group != 0;
    let anyone_can_write = mode & 0o002 != 0;
    let (message, fix) = match writers {
        Writers::Administrator if owner != 0 || group_can_write || anyone_can_write => (
            "ordinary users can write here, and so change the policy or the defaults of all",
            "as root, run `chown root` and `chmod go-w` on it",
        ),
        Writers::User => {
            // Root may be checking another user's home, where a different owner is normal.
            let has_other_owner = owner != 0 && owner != geteuid().as_raw() && !geteuid().is_root();
            // The user's primary group does not count, because it often has no other member.
            let other_group_can_write = group_can_write && group != getegid().as_raw();
            // In a sticky folder, such as Nix's store, nobody can replace another user's file.
            let is_sticky_folder = metadata.is_dir() && mode & STICKY != 0;
            let is_exposed =
                has_other_owner || anyone_can_write || (other_group_can_write && !is_sticky_folder);
            if !is_exposed {
                return None;
            }
            (
                "other users can write here, and so change your settings and where your keys go",
                "make it yours, and run `chmod go-w` on it",
            )
        }
        _ => return None,
    };
    Some(Diagnostic::warning(Problem::Exposed, message).at(Location::file(path)).with_fix(fix))
}

/// Reports the files and folders in `home` that the user cannot use. The search does not follow
/// links, and does not enter a folder that is reported.
fn unusable_files(home: &Path) -> Vec<Diagnostic> {
    const MAX_REPORTED_FILES: usize = 50;
    // Root can use every file. So when we run as root, we check on behalf of the home's owner.
    let user = match home.metadata() {
        Ok(metadata) if geteuid().is_root() => metadata.uid(),
        _ => geteuid().as_raw(),
    };
    let mut findings = Vec::new();
    let mut entries = WalkDir::new(home).min_depth(1).into_iter();
    while let Some(entry) = entries.next() {
        let Ok(entry) = entry else { continue };
        let Ok(metadata) = entry.metadata() else { continue };
        let Some(finding) = why_unusable(entry.path(), &metadata, user) else { continue };
        if findings.len() == MAX_REPORTED_FILES {
            let cutoff_warning = Diagnostic::warning(Problem::Io, "more files here cannot be used");
            findings.push(cutoff_warning.at(Location::file(home)).with_fix(chown_advice(user)));
            break;
        }
        findings.push(finding.at(Location::file(entry.path())));
        if entry.file_type().is_dir() {
            entries.skip_current_dir();
        }
    }
    findings
}

/// Says why `user` cannot use this file or folder, or returns `None` if the user can use it.
fn why_unusable(path: &Path, metadata: &Metadata, user: u32) -> Option<Diagnostic> {
    if !metadata.is_file() && !metadata.is_dir() {
        return None;
    }
    let read_access =
        if metadata.is_dir() { Access::READ_OK | Access::EXEC_OK } else { Access::READ_OK };
    let owner = metadata.uid();
    // The user's own files need not be writable, because the user may have made them read-only on
    // purpose.
    if owner != user && !has_access(path, metadata, user, read_access | Access::WRITE_OK) {
        let owner = if owner == 0 { "root".to_owned() } else { format!("user {owner}") };
        let message = format!("it belongs to {owner}, so the home's user cannot use it");
        return Some(Diagnostic::warning(Problem::Io, message).with_fix(chown_advice(user)));
    }
    if !has_access(path, metadata, user, read_access) {
        let warning = Diagnostic::warning(Problem::Io, "its owner may not read it");
        return Some(warning.with_fix("run `chmod u+rwX` on it"));
    }
    None
}

fn has_access(path: &Path, metadata: &Metadata, user: u32, wanted_access: Access) -> bool {
    if !geteuid().is_root() {
        return access(path, wanted_access).is_ok();
    }
    if user == 0 {
        return true;
    }
    // `access` would test root's permissions and not those of `user`, so read the permission bits
    // instead.
    let bits = if metadata.uid() == user { metadata.mode() >> 6 } else { metadata.mode() };
    Access::from_bits_truncate((bits & 0o7) as _).contains(wanted_access)
}

fn chown_advice(user: u32) -> String {
    format!("run `sudo chown -R {user}` on it")
}

/// Reports each config file that holds a secret and that other users can read.
fn exposed_secrets(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for layer in snapshot.present_layers() {
        let location = layer.whole_file().location();
        let path = match layer.path() {
            Some(path) => path,
            // A config layer may have no file of its own. A profile, for example, can be a table in
            // the user's config file.
            None => match config_path(snapshot) {
                Some(user_file) if location.path() == Some(user_file) => user_file,
                _ => continue,
            },
        };
        let others_can_read = path.metadata().is_ok_and(|metadata| metadata.mode() & 0o044 != 0);
        if !others_can_read
            || !(layer.has_declared_secret() || holds_secret("", layer.whole_file()))
        {
            continue;
        }
        let message = "the file holds keys, and other users can read it";
        let finding = if layer.kind.writers == Writers::Administrator {
            // This is only a note. Every user must be able to read an administrator's file, and the
            // API key may be meant for all users.
            Diagnostic::note(Problem::Exposed, message)
                .with_fix("ask your administrator to keep in it only keys that all users may have")
        } else {
            Diagnostic::warning(Problem::Exposed, message).with_fix("run `chmod 600` on it")
        };
        let finding = finding.at(location);
        if !findings.contains(&finding) {
            findings.push(finding);
        }
    }
    findings
}

fn holds_secret(name: &str, value: ConfigValue<'_>) -> bool {
    // In a table of HTTP headers any entry may be a credential, whatever its name.
    (name.ends_with("headers") && value.entries().next().is_some())
        || value.text().is_some_and(|text| is_credential(name) || masked_value(text) != text)
        || value.entries().any(|(key, inner)| holds_secret(key, inner))
        || value.items().any(|item| holds_secret(name, item))
}
