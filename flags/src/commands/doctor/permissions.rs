//! Files that the user cannot use, keys that others can read, and files that they can write.

use std::collections::VecDeque;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jarvis_registry::__private::Writers;
use jarvis_registry::user_text::{is_credential, masked_value};
use jarvis_registry::{ConfigValue, Diagnostic, Location, Problem, Registry};
use rustix::fs::{Access, access};
use rustix::process::{getegid, geteuid};

pub(super) fn check(registry: &Registry) -> Vec<Diagnostic> {
    let mut found = registry.home().map(unusable_files).unwrap_or_default();
    let snapshot = registry.snapshot();
    found.extend(exposed_keys(registry));
    let mut places = snapshot.layer_folders();
    for layer in snapshot.present_layers() {
        let Some(file) = layer.path() else { continue };
        places.push((file.to_owned(), layer.writers()));
        if file.is_symlink()
            && let Ok(target) = file.canonicalize()
        {
            places.extend(target.parent().map(|folder| (folder.to_owned(), layer.writers())));
        }
    }
    for (place, writers) in places {
        let findings = [writable_by_others(&place, writers), closed_to_users(&place, writers)];
        for finding in findings.into_iter().flatten() {
            if !found.contains(&finding) {
                found.push(finding);
            }
        }
    }
    found
}

/// The administrator who runs this can read such a file, and so would not notice.
fn closed_to_users(path: &Path, writers: Writers) -> Option<Diagnostic> {
    let metadata = path.metadata().ok()?;
    let needed = if metadata.is_dir() { 0o005 } else { 0o004 };
    if writers != Writers::Administrator || metadata.mode() & needed == needed {
        return None;
    }
    let message =
        "ordinary users cannot read this, and nothing starts for a user who cannot read the policy";
    let warning = Diagnostic::warning(Problem::Io, message).at(Location::file(path));
    Some(warning.with_fix("as root, run `chmod a+rX` on it"))
}

/// Whoever can write such a file, or add one, can lift its locks or have stored keys sent to them.
fn writable_by_others(path: &Path, writers: Writers) -> Option<Diagnostic> {
    const STICKY: u32 = 0o1000;
    let metadata = path.metadata().ok()?;
    let (owner, group, mode) = (metadata.uid(), metadata.gid(), metadata.mode());
    let (by_group, by_all) = (mode & 0o020 != 0 && group != 0, mode & 0o002 != 0);
    let (message, fix) = match writers {
        Writers::Administrator if owner != 0 || by_group || by_all => (
            "ordinary users can write here, and so change the policy or the defaults of all",
            "as root, run `chown root` and `chmod go-w` on it",
        ),
        Writers::User => {
            // Root may be looking at another user's home, and many users have a group of their own.
            let by_owner = owner != 0 && owner != geteuid().as_raw() && !geteuid().is_root();
            let by_group = by_group && group != getegid().as_raw();
            // Such a folder, as Nix's store is, lets nobody replace another's file.
            let is_store = metadata.is_dir() && mode & STICKY != 0 && !by_all;
            if !(by_owner || by_all || (by_group && !is_store)) {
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

/// It follows no link, and does not look inside a folder that it names.
fn unusable_files(home: &Path) -> Vec<Diagnostic> {
    const MAX_NAMED_FILES: usize = 50;
    // Root can use anything, so it asks on behalf of the home's owner.
    let user = match home.metadata() {
        Ok(metadata) if geteuid().is_root() => metadata.uid(),
        _ => geteuid().as_raw(),
    };
    let (mut found, mut folders) = (Vec::new(), VecDeque::from([home.to_owned()]));
    while let Some(folder) = folders.pop_front() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (path, Ok(metadata)) = (entry.path(), entry.metadata()) else { continue };
            match unusable(&path, &metadata, user) {
                Some(_) if found.len() == MAX_NAMED_FILES => {
                    let more = Diagnostic::warning(Problem::Io, "more files here cannot be used");
                    found.push(more.at(Location::file(home)).with_fix(chown_advice(user)));
                    return found;
                }
                Some(finding) => found.push(finding.at(Location::file(&path))),
                None => folders.extend(metadata.is_dir().then_some(path)),
            }
        }
    }
    found
}

/// A file of the user's own may be read-only on purpose.
fn unusable(path: &Path, metadata: &Metadata, user: u32) -> Option<Diagnostic> {
    let search = if metadata.is_dir() { Access::EXEC_OK } else { Access::empty() };
    let may = |wanted: Access| match (geteuid().is_root(), user) {
        (true, 0) => true,
        (true, _) => {
            let bits = metadata.mode() >> if metadata.uid() == user { 6 } else { 0 };
            Access::from_bits_truncate((bits & 0o7) as _).contains(wanted)
        }
        (false, _) => access(path, wanted).is_ok(),
    };
    let (message, fix) = match metadata.uid() {
        _ if !metadata.is_file() && !metadata.is_dir() => return None,
        owner if owner != user && !may(Access::READ_OK | Access::WRITE_OK | search) => {
            let owner = if owner == 0 { "root".to_owned() } else { format!("user {owner}") };
            (format!("it belongs to {owner}, so the home's user cannot use it"), chown_advice(user))
        }
        _ if !may(Access::READ_OK | search) => {
            ("its owner may not read it".to_owned(), "run `chmod u+rwX` on it".to_owned())
        }
        _ => return None,
    };
    Some(Diagnostic::warning(Problem::Io, message).with_fix(fix))
}

fn chown_advice(user: u32) -> String {
    format!("run `sudo chown -R {user}` on it")
}

pub(crate) fn exposed_keys(registry: &Registry) -> Vec<Diagnostic> {
    let snapshot = registry.snapshot();
    let mut found = Vec::new();
    for layer in snapshot.present_layers() {
        // A table of the user's file counts as that file.
        let place = layer.whole_file().location();
        let Some(path) =
            layer.path().or(registry.config_path().filter(|&own| place.path() == Some(own)))
        else {
            continue;
        };
        let others_can_read = path.metadata().is_ok_and(|metadata| metadata.mode() & 0o044 != 0);
        if !others_can_read
            || !(layer.has_declared_secret() || holds_secret("", layer.whole_file()))
        {
            continue;
        }
        let message = "the file holds keys, and other users can read it";
        let finding = if layer.writers() == Writers::Administrator {
            // Every user must be able to read it, and a key in it may be meant for them all.
            Diagnostic::note(Problem::Exposed, message)
                .with_fix("ask your administrator to keep in it only keys that all users may have")
        } else {
            Diagnostic::warning(Problem::Exposed, message).with_fix("run `chmod 600` on it")
        };
        let finding = finding.at(place);
        if !found.contains(&finding) {
            found.push(finding);
        }
    }
    found
}

fn holds_secret(name: &str, value: ConfigValue<'_>) -> bool {
    // A table of HTTP headers holds credentials under any name.
    (name.ends_with("headers") && value.entries().next().is_some())
        || value.text().is_some_and(|text| is_credential(name) || masked_value(text) != text)
        || value.entries().any(|(key, inner)| holds_secret(key, inner))
        || value.items().any(|item| holds_secret(name, item))
}
