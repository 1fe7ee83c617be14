//! The cost of an event, with every line counted on the disk after the final flush.

use std::cell::RefCell;

use crate::log_events::{self, Events};
use crate::log_job::Job;
use crate::loggers::OURS;
use crate::timing::{Contender, Ratio, Times, compare};

const LOGGERS: [&str; 5] = [OURS, "spdlog-rs", "inqjet", "flexi_logger", "tracing-appender"];
const EVENTS: u64 = 500_000;
const ROUNDS: usize = 7;

pub fn run() -> Vec<Ratio> {
    let filtered = |logger| {
        let folder = tempfile::tempdir().unwrap();
        figures(Job::without_pauses(Events::Plain, 100_000_000), logger, folder.path())[0]
    };
    let [ours, stock] = compare(
        "One filtered-out event",
        9,
        [
            (OURS, &|| filtered("ours-filtered")),
            ("tracing-subscriber fmt", &|| filtered("tracing-filtered")),
        ],
    );
    let [mix, _] = without_pauses("The mix", Events::Mix);
    let [three, _] = without_pauses("The first three of the mix", Events::Three);
    let [plain, appender] = without_pauses("The plain event", Events::Plain);
    vec![
        ("filtered/tracing-filtered", ours.over(&stock)),
        ("fastest-peer/log-mix", mix),
        ("fastest-peer/log-three", three),
        ("fastest-peer/log", plain),
        ("tracing-appender/log", appender),
        ("spdlog-call/log-call", in_bursts()),
    ]
}

/// Returns two ratios: the fastest peer's time over ours, and tracing-appender's time over ours.
/// Each is measured with one thread and with two, and the ratio that is worse for us counts.
fn without_pauses(title: &str, events: Events) -> [f64; 2] {
    let (mut fastest_peer, mut appender) = (f64::MAX, f64::MAX);
    for (threads, label) in [(1, "one thread"), (2, "two threads")] {
        let job = Job { threads, ..Job::without_pauses(events, EVENTS) };
        let [ours, peers @ ..] =
            each_logger(&format!("{title}, on {label}"), |logger| measure(job, logger)[0]);
        fastest_peer = peers.iter().map(|peer| peer.over(&ours)).fold(fastest_peer, f64::min);
        appender = appender.min(peers[3].over(&ours));
    }
    [fastest_peer, appender]
}

/// Returns the median time of a call to spdlog-rs, divided by ours.
fn in_bursts() -> f64 {
    let job = Job { burst: 20, ..Job::without_pauses(Events::Mix, 40_000) };
    let tails = RefCell::new(Vec::new());
    let [ours, spdlog, ..] = each_logger("A call in bursts of 20: the median", |logger| {
        let figures = measure(job, logger);
        tails.borrow_mut().push((logger, figures[1]));
        figures[0]
    });
    each_logger("The same calls: the 99.9th percentile", |logger| {
        let mut tails = tails.borrow_mut();
        let index = tails.iter().position(|(other, _)| *other == logger).unwrap();
        tails.remove(index).1
    });
    spdlog.over(&ours)
}

fn each_logger(title: &str, measure: impl Fn(&'static str) -> f64) -> [Times; 5] {
    let measure = &measure;
    let turns = LOGGERS.map(|logger| move || measure(logger));
    let contenders: [Contender<'_>; 5] =
        std::array::from_fn(|index| (LOGGERS[index], &turns[index] as _));
    compare(title, ROUNDS, contenders)
}

fn measure(job: Job, logger: &str) -> Vec<f64> {
    let folder = tempfile::tempdir().unwrap();
    let figures = figures(job, logger, folder.path());
    let count = log_events::count(folder.path());
    assert_eq!((count.whole.len() as u64, count.duplicates), (job.count, 0), "{logger}'s lines");
    figures
}

fn figures(job: Job, logger: &str, folder: &std::path::Path) -> Vec<f64> {
    let output = job.spawn(logger, folder).wait_with_output().unwrap();
    assert!(output.status.success(), "{logger} crashed");
    let text = String::from_utf8(output.stdout).unwrap();
    text.split_whitespace().map(|figure| figure.parse().unwrap()).collect()
}
