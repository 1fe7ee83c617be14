//! Contenders take turns, so that a slow spell of the machine falls on all of them.

use std::hint::black_box;
use std::time::Instant;

pub type Ratio = (&'static str, f64);

/// A name, and one measurement in nanoseconds.
pub type Contender<'a> = (&'a str, &'a dyn Fn() -> f64);

/// One contender's measurement in each round.
pub struct Times(Vec<f64>);

impl Times {
    /// The median of the rounds' ratios.
    pub fn over(&self, other: &Self) -> f64 {
        median(self.0.iter().zip(&other.0).map(|(mine, theirs)| mine / theirs).collect())
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn compare<const N: usize>(
    title: &str,
    rounds: usize,
    contenders: [Contender<'_>; N],
) -> [Times; N] {
    println!("\n{title} (median of {rounds} rounds)");
    let mut times = contenders.map(|_| Times(Vec::new()));
    for round in 0..rounds {
        for turn in 0..N {
            let index = (round + turn) % N;
            times[index].0.push(contenders[index].1());
        }
    }
    for ((name, _), times) in contenders.iter().zip(&times) {
        match median(times.0.clone()) {
            nanos if nanos < 10_000.0 => println!("  {name:<44}{nanos:>10.2} ns"),
            nanos => println!("  {name:<44}{:>10.0} µs", nanos / 1000.0),
        }
    }
    times
}

/// The mean time of a call, in nanoseconds. Each pass of the loop makes eight calls, which keeps
/// the loop's own cost and alignment out of the result.
#[inline(never)]
pub fn per_call<T>(calls: u32, call: impl Fn() -> T) -> f64 {
    let start = Instant::now();
    for _ in 0..calls / 8 {
        for _ in 0..8 {
            black_box(call());
        }
    }
    start.elapsed().as_nanos() as f64 / f64::from(calls / 8 * 8)
}
