//! Loading a registry, how that grows with the catalog and the file, and deriving one for a session.

use std::hint::black_box;
use std::path::Path;
use std::{env, fs};

use jarvis_registry::{Host, Overrides, Registry};
use tempfile::TempDir;

use crate::catalogs::{WITH_1_000, WITH_10_000, WITH_100};
use crate::instructions;
use crate::timing::{Ratio, compare, per_call};

pub const CHILD: &str = "load-child";

pub fn run() -> Vec<Ratio> {
    let (small_home, large_home) = (home_with(1_000), home_with(10_000));
    let [small, large] = compare(
        "Loading a registry whose file sets every flag",
        11,
        [
            ("1,000 flags", &|| time_load(&WITH_1_000, small_home.path())),
            ("10,000 flags", &|| time_load(&WITH_10_000, large_home.path())),
        ],
    );
    let growth = growth_in_instructions(small_home.path(), large_home.path());

    let parent = Registry::builder(&WITH_100).build().unwrap();
    let derive = || {
        let overrides = Overrides::new().disable("flag-07").disable("flag-42").enable("flag-99");
        parent.for_session(&overrides).unwrap()
    };
    assert_eq!(derive().enabled_ids().len(), 98);
    let [build, derive] = compare(
        "A registry with 100 flags",
        31,
        [
            ("building it from nothing", &|| per_call(80, || Registry::builder(&WITH_100).build())),
            ("deriving it for a session, and dropping it", &|| per_call(2000, derive)),
        ],
    );
    vec![
        ("load-10000/load-1000", large.over(&small)),
        ("load-10000/load-1000-instructions", growth),
        ("build/derive", build.over(&derive)),
    ]
}

/// How many times more instructions one load of 10,000 flags takes than one of 1,000.
fn growth_in_instructions(small_home: &Path, large_home: &Path) -> f64 {
    let program = env::current_exe().unwrap();
    let count = |flags: &str, home: &Path| {
        instructions::count(&program, |child| child.args([CHILD, flags]).arg(home))
    };
    let nothing = count("none", small_home);
    let small = count("1000", small_home) - nothing;
    let large = count("10000", large_home) - nothing;
    println!("\nThe same once, in instructions");
    instructions::print("1,000 flags", small);
    instructions::print("10,000 flags", large);
    large / small
}

/// Loads a registry once, with "1000" or "10000" flags. For any other word it loads nothing.
pub fn child(flags: &str, home: &Path) {
    let host = match flags {
        "1000" => &WITH_1_000,
        "10000" => &WITH_10_000,
        _ => return,
    };
    black_box(load(host, home));
}

/// A home whose file turns off the first `count` flags.
fn home_with(count: usize) -> TempDir {
    let home = tempfile::tempdir().unwrap();
    let entries: String =
        (0..count).map(|number| format!("flag-{number:04} = false # why\n")).collect();
    fs::write(home.path().join("config.toml"), format!("[experimental]\n{entries}")).unwrap();
    home
}

fn load(host: &'static Host, home: &Path) -> Registry {
    Registry::builder(host).variable("BENCH_HOME", home).build().unwrap()
}

fn time_load(host: &'static Host, home: &Path) -> f64 {
    assert!(load(host, home).enabled_ids().is_empty());
    per_call(8, || load(host, home))
}
