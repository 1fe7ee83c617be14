//! How loading grows with the catalog and the file.

use std::fs;

use jarvis_registry::{Host, Registry};

use crate::catalogs::{WITH_1_000, WITH_10_000};
use crate::timing::{Ratio, compare, per_call};

pub fn run() -> Vec<Ratio> {
    let [small, large] =
        [(&WITH_1_000, 1_000), (&WITH_10_000, 10_000)].map(|(host, count)| loader(host, count));
    let [small, large] = compare(
        "Loading a registry whose file sets every flag",
        11,
        [("1,000 flags", &small), ("10,000 flags", &large)],
    );
    vec![("load-10000/load-1000", large.over(&small))]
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
