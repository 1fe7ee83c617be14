//! Masking takes time in proportion to a text's length, even if the whole text looks like the
//! start of a secret.

use std::time::Instant;

use jarvis_registry::logs::Masker;

use crate::timing::{Ratio, compare};

/// Each piece starts a search for a secret, and holds none.
const PIECES: [&str; 15] = [
    "token=&",
    "token=true&",
    "a://",
    "pwd=/a,",
    "cookie=true ",
    "--",
    "\"token\",\"a\":",
    "-u ",
    "sk_a-",
    "curl a ",
    "<token ",
    "'token'>",
    "tokentoken",
    "Bearer of ",
    "login ",
];

pub fn run() -> Vec<Ratio> {
    let masker = Masker::default();
    let growths = PIECES.map(|piece| {
        // Both lengths mask as many pieces, so that a busy machine interrupts them equally often.
        let per_piece = |texts: usize, pieces: usize| {
            let text = format!("?{}", piece.repeat(pieces));
            let start = Instant::now();
            for _ in 0..texts {
                assert!(masker.mask(&text) == text, "{piece}");
            }
            start.elapsed().as_nanos() as f64 / (texts * pieces) as f64
        };
        let [short, long] = compare(
            &format!("Masking `{piece}`, for each time that it is repeated"),
            7,
            [("2,000 times", &|| per_piece(10, 2_000)), ("20,000 times", &|| per_piece(1, 20_000))],
        );
        // A search that reads the rest of the text at each piece would give 10.
        let growth = long.over(&short);
        assert!(growth < 3.0, "`{piece}` costs {growth:.1} times as much in the longer text");
        growth
    });
    vec![("long/short masking", growths.into_iter().fold(0.0, f64::max))]
}
