//! Loading a registry, how that grows with the catalog and the file, and deriving one for a session.

use std::fs;

use jarvis_registry::{Host, Overrides, Registry};

use crate::catalogs::{WITH_1_000, WITH_10_000, WITH_100};
use crate::timing::{Ratio, compare, per_call};

pub fn run() -> Vec<Ratio> {
    let [small, large] =
        [(&WITH_1_000, 1_000), (&WITH_10_000, 10_000)].map(|(host, count)| loader(host, count));
    let [small, large] = compare(
        "Loading a registry whose file sets every flag",
        11,
        [("1,000 flags", &small), ("10,000 flags", &large)],
    );

    let parent = Registry::builder(&WITH_100).build().unwrap();
    let derive = || {
        let overrides = Overrides::new().disable("flag-07").disable("flag-42").enable("flag-99");
        parent.for_session(&overrides).unwrap()
    };
    assert_eq!(derive().enabled_ids().len(), 98);
    let [load, derive] = compare(
        "A registry with 100 flags",
        31,
        [
            ("building it from nothing", &|| per_call(80, || Registry::builder(&WITH_100).build())),
            ("deriving it for a session, and dropping it", &|| per_call(2000, derive)),
        ],
    );
    vec![("load-10000/load-1000", large.over(&small)), ("build/derive", load.over(&derive))]
}

fn loader(host: &'static Host, count: usize) -> impl Fn() -> f64 {
    let home = tempfile::tempdir().unwrap();
    let entries: String =
        (0..count).map(|number| format!("flag-{number:04} = false # why\n")).collect();
    fs::write(home.path().join("config.toml"), format!("[experimental]\n{entries}")).unwrap();
    move || {
        let load = || Registry::builder(host).variable("BENCH_HOME", home.path()).build().unwrap();
        assert!(load().enabled_ids().is_empty());
        per_call(8, load)
    }
}
