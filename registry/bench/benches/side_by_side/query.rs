//! Asking whether one flag is on.

use std::collections::{BTreeSet, HashMap};
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Barrier, RwLock};
use std::time::Instant;
use std::{env, thread};

use jarvis_engines::mcp::TOOL_TIMEOUT_MS;
use jarvis_registry::{Overrides, Registry};
use open_feature::provider::{FeatureProvider, ProviderMetadata, ResolutionDetails};
use open_feature::{EvaluationContext, EvaluationResult, OpenFeature, StructValue};

use crate::catalogs::{WITH_7, WITH_10_000};
use crate::timing::{Ratio, compare, per_call};

const FAST_CALLS: u32 = 8_000_000;
const SLOW_CALLS: u32 = 200_000;

#[rustfmt::skip]
mod feature {
    macro_rules! features {
        ($($name:ident)*) => {
            #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
            pub enum Feature { $($name),* }
            pub const ALL: [Feature; 80] = [$(Feature::$name),*];
        };
    }
    features!(
        A0 A1 A2 A3 A4 A5 A6 A7 A8 A9 B0 B1 B2 B3 B4 B5 B6 B7 B8 B9 C0 C1 C2 C3 C4 C5 C6 C7 C8 C9
        D0 D1 D2 D3 D4 D5 D6 D7 D8 D9 E0 E1 E2 E3 E4 E5 E6 E7 E8 E9 F0 F1 F2 F3 F4 F5 F6 F7 F8 F9
        G0 G1 G2 G3 G4 G5 G6 G7 G8 G9 H0 H1 H2 H3 H4 H5 H6 H7 H8 H9
    );
}

pub fn run() -> Vec<Ratio> {
    let atomic = AtomicBool::new(true);
    let load = || per_call(FAST_CALLS, || black_box(&atomic).load(Ordering::Relaxed));
    let [small, large] =
        [&WITH_7, &WITH_10_000].map(|host| Registry::builder(host).build().unwrap());
    assert_eq!([small.enabled_ids().len(), large.enabled_ids().len()], [7, 10_000]);
    let session = small.for_session(&Overrides::new().disable("flag-6")).unwrap();
    let jarvis = Registry::builder(&jarvis_engines::HOST).build().unwrap();
    // Engine code names a `static`, and gets the registry from its caller.
    let query = |registry: &Registry| {
        let flag = *registry.catalog().flags().last().unwrap();
        per_call(FAST_CALLS, || black_box(registry).enabled(flag))
    };

    // A tree's cost depends on the key, so this is the mean over all 80, each asked many times running.
    let set = BTreeSet::from_iter(feature::ALL);
    let btreeset = || {
        feature::ALL
            .iter()
            .map(|key| per_call(FAST_CALLS / 400, || black_box(&set).contains(key)))
            .sum::<f64>()
            / 80.0
    };
    let names: HashMap<_, _> = (0..80).map(|number| (format!("flag-{number}"), true)).collect();
    let map = RwLock::new(names.clone());
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let mut api = OpenFeature::default();
    runtime.block_on(api.set_provider(InMemory(names, ProviderMetadata::new("in memory"))));
    let client = api.create_client();
    let open_feature = || {
        let start = Instant::now();
        runtime.block_on(async {
            for _ in 0..SLOW_CALLS {
                assert!(client.get_bool_value(black_box("flag-40"), None, None).await.unwrap());
            }
        });
        start.elapsed().as_nanos() as f64 / f64::from(SLOW_CALLS)
    };

    let [load, seven, many, in_session, get, load_2, seven_2, btreeset, ..] = compare(
        "One query",
        31,
        [
            ("relaxed atomic load", &load),
            ("registry, 7 flags", &|| query(&small)),
            ("registry, 10,000 flags", &|| query(&large)),
            ("a session's registry", &|| query(&session)),
            ("Registry::get, among Jarvis's settings", &|| {
                per_call(SLOW_CALLS, || black_box(&jarvis).get(&TOOL_TIMEOUT_MS))
            }),
            ("relaxed atomic load, two threads", &|| on_two_threads(load)),
            ("registry, 7 flags, two threads", &|| on_two_threads(|| query(&small))),
            ("BTreeSet of 80 enum values", &btreeset),
            ("RwLock<HashMap>", &|| {
                per_call(SLOW_CALLS, || map.read().unwrap()[black_box("flag-40")])
            }),
            ("env::var, not set", &|| {
                per_call(SLOW_CALLS, || env::var(black_box("BENCH_FLAG_6")).is_ok())
            }),
            ("open-feature, in-memory provider", &open_feature),
        ],
    );
    vec![
        ("query-10000/atomic", many.over(&load)),
        ("query-two-threads/atomic", seven_2.over(&load_2)),
        ("query-session/atomic", in_session.over(&load)),
        ("get/atomic", get.over(&load)),
        ("query/atomic", seven.over(&load)),
        ("btreeset/query", btreeset.over(&seven)),
    ]
}

/// Measures on two threads at once, and returns the slower thread's time.
fn on_two_threads(measure: impl Fn() -> f64 + Sync) -> f64 {
    let barrier = Barrier::new(2);
    let together = || {
        barrier.wait();
        measure()
    };
    thread::scope(|scope| {
        let other = scope.spawn(together);
        together().max(other.join().unwrap())
    })
}

struct InMemory(HashMap<String, bool>, ProviderMetadata);

type Resolved<T> = EvaluationResult<ResolutionDetails<T>>;

#[open_feature::async_trait]
impl FeatureProvider for InMemory {
    fn metadata(&self) -> &ProviderMetadata {
        &self.1
    }

    async fn resolve_bool_value(&self, key: &str, _: &EvaluationContext) -> Resolved<bool> {
        Ok(ResolutionDetails::new(self.0[key]))
    }

    async fn resolve_int_value(&self, _: &str, _: &EvaluationContext) -> Resolved<i64> {
        unreachable!("only booleans are measured")
    }

    async fn resolve_float_value(&self, _: &str, _: &EvaluationContext) -> Resolved<f64> {
        unreachable!("only booleans are measured")
    }

    async fn resolve_string_value(&self, _: &str, _: &EvaluationContext) -> Resolved<String> {
        unreachable!("only booleans are measured")
    }

    async fn resolve_struct_value(&self, _: &str, _: &EvaluationContext) -> Resolved<StructValue> {
        unreachable!("only booleans are measured")
    }
}
