//! Files that the user cannot use, keys that others can read, and a policy that they can write.

use std::collections::VecDeque;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use jarvis_registry::__private::{is_credential, masked_value};
use jarvis_registry::{ConfigValue, Diagnostic, Location, Problem, Registry, SettingExplanation};
use rustix::fs::{Access, access};
use rustix::process::geteuid;

pub(super) fn check(registry: &Registry) -> Vec<Diagnostic> {
    let mut found = registry.home().map(unusable_files).unwrap_or_default();
    let snapshot = registry.snapshot();
    found.extend(exposed_keys(registry));
    let mut places = snapshot.policy_folders();
    for file in snapshot.policy_files() {
        places.push(file.to_owned());
        let target = file.canonicalize().ok().filter(|_| file.is_symlink());
        places.extend(target.and_then(|target| Some(target.parent()?.to_owned())));
    }
    for finding in places.iter().filter_map(|place| writable_policy(place)) {
        found.extend((!found.contains(&finding)).then_some(finding));
    }
    found
}

/// Whoever can write a file of the policy, or add one, can lift its locks.
fn writable_policy(path: &Path) -> Option<Diagnostic> {
    let metadata = path.metadata().ok()?;
    let by_group = metadata.mode() & 0o020 != 0 && metadata.gid() != 0;
    (metadata.uid() != 0 || by_group || metadata.mode() & 0o002 != 0).then(|| {
        Diagnostic::warning(
            Problem::Exposed,
            "ordinary users can write here, and so change the policy",
        )
        .at(Location::file(path))
        .with_fix("as root, run `chown root` and `chmod go-w` on it")
    })
}

/// It follows no link, and does not look inside a folder that it names.
fn unusable_files(home: &Path) -> Vec<Diagnostic> {
    const MOST_NAMED: usize = 50;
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
                Some(_) if found.len() == MOST_NAMED => {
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

pub(crate) fn exposed_keys(registry: &Registry) -> Option<Diagnostic> {
    let (path, snapshot) = (registry.config_path()?, registry.snapshot());
    let is_declared = |state: &SettingExplanation| {
        state.setting().is_secret()
            && state.layers().iter().any(|layer| {
                layer.value().is_some() && layer.location().and_then(Location::path) == Some(path)
            })
    };
    let has_keys = snapshot.explain_all_settings().iter().any(is_declared)
        || holds_secret("", snapshot.config());
    let others_can_read = path.metadata().ok()?.mode() & 0o044 != 0;
    (others_can_read && has_keys).then(|| {
        Diagnostic::warning(Problem::Exposed, "the file holds keys, and other users can read it")
            .at(Location::file(path))
            .with_fix("run `chmod 600` on it")
    })
}

fn holds_secret(name: &str, value: ConfigValue<'_>) -> bool {
    // A table of HTTP headers holds credentials under any name.
    (name.ends_with("headers") && value.entries().next().is_some())
        || value.text().is_some_and(|text| is_credential(name) || masked_value(text) != text)
        || value.entries().any(|(key, inner)| holds_secret(key, inner))
        || value.items().any(|item| holds_secret(name, item))
}
