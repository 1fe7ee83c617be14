//! Hosts with 7, 100, 1,000 and 10,000 flags, declared as any program would.

use jarvis_registry::{Engine, Host, flag};

static SEVEN: Engine = Engine::new("seven");
static HUNDRED: Engine = Engine::new("hundred");
static THOUSAND: Engine = Engine::new("thousand");
static TEN_THOUSAND: Engine = Engine::new("ten-thousand");

pub static WITH_7: Host =
    Host::new("bench", &[&SEVEN]).home("BENCH_HOME", ".bench").log_prefix("BENCH_LOG");
pub static WITH_100: Host =
    Host::new("bench", &[&HUNDRED]).home("BENCH_HOME", ".bench").log_prefix("BENCH_LOG");
pub static WITH_1_000: Host = Host::new("bench", &[&THOUSAND]).home("BENCH_HOME", ".bench");
pub static WITH_10_000: Host = Host::new("bench", &[&TEN_THOUSAND]).home("BENCH_HOME", ".bench");

/// Declares a flag for each choice of one digit from every bracket.
macro_rules! declare {
    ($engines:tt ($($digit:literal)*)) => {
        const _: () = {
            flag! {
                /// A flag to measure.
                static FLAG = {
                    id: concat!("flag-", $($digit),*),
                    title: "Flag",
                    env: concat!("BENCH_FLAG_", $($digit),*),
                    default: true,
                    engines: $engines,
                };
            }
        };
    };
    ($engines:tt $chosen:tt [$($next:literal)*] $($rest:tt)*) => {
        declare!(@each $engines $chosen ($($rest)*) $($next)*);
    };
    (@each $engines:tt $chosen:tt $rest:tt $($next:literal)*) => {
        $(declare!(@one $engines $chosen $rest $next);)*
    };
    (@one $engines:tt ($($digit:literal)*) ($($rest:tt)*) $next:literal) => {
        declare!($engines ($($digit)* $next) $($rest)*);
    };
}

declare!([SEVEN] () [0 1 2 3 4 5 6]);
declare!([HUNDRED] () [0 1 2 3 4 5 6 7 8 9] [0 1 2 3 4 5 6 7 8 9]);
declare!([THOUSAND, TEN_THOUSAND] () [0] [0 1 2 3 4 5 6 7 8 9] [0 1 2 3 4 5 6 7 8 9] [0 1 2 3 4 5 6 7 8 9]);
declare!([TEN_THOUSAND] () [1 2 3 4 5 6 7 8 9] [0 1 2 3 4 5 6 7 8 9] [0 1 2 3 4 5 6 7 8 9] [0 1 2 3 4 5 6 7 8 9]);
