//! `doctor`: every problem, with its fix.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::Path;

use jarvis_registry::{Diagnostic, Problem, Severity};

use super::{Context, Failure, Outcome};
use crate::console::render;
use crate::wording::counted;

/// `more` is what the program has found out for itself.
pub(crate) fn run(context: &mut Context, more: Vec<Diagnostic>) -> Outcome {
    let snapshot = context.registry.snapshot();
    let mut found: Vec<_> = snapshot.check().into_iter().chain(more).map(as_finding).collect();
    #[cfg(unix)]
    found.extend(
        context.registry.config_path().and_then(|path| exposed::keys(path, snapshot.config())),
    );
    if let (Ok(home), Ok(log)) = (context.registry.home(), context.registry.log_path()) {
        found.extend(
            unwritable(home, "write in the home")
                .or_else(|| unwritable(log.parent()?, "write the logs")),
        );
    }
    found.sort_by_key(|finding| Reverse(finding.severity()));

    let problems = found.iter().filter(|finding| finding.severity() > Severity::Note).count();
    let console = &mut context.console;
    if context.json {
        console.json(&found)?;
    } else {
        found.iter().try_for_each(|finding| console.write_all(render(finding).as_bytes()))?;
        let verdict =
            if problems == 0 { "No problems".to_owned() } else { counted(problems, "problem") };
        writeln!(console, "{}{verdict} found.", if found.is_empty() { "" } else { "\n" })?;
    }
    if problems == 0 { Ok(()) } else { Err(Failure::No) }
}

/// The environment beating the file is how it is meant to work.
fn as_finding(diagnostic: Diagnostic) -> Diagnostic {
    if diagnostic.problem() == Problem::Overridden {
        diagnostic.with_severity(Severity::Note)
    } else {
        diagnostic
    }
}

/// Judges the folder, or the one that it would be created in, without writing anything.
fn unwritable(folder: &Path, action: &str) -> Option<Diagnostic> {
    let existing = folder.ancestors().find(|path| path.symlink_metadata().is_ok())?;
    let verdict = existing.metadata().and_then(|metadata| {
        if !metadata.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        // On Windows this attribute means nothing for a folder.
        #[cfg(unix)]
        {
            use rustix::fs::{Access, access};
            if metadata.permissions().readonly() {
                return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is not writable"));
            }
            access(existing, Access::WRITE_OK | Access::EXEC_OK)?;
        }
        Ok(())
    });
    verdict.err().map(|error| Diagnostic::io(action, existing, &error))
}

#[cfg(unix)]
mod exposed {
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;

    use jarvis_registry::__private::{is_credential, masked_value};
    use jarvis_registry::{ConfigValue, Diagnostic, Location, Problem};

    pub fn keys(path: &Path, config: ConfigValue<'_>) -> Option<Diagnostic> {
        let others_can_read = path.metadata().ok()?.mode() & 0o044 != 0;
        (others_can_read && holds_secret("", config)).then(|| {
            Diagnostic::warning(
                Problem::Exposed,
                "the file holds keys, and other users can read it",
            )
            .at(Location::file(path))
            .with_fix("run `chmod 600` on it")
        })
    }

    fn holds_secret(name: &str, value: ConfigValue<'_>) -> bool {
        (name == "custom_headers" && value.entries().next().is_some())
            || value.text().is_some_and(|text| is_credential(name) || masked_value(text) != text)
            || value.entries().any(|(key, inner)| holds_secret(key, inner))
            || value.items().any(|item| holds_secret(name, item))
    }
}
