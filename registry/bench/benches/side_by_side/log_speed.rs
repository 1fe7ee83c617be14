//! A million events, counted on the disk after the final flush.

use crate::loggers::{OURS, count_events, spawn};
use crate::timing::{Ratio, compare};

const EVENTS: u64 = 1_000_000;

pub fn run() -> Vec<Ratio> {
    let filtered = |logger| measure(logger, 1, 100_000_000).0;
    let [ours, stock] = compare(
        "One filtered-out event",
        9,
        [
            (OURS, &|| filtered("ours-filtered")),
            ("tracing-subscriber fmt", &|| filtered("tracing-filtered")),
        ],
    );

    let (mut fastest_peer, mut appender) = (f64::MAX, f64::MAX);
    for (threads, title) in [(1, "One event, on one thread"), (2, "One event, on two threads")] {
        let written = |logger| {
            let (nanos, on_disk) = measure(logger, threads, EVENTS);
            assert_eq!(on_disk, EVENTS, "{logger} lost lines");
            nanos
        };
        let [ours, spdlog, flexi, tracing] = compare(
            title,
            7,
            [
                (OURS, &|| written(OURS)),
                ("spdlog-rs", &|| written("spdlog-rs")),
                ("flexi_logger, buffered", &|| written("flexi_logger")),
                ("tracing-subscriber fmt, tracing-appender", &|| written("tracing-appender")),
            ],
        );
        fastest_peer = fastest_peer.min(spdlog.over(&ours)).min(flexi.over(&ours));
        appender = appender.min(tracing.over(&ours));
    }
    vec![
        ("filtered/tracing-filtered", ours.over(&stock)),
        ("fastest-peer/log", fastest_peer),
        ("tracing-appender/log", appender),
    ]
}

fn measure(logger: &str, threads: u64, events: u64) -> (f64, u64) {
    let folder = tempfile::tempdir().unwrap();
    let output = spawn(logger, folder.path(), threads, 0, events).wait_with_output().unwrap();
    let nanos = String::from_utf8(output.stdout).unwrap().trim().parse().unwrap();
    (nanos, count_events(folder.path()))
}
