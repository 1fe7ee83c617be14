//! Every measurement beside its peers, in one run. `cargo bench -- query log` runs only those parts.

mod catalogs;
mod instructions;
mod load;
mod log_events;
mod log_job;
mod log_speed;
mod loggers;
mod losses;
mod masking;
mod prompt;
mod query;
mod startup;
mod timing;

use timing::Ratio;

type Part = (&'static str, fn() -> Vec<Ratio>);

const PARTS: [Part; 7] = [
    ("losses", losses::run),
    ("load", load::run),
    ("startup", startup::run),
    ("prompt", prompt::run),
    ("query", query::run),
    ("log", log_speed::run),
    ("masking", masking::run),
];

fn main() {
    let arguments: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    if arguments.first().is_some_and(|word| word == loggers::CHILD) {
        return loggers::child(&arguments[1..]);
    }
    if arguments.first().is_some_and(|word| word == startup::CHILD) {
        return startup::child(arguments[1].as_ref());
    }
    if arguments.first().is_some_and(|word| word == load::CHILD) {
        return load::child(&arguments[1], arguments[2].as_ref());
    }
    let chosen = PARTS
        .iter()
        .filter(|(name, _)| arguments.is_empty() || arguments.iter().any(|word| word == name));
    let ratios: Vec<Ratio> = chosen.flat_map(|(_, run)| run()).collect();
    println!();
    for (name, ratio) in ratios {
        println!("ratio {name} {ratio:.2}");
    }
}
