//! The folders show the flow: each uses only those that lib.rs lists above it.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// A host's own check is a function of a snapshot.
const KNOT: (&str, &str) = ("host.rs", "resolve");

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.is_file()).collect()
}

#[test]
fn a_module_imports_only_from_itself_and_the_modules_above_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(source.join("lib.rs")).unwrap();
    let order: Vec<_> = root
        .lines()
        .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'))
        .collect();
    assert_eq!(fs::read_dir(&source).unwrap().count(), order.len() + 1);

    for (position, module) in order.iter().enumerate() {
        for file in files_in(&source.join(module)) {
            let text = fs::read_to_string(&file).unwrap().replace("$crate", "");
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            for path in code.flat_map(|line| line.split("crate::").skip(1)) {
                let used = path.split([':', ';', ')']).next().unwrap();
                let is_knot = file.ends_with(KNOT.0) && used == KNOT.1;
                assert!(
                    order[..=position].contains(&used) || is_knot,
                    "{file:?} uses crate::{path}"
                );
            }
        }
    }
}
