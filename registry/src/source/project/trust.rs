//! The projects that the user trusts, in `trusted-projects.toml` in the home.
//!
//! Format 1 is `version = 1` and `projects`, an array of canonical paths. In a path, `%`, `"`,
//! `\`, control characters and bytes that are not UTF-8 are written as `%XX`.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::{self, ConfigFile, ConfigValue, Document, Node};
use crate::files::Access;
use crate::report::{Diagnostic, Problem};

const VERSION: u64 = 1;

pub(super) fn path(home: &Path) -> PathBuf {
    home.join("trusted-projects.toml")
}

pub(super) fn is_trusted(file: &ConfigFile, root: &Path) -> Result<bool, Diagnostic> {
    match &file.error {
        Some(error) => Err(error.clone()),
        None => Ok(projects(&file.document)?.contains(&*encoded(root))),
    }
}

/// Returns whether that changed anything.
pub(crate) fn set_trust(home: &Path, root: &Path, trusted: bool) -> Result<bool, Diagnostic> {
    let (path, root) = (path(home), encoded(root));
    let save = config::save(&path, Access::Private, None, |document| {
        let mut projects = projects(document)?;
        let changed = if trusted { projects.insert(&root) } else { projects.remove(&*root) };
        if !changed {
            return Ok((document.clone(), false));
        }
        let lines: String = projects.iter().map(|root| format!("    \"{root}\",\n")).collect();
        let text = format!(
            "# The projects whose config files may set values. `project trust` writes this file.\n\
             version = {VERSION}\nprojects = [\n{lines}]\n"
        );
        Ok((Arc::new(Document::parse(&path, text.into_bytes())?), true))
    });
    Ok(save?.outcome)
}

fn projects(document: &Document) -> Result<BTreeSet<&str>, Diagnostic> {
    let root = ConfigValue::root(document);
    if root.entries().next().is_some()
        && root.get("version").and_then(ConfigValue::integer) != Some(VERSION)
    {
        return Err(Diagnostic::error(
            Problem::BrokenStore,
            "the list of trusted projects is in an unknown format",
        )
        .at(root.location())
        .with_fix("use the version that wrote it, or delete it and trust the projects again"));
    }
    let items = root.get("projects").into_iter().flat_map(ConfigValue::items);
    let paths = items.filter_map(|item| match item.raw()? {
        // Untrimmed, since a folder's name may end in a space.
        Node::Text(path) => Some(path.as_str()),
        _ => None,
    });
    Ok(paths.collect())
}

fn encoded(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                '%' | '"' | '\\' | '\0'..' ' | '\x7f' => _ = write!(text, "%{:02X}", u32::from(c)),
                _ => text.push(c),
            }
        }
        chunk.invalid().iter().for_each(|byte| _ = write!(text, "%{byte:02X}"));
    }
    text
}
