//! The work that a logger's process is given, and how it is timed.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use crate::log_events::{self, Events};
use crate::loggers::CHILD;

const BURST_PAUSE: Duration = Duration::from_micros(200);

/// The work of logging the events numbered `first..first + count`.
#[derive(Clone, Copy)]
pub struct Job {
    pub events: Events,
    pub threads: u64,
    pub first: u64,
    pub count: u64,
    /// How many events come between two pauses, or 0 to log with no pauses.
    pub burst: u64,
}

impl Job {
    pub fn without_pauses(events: Events, count: u64) -> Self {
        Self { events, threads: 1, first: 0, count, burst: 0 }
    }

    pub fn spawn(self, logger: &str, folder: &Path) -> Child {
        let numbers = [self.events as u64, self.threads, self.first, self.count, self.burst];
        let mut command = Command::new(env::current_exe().unwrap());
        command.args([CHILD, logger]).arg(folder).args(numbers.map(|number| number.to_string()));
        command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
    }

    pub fn from_arguments(arguments: &[String]) -> Self {
        let [events, threads, first, count, burst] =
            std::array::from_fn(|index| arguments[index].parse().unwrap());
        Self { events: Events::ALL[events as usize], threads, first, count, burst }
    }

    /// Does the job and prints its times in nanoseconds. With no pauses, that is the mean time of an
    /// event, including the final flush. In bursts, it is the median and the 99.9th percentile of a call.
    pub fn run(self, event: impl Fn(u64) + Sync, flush: impl FnOnce()) {
        if self.burst > 0 {
            let calls = self.time_each_call(event);
            flush();
            return println!("{} {}", calls[calls.len() / 2], calls[calls.len() * 999 / 1000]);
        }
        let (start, share) = (Instant::now(), self.count / self.threads);
        thread::scope(|scope| {
            for first in (0..self.threads).map(|thread| self.first + thread * share) {
                let event = &event;
                scope.spawn(move || {
                    log_events::span(self.events)
                        .in_scope(|| (first..first + share).for_each(event));
                });
            }
        });
        flush();
        println!("{}", start.elapsed().as_nanos() as f64 / self.count as f64);
    }

    /// The time of each call, sorted. Each time includes one reading of the clock.
    fn time_each_call(self, event: impl Fn(u64)) -> Vec<u128> {
        let _entered = log_events::span(self.events).entered();
        let timed = |request| {
            if request % self.burst == 0 {
                thread::sleep(BURST_PAUSE);
            }
            let start = Instant::now();
            event(request);
            start.elapsed().as_nanos()
        };
        let mut calls: Vec<_> = (self.first..self.first + self.count).map(timed).collect();
        calls.sort_unstable();
        calls
    }
}
