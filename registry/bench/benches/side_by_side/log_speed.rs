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
    let mut ratios = vec![("filtered/tracing-filtered", ours.over(&stock))];
    for (name, title, events, threads) in [
        ("fastest-peer/log-mix", "The mix", Events::Mix, 1),
        ("fastest-peer/log-mix-two-threads", "The mix", Events::Mix, 2),
        ("fastest-peer/log-three", "The first three of the mix", Events::Three, 1),
        ("fastest-peer/log-three-two-threads", "The first three of the mix", Events::Three, 2),
        ("fastest-peer/log", "The plain event", Events::Plain, 1),
        ("fastest-peer/log-two-threads", "The plain event", Events::Plain, 2),
    ] {
        let job = Job { threads, ..Job::without_pauses(events, EVENTS) };
        ratios.push((name, without_pauses(title, job)));
    }
    ratios.push(("spdlog-call/log-call", in_bursts()));
    ratios
}

/// Returns the fastest peer's time, divided by ours.
fn without_pauses(title: &str, job: Job) -> f64 {
    let threads = if job.threads == 1 { "one thread" } else { "two threads" };
    let [ours, peers @ ..] =
        each_logger(&format!("{title}, on {threads}"), |logger| measure(job, logger)[0]);
    peers.iter().map(|peer| peer.over(&ours)).fold(f64::MAX, f64::min)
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

fn each_logger(title: &str, measure: impl Fn(&'static str) -> f64) -> [Times; LOGGERS.len()] {
    let measure = &measure;
    let turns = LOGGERS.map(|logger| move || measure(logger));
    let contenders: [Contender<'_>; LOGGERS.len()] =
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
