//! Checks where this crate's declarations stand, and that it uses the registry as any other host has
//! to: through its public API.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.is_file()).collect()
}

/// The store is the one exception, because it must lock and replace files exactly as the registry
/// does. If another file needs a private item, make that item public or do without it.
#[test]
fn only_the_workspace_store_imports_private_items_of_the_registry() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut importers = files_in(&source);
    importers.retain(|file| fs::read_to_string(file).unwrap().contains("__private"));
    assert_eq!(importers, [source.join("workspace").join("store.rs")]);
}

#[test]
fn every_declaration_is_in_domains() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut declaring = files_in(&source);
    declaring.retain(|file| {
        let text = fs::read_to_string(file).unwrap();
        ["flag! {", "setting! {", "table! {"].iter().any(|start| text.contains(start))
    });
    assert!(!declaring.is_empty());
    declaring.retain(|file| !file.starts_with(source.join("domains")));
    assert_eq!(declaring, Vec::<PathBuf>::new());
}
