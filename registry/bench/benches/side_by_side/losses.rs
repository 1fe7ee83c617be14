//! How many lines are lost when several processes write at full speed to one rotating log.

use crate::log_events::{self, Events};
use crate::log_job::Job;
use crate::loggers::OURS;
use crate::timing::Ratio;

const PROCESSES: u64 = 4;
const EVENTS_EACH: u64 = 250_000;
const ROUNDS: usize = 3;

struct Round {
    crashes: usize,
    lost: u64,
    duplicates: u64,
}

pub fn run() -> Vec<Ratio> {
    println!("\n{PROCESSES} processes × {EVENTS_EACH} lines (least and most of {ROUNDS} rounds)");
    println!(
        "  {:<20}{:>20}{:>20}{:>20}",
        "", "lost or garbled", "duplicated", "crashed processes"
    );
    for logger in
        [OURS, "rolling-file", "log4rs", "logroller", "spdlog-rs", "file-rotate", "flexi_logger"]
    {
        let rounds = [(); ROUNDS].map(|()| round(logger));
        let range = |figure: fn(&Round) -> u64| {
            let mut figures = rounds.each_ref().map(figure);
            figures.sort_unstable();
            format!("{} to {}", figures[0], figures[ROUNDS - 1])
        };
        let (lost, duplicates) = (range(|round| round.lost), range(|round| round.duplicates));
        let crashes = range(|round| round.crashes as u64);
        println!("  {logger:<20}{lost:>20}{duplicates:>20}{crashes:>20}");
    }
    Vec::new()
}

/// A process that crashed never logged some of its lines, so only the lines of the other
/// processes can count as lost.
fn round(logger: &str) -> Round {
    let folder = tempfile::tempdir().unwrap();
    let job = |index| Job {
        first: index * EVENTS_EACH,
        ..Job::without_pauses(Events::Plain, EVENTS_EACH)
    };
    let mut writers: Vec<_> =
        (0..PROCESSES).map(|index| job(index).spawn(logger, folder.path())).collect();
    let finished: Vec<_> =
        writers.iter_mut().map(|writer| writer.wait().unwrap().success()).collect();
    let crashes = finished.iter().filter(|finished| !**finished).count();
    let count = log_events::count(folder.path());
    let kept = count
        .whole
        .iter()
        .filter(|&event| finished.get((event / EVENTS_EACH) as usize) == Some(&true));
    let lost = (PROCESSES - crashes as u64) * EVENTS_EACH - kept.count() as u64;
    Round { crashes, lost, duplicates: count.duplicates }
}
