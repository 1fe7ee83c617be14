//! What is left when several processes write flat out to one rotating log.

use crate::loggers::{OURS, count_events, spawn};
use crate::timing::Ratio;

const PROCESSES: u64 = 4;
const EVENTS_EACH: u64 = 250_000;
const ROUNDS: usize = 3;

pub fn run() -> Vec<Ratio> {
    println!(
        "\nLines lost or garbled, of {PROCESSES} processes × {EVENTS_EACH} (least and most of {ROUNDS} rounds)"
    );
    for logger in
        [OURS, "rolling-file", "log4rs", "logroller", "spdlog-rs", "file-rotate", "flexi_logger"]
    {
        let mut lost = [(); ROUNDS].map(|()| lost_lines(logger));
        lost.sort_unstable();
        println!("  {logger:<20}{:>8} to {:>8}", lost[0], lost[ROUNDS - 1]);
    }
    Vec::new()
}

fn lost_lines(logger: &str) -> u64 {
    let folder = tempfile::tempdir().unwrap();
    let writers: Vec<_> = (0..PROCESSES)
        .map(|index| spawn(logger, folder.path(), 1, index * EVENTS_EACH, EVENTS_EACH))
        .collect();
    for mut writer in writers {
        writer.wait().unwrap();
    }
    PROCESSES * EVENTS_EACH - count_events(folder.path())
}
