//! Contenders take turns, so that a slow spell of the machine falls on all of them.

use std::hint::black_box;
use std::time::Instant;

pub type Ratio = (&'static str, f64);

/// A name, and one measurement in nanoseconds.
pub type Contender<'a> = (&'a str, &'a dyn Fn() -> f64);

/// One contender's measurements, from the fastest round to the slowest.
pub struct Times(Vec<f64>);

impl Times {
    fn new(mut nanos: Vec<f64>) -> Self {
        nanos.sort_by(f64::total_cmp);
        Self(nanos)
    }

    /// The ratio of the two medians, so that a reader gets the same from the printed times.
    pub fn over(&self, other: &Self) -> f64 {
        self.median() / other.median()
    }

    fn median(&self) -> f64 {
        self.0[self.0.len() / 2]
    }

    fn print(&self, name: &str) {
        let (unit, nanos_per_unit) =
            if self.median() < 10_000.0 { ("ns", 1.0) } else { ("µs", 1000.0) };
        let [median, fastest, slowest] = [self.median(), self.0[0], self.0[self.0.len() - 1]]
            .map(|nanos| nanos / nanos_per_unit);
        println!("  {name:<44}{median:>10.2} {unit}  ({fastest:.2} to {slowest:.2})");
    }
}

pub fn compare<const N: usize>(
    title: &str,
    rounds: usize,
    contenders: [Contender<'_>; N],
) -> [Times; N] {
    println!("\n{title} (median and range of {rounds} rounds)");
    let mut times = contenders.map(|_| Vec::new());
    for round in 0..rounds {
        for turn in 0..N {
            let index = (round + turn) % N;
            times[index].push(contenders[index].1());
        }
    }
    let times = times.map(Times::new);
    for ((name, _), times) in contenders.iter().zip(&times) {
        times.print(name);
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
